//! A chart, fitted to a frame and drawn column by column.

use eframe::egui::{Align2, Color32, Rangef, Rect, pos2};

use super::series::Step;
use super::ticks::{Tick, decade_ticks, linear_ticks};
use super::{Chart, Drawing, Mode, Series, SeriesKind, Span};
use crate::Described;
use crate::gui::format;
use crate::gui::theme::Palette;
use crate::request::Channel;

/// The share of a lane that its tallest bin reaches.
const FILLED_SHARE: f64 = 0.92;

/// More series than this are drawn as outlines only.
const MOST_FILLED_SERIES: usize = 6;

pub struct Figure<'a> {
    pub chart: &'a Chart,
    pub channels: &'a [Channel],
    pub described: Option<&'a Described>,
    pub selection: Option<Span>,
    pub view: [f64; 2],
    pub palette: Palette,
}

/// Neighbouring pixel columns with the same lowest and highest height.
pub(super) struct Run {
    pub columns: [usize; 2],
    pub low: f64,
    pub high: f64,
}

impl Figure<'_> {
    pub fn x_ticks(&self, width: f32) -> Vec<Tick> {
        self.chart.axis.ticks(self.view, width / 75.0)
    }

    /// The same ticks in physical units, where all channels share a calibration.
    pub fn calibrated_ticks(&self, width: f32) -> Vec<Tick> {
        let shared = self.channels.iter().all(|channel| channel.calibration == self.channels[0].calibration);
        let Some(calibration) = self.channels[0].calibration.as_ref().filter(|_| shared) else { return Vec::new() };
        self.x_ticks(width)
            .into_iter()
            .map(|tick| Tick { label: format::calibrated(tick.value, calibration), ..tick })
            .collect()
    }

    pub fn y_ticks(&self, height: f32) -> Vec<Tick> {
        let Chart { tops, unit, options, .. } = self.chart;
        let count = height / tops.len() as f32 / 36.0;
        let lane_ticks = |(lane, &top): (usize, &f64)| {
            let heights = match options.log_y {
                _ if count < 0.9 => Vec::new(),
                true => decade_ticks([*unit, top], *unit, f64::from(count) / (top / unit).ln_1p()),
                false => linear_ticks([0.0, top], count.max(2.0), if options.mode == Mode::Count { 1.0 } else { 0.0 }),
            };
            heights.into_iter().map(move |value| Tick {
                place: self.rise(lane, value),
                value,
                label: self.height_label(value),
            })
        };
        tops.iter().enumerate().flat_map(lane_ticks).collect()
    }

    fn height_label(&self, height: f64) -> String {
        if self.chart.options.mode == Mode::Count {
            format::compact(height)
        } else {
            format!("{}%", format::rounded(height * 100.0, 3))
        }
    }

    /// How far up the frame a height is drawn, from 0 to 1. The first lane is the top one.
    fn rise(&self, lane: usize, height: f64) -> f64 {
        let Chart { tops, unit, options, .. } = self.chart;
        let share =
            if options.log_y { (height / unit).ln_1p() / (tops[lane] / unit).ln_1p() } else { height / tops[lane] };
        ((tops.len() - 1 - lane) as f64 + (share * FILLED_SHARE).min(1.0)) / tops.len() as f64
    }

    pub fn x_of(&self, position: f64, frame: Rect) -> f32 {
        let place = (position - self.view[0]) / (self.view[1] - self.view[0]);
        frame.left() + place.clamp(-1.0, 2.0) as f32 * frame.width()
    }

    pub fn position_at(&self, x: f32, frame: Rect) -> f64 {
        self.view[0] + f64::from((x - frame.left()) / frame.width()) * (self.view[1] - self.view[0])
    }

    /// The part of `frame` over these values, at least a point wide.
    pub fn band(&self, span: Span, frame: Rect) -> Rect {
        let [left, right] = self.chart.axis.ends(span).map(|position| self.x_of(position, frame));
        Rect::from_x_y_ranges(left..=right.max(left + 1.0), frame.y_range())
    }

    /// The part of `frame` in which a channel is drawn.
    pub fn channel_extent(&self, channel: usize, frame: Rect) -> Rangef {
        self.lane_extent(if self.chart.options.stacked { channel } else { 0 }, frame)
    }

    fn lane_extent(&self, lane: usize, frame: Rect) -> Rangef {
        let height = frame.height() / self.chart.tops.len() as f32;
        Rangef::new(frame.top() + lane as f32 * height, frame.top() + (lane + 1) as f32 * height)
    }

    /// `pixel` is the size of one pixel in the units of `frame`, whose corners lie on whole pixels.
    pub fn draw(&self, frame: Rect, pixel: f32) -> Drawing {
        let mut drawing = Drawing::default();
        if let Some(selection) = self.selection {
            drawing.block(self.band(selection, frame).intersect(frame), self.palette.highlight.gamma_multiply(0.22));
        }
        let mut outlines = Drawing::default();
        self.chart.series.iter().for_each(|series| self.draw_series(series, frame, pixel, &mut drawing, &mut outlines));
        drawing.blocks.extend(outlines.blocks);
        self.draw_markers(frame, &mut drawing);
        for (lane, channel) in self.channels.iter().enumerate().filter(|_| self.chart.tops.len() > 1) {
            let extent = self.lane_extent(lane, frame);
            if extent.span() > 11.0 {
                drawing.text(
                    pos2(frame.right() - 26.0, extent.center()),
                    Align2::RIGHT_CENTER,
                    &channel.name,
                    self.palette.channel(channel),
                );
            }
        }
        drawing
    }

    fn draw_series(&self, series: &Series, frame: Rect, pixel: f32, fills: &mut Drawing, outlines: &mut Drawing) {
        let own = self.palette.channel(&self.channels[series.channel]);
        let sharing = if self.chart.tops.len() > 1 { 1 } else { self.channels.len() };
        let opacity = match sharing {
            _ if self.chart.options.mode == Mode::Cumulative => 0.08,
            1 => 0.45,
            2..=MOST_FILLED_SERIES => 0.22,
            _ => 0.0,
        };
        let (line, fill) = match series.kind {
            SeriesKind::Counted => (own, own.gamma_multiply(opacity)),
            SeriesKind::Outside => (own.gamma_multiply(0.35), own.gamma_multiply(opacity / 4.0)),
            SeriesKind::Backdrop => (self.palette.backdrop(), self.palette.backdrop().gamma_multiply(0.8)),
            SeriesKind::Pinned(pin) => (self.palette.pin(pin, (sharing > 1).then_some(own)), Color32::TRANSPARENT),
        };
        let (extent, thickness) = (self.lane_extent(series.lane, frame), (1.2 / pixel).round().max(1.0) * pixel);
        let base = (extent.max / pixel).round() * pixel;
        // However small a count is, it stands clear of the empty bins.
        let y = |height: f64| {
            let y = ((frame.bottom() - self.rise(series.lane, height) as f32 * frame.height()) / pixel).round() * pixel;
            if height > 0.0 { y.min(base - 2.0 * thickness) } else { base }
        };
        let mut before: Option<(usize, f32, f32)> = None;
        let mut spikes: Vec<(f32, f32, f64)> = Vec::new();
        for run in self.runs(series, (frame.width() / pixel).round() as usize) {
            let [left, right] = run.columns.map(|column| frame.left() + column as f32 * pixel);
            let (top, bottom) = (y(run.high), y(run.low));
            let column = |x: Rangef, from: f32, to: f32| Rect::from_x_y_ranges(x, from..=to.min(base)).intersect(frame);
            if fill != Color32::TRANSPARENT {
                fills.block(column((left..=right).into(), bottom + thickness, base), fill);
            }
            outlines.block(column((left..=right).into(), top, bottom + thickness), line);
            let (_, earlier_top, earlier_bottom) =
                before.filter(|before| before.0 == run.columns[0]).unwrap_or((0, top, bottom));
            // The joint belongs to the taller side, so that it never covers a gap.
            if bottom + thickness < earlier_top {
                outlines.block(
                    column((left..=(left + thickness).min(right)).into(), bottom + thickness, earlier_top + thickness),
                    line,
                );
            } else if earlier_bottom + thickness < top {
                outlines.block(column((left - pixel..=left).into(), earlier_bottom + thickness, top + thickness), line);
            }
            before = Some((run.columns[1], top, bottom));
            if series.kind == SeriesKind::Counted && run.high * FILLED_SHARE > self.chart.tops[series.lane] {
                match spikes.last_mut().filter(|spike| spike.1 == left) {
                    Some(spike) => *spike = (spike.0, right, spike.2.max(run.high)),
                    None => spikes.push((left, right, run.high)),
                }
            }
        }
        let tallest = spikes.iter().max_by(|a, b| a.2.total_cmp(&b.2));
        if let Some(&(left, right, height)) = tallest.filter(|_| extent.span() > 30.0) {
            let (x, anchor) =
                if left > frame.center().x { (left - 4.0, Align2::RIGHT_TOP) } else { (right + 4.0, Align2::LEFT_TOP) };
            let row =
                fills.texts.iter().filter(|text| (text.at.x - x).abs() < 90.0 && extent.contains(text.at.y)).count();
            fills.text(
                pos2(x, extent.min + 2.0 + row as f32 * 14.0),
                anchor,
                format!("up to {}", self.height_label(height)),
                own,
            );
        }
    }

    pub(super) fn runs(&self, series: &Series, columns: usize) -> Vec<Run> {
        let column = |position: f64| (position - self.view[0]) / (self.view[1] - self.view[0]) * columns as f64;
        let inside = self.chart.range.map(|end| column(end).round() as usize);
        let mut heights: Vec<Option<(f64, f64)>> = vec![None; columns];
        for &Step { from, to, low, high } in
            series.steps.iter().filter(|step| step.to >= self.view[0] && step.from < self.view[1])
        {
            let first = (column(from).round() as usize).min(columns.saturating_sub(1));
            for cell in heights.iter_mut().take((column(to).round() as usize).max(first + 1)).skip(first) {
                *cell = Some(cell.map_or((low, high), |(least, most)| (least.min(low), most.max(high))));
            }
        }
        let mut runs: Vec<Run> = Vec::new();
        for (index, cell) in heights.into_iter().enumerate() {
            let is_hidden = series.kind == SeriesKind::Outside && (inside[0]..inside[1]).contains(&index);
            let Some((low, high)) = cell.filter(|_| !is_hidden) else { continue };
            match runs.last_mut() {
                Some(run) if (run.columns[1], run.low, run.high) == (index, low, high) => run.columns[1] += 1,
                _ => runs.push(Run { columns: [index, index + 1], low, high }),
            }
        }
        runs
    }

    fn draw_markers(&self, frame: Rect, drawing: &mut Drawing) {
        let options = self.chart.options;
        for (index, statistics) in self.described.iter().flat_map(|described| &described.channels).enumerate() {
            let percentiles =
                statistics.percentiles.iter().map(|(percentile, value)| (format!("p{percentile}"), *value));
            let percentiles =
                percentiles.chain([("median".into(), statistics.median)]).filter(|_| options.mark_percentiles);
            let extent = self.channel_extent(index, frame);
            let colour = self.palette.channel(&self.channels[index]);
            for (name, value) in percentiles.chain(options.mark_otsu.then(|| ("Otsu".into(), statistics.otsu))) {
                let Some((value, x)) =
                    value.map(|value| (value, self.x_of(self.chart.axis.position(value), frame).round()))
                else {
                    continue;
                };
                if !frame.x_range().contains(x) {
                    continue;
                }
                for top in (extent.min as i32..extent.max as i32 - 3).step_by(7).map(|top| top as f32) {
                    drawing.block(Rect::from_min_max(pos2(x, top), pos2(x + 1.0, top + 4.0)), colour);
                }
                let is_at_right = x > frame.right() - 90.0;
                let (x, anchor) = if is_at_right { (x - 4.0, Align2::RIGHT_TOP) } else { (x + 4.0, Align2::LEFT_TOP) };
                let is_free = |y: &f32| {
                    drawing.texts.iter().all(|text| (text.at.x - x).abs() > 85.0 || (text.at.y - y).abs() > 13.0)
                };
                if let Some(y) = (0..8)
                    .map(|row| extent.min + 2.0 + row as f32 * 14.0)
                    .filter(|y| y + 14.0 < extent.max)
                    .find(is_free)
                {
                    drawing.text(pos2(x, y), anchor, format!("{name} {}", format::number(value)), colour);
                }
            }
        }
    }
}
