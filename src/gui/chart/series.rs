//! One histogram as a few thousand steps at most, which keep every spike and gap.

use super::{Axis, Mode, samples};
use crate::image::Number;
use crate::{Histogram, Request};

/// Finer than any screen's columns.
const STEPS_IN_A_VIEW: f64 = 6000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SeriesKind {
    Counted,
    /// Drawn faintly, and only beyond the range.
    Outside,
    /// The pin with this number.
    Pinned(usize),
    /// A folder's pooled histogram.
    Backdrop,
}

/// One bin or several neighbours: their positions, and their lowest and highest height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub from: f64,
    pub to: f64,
    pub low: f64,
    pub high: f64,
}

pub struct Series {
    pub kind: SeriesKind,
    pub channel: usize,
    pub lane: usize,
    pub steps: Vec<Step>,
}

impl Series {
    pub(super) fn new(
        kind: SeriesKind,
        channel: usize,
        lane: usize,
        histogram: &Histogram,
        heights: &Heights,
        axis: Axis,
        view: [f64; 2],
    ) -> Self {
        let (mut steps, mut running) = (Vec::<Step>::new(), histogram.below);
        let length = view[1] - view[0];
        let mut to = axis.edge_position(histogram.edges.first());
        for bin in histogram.bins() {
            let from = std::mem::replace(&mut to, axis.edge_position(bin.upper));
            running += bin.count;
            // A bin that no value can fall in is not a gap.
            if bin.count == 0 && bin.lower == bin.upper {
                continue;
            }
            let height = heights.of(bin.lower, bin.upper, bin.count, running);
            let is_far = to < view[0] - length || from > view[1] + length;
            let finest = if is_far { length / 100.0 } else { length / STEPS_IN_A_VIEW };
            match steps.last_mut() {
                Some(last) if to - last.from <= finest => {
                    *last = Step { to, low: last.low.min(height), high: last.high.max(height), ..*last };
                }
                _ => steps.push(Step { from, to, low: height, high: height }),
            }
        }
        Self { kind, channel, lane, steps }
    }
}

/// Turns counts into heights.
///
/// Bins that are meant to be equally wide may hold unequal numbers of the values that can occur: 100 bins
/// of 8-bit data hold two or three. Drawn as counted they would show a comb that is not in the image.
pub(super) struct Heights {
    mode: Mode,
    scale: f64,
    evening: Evening,
}

enum Evening {
    None,
    /// To `usual` multiples of `step` in each bin.
    Even {
        step: i128,
        usual: f64,
    },
    /// To the width that a logarithmic bin would have if its edges were not rounded.
    Logarithmic {
        growth: f64,
    },
}

impl Heights {
    /// Only multiples of `step` occur. In [`Mode::Count`], the histogram is scaled to `total` samples.
    pub fn new(histogram: &Histogram, request: &Request, mode: Mode, step: i128, total: f64) -> Self {
        let scale = if mode == Mode::Count { total } else { 1.0 } / samples(histogram).max(1.0);
        let evening = if mode == Mode::Cumulative { Evening::None } else { Evening::of(histogram, request, step) };
        Self { mode, scale, evening }
    }

    /// Scales `own`'s heights to what they would be in bins as wide as `other`'s.
    pub fn match_bin_width(&mut self, own: &Histogram, other: &Histogram) {
        let width = |histogram: &Histogram| {
            let width = width(histogram.edges.first(), histogram.edges.last(), 1) / histogram.edges.bins() as f64;
            if matches!(histogram.edges.first(), Number::Int(_)) { width.max(1.0) } else { width }
        };
        if self.mode != Mode::Cumulative && width(own) > 0.0 {
            self.scale *= width(other) / width(own);
        }
    }

    pub fn is_evened(&self) -> bool {
        !matches!(self.evening, Evening::None)
    }

    fn of(&self, lower: Number, upper: Number, count: u64, running: u64) -> f64 {
        let correction = match self.evening {
            _ if self.mode == Mode::Cumulative => return running as f64 * self.scale,
            Evening::None => 1.0,
            Evening::Even { step, usual } => usual / width(lower, upper, step),
            Evening::Logarithmic { growth } => {
                ((lower.to_f64() + upper.to_f64() - 1.0) / 2.0 * growth).max(1.0) / width(lower, upper, 1)
            }
        };
        count as f64 * self.scale * if correction.is_finite() { correction } else { 1.0 }
    }
}

impl Evening {
    fn of(histogram: &Histogram, request: &Request, step: i128) -> Self {
        let edges = &histogram.edges;
        let (first, last, bins) = (edges.first(), edges.last(), edges.bins());
        if request.edges.is_some() {
            return Self::None;
        }
        if request.log {
            let growth = (last.to_f64() / first.to_f64()).ln() / bins as f64;
            let is_rounded_much = matches!(first, Number::Int(_)) && growth < 0.2 && first.to_f64() * growth < 100.0;
            return if is_rounded_much { Self::Logarithmic { growth } } else { Self::None };
        }
        // Bins narrower than the step show its gaps, which are real.
        let step = if width(first, last, step) >= bins as f64 { step } else { 1 };
        let widths =
            histogram.bins().take(bins - 1).map(|bin| width(bin.lower, bin.upper, step)).filter(|&width| width > 0.0);
        let (least, most, sum, count) = widths.fold((f64::MAX, 0f64, 0.0, 0.0), |(least, most, sum, count), width| {
            (least.min(width), most.max(width), sum + width, count + 1.0)
        });
        if most > least * 1.01 { Self::Even { step, usual: sum / count } } else { Self::None }
    }
}

/// For integers, the multiples of `step` from `lower` to just under `upper`.
fn width(lower: Number, upper: Number, step: i128) -> f64 {
    match (lower, upper) {
        (Number::Int(lower), Number::Int(upper)) if step == 1 => (upper - lower) as f64,
        (Number::Int(lower), Number::Int(upper)) => {
            ((upper - 1).div_euclid(step) - (lower - 1).div_euclid(step)) as f64
        }
        _ => upper.to_f64() - lower.to_f64(),
    }
}
