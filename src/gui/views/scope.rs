//! The waveform and the joint histogram.

use eframe::egui::{Align2, Color32, FontId, Label, Pos2, Rect, RichText, Ui, pos2, vec2};

use crate::binning::Edges;
use crate::gui::chart::{Axis, Drawing, Span, Tick, linear_ticks};
use crate::gui::format;
use crate::gui::model::{Document, PlotTab};
use crate::gui::theme::Palette;
use crate::gui::widgets::Axes;
use crate::gui::work::{ScopeImage, ScopeKind};

pub fn scope(ui: &mut Ui, tab: PlotTab, document: &Document) {
    let answer = document.answers.scope.answered().zip(document.answers.scope.answer());
    match answer.filter(|(scope, _)| (scope.kind == ScopeKind::Joint) == (tab == PlotTab::Joint)) {
        Some((_, image)) if tab == PlotTab::Joint => joint(ui, image),
        Some((scope, image)) => waveform(ui, image, scope.page.info.orientation.transpose),
        None if tab == PlotTab::Joint && document.joint_channels().is_none() => {
            ui.weak("A joint histogram needs two channels, and this image has one.");
        }
        None => {}
    }
    ui.take_available_space();
}

fn value_ticks(edges: &Edges, count: f32) -> Vec<Tick> {
    let axis = Axis::for_edges(&[edges], false);
    axis.ticks(axis.ends(Span::of_all(edges)), count)
}

fn paint(ui: &Ui, texture: &eframe::egui::TextureHandle, frame: Rect) {
    ui.painter().image(texture.id(), frame.shrink(1.0), Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
}

/// The picture covers the plot's own grid.
fn rule(ui: &Ui, frame: Rect, ticks: &[Tick]) {
    for tick in ticks {
        let y = frame.bottom() - tick.place as f32 * frame.height();
        ui.painter().hline(frame.x_range(), y, (1.0, Palette::of(ui).weak.gamma_multiply(0.15)));
    }
}

/// The column and row of the cell at `pointer`.
fn cell_at(pointer: Pos2, frame: Rect, columns: usize, rows: usize) -> [usize; 2] {
    let place = vec2(pointer.x - frame.left(), frame.bottom() - pointer.y) / frame.size();
    [((place.x * columns as f32) as usize).min(columns - 1), ((place.y * rows as f32) as usize).min(rows - 1)]
}

fn waveform(ui: &mut Ui, image: &ScopeImage, is_transposed: bool) {
    let (caption, _) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), eframe::egui::Sense::hover());
    let percents = if image.textures.len() == 1 { linear_ticks([0.0, 99.0], 5.0, 0.0) } else { Vec::new() };
    let across =
        percents.into_iter().map(|value| Tick { place: value / 100.0, value, label: format!("{value}%") }).collect();
    let axes = Axes {
        name: "Waveform plot",
        across,
        along_top: Vec::new(),
        up: value_ticks(&image.edges[0], ui.available_height() / 40.0),
    };
    let (response, frame) = axes.show(ui);
    let mut text = format!("Values up, the image's width across, in {} strips", image.strips.len());
    let width = frame.width() / image.textures.len() as f32;
    for (index, texture) in image.textures.iter().enumerate() {
        let part = Rect::from_min_size(frame.min + vec2(index as f32 * width, 0.0), vec2(width, frame.height()));
        paint(ui, texture, part);
        let shown = if image.textures.len() == 1 { 0..image.planes.len() } else { index..index + 1 };
        if image.textures.len() > 1 {
            let (channel, font) = (&image.channels[index], FontId::proportional(Drawing::TEXT_SIZE));
            ui.painter().text(
                part.center_bottom(),
                Align2::CENTER_TOP,
                &channel.name,
                font,
                Palette::of(ui).channel(channel),
            );
        }
        let Some(pointer) = response.hover_pos().filter(|&pointer| part.contains(pointer)) else { continue };
        let [column, row] = cell_at(pointer, part, image.strips.len(), image.planes[shown.start].rows);
        let strip = image.strips[column];
        let (name, start, length) =
            if is_transposed { ("y", strip.y, strip.height) } else { ("x", strip.x, strip.width) };
        let counts = shown.clone().filter(|&channel| row < image.planes[channel].rows);
        let counts = counts.map(|channel| {
            format!("{} {}", image.channels[channel].name, format::count(image.planes[channel].get(column, row)))
        });
        let values = Span::of_bins(&image.edges[shown.start], row, row);
        text = format!(
            "{name} {start} to {}, value {values}: {}",
            start + length.max(1) - 1,
            counts.collect::<Vec<_>>().join(", ")
        );
    }
    rule(ui, frame, &axes.up);
    crate::gui::widgets::cell(ui, caption, eframe::egui::Align::Min, RichText::new(text).weak());
}

fn joint(ui: &mut Ui, image: &ScopeImage) {
    let (plane, size) = (&image.planes[0], ui.available_size());
    let [across, up] = [0, 1].map(|side| image.channels[side].name.as_str());
    ui.horizontal_top(|ui| {
        let size = vec2((size.y * 1.3 + 30.0).min(size.x * 0.65), size.y);
        let ticks = |side: usize, spacing: f32| value_ticks(&image.edges[side], size[side] / spacing);
        let axes =
            Axes { name: "Joint histogram plot", across: ticks(0, 70.0), along_top: Vec::new(), up: ticks(1, 40.0) };
        let (response, frame) = ui.allocate_ui(size, |ui| axes.show(ui)).inner;
        paint(ui, &image.textures[0], frame);
        rule(ui, frame, &axes.up);
        ui.add_space(8.0);
        ui.vertical(|ui| {
            let total: u64 = plane.counts.iter().sum();
            ui.label(format!("{across} across, {up} up"));
            ui.weak(format!("{} pixels in {} × {} bins", format::count(total), plane.columns, plane.rows));
            if let Some(correlation) = image.correlation {
                ui.label(format!("Pearson's r = {correlation:.3}"))
                    .on_hover_text("Of the bins, so it is exact where each holds one value");
            }
            if let Some([column, row]) =
                response.hover_pos().map(|pointer| cell_at(pointer, frame, plane.columns, plane.rows))
            {
                let (count, [x, y]) = (
                    plane.get(column, row),
                    [(0, column), (1, row)].map(|(side, bin)| Span::of_bins(&image.edges[side], bin, bin)),
                );
                ui.add(
                    Label::new(format!(
                        "{across} {x}, {up} {y}: {} ({})",
                        format::count(count),
                        format::share(count, total)
                    ))
                    .wrap(),
                );
            }
        });
    });
}
