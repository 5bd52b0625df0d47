//! The open images and the pinned histograms.

use eframe::egui::{Button, Label, ScrollArea, Sides, Ui, vec2};

use super::Commands;
use crate::gui::command::{Action, Command};
use crate::gui::model::{OpenImages, Pin, Same};
use crate::gui::theme::Palette;
use crate::gui::widgets::{close_button, heading, swatch};

pub fn image_list(ui: &mut Ui, images: &OpenImages, pins: &[Same<Pin>], commands: &mut Commands<'_>) {
    Sides::new().show(ui, |ui| heading(ui, "Images"), |ui| commands.button(ui, Command::Open));
    let shown = images.shown().map(|document| document.id);
    ScrollArea::vertical().id_salt("images").max_height(125.0).min_scrolled_height(20.0).show_rows(
        ui,
        20.0,
        images.all.len(),
        |ui, rows| {
            for document in &images.all[rows] {
                ui.horizontal(|ui| {
                    let (name, size) = (document.input.name(), vec2(ui.available_width() - 24.0, 20.0));
                    let button =
                        Button::selectable(shown == Some(document.id), &name).truncate().right_text("").min_size(size);
                    if ui.allocate_ui(size, |ui| ui.add(button)).inner.clicked() {
                        commands.actions.push(Action::Show(document.id));
                    }
                    if close_button(ui, &format!("Close {name}")).clicked() {
                        commands.actions.push(Action::Close(document.id));
                    }
                });
            }
        },
    );
    for (index, pin) in pins.iter().enumerate() {
        let name = |ui: &mut Ui| {
            swatch(ui, Palette::of(ui).pin(index, None));
            ui.add(Label::new(format!("Pinned: {}", pin.name)).truncate());
        };
        if Sides::new().shrink_left().show(ui, name, |ui| close_button(ui, &format!("Unpin {}", pin.name))).1.clicked()
        {
            commands.actions.push(Action::Unpin(index));
        }
    }
}
