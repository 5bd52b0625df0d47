//! The row above the plot: which plot, and how it is drawn.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{Align, Checkbox, ComboBox, Layout, PopupCloseBehavior, Ui};

use super::Commands;
use crate::export::Format;
use crate::gui::chart::{ALWAYS_STACKED, Mode, PlotOptions};
use crate::gui::command::Command;
use crate::gui::model::{Document, PlotTab, selector};
use crate::gui::output::Export;
use crate::request::Channel;

pub fn plot_bar(
    ui: &mut Ui,
    tab: PlotTab,
    document: &mut Document,
    options: &mut PlotOptions,
    commands: &mut Commands<'_>,
) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for choice in [PlotTab::Histogram, PlotTab::Waveform, PlotTab::Joint] {
            commands.toggle(ui, Command::Plot(choice), choice == tab);
        }
        ui.separator();
        match tab {
            PlotTab::Histogram => histogram_options(ui, document, options, commands),
            PlotTab::Waveform => {
                _ = ui.toggle_value(&mut options.parade, "Parade").on_hover_text("The channels side by side");
            }
            PlotTab::Joint => joint_channels(ui, document),
        }
        if tab == PlotTab::Histogram && ui.available_size_before_wrap().x > 140.0 {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                commands.button(ui, Command::Export(Export::Counts(Format::Csv)));
                commands.labelled(ui, Command::Pin, "Pin");
            });
        }
    });
}

fn histogram_options(ui: &mut Ui, document: &Document, options: &mut PlotOptions, commands: &mut Commands<'_>) {
    Mode::ALL.into_iter().for_each(|mode| _ = ui.selectable_value(&mut options.mode, mode, mode.name()));
    ui.separator();
    commands.toggle(ui, Command::ToggleLogY, options.log_y);
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new("Options").config(config).ui(ui, |ui| {
        let is_forced = document.measurement().is_some_and(|shown| ALWAYS_STACKED.contains(&shown.channels.len()));
        let stacked = if is_forced { &mut true } else { &mut options.stacked };
        ui.add_enabled(!is_forced, Checkbox::new(stacked, "Stack the channels"))
            .on_disabled_hover_text("There are more channels than colours. Choose fewer to overlay them.");
        ui.checkbox(&mut options.log_x, "Log x");
        ui.checkbox(&mut options.fit_spikes, "Show spikes at full height");
        ui.checkbox(&mut options.mark_percentiles, "Mark the percentiles");
        ui.checkbox(&mut options.mark_otsu, "Mark the Otsu threshold");
    });
}

fn joint_channels(ui: &mut Ui, document: &mut Document) {
    let Some((mut chosen, page)) = document.joint_channels().zip(document.page().cloned()) else { return };
    for (label, side) in [("Across", 0), ("Up", 1)] {
        ui.weak(format!(" {label} "));
        let name = Channel::find(&chosen[side], &page.info).map_or(chosen[side].clone(), |channel| channel.name);
        let list = ComboBox::from_id_salt(label).selected_text(name).show_ui(ui, |ui| {
            for channel in Channel::available(&page.info) {
                if ui
                    .selectable_value(
                        &mut chosen[side],
                        selector(&channel, &page.info),
                        format!("Channel {}", channel.name),
                    )
                    .changed()
                {
                    document.choices.joint = Some(chosen.clone());
                }
            }
        });
        list.response.accessible_name(format!("Channel {}", label.to_lowercase()));
    }
}
