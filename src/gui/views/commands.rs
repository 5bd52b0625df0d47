//! Buttons for commands, and the actions that they collect.

use eframe::egui::{Button, Response, Ui};

use crate::gui::command::{Action, Command};

pub struct Commands<'a> {
    pub disabled: Vec<Command>,
    pub actions: &'a mut Vec<Action>,
}

impl Commands<'_> {
    fn add(&mut self, ui: &mut Ui, command: Command, button: Button<'_>) -> Response {
        let response = ui.add_enabled(!self.disabled.contains(&command), button);
        if response.clicked() {
            self.actions.push(Action::Run(command));
        }
        response
    }

    fn add_with_hint(&mut self, ui: &mut Ui, command: Command, button: Button<'_>) {
        let response = self.add(ui, command, button);
        if let Some(keys) = command.shortcut_text(ui) {
            response.on_hover_text(format!("{} ({keys})", command.label()));
        }
    }

    pub fn button(&mut self, ui: &mut Ui, command: Command) {
        self.labelled(ui, command, command.label());
    }

    pub fn labelled(&mut self, ui: &mut Ui, command: Command, label: &str) {
        self.add_with_hint(ui, command, Button::new(label));
    }

    pub fn toggle(&mut self, ui: &mut Ui, command: Command, is_on: bool) {
        self.add_with_hint(ui, command, Button::selectable(is_on, command.label()));
    }

    pub fn menu_item(&mut self, ui: &mut Ui, command: Command) {
        let button = Button::new(command.label()).shortcut_text(command.shortcut_text(ui).unwrap_or_default());
        self.add(ui, command, button);
    }
}
