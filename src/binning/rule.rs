//! From a range and a bin count, or from a list, to edges. `docs/counting.md` states these rules.

use super::edges::{Edges, Spacing};
use crate::Result;
use crate::error::refuse;
use crate::image::{Number, SampleType};
use crate::request::{Bins, MAX_BINS};

const DEFAULT_BINS: usize = 256;

/// Leaves room in an `i128` to multiply a range's length by a bin number.
const LARGEST_INTEGER_EDGE: f64 = 1e30;

/// A range whose ends are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low: Number,
    pub high: Number,
    pub origin: Origin,
    /// Whether `high` itself is above the range.
    pub open_end: bool,
}

/// Where a range's ends come from, which decides how far they may be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Typed or declared: they stay.
    Given,
    /// They give way only where they would leave no room for a bin.
    Percentiles,
    /// The samples' extremes: the last bin may reach past them, to be as wide as the rest.
    Extremes,
}

impl Edges {
    /// Explicit edges, which must be finite and ascending, for samples of the given type.
    pub(crate) fn listed(list: &[Number], open_end: bool, sample_type: SampleType) -> Result<Self> {
        if sample_type.is_float() {
            return float_edges(list.iter().map(|edge| edge.to_f64()), open_end, sample_type);
        }
        list.iter().try_for_each(|&edge| check_integer_edge(edge))?;
        let mut edges: Vec<i128> = list.iter().map(|edge| edge.ceil()).collect();
        edges[list.len() - 1] = integer_end(list[list.len() - 1], open_end);
        Ok(Self { spacing: Spacing::Integers(edges.into()) })
    }

    pub(crate) fn even(bounds: Bounds, bins: Bins, sample_type: SampleType) -> Result<Self> {
        if !sample_type.is_float() {
            return even_integers(bounds, bins);
        }
        let Some(bins) = count_of(bins) else {
            refuse!("a bin for each value needs integer samples, and these are {sample_type}; give a number of bins")
        };
        let (low, high) = float_ends(bounds, sample_type, |value| (value - 0.5, value + 0.5))?;
        float_edges(linspace(low, high, bins), bounds.open_end, sample_type)
    }

    pub(crate) fn logarithmic(bounds: Bounds, bins: Bins, sample_type: SampleType) -> Result<Self> {
        if bounds.low <= Number::Int(0) {
            refuse!("logarithmic bins cannot start at {}; give a range that starts above 0", bounds.low);
        }
        let bins = count_of(bins).unwrap_or(DEFAULT_BINS);
        let (low, high) = if sample_type.is_float() {
            let (low, high) = float_ends(bounds, sample_type, |value| (value / 2.0, value * 2.0))?;
            (if low > 0.0 { low.into() } else { bounds.low }, high.into())
        } else {
            (bounds.low, bounds.high)
        };
        let inside = linspace(low.to_f64().log10(), high.to_f64().log10(), bins).skip(1).take(bins - 1).map(|power| {
            // The powers of two from 1 to 256 must not turn into 32.00000000000001, and so round up to 33.
            let edge = 10f64.powf(power);
            let edge = Number::F64(if (edge - edge.round()).abs() <= edge * 2e-14 { edge.round() } else { edge });
            if edge < low {
                low
            } else if edge > high {
                high
            } else {
                edge
            }
        });
        let list: Vec<Number> = [low].into_iter().chain(inside).chain([high]).collect();
        Self::listed(&list, bounds.open_end, sample_type)
    }
}

fn count_of(bins: Bins) -> Option<usize> {
    match bins {
        Bins::Auto => Some(DEFAULT_BINS),
        Bins::Count(count) => Some(count),
        Bins::Each => None,
    }
}

fn check_integer_edge(edge: Number) -> Result<()> {
    if edge.to_f64().abs() > LARGEST_INTEGER_EDGE {
        refuse!("the edge {edge} is too large for integer samples; the limit is ±{LARGEST_INTEGER_EDGE:e}");
    }
    Ok(())
}

/// The first integer that is above a range ending at `high`.
fn integer_end(high: Number, open_end: bool) -> i128 {
    if open_end { high.ceil() } else { high.floor() + 1 }
}

fn even_integers(bounds: Bounds, bins: Bins) -> Result<Edges> {
    [bounds.low, bounds.high].into_iter().try_for_each(check_integer_edge)?;
    let (mut low, mut end) = (bounds.low.ceil(), integer_end(bounds.high, bounds.open_end));
    if end <= low && bounds.origin != Origin::Given {
        (low, end) = (bounds.low.floor(), bounds.high.ceil() + 1);
    }
    let values = end - low;
    if values <= 0 {
        refuse!("the range {}:{} holds no integer; widen it", bounds.low, bounds.high);
    }
    let spacing = match bins {
        Bins::Count(bins) if values % bins as i128 == 0 => {
            Spacing::Stepped { low, width: values / bins as i128, bins, end }
        }
        Bins::Count(bins) => Spacing::Divided { low, values, bins },
        Bins::Each if values > MAX_BINS as i128 => refuse!(
            "a bin for each value from {low} to {} makes {values} bins; the limit is {MAX_BINS} (2^24), so give a narrower range or a number of bins",
            end - 1
        ),
        Bins::Each => Spacing::Stepped { low, width: 1, bins: values as usize, end },
        Bins::Auto => {
            let width = (values as u128).div_ceil(DEFAULT_BINS as u128);
            let bins = (values as u128).div_ceil(width) as usize;
            let end = if bounds.origin == Origin::Extremes { low + width as i128 * bins as i128 } else { end };
            Spacing::Stepped { low, width: width as i128, bins, end }
        }
    };
    Ok(Edges { spacing })
}

/// The ends of a float range; `widen` parts them where the samples gave only one value.
fn float_ends(bounds: Bounds, sample_type: SampleType, widen: fn(f64) -> (f64, f64)) -> Result<(f64, f64)> {
    let (low, high) = (bounds.low.to_f64(), bounds.high.to_f64());
    if low < high || bounds.origin == Origin::Given && !bounds.open_end {
        return Ok((low, high));
    }
    if bounds.origin == Origin::Given {
        refuse!("the range {}:{} with an open end holds no value; widen it", bounds.low, bounds.high);
    }
    let (under, over, largest) = match sample_type {
        SampleType::F64 => (low.next_down(), low.next_up(), f64::MAX),
        _ => ((low as f32).next_down().into(), (low as f32).next_up().into(), f32::MAX.into()),
    };
    let (low, high) = widen(low);
    Ok((low.min(under).max(-largest), high.max(over).min(largest)))
}

/// `numpy.linspace(low, high, bins + 1)`, operation for operation, unless that would overflow.
fn linspace(low: f64, high: f64, bins: usize) -> impl Iterator<Item = f64> {
    let shrink = if (high - low).is_finite() { 1.0 } else { 2.0 };
    let (start, length) = (low / shrink, high / shrink - low / shrink);
    let step = length / bins as f64;
    (0..bins as u32 + 1).map(move |index| {
        let offset = if step == 0.0 { f64::from(index) / bins as f64 * length } else { f64::from(index) * step };
        if index == bins as u32 { high } else { ((offset + start) * shrink).min(high) }
    })
}

fn float_edges(edges: impl Iterator<Item = f64>, open_end: bool, sample_type: SampleType) -> Result<Edges> {
    let single_precision = sample_type != SampleType::F64;
    let edges: std::sync::Arc<[f64]> =
        edges.map(|edge| if single_precision { f64::from(edge as f32) } else { edge }).collect();
    if edges[0].is_infinite() || edges[edges.len() - 1].is_infinite() {
        refuse!("an edge is too large for {sample_type} samples; the limit is ±{}", Number::F32(f32::MAX));
    }
    Ok(Edges { spacing: Spacing::Floats { edges, single_precision, closed: !open_end } })
}
