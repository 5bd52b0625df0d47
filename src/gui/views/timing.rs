//! The choice of device and strategy, and each device's time on the request on screen.

use eframe::egui::{Button, ComboBox, Grid, Label, RichText, Sides, Ui};

use super::Commands;
use crate::bench::Entry;
use crate::engine::DeviceListing;
use crate::gui::command::Command;
use crate::gui::format;
use crate::gui::model::Document;
use crate::gui::widgets::{agreement, heading};
use crate::gui::work::{Query, Standings};
use crate::{Device, Strategy};

pub struct Hardware {
    pub device: Device,
    pub strategy: Strategy,
    pub listings: Query<(), Vec<DeviceListing>>,
}

impl Hardware {
    fn listed(&self) -> &[DeviceListing] {
        self.listings.answer().map_or(&[], |listings| listings.as_slice())
    }

    fn device_menu(&mut self, ui: &mut Ui, counting: Option<Device>) {
        let text = counting
            .filter(|_| self.device == Device::Auto)
            .map_or(self.device.to_string(), |device| format!("auto: {device}"));
        let mut chosen = None;
        let menu = ComboBox::from_id_salt("device")
            .selected_text(text)
            .width(ui.available_width() / 2.0 - 3.0)
            .show_ui(ui, |ui| {
                let automatic = DeviceListing { device: Device::Auto, status: Ok("a GPU if there is one".into()) };
                for DeviceListing { device, status } in [&automatic].into_iter().chain(self.listed()) {
                    let description = status.as_deref().unwrap_or("not available");
                    let name_ends = [", ", " ("].iter().filter_map(|end| description.find(end)).min();
                    let label = format!("{device}: {}", &description[..name_ends.unwrap_or(description.len())]);
                    let response = ui.add_enabled(status.is_ok(), Button::selectable(*device == self.device, label));
                    if response
                        .on_hover_text(description)
                        .on_disabled_hover_text(status.clone().err().unwrap_or_default())
                        .clicked()
                    {
                        chosen = Some(*device);
                    }
                }
            });
        menu.response.accessible_name("Device").on_hover_text("Where to count");
        if let Some(device) = chosen {
            (self.device, self.strategy) = (device, Strategy::Auto);
        }
    }

    fn strategy_menu(&mut self, ui: &mut Ui, counting: Option<Device>, standings: Option<&Standings>) {
        let device = if self.device == Device::Auto { counting.unwrap_or(Device::Cpu) } else { self.device };
        let menu = ComboBox::from_id_salt("strategy")
            .selected_text(self.strategy.name())
            .width(ui.available_width())
            .height(400.0)
            .show_ui(ui, |ui| {
                for strategy in device.backend().into_iter().flat_map(Strategy::on) {
                    let mut refusals = standings.iter().flat_map(|standings| &standings.refusals);
                    let why_not = refusals
                        .find(|refusal| (refusal.0, refusal.1) == (device, strategy) && strategy != Strategy::Auto);
                    let response = ui
                        .add_enabled(why_not.is_none(), Button::selectable(strategy == self.strategy, strategy.name()));
                    if response
                        .on_hover_text(strategy.idea())
                        .on_disabled_hover_text(why_not.map_or("", |refusal| &refusal.2))
                        .clicked()
                    {
                        (self.device, self.strategy) =
                            (if strategy == Strategy::Auto { self.device } else { device }, strategy);
                    }
                }
            });
        menu.response.accessible_name("Strategy").on_hover_text("How to count");
    }
}

pub fn timing_panel(ui: &mut Ui, document: Option<&Document>, hardware: &mut Hardware, commands: &mut Commands<'_>) {
    Sides::new().show(ui, |ui| heading(ui, "Timing"), |ui| commands.button(ui, Command::Race));
    let measurement = document.and_then(Document::measurement);
    let counting = measurement.map(|measurement| measurement.counted.device);
    let standings = document.and_then(|document| document.answers.timing.answer());
    ui.horizontal(|ui| {
        hardware.device_menu(ui, counting);
        hardware.strategy_menu(ui, counting, standings.map(|standings| &**standings));
    });
    ui.scope(|ui| {
        ui.set_min_height(128.0);
        let Some(document) = document else { return };
        match (document.timeable(), standings) {
            (Err(why), _) => _ = ui.weak(why),
            (_, None) => _ = ui.weak("Measuring…"),
            (Ok((_, measurement)), Some(standings)) => {
                // Times of an earlier request fade until the new ones are in.
                if document.answers.timing.answered().is_none_or(|(subject, _)| *subject != measurement.subject) {
                    ui.multiply_opacity(0.35);
                }
                table(ui, &standings.entries, hardware);
                standings.verdict().into_iter().for_each(|sentence| _ = ui.label(sentence));
                for Entry { device, left_to_cpu, .. } in standings.entries.iter().filter(|entry| entry.left_to_cpu > 0)
                {
                    ui.label(format!(
                        "The CPU counts {left_to_cpu} of the channels for {device}, which cannot be exact on them."
                    ));
                }
            }
        }
    });
    let has_gpu = hardware.listed().iter().any(|listing| listing.device != Device::Cpu && listing.status.is_ok());
    let reasons = hardware.listed().iter().filter(|_| !has_gpu).filter_map(|listing| listing.status.clone().err());
    let why = measurement
        .and_then(|measurement| measurement.fallback.clone())
        .unwrap_or_else(|| reasons.collect::<Vec<_>>().join("; "));
    if !why.is_empty() {
        ui.label(RichText::new(format!("No GPU is counting: {why}")).weak().small());
    }
}

fn table(ui: &mut Ui, entries: &[Entry], hardware: &Hardware) {
    let moved =
        |entry: &Entry, time: f64| if entry.device == Device::Cpu { "none".into() } else { format::duration(time) };
    type Text<'a> = &'a dyn Fn(&Entry) -> String;
    let rows: [(&str, Text<'_>); 4] = [
        ("upload", &|entry| moved(entry, entry.upload_us)),
        ("count", &|entry| format::duration(entry.count_us)),
        ("download", &|entry| moved(entry, entry.download_us)),
        ("GB/s", &|entry| format::rounded(entry.gb_per_s, 3)),
    ];
    let width = (ui.available_width() / (entries.len() + 1) as f32 - 6.0).min(110.0);
    Grid::new("timing")
        .striped(true)
        .spacing([6.0, 2.0])
        .min_row_height(15.0)
        .min_col_width(width)
        .max_col_width(width)
        .show(ui, |ui| {
            ui.label("");
            for entry in entries {
                let name = hardware
                    .listed()
                    .iter()
                    .find(|listing| listing.device == entry.device)
                    .and_then(|listing| listing.status.clone().ok());
                ui.strong(entry.device.to_string()).on_hover_text(name.unwrap_or_default());
            }
            ui.end_row();
            ui.weak("strategy");
            entries
                .iter()
                .for_each(|entry| _ = ui.add(Label::new(entry.ran.name()).truncate()).on_hover_text(entry.ran.idea()));
            ui.end_row();
            for (name, text) in rows {
                ui.weak(name);
                entries.iter().for_each(|entry| _ = ui.label(text(entry)));
                ui.end_row();
            }
            ui.weak("counts");
            for entry in entries {
                let mark = ui.horizontal(|ui| agreement(ui, entry.matches));
                mark.response
                    .on_hover_text(format!("Each of {} runs was compared with the histograms on screen", entry.runs));
            }
            ui.end_row();
        });
}
