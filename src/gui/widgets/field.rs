//! A text field for a value that is written as on the command line.

use eframe::egui::{TextEdit, Ui};

use super::row;
use crate::Result;

pub struct Field<'a> {
    pub label: &'a str,
    /// The value in force, as text.
    pub current: String,
    pub hint: &'a str,
    pub help: &'a str,
}

/// Text that is being typed or was refused, and the value that was in force meanwhile.
#[derive(Clone)]
struct Draft {
    text: String,
    over: Option<String>,
}

impl Field<'_> {
    /// The new value, as soon as the text is one. Text that is not stays, with the reason, once the user leaves it.
    pub fn ui<T>(self, ui: &mut Ui, parse: impl Fn(&str) -> Result<T>) -> Option<T> {
        let id = ui.make_persistent_id(self.label);
        let draft = ui.data_mut(|data| data.get_temp::<Draft>(id));
        let draft = draft.filter(|draft| draft.over.as_ref().is_none_or(|over| *over == self.current));
        let (had_draft, mut text) = (draft.is_some(), draft.map_or(self.current.clone(), |draft| draft.text));
        let response = row(ui, self.label, |ui| {
            ui.add(TextEdit::singleline(&mut text).id(id).hint_text(self.hint).desired_width(f32::INFINITY))
                .accessible_name(self.label)
        });
        let (is_changed, has_focus) = (response.changed(), response.has_focus());
        response.on_hover_text(self.help);
        let parsed = (had_draft || is_changed).then(|| parse(text.trim()));
        match &parsed {
            Some(_) if has_focus => _ = ui.data_mut(|data| data.insert_temp(id, Draft { text, over: None })),
            Some(Err(why)) => {
                ui.colored_label(ui.visuals().error_fg_color, why.to_string());
                ui.data_mut(|data| data.insert_temp(id, Draft { text, over: Some(self.current) }));
            }
            _ => ui.data_mut(|data| data.remove::<Draft>(id)),
        }
        parsed?.ok().filter(|_| is_changed)
    }
}
