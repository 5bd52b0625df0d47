//! The table of statistics, and the findings under it.

use eframe::egui::style::ScrollStyle;
use eframe::egui::{Grid, Label, RichText, ScrollArea, Ui};

use crate::gui::format;
use crate::gui::model::Document;
use crate::gui::theme::Palette;
use crate::gui::widgets::heading;
use crate::image::{Calibration, Number};
use crate::request::Channel;
use crate::stats::Statistics;

/// More columns than this would cost more than they tell; the export has them all.
const MOST_COLUMNS: usize = 32;

/// With more columns than this, channels become rows.
const MOST_SIDE_BY_SIDE: usize = 4;

/// One cell, and how a calibration bears on it.
#[derive(Clone, Copy)]
enum Cell {
    Count(u64),
    Value(Option<Number>),
    Spread(Option<f64>),
    Bits(Option<f64>),
}

pub fn statistics(ui: &mut Ui, document: &Document) {
    heading(ui, "Statistics");
    let Some(measurement) = document.measurement() else { return };
    let earlier = || document.answers.statistics.answer().map(|described| &**described);
    let Some(described) = document.described().or_else(earlier) else { return };
    if document.described().is_none() {
        ui.multiply_opacity(0.35);
    }
    let columns: Vec<_> = described.channels.iter().zip(&measurement.channels).take(MOST_COLUMNS).collect();
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let width = ((ui.available_width() - 62.0) / columns.len() as f32 - 8.0).clamp(30.0, 110.0);
        let calibrated = columns.iter().filter(|(_, channel)| channel.calibration.is_some()).count();
        let is_by_rows = columns.len() + calibrated > MOST_SIDE_BY_SIDE;
        let is_scaled = is_by_rows && calibrated > 0 && scale_switch(ui);
        // A floating bar would hide that there are more columns.
        ui.spacing_mut().scroll = ScrollStyle::solid();
        ScrollArea::horizontal().show(ui, |ui| {
            Grid::new(("statistics", is_by_rows))
                .striped(true)
                .min_row_height(15.0)
                .spacing([8.0, 2.0])
                .min_col_width(0.0)
                .show(
                    ui,
                    |ui| if is_by_rows { table_by_rows(ui, &columns, is_scaled) } else { table(ui, &columns, width) },
                );
        });
        findings(ui, &columns);
        if described.channels.len() > MOST_COLUMNS {
            ui.weak(format!("These are the first {MOST_COLUMNS} channels. Export the statistics for all."));
        }
    });
}

fn rows(statistics: &Statistics) -> Vec<(String, Cell)> {
    let first = [
        ("count", Cell::Count(statistics.count)),
        ("min", Cell::Value(statistics.min)),
        ("max", Cell::Value(statistics.max)),
        ("mean", Cell::Value(statistics.mean.map(Number::F64))),
        ("std dev", Cell::Spread(statistics.stddev)),
        ("median", Cell::Value(statistics.median)),
        ("mode", Cell::Value(statistics.mode)),
    ];
    let percentiles =
        statistics.percentiles.iter().map(|(percentile, value)| (format!("p{percentile}"), Cell::Value(*value)));
    let last = [
        ("Otsu", Cell::Value(statistics.otsu)),
        ("entropy", Cell::Bits(statistics.entropy)),
        ("infinite", Cell::Count(statistics.infinite)),
    ];
    let named = |(name, cell): (&str, Cell)| (name.to_owned(), cell);
    first.map(named).into_iter().chain(percentiles).chain(last.map(named)).collect()
}

fn table(ui: &mut Ui, columns: &[(&Statistics, &Channel)], width: f32) {
    let (palette, cells): (_, Vec<_>) =
        (Palette::of(ui), columns.iter().map(|(statistics, _)| rows(statistics)).collect());
    // A calibrated channel gets a second column.
    let shown = || {
        let columns = columns.iter().zip(&cells);
        columns.flat_map(|(&(statistics, channel), cells)| {
            [None]
                .into_iter()
                .chain(channel.calibration.as_ref().map(Some))
                .map(move |calibration| (statistics, channel, cells, calibration))
        })
    };
    let width = width * columns.len() as f32 / shown().count() as f32;
    ui.label("");
    for (statistics, channel, _, calibration) in shown() {
        let name =
            calibration.map_or(statistics.name.as_str(), |calibration| calibration.unit.as_deref().unwrap_or("scaled"));
        number_cell(ui, RichText::new(name).color(palette.channel(channel)), width);
    }
    ui.end_row();
    for (row, (name, _)) in cells[0].iter().enumerate() {
        if is_idle(&cells, row) {
            continue;
        }
        ui.weak(name);
        shown().for_each(|(_, _, cells, calibration)| number_cell(ui, text(cells[row].1, calibration).into(), width));
        ui.end_row();
    }
}

/// Whether a statistic that most images lack is lacking in every channel.
fn is_idle(cells: &[Vec<(String, Cell)>], row: usize) -> bool {
    matches!(cells[0][row].0.as_str(), "mode" | "infinite")
        && cells.iter().all(|cells| matches!(cells[row].1, Cell::Value(None) | Cell::Count(0)))
}

fn scale_switch(ui: &mut Ui) -> bool {
    let id = ui.make_persistent_id("calibrated");
    let mut is_on = ui.data_mut(|data| data.get_temp(id)).unwrap_or(false);
    ui.checkbox(&mut is_on, "In calibrated units");
    ui.data_mut(|data| data.insert_temp(id, is_on));
    is_on
}

fn table_by_rows(ui: &mut Ui, channels: &[(&Statistics, &Channel)], is_scaled: bool) {
    let cells: Vec<_> = channels.iter().map(|(statistics, _)| rows(statistics)).collect();
    // The count, which the tally has too, goes last.
    let order: Vec<_> = (1..cells[0].len()).chain([0]).filter(|&row| !is_idle(&cells, row)).collect();
    ui.label("");
    order.iter().for_each(|&row| number_cell(ui, RichText::new(&cells[0][row].0).weak(), 52.0));
    ui.end_row();
    for ((statistics, channel), cells) in channels.iter().zip(&cells) {
        ui.colored_label(Palette::of(ui).channel(channel), &statistics.name);
        for cell in order.iter().map(|&row| cells[row].1) {
            let has_unit = matches!(cell, Cell::Value(_) | Cell::Spread(_));
            number_cell(ui, text(cell, channel.calibration.as_ref().filter(|_| is_scaled && has_unit)).into(), 52.0);
        }
        ui.end_row();
    }
}

/// Set to the right in at least `width`.
fn number_cell(ui: &mut Ui, text: RichText, width: f32) {
    let galley = eframe::egui::WidgetText::from(text).into_galley(
        ui,
        Some(eframe::egui::TextWrapMode::Extend),
        f32::INFINITY,
        eframe::egui::TextStyle::Body,
    );
    let (rect, _) =
        ui.allocate_exact_size([width.max(galley.size().x), galley.size().y].into(), eframe::egui::Sense::hover());
    ui.place(rect.with_min_x(rect.right() - galley.size().x), Label::new(galley));
}

fn text(cell: Cell, calibration: Option<&Calibration>) -> String {
    let text = match (cell, calibration) {
        (Cell::Count(count), None) => Some(format::count(count)),
        (Cell::Bits(bits), None) => bits.map(|bits| format!("{bits:.2} bits")),
        (Cell::Count(_) | Cell::Bits(_), Some(_)) => Some(String::new()),
        (Cell::Value(value), None) => value.map(format::number),
        (Cell::Value(value), Some(calibration)) => {
            value.map(|value| format::rounded(value.to_f64() * calibration.scale + calibration.offset, 6))
        }
        (Cell::Spread(spread), _) => spread
            .map(|spread| format::rounded(spread * calibration.map_or(1.0, |calibration| calibration.scale.abs()), 6)),
    };
    text.unwrap_or("–".into())
}

fn findings(ui: &mut Ui, columns: &[(&Statistics, &Channel)]) {
    let mut found: Vec<(String, Vec<&str>)> = Vec::new();
    for (statistics, _) in columns {
        for finding in statistics.findings.iter().map(ToString::to_string) {
            match found.iter_mut().find(|(known, _)| *known == finding) {
                Some((_, names)) => names.push(&statistics.name),
                None => found.push((finding, vec![&statistics.name])),
            }
        }
    }
    if !found.is_empty() {
        ui.add_space(6.0);
        heading(ui, "Findings");
    }
    ui.spacing_mut().item_spacing.y = 2.0;
    for (finding, names) in found {
        let text = if names.len() == columns.len() { finding } else { format!("{}: {finding}", names.join(", ")) };
        ui.colored_label(Palette::of(ui).warning, text);
    }
}
