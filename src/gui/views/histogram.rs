//! The histogram: zooming, selecting bins, and dragging the ends of the range.

use eframe::egui::{
    CursorIcon, Label, Painter, PointerButton, PopupAnchor, Pos2, Rect, Response, RichText, Sense, Shape, Stroke,
    Tooltip, Ui, WidgetInfo, pos2, vec2,
};

use super::{Commands, MOST_LISTED};
use crate::binning::Edges;
use crate::gui::chart::{Figure, Mode, Span, Zoom};
use crate::gui::command::Command;
use crate::gui::format;
use crate::gui::model::{Choices, Document};
use crate::gui::theme::Palette;
use crate::gui::widgets::{Axes, swatch, working_position, zoom_factor};
use crate::gui::work::Measurement;
use crate::image::Number;

#[derive(Default)]
pub struct HistogramView {
    /// The frame and the view of the latest drawing.
    drawn: Option<(Rect, Zoom)>,
    /// The bin in which a selection began.
    anchor: Option<Span>,
}

impl HistogramView {
    /// `pixel` is the one under the pointer, whose bin is marked.
    pub fn ui(&mut self, ui: &mut Ui, document: &mut Document, pixel: Option<[usize; 2]>, commands: &mut Commands<'_>) {
        let Some(measurement) = document.measurement().cloned() else { return ui.take_available_space() };
        let (chart, described) = (&measurement.chart, document.described().cloned());
        let values = measurement.channels.iter().map(|channel| document.value_at(pixel?, channel.signal));
        let (values, choices): (Vec<_>, _) = (values.collect(), &mut document.choices);
        ui.horizontal(|ui| caption(ui, &measurement, &values, choices, commands));

        let view = choices.zoom.filter(|zoom| zoom.axis == chart.axis).map_or(chart.home, |zoom| zoom.view);
        let (channels, selection, palette) = (&measurement.channels, choices.selection, Palette::of(ui));
        let figure = Figure { chart, channels, described: described.as_deref(), selection, view, palette };
        let room = ui.available_size() - vec2(46.0, 18.0);
        let (across, along_top, up) = (figure.x_ticks(room.x), figure.calibrated_ticks(room.x), figure.y_ticks(room.y));
        let (response, frame) = Axes { name: "Histogram plot", across, along_top, up }.show(ui);
        let painter = ui.painter_at(frame);
        figure.draw(frame, 1.0 / ui.pixels_per_point()).paint(&painter);
        mark_bins(&painter, &figure, frame, &measurement, &values);
        legend(ui, frame, &measurement);

        let zoom = Zoom { axis: chart.axis, view };
        self.drawn = Some((frame, zoom));
        if choices.request.edges.is_none() {
            [0, 1].into_iter().for_each(|end| range_grip(ui, end, &figure, frame, measurement.range, choices));
        }
        if let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) {
            navigate(ui, &response, &figure, frame, pointer, choices);
            self.select(ui, &response, &figure, frame, &measurement.counted.channels[0].edges, choices);
            if !response.dragged() {
                readout(ui, &response, &figure, frame, &measurement, pointer);
            }
        }
    }

    fn select(
        &mut self,
        ui: &Ui,
        response: &Response,
        figure: &Figure<'_>,
        frame: Rect,
        edges: &Edges,
        choices: &mut Choices,
    ) {
        let bin_at = |pointer: Option<Pos2>| {
            let value = figure.chart.axis.value_at(figure.position_at(pointer?.x, frame), 0.0);
            let bin = edges.bin_of(value).unwrap_or(if value < edges.first() { 0 } else { edges.bins() - 1 });
            Some(Span::of_bins(edges, bin, bin))
        };
        if response.drag_started_by(PointerButton::Primary) {
            self.anchor = bin_at(ui.input(|input| input.pointer.press_origin()));
        }
        let here = bin_at(working_position(response));
        if response.dragged_by(PointerButton::Primary) || response.drag_stopped_by(PointerButton::Primary) {
            choices.selection = self.anchor.zip(here).map(|(anchor, here)| anchor.hull(here));
        } else if response.double_clicked() {
            (choices.zoom, choices.selection) = (None, None);
        } else if response.clicked() {
            choices.selection = here.filter(|_| choices.selection.is_none());
        }
    }

    pub fn position_of(&self, value: Number) -> Option<Pos2> {
        let (frame, Zoom { axis, view }) = self.drawn?;
        Some(frame.lerp_inside(vec2(((axis.position(value) - view[0]) / (view[1] - view[0])) as f32, 0.25)))
    }
}

fn caption(
    ui: &mut Ui,
    measurement: &Measurement,
    values: &[Option<Number>],
    choices: &Choices,
    commands: &mut Commands<'_>,
) {
    if choices.zoom.is_some() {
        commands.button(ui, Command::ResetZoom);
    }
    let Some((_, selected)) = choices.selection.zip(measurement.selected.as_ref()) else {
        let text = bins_of_pixel(measurement, values).unwrap_or_else(|| measurement.caption());
        ui.add(Label::new(RichText::new(text).weak()).truncate());
        return;
    };
    commands.button(ui, Command::RangeFromSelection);
    let parts = selected
        .channels
        .iter()
        .map(|histogram| format!("{} {}", histogram.name, format::part(histogram.counts[0], histogram)));
    let span = Span::of(selected);
    ui.add(Label::new(format!("Selected {span}: {}", parts.collect::<Vec<_>>().join(", "))).truncate());
}

fn bins_of_pixel(measurement: &Measurement, values: &[Option<Number>]) -> Option<String> {
    let places = measurement.counted.channels.iter().zip(values).filter_map(|(histogram, value)| {
        let bin = histogram.edges.bin_of((*value)?)?;
        let span = Span::of_bins(&histogram.edges, bin, bin);
        let span = if span.low == span.high { String::new() } else { format!(", {span}") };
        Some(format!("{} in bin {bin}{span}", histogram.name))
    });
    let places: Vec<_> = places.take(MOST_LISTED).collect();
    (!places.is_empty()).then(|| format!("This pixel: {}", places.join("; ")))
}

fn legend(ui: &mut Ui, frame: Rect, measurement: &Measurement) {
    let palette = Palette::of(ui);
    let place = eframe::egui::UiBuilder::new().max_rect(frame.shrink2(vec2(24.0, 4.0)));
    let mut ui = ui.new_child(place.layout(eframe::egui::Layout::top_down(eframe::egui::Align::Max)));
    ui.spacing_mut().item_spacing.y = 0.0;
    for (index, comparison) in measurement.comparisons.iter().enumerate() {
        ui.horizontal(|ui| {
            swatch(ui, if comparison.is_backdrop { palette.weak.gamma_multiply(0.5) } else { palette.pin(index, None) });
            ui.add(Label::new(RichText::new(comparison.label()).small().background_color(palette.canvas)).truncate()).on_hover_text(
                "The largest gap between the two cumulative shares on these bins, in any channel: 0 for the same histogram, \
                 1 for no overlap. The outline is scaled to the same total.",
            );
        });
    }
}

fn navigate(ui: &Ui, response: &Response, figure: &Figure<'_>, frame: Rect, pointer: Pos2, choices: &mut Choices) {
    let is_panning = response.dragged() && !response.dragged_by(PointerButton::Primary);
    let shift = if is_panning { response.drag_delta().x } else { ui.input(|input| input.smooth_scroll_delta.x) };
    let (factor, chart) = (zoom_factor(ui), figure.chart);
    if factor == 1.0 && shift == 0.0 {
        return;
    }
    // One can zoom out past the range as far as there are samples.
    let extremes = figure.described.iter().flat_map(|described| &described.channels);
    let extremes =
        extremes.filter_map(|channel| Some(Span { low: channel.min?, high: channel.max? })).reduce(Span::hull);
    let views = extremes.map(|span| chart.axis.home(span)).into_iter().chain([figure.view]);
    let limits = views.fold(chart.home, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let shift = figure.position_at(frame.left() - shift, frame) - figure.view[0];
    let zoom = Zoom { axis: chart.axis, view: figure.view }.changed(
        factor,
        figure.position_at(pointer.x, frame),
        shift,
        limits,
    );
    let is_home =
        [0, 1].iter().all(|&end| (zoom.view[end] - chart.home[end]).abs() < (chart.home[1] - chart.home[0]) * 1e-6);
    choices.zoom = Some(zoom).filter(|_| !is_home);
}

fn range_grip(ui: &Ui, end: usize, figure: &Figure<'_>, frame: Rect, range: Span, choices: &mut Choices) {
    let (chart, id) = (figure.chart, ui.make_persistent_id(("range grip", end)));
    let x = figure.x_of(chart.range[end], frame);
    if !frame.x_range().contains(x) && !ui.is_being_dragged(id) {
        return;
    }
    let outward = [-4.0, 4.0][end];
    let grip = Rect::from_center_size(pos2(x + outward, frame.center().y), vec2(8.0, 30.0));
    let response = ui
        .interact(grip.expand2(vec2(3.0, 8.0)), id, Sense::drag())
        .on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
    let value = [range.low, range.high][end];
    response.widget_info(|| WidgetInfo::slider(true, value.to_f64(), ["Start of the range", "End of the range"][end]));
    let colour = if response.hovered() || response.dragged() {
        figure.palette.accent
    } else {
        figure.palette.weak.gamma_multiply(0.7)
    };
    let painter = ui.painter_at(frame);
    painter.vline(x, frame.y_range(), Stroke::new(1.0, colour.gamma_multiply(0.6)));
    painter.rect_filled(grip, 3.0, colour);
    painter.vline(grip.center().x, grip.y_range().shrink(9.0), Stroke::new(1.0, figure.palette.canvas));
    let Some(pointer) = working_position(&response).filter(|_| response.dragged() || response.drag_stopped()) else {
        return;
    };
    let slack = (figure.view[1] - figure.view[0]) / f64::from(frame.width()) / 2.0;
    let value = chart.axis.value_at(figure.position_at(frame.x_range().clamp(pointer.x - outward), frame), slack);
    let moved = if end == 0 { Span { low: value, ..range } } else { Span { high: value, ..range } };
    if moved.low < moved.high && (!choices.request.log || moved.low > Number::Int(0)) {
        choices.set_range(moved);
        // The axis stays still under the pointer.
        choices.zoom = Some(Zoom { axis: chart.axis, view: figure.view });
    }
}

/// Points at the bin of each channel's value.
fn mark_bins(
    painter: &Painter,
    figure: &Figure<'_>,
    frame: Rect,
    measurement: &Measurement,
    values: &[Option<Number>],
) {
    for (index, (value, histogram)) in values.iter().zip(&measurement.counted.channels).enumerate() {
        let Some(bin) = value.and_then(|value| histogram.edges.bin_of(value)) else { continue };
        let lane = Rect::from_x_y_ranges(frame.x_range(), figure.channel_extent(index, frame));
        let band = figure.band(Span::of_bins(&histogram.edges, bin, bin), lane);
        let colour = figure.palette.channel(&measurement.channels[index]);
        painter.rect_filled(band, 0.0, colour.gamma_multiply(0.4));
        let tip = band.center_top() + vec2(0.0, 8.0);
        painter.add(Shape::convex_polygon(
            vec![tip + vec2(-5.0, -8.0), tip + vec2(5.0, -8.0), tip],
            colour,
            Stroke::NONE,
        ));
    }
}

fn readout(ui: &Ui, response: &Response, figure: &Figure<'_>, frame: Rect, measurement: &Measurement, pointer: Pos2) {
    let value = figure.chart.axis.value_at(figure.position_at(pointer.x, frame), 0.0);
    let channels = measurement.counted.channels.iter().zip(&measurement.channels);
    let bins: Vec<_> = channels
        .filter_map(|(histogram, channel)| Some((histogram, channel, histogram.edges.bin_of(value)?)))
        .take(MOST_LISTED)
        .collect();
    let Some(&(first, _, bin)) = bins.first() else { return };
    ui.painter_at(frame).rect_filled(
        figure.band(Span::of_bins(&first.edges, bin, bin), frame),
        0.0,
        figure.palette.text.gamma_multiply(0.18),
    );
    Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, PopupAnchor::Pointer).gap(14.0).show(|ui| {
        let mut heading = String::new();
        for (histogram, channel, bin) in bins {
            let span = Span::of_bins(&histogram.edges, bin, bin);
            let physical = channel.calibration.as_ref().map(|calibration| {
                let [low, high] = [span.low, span.high].map(|end| format::calibrated(end.to_f64(), calibration));
                if low == high { format!(" ({low})") } else { format!(" ({low} to {high})") }
            });
            let own = format!("Bin {bin}: {span}{}", physical.unwrap_or_default());
            if std::mem::replace(&mut heading, own.clone()) != own {
                ui.add(Label::new(RichText::new(own).strong()).extend());
            }
            let text = match figure.chart.options.mode {
                Mode::Cumulative => {
                    let so_far = histogram.below + histogram.counts[..=bin].iter().sum::<u64>();
                    format!("{} up to here", format::part(so_far, histogram))
                }
                _ => format::part(histogram.counts[bin], histogram),
            };
            ui.add(
                Label::new(RichText::new(format!("{} {text}", channel.name)).color(figure.palette.channel(channel)))
                    .extend(),
            );
        }
    });
}
