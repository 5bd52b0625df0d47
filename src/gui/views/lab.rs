//! The kernel lab: the race, or a sweep.

use eframe::egui::{Align, Layout, Ui};

use super::{Commands, race, sweep};
use crate::bench::Sweep;
use crate::export::RaceFormat;
use crate::gui::command::Command;
use crate::gui::model::Document;
use crate::gui::output::Export;
use crate::gui::work::Task;

#[derive(Default)]
pub struct LabView {
    pub shows_sweep: bool,
}

impl LabView {
    pub fn ui(&mut self, ui: &mut Ui, document: &Document, commands: &mut Commands<'_>) {
        let answers = &document.answers;
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.shows_sweep, false, "Race");
            ui.selectable_value(&mut self.shows_sweep, true, "Sweeps");
            ui.separator();
            match self.shows_sweep {
                true => {
                    Sweep::ALL.into_iter().zip(["Bin count", "Image size", "Content"]).for_each(|(sweep, label)| {
                        commands.labelled(ui, Command::Sweep(sweep), label);
                    });
                }
                false => commands.labelled(ui, Command::Race, "Run the race"),
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (format, label) in [(RaceFormat::Json, "JSON…"), (RaceFormat::Csv, "CSV…")] {
                    commands.labelled(
                        ui,
                        Command::Export(if self.shows_sweep { Export::Sweep(format) } else { Export::Race(format) }),
                        label,
                    );
                }
            });
        });
        ui.separator();
        let task: &dyn Task = if self.shows_sweep { &answers.sweep } else { &answers.race };
        if let Some(why) = task.error() {
            ui.colored_label(ui.visuals().error_fg_color, format!("It did not finish: {why}"));
        }
        match (
            self.shows_sweep,
            answers.race.answered().zip(answers.race.answer()),
            answers.sweep.answered().zip(answers.sweep.answer()),
        ) {
            (false, Some((subject, standings)), _) => {
                if document.measurement().is_some_and(|measurement| measurement.subject != *subject) {
                    ui.colored_label(ui.visuals().warn_fg_color, "The request has changed since this race.");
                }
                race::race(ui, standings);
            }
            (true, _, Some((&kind, points))) => sweep::sweep(ui, kind, points),
            _ if task.running().is_some() => _ = ui.weak("Counting with the reference first…"),
            _ => {
                let invitation = "Every strategy of every device counts this image with the present settings, and is checked against the reference.";
                ui.weak(document.timeable().err().unwrap_or(invitation));
            }
        }
    }
}
