//! Where each view goes.

use eframe::egui::{CentralPanel, Frame, Margin, Panel, ScrollArea, Ui};

use super::App;
use crate::gui::command::{Action, Command};
use crate::gui::model::PlotTab;
use crate::gui::views::{self, Commands, Workspace};

impl App {
    pub(super) fn lay_out(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let disabled = views::menu_commands().filter(|&command| !self.is_enabled(command)).collect();
        let commands = &mut Commands { disabled, actions };
        Panel::top("menus").show(ui, |ui| views::menu_bar(ui, &mut self.settings, self.workspace, commands));
        Panel::bottom("status").show(ui, |ui| views::status_bar(ui, &mut self.images, self.notice.as_ref(), commands));
        let padded = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 6));
        if self.settings.show_controls {
            let panel = Panel::left("controls")
                .frame(padded)
                .default_size(self.settings.controls_width)
                .size_range(220.0..=420.0);
            let shown = panel.show(ui, |ui| {
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                    views::image_list(ui, &self.images, &self.pins, commands);
                    if let Some(document) = self.images.shown_mut() {
                        ui.push_id(document.id, |ui| views::controls(ui, document, commands));
                    }
                });
            });
            self.settings.controls_width = shown.response.rect.width();
        }
        if self.settings.show_results {
            let panel =
                Panel::right("results").frame(Frame::NONE.fill(padded.fill)).default_size(self.settings.results_width);
            let shown = panel.size_range(260.0..=700.0).show(ui, |ui| {
                if self.workspace == Workspace::Folder {
                    let panel = Panel::bottom("preview").frame(Frame::NONE).resizable(false);
                    panel
                        .exact_size(ui.available_width().min(ui.available_height() * 0.4))
                        .show(ui, |ui| self.images.shown_mut().map(|document| self.image_view.picture(ui, document)));
                } else {
                    Panel::bottom("timing")
                        .frame(padded)
                        .show(ui, |ui| views::timing_panel(ui, self.images.shown(), &mut self.hardware, commands));
                }
                let document = self.images.shown();
                CentralPanel::no_frame()
                    .frame(padded)
                    .show(ui, |ui| document.map(|document| views::statistics(ui, document)));
            });
            self.settings.results_width = shown.response.rect.width();
        }
        CentralPanel::no_frame().frame(Frame::NONE.fill(padded.fill)).show(ui, |ui| {
            views::banner(ui, &mut self.notice, self.images.shown_mut(), commands);
            self.lay_out_middle(ui, padded, commands);
        });
        views::drop_hint(ui);
    }

    fn lay_out_middle(&mut self, ui: &mut Ui, padded: Frame, commands: &mut Commands<'_>) {
        if let Some(document) = self.images.shown_mut() {
            if self.workspace == Workspace::Lab {
                padded.show(ui, |ui| self.lab_view.ui(ui, document, commands));
                return;
            }
            let tallest = (ui.available_height() - 90.0).max(180.0);
            let panel = Panel::bottom("plot").frame(padded).resizable(true).default_size(self.settings.plot_height);
            let shown = panel.size_range(180.0..=tallest).show(ui, |ui| {
                views::plot_bar(ui, self.tab, document, &mut self.settings.plot, commands);
                match self.tab {
                    PlotTab::Histogram => self.histogram_view.ui(ui, document, self.image_view.hovered, commands),
                    PlotTab::Waveform | PlotTab::Joint => views::scope(ui, self.tab, document),
                }
            });
            self.settings.plot_height = shown.response.rect.height();
        }
        if let Some(folder) = self.folder.as_mut().filter(|_| self.workspace == Workspace::Folder) {
            CentralPanel::no_frame().frame(padded).show(ui, |ui| self.folder_view.ui(ui, folder, commands));
            return;
        }
        let is_waiting = self.images.arriving_mut().is_some();
        match self.images.shown_mut() {
            Some(document) => self.image_view.ui(ui, document, commands),
            None if is_waiting => {}
            None => {
                ui.add_space(ui.available_height() * 0.35);
                ui.vertical_centered(|ui| {
                    ui.heading("Drop an image or a folder here");
                    [Command::Open, Command::OpenFolder, Command::OpenSample]
                        .into_iter()
                        .for_each(|command| commands.button(ui, command));
                });
            }
        }
    }
}
