//! A race as sorted bars. The scale is logarithmic, since the slowest entrant may take thousands of times as long.

use eframe::egui::{
    Align, Align2, FontId, Label, Layout, Rangef, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder, pos2, vec2,
};

use crate::bench::Entry;
use crate::gui::format;
use crate::gui::theme::Palette;
use crate::gui::widgets::{agreement, cell, swatch};
use crate::gui::work::Standings;
use crate::{Device, Strategy};

const NAME_WIDTH: f32 = 150.0;
const NUMBER_WIDTH: f32 = 62.0;
const ROW_HEIGHT: f32 = 34.0;

/// The columns of one row: the name, the bar, three numbers and the check.
fn columns(row: Rect) -> [Rect; 6] {
    let from_right = |count: f32| row.right() - count * NUMBER_WIDTH;
    let cuts = [
        row.left(),
        row.left() + NAME_WIDTH,
        from_right(4.1),
        from_right(3.1),
        from_right(2.1),
        from_right(1.1),
        row.right(),
    ];
    std::array::from_fn(|column| Rect::from_x_y_ranges(cuts[column]..=cuts[column + 1], row.top()..=row.top() + 18.0))
}

pub fn race(ui: &mut Ui, standings: &Standings) {
    let palette = Palette::of(ui);
    standings.verdict().into_iter().for_each(|sentence| _ = ui.label(RichText::new(sentence).strong().size(14.0)));
    let mut entries: Vec<_> = standings.entries.iter().collect();
    entries.sort_by(|a, b| a.count_us.total_cmp(&b.count_us));
    let parts = [
        ("count", palette.series(2)),
        ("+ download", palette.series(1)),
        ("+ upload", palette.series(3).gamma_multiply(0.45)),
    ];
    ui.horizontal_wrapped(|ui| {
        for (name, colour) in &parts[..if entries.iter().all(|entry| entry.device == Device::Cpu) { 1 } else { 3 }] {
            swatch(ui, *colour);
            ui.weak(format!("{name}  "));
        }
        ui.weak("Medians, on a log scale; the line spans the fastest and slowest count.");
    });
    let shortest = entries.iter().map(|entry| entry.fastest_us).fold(f64::MAX, f64::min).max(0.01);
    let longest = entries.iter().map(|entry| entry.total_us().max(entry.slowest_us)).fold(shortest, f64::max);
    let decades = Rangef::new((shortest / 1.5).log10().floor() as f32, longest.log10() as f32 + 0.1);
    let x_of = |time: f64, bar: Rect| eframe::egui::remap_clamp(time.log10() as f32, decades, bar.x_range());

    let (header, _) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::hover());
    let [_, bar, numbers @ .., _] = columns(header);
    let ticks: Vec<_> = (decades.min as i32..=decades.max.floor() as i32).map(|decade| 10f64.powi(decade)).collect();
    for &tick in &ticks {
        ui.painter().text(
            pos2(x_of(tick, bar), bar.center().y),
            Align2::CENTER_CENTER,
            format::duration(tick),
            FontId::proportional(11.5),
            palette.weak,
        );
    }
    let meanings = [
        "The median time of counting",
        "The image's bytes, over that time",
        "That speed, as a share of the device's speed when it only reads the image",
    ];
    for ((rect, title), meaning) in numbers.into_iter().zip(["count", "GB/s", "of read"]).zip(meanings) {
        cell(ui, rect, Align::Max, RichText::new(title).weak()).on_hover_text(meaning);
    }
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for entry in entries {
            let (row, response) = ui.allocate_exact_size(vec2(header.width(), ROW_HEIGHT), Sense::hover());
            let [name, bar, time, speed, share, check] = columns(row);
            ticks.iter().for_each(|&tick| _ = ui.painter().vline(x_of(tick, bar), bar.y_range(), (1.0, palette.line)));
            let ends =
                [entry.count_us, entry.count_us + entry.download_us, entry.total_us()].map(|time| x_of(time, bar));
            for ((from, to), (_, colour)) in [bar.left(), ends[0], ends[1]].into_iter().zip(ends).zip(parts) {
                ui.painter().rect_filled(Rect::from_x_y_ranges(from..=to, bar.y_range().shrink(3.0)), 0.0, colour);
            }
            let spread = Rangef::new(x_of(entry.fastest_us, bar), x_of(entry.slowest_us, bar));
            ui.painter().hline(spread, bar.center().y, (1.0, palette.strong));
            [spread.min, spread.max]
                .into_iter()
                .for_each(|x| _ = ui.painter().vline(x, bar.y_range().shrink(6.0), (1.0, palette.strong)));

            cell(ui, name, Align::Min, RichText::new(title(entry)).strong());
            cell(ui, time, Align::Max, format::duration(entry.count_us));
            cell(ui, speed, Align::Max, format::rounded(entry.gb_per_s, 3));
            if let Some((_, read)) = standings.read_speeds.iter().find(|(device, _)| *device == entry.device) {
                cell(ui, share, Align::Max, format!("{}%", format::rounded(entry.gb_per_s / read * 100.0, 2)));
            }
            agreement(
                &mut ui.new_child(
                    UiBuilder::new()
                        .max_rect(check.with_min_x(check.left() + 12.0))
                        .layout(Layout::left_to_right(Align::Center)),
                ),
                entry.matches,
            );
            cell(
                ui,
                row.with_min_y(name.bottom() - 3.0).with_max_y(row.bottom() - 4.0),
                Align::Min,
                RichText::new(entry.strategy.idea()).weak().small(),
            );
            let [upload, count, download] = [entry.upload_us, entry.count_us, entry.download_us].map(format::duration);
            let [fastest, slowest] = [entry.fastest_us, entry.slowest_us].map(format::duration);
            let transfer = if entry.device == Device::Cpu {
                String::new()
            } else {
                format!("; upload {upload}, download {download}")
            };
            response.on_hover_text_at_pointer(format!(
                "Count {count}, from {fastest} to {slowest} in {} runs{transfer}",
                entry.runs
            ));
        }
        ui.add_space(6.0);
        ui.spacing_mut().item_spacing.y = 3.0;
        for (device, speed) in &standings.read_speeds {
            ui.weak(format!(
                "{device} reads this image at {} GB/s when it does nothing else.",
                format::rounded(*speed, 3)
            ));
        }
        for (device, strategy, why) in &standings.refusals {
            ui.add(Label::new(RichText::new(format!("{device} {strategy} did not run: {why}")).weak()));
        }
    });
}

fn title(entry: &Entry) -> String {
    match entry.strategy {
        Strategy::Auto => format!("{} auto ({})", entry.device, entry.ran),
        named => format!("{} {named}", entry.device),
    }
}
