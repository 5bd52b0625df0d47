//! The tally, the filters in force, progress, and what went wrong.

use std::fmt::Display;
use std::time::Duration;

use eframe::egui::{Align2, FontId, Frame, Id, Label, LayerId, Margin, Order, ProgressBar, RichText, Sides, Ui};

use super::Commands;
use crate::gui::command::Command;
use crate::gui::format;
use crate::gui::model::{Document, LAB_TASKS, OpenImages};
use crate::gui::theme::Palette;
use crate::gui::widgets::close_button;
use crate::gui::work::Question;
use crate::request::Nodata;
use crate::{Error, Histogram};

/// Work that ends sooner than this shows no progress, which would only flicker.
const PATIENCE: Duration = Duration::from_millis(300);

type Tally = fn(&Histogram) -> u64;

const TALLIES: [(&str, Tally); 5] = [
    ("counted", Histogram::counted),
    ("below", |histogram| histogram.below),
    ("above", |histogram| histogram.above),
    ("NaN", |histogram| histogram.nan),
    ("excluded", |histogram| histogram.excluded),
];

pub enum Notice {
    /// It goes at the user's next move.
    Done(String),
    /// It stays until it is dismissed.
    Fault(String),
}

impl Notice {
    pub fn fault(about: &str, why: impl Display) -> Self {
        Self::Fault(format!("{about}: {why}"))
    }
}

pub fn status_bar(ui: &mut Ui, images: &mut OpenImages, notice: Option<&Notice>, commands: &mut Commands<'_>) {
    let document = if images.arriving_mut().is_some() { images.arriving_mut() } else { images.shown_mut() };
    let tasks = document.into_iter().flat_map(|document| document.tasks()).filter(|(name, _)| *name != "Timing");
    let mut running = tasks.filter_map(|(name, task)| {
        task.running()
            .filter(|progress| progress.elapsed() > PATIENCE)
            .map(|progress| (name, progress.fraction(), progress.elapsed()))
    });
    let work = running.next();
    drop(running);
    let document = images.shown();
    let right = |ui: &mut Ui| match (work, notice) {
        (Some((name, fraction, elapsed)), _) => {
            commands.button(ui, Command::Cancel);
            match fraction {
                Some(fraction) => ui.add(ProgressBar::new(fraction).desired_width(120.0).desired_height(8.0)),
                // A spinner would draw frames without a pause, and slow the work down.
                None => ui.weak(format!("{} s", elapsed.as_secs())),
            };
            ui.label(format!("{name}…"));
        }
        (None, Some(Notice::Done(message))) => {
            ui.set_max_width(ui.available_width() * 0.45);
            ui.add(Label::new(RichText::new(message).color(Palette::of(ui).good)).truncate());
        }
        _ => {}
    };
    Sides::new().height(22.0).shrink_left().show(ui, |ui| document.map(|document| tally(ui, document)), right);
}

fn tally(ui: &mut Ui, document: &Document) {
    let Some((question, measurement)) = document.answers.measurement.answered().zip(document.measurement()) else {
        return;
    };
    let (histograms, palette) = (&measurement.counted.channels, Palette::of(ui));
    ui.spacing_mut().item_spacing.x = 16.0;
    for (index, (name, count)) in TALLIES.into_iter().enumerate() {
        let counts: Vec<_> = histograms.iter().map(count).collect();
        let (least, most) =
            counts.iter().fold((u64::MAX, 0), |(least, most), &count| (least.min(count), most.max(count)));
        let text = match counts.len() {
            _ if least == most => format::count(most),
            ..=4 => counts.iter().map(|&count| format::count(count)).collect::<Vec<_>>().join(" / "),
            _ => format!("{} to {}", format::count(least), format::count(most)),
        };
        let colour = if most == 0 {
            palette.weak
        } else if index == 0 {
            palette.text
        } else {
            palette.warning
        };
        ui.colored_label(colour, format!("{name} {text}")).on_hover_ui(|ui| {
            histograms
                .iter()
                .zip(&counts)
                .take(32)
                .for_each(|(histogram, &count)| _ = ui.label(format!("{}: {}", histogram.name, format::count(count))));
        });
    }
    let filters = filters(question);
    if !filters.is_empty() {
        ui.add(Label::new(RichText::new(format!("Filters: {}", filters.join("; "))).color(palette.accent)).truncate());
    }
}

fn filters(question: &Question) -> Vec<String> {
    let nodata = match question.request.nodata {
        Nodata::FromFile => question.page.info.nodata.map(|value| format!("nodata {value}, from the file")),
        Nodata::Value(value) => Some(format!("nodata {value}")),
        Nodata::None => None,
    };
    let transparent = question.request.skip_transparent.then(|| "no transparent pixels".to_owned());
    question.parts().chain(nodata).chain(transparent).collect()
}

/// The reason why the window shows something else than was asked for.
pub fn banner(ui: &mut Ui, notice: &mut Option<Notice>, document: Option<&mut Document>, commands: &mut Commands<'_>) {
    if let Some(Notice::Fault(message)) = notice
        && strip(ui, message, |ui| close_button(ui, "Dismiss").clicked())
    {
        *notice = None;
    }
    let Some(document) = document else { return };
    let mask = document.choices.mask_path.as_deref().map(format::file_name).unwrap_or_default();
    let name = document.input.name();
    for (work, task) in document.tasks().into_iter().filter(|(work, _)| !LAB_TASKS.contains(work)) {
        let message = match (work, task.error()) {
            (_, None) | ("Drawing", Some(Error::Cancelled)) => continue,
            (_, Some(Error::Cancelled)) => format!("{work} was cancelled; what is shown is from before."),
            ("Reading", Some(why)) => format!("{name}: {why}"),
            ("Reading the mask", Some(why)) => format!("The mask {mask}: {why}"),
            (_, Some(why)) => format!("Not counted: {why}"),
        };
        let is_wrong_request = matches!(task.error(), Some(Error::Request(_)));
        return strip(ui, &message, |ui| {
            if !is_wrong_request {
                commands.button(ui, Command::Retry);
            }
        });
    }
}

/// Shows that the files which are held over the window can be dropped.
pub fn drop_hint(ui: &Ui) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let painter = ui.ctx().layer_painter(LayerId::new(Order::Foreground, Id::unique("drop hint")));
    let (palette, window) = (Palette::of(ui), ui.ctx().content_rect());
    painter.rect_filled(window, 0.0, palette.ink_shadow);
    painter.text(window.center(), Align2::CENTER_CENTER, "Drop to open", FontId::proportional(22.0), palette.ink);
}

fn strip<R>(ui: &mut Ui, message: &str, button: impl FnOnce(&mut Ui) -> R) -> R {
    let colour = Palette::of(ui).error;
    let frame = Frame::NONE.fill(colour.gamma_multiply(0.14)).inner_margin(Margin::symmetric(10, 5));
    frame
        .show(ui, |ui| Sides::new().shrink_left().wrap().show(ui, |ui| ui.colored_label(colour, message), button).1)
        .inner
}
