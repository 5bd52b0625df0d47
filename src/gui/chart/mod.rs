//! From histograms to something that can be drawn, on screen or into a file.
//!
//! A worker makes a [`Chart`], whose size does not grow with the bin count. A [`Figure`] fits it to a frame.

mod axis;
mod drawing;
mod figure;
mod options;
mod series;
mod span;
#[cfg(test)]
mod tests;
mod ticks;
mod zoom;

pub use axis::Axis;
pub use drawing::{Drawing, Text};
pub use figure::Figure;
pub use options::{Mode, PlotOptions};
pub use series::{Series, SeriesKind};
pub use span::Span;
pub use ticks::{Tick, linear_ticks};
pub use zoom::{Zoom, has_even_bins, rebin};

use super::model::Comparison;
use crate::stats::Finding;
use crate::{Counted, Described, Histogram, Request};
use series::Heights;

/// A bin counts as a spike when it is this many times as tall as the tallest few hundredths of the bins.
const SPIKE_RATIO: f64 = 3.0;

/// These many channels outnumber the colours, and still leave room for a lane each.
pub const ALWAYS_STACKED: std::ops::RangeInclusive<usize> = 8..=16;

pub struct Ingredients<'a> {
    pub counted: &'a Counted,
    pub request: &'a Request,
    pub described: Option<&'a Described>,
    /// The whole view in coarse bins, to show what the range leaves out.
    pub outside: Option<&'a Counted>,
    pub comparisons: &'a [Comparison],
    pub options: PlotOptions,
    pub axis: Axis,
    pub range: Span,
    pub view: [f64; 2],
}

pub struct Chart {
    pub axis: Axis,
    pub options: PlotOptions,
    /// The chosen range, and the view that fits it, as positions on the axis.
    pub range: [f64; 2],
    pub home: [f64; 2],
    /// The view that the chart was made for.
    pub view: [f64; 2],
    pub series: Vec<Series>,
    /// The height at the top of each lane: one lane for each channel if they are stacked, else one in all.
    pub tops: Vec<f64>,
    /// The height of a single sample.
    pub unit: f64,
    /// Whether bins that hold unequal numbers of values are drawn as if they held equally many.
    pub is_evened: bool,
}

impl Chart {
    pub fn new(from: &Ingredients<'_>) -> Self {
        let shown = &from.counted.channels;
        let stacked = from.options.stacked || ALWAYS_STACKED.contains(&shown.len());
        let options = PlotOptions { stacked, ..from.options };
        let reduce = |kind, channel, histogram: &Histogram, heights: &Heights| {
            let lane = if options.stacked { channel } else { 0 };
            Series::new(kind, channel, lane, histogram, heights, from.axis, from.view)
        };
        let heights_of = |channel: usize, histogram: &Histogram, request: &Request| {
            let findings = from.described.into_iter().flat_map(|described| &described.channels[channel].findings);
            let step = findings.filter_map(value_step).next().unwrap_or(1);
            Heights::new(histogram, request, options.mode, step, samples(&shown[channel]))
        };
        let (mut series, mut is_evened) = (Vec::new(), false);
        for (channel, histogram) in shown.iter().enumerate() {
            if let Some(outside) = from.outside.map(|outside| &outside.channels[channel]) {
                let mut heights = heights_of(channel, outside, &Request::default());
                heights.match_bin_width(outside, histogram);
                series.push(reduce(SeriesKind::Outside, channel, outside, &heights));
            }
            let heights = heights_of(channel, histogram, from.request);
            is_evened |= heights.is_evened();
            series.push(reduce(SeriesKind::Counted, channel, histogram, &heights));
        }
        for (pin, comparison) in from.comparisons.iter().enumerate() {
            for (channel, histogram) in &comparison.histograms {
                let mut heights = Heights::new(histogram, from.request, options.mode, 1, samples(&shown[*channel]));
                if comparison.distance.is_none() {
                    heights.match_bin_width(histogram, &shown[*channel]);
                }
                match comparison.is_backdrop {
                    true => series.insert(0, reduce(SeriesKind::Backdrop, *channel, histogram, &heights)),
                    false => series.push(reduce(SeriesKind::Pinned(pin), *channel, histogram, &heights)),
                }
            }
        }
        let unit = if options.mode == Mode::Count { 1.0 } else { 1.0 / shown.iter().map(samples).fold(1.0, f64::max) };
        let lanes = if options.stacked { shown.len() } else { 1 };
        let top = |lane| {
            let members = series.iter().filter(|series| series.lane == lane && series.kind != SeriesKind::Outside);
            top_of(&members.collect::<Vec<_>>(), options).max(unit)
        };
        let (range, home) = (from.axis.ends(from.range), from.axis.home(from.range));
        Self {
            axis: from.axis,
            options,
            range,
            home,
            view: from.view,
            tops: (0..lanes).map(top).collect(),
            series,
            unit,
            is_evened,
        }
    }
}

/// What shares are shares of: all samples that are numbers and not excluded.
pub fn samples(histogram: &Histogram) -> f64 {
    (histogram.below + histogram.counted() + histogram.above) as f64
}

fn value_step(finding: &Finding) -> Option<i128> {
    match *finding {
        Finding::Multiples(step) => Some(step.into()),
        Finding::ScaledFrom8Bits => Some(257),
        _ => None,
    }
}

/// The tallest height that is not a spike's.
fn top_of(series: &[&Series], options: PlotOptions) -> f64 {
    if options.mode == Mode::Cumulative {
        return 1.0;
    }
    let heights =
        |series: &Series| series.steps.iter().map(|step| step.high).filter(|&height| height > 0.0).collect::<Vec<_>>();
    let usual = series.iter().map(|series| heights(series)).filter(|heights| heights.len() >= 16).map(|mut heights| {
        let rank = (heights.len() / 25).max(2);
        *heights.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1
    });
    let limit = usual
        .reduce(f64::max)
        .filter(|_| !options.fit_spikes && !options.log_y)
        .map_or(f64::MAX, |usual| usual * SPIKE_RATIO);
    series.iter().flat_map(|series| heights(series)).filter(|&height| height <= limit).fold(0.0, f64::max)
}
