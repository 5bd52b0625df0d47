//! Where values lie along the plot.

use eframe::emath::smart_aim::best_in_range_f64;

use super::Span;
use super::ticks::{Tick, decade_ticks, linear_ticks};
use crate::binning::Edges;
use crate::gui::format;
use crate::image::Number;

/// Keeps the length of any view finite.
const FARTHEST: f64 = f64::MAX / 4.0;

/// Turns values into *positions*, which are evenly spaced on screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    /// Taken from integers first, since an `f64` cannot tell large ones apart.
    origin: i128,
    /// An integer's bar is centred on it.
    is_integer: bool,
    /// On a logarithmic axis, the size under which it turns linear, so that zero and negatives have a place.
    knee: Option<f64>,
}

impl Axis {
    pub fn for_edges(all: &[&Edges], log: bool) -> Self {
        let edges = || all.iter();
        let is_integer = edges().all(|edges| matches!(edges.first(), Number::Int(_)));
        let first = all[0].first().floor();
        let origin = if is_integer && !log && first.abs() > 1 << 48 { first } else { 0 };
        let sizes =
            || edges().flat_map(|edges| edges.iter()).map(|edge| edge.to_f64().abs()).filter(|&size| size > 0.0);
        let knee = log.then(|| if is_integer { 0.5 } else { (sizes().fold(FARTHEST, f64::min) / 4.0).max(1e-300) });
        Self { origin, is_integer, knee }
    }

    pub fn is_log(self) -> bool {
        self.knee.is_some()
    }

    fn offset(self, value: Number) -> f64 {
        match value {
            Number::Int(value) => (value - self.origin) as f64,
            float => (float.to_f64() - self.origin as f64).clamp(-FARTHEST, FARTHEST),
        }
    }

    fn position_of_offset(self, offset: f64) -> f64 {
        self.knee.map_or(offset, |knee| (offset / knee).clamp(-FARTHEST, FARTHEST).asinh())
    }

    fn offset_at(self, position: f64) -> f64 {
        self.knee.map_or(position, |knee| position.sinh() * knee).clamp(-FARTHEST, FARTHEST)
    }

    pub fn position(self, value: Number) -> f64 {
        self.position_of_offset(self.offset(value))
    }

    /// Where the bin that starts at `edge` starts.
    pub fn edge_position(self, edge: Number) -> f64 {
        self.position_of_offset(self.offset(edge) - self.half_step())
    }

    fn half_step(self) -> f64 {
        if self.is_integer { 0.5 } else { 0.0 }
    }

    pub fn ends(self, span: Span) -> [f64; 2] {
        [self.edge_position(span.low), self.position_of_offset(self.offset(span.high) + self.half_step())]
    }

    /// The view that shows `span` with a little room on either side.
    pub fn home(self, span: Span) -> [f64; 2] {
        let [from, to] = self.ends(span);
        let margin = if from < to { (to - from) * 0.02 } else { from.abs().max(1.0) * 0.01 };
        [from - margin, to + margin]
    }

    /// The value at `position`; for floats, the roundest within `slack` of it.
    pub fn value_at(self, position: f64, slack: f64) -> Number {
        if self.is_integer {
            return Number::Int(self.origin.saturating_add(self.offset_at(position).round() as i128));
        }
        Number::F64(best_in_range_f64(self.offset_at(position - slack), self.offset_at(position + slack)))
    }

    pub fn span_of(self, [from, to]: [f64; 2]) -> Span {
        let slack = (to - from) / 2000.0;
        Span { low: self.value_at(from, slack), high: self.value_at(to, slack) }
    }

    /// The length under which a view around `position` would show nothing new.
    pub fn shortest_view(self, position: f64) -> f64 {
        let offset = self.offset_at(position);
        let reach = (offset.abs() * 1e-13).max(if self.is_integer { 4.0 } else { 1e-290 });
        self.position_of_offset(offset + reach) - self.position_of_offset(offset - reach)
    }

    /// About `count` round values in `view`.
    pub fn ticks(self, view: [f64; 2], count: f32) -> Vec<Tick> {
        let [from, to] = view.map(|position| self.offset_at(position));
        let place = |offset: f64| (self.position_of_offset(offset) - view[0]) / (view[1] - view[0]);
        let label = |offset: f64| match self.origin {
            0 => format::tick(offset),
            origin => (origin + offset as i128).to_string(),
        };
        let count = if self.origin == 0 { count } else { count / 2.0 };
        let offsets = match self.knee {
            Some(knee) if view[1] - view[0] > 2.5 => {
                decade_ticks([from, to], knee * 2.0, f64::from(count) / (view[1] - view[0]))
            }
            _ => linear_ticks([from, to], count, self.half_step() * 2.0),
        };
        let tick = |offset| Tick { place: place(offset), value: offset + self.origin as f64, label: label(offset) };
        offsets.into_iter().map(tick).collect()
    }
}
