//! A run of values.

use std::fmt;

use crate::Counted;
use crate::binning::Edges;
use crate::gui::format;
use crate::image::Number;
use crate::request::Range;

/// From one value to another, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub low: Number,
    pub high: Number,
}

impl Span {
    /// The values that are in some bin of some channel.
    pub fn of(counted: &Counted) -> Self {
        let spans = counted.channels.iter().map(|histogram| Self::of_all(&histogram.edges));
        spans.reduce(Self::hull).unwrap_or(Self { low: 0.into(), high: 0.into() })
    }

    pub fn of_all(edges: &Edges) -> Self {
        Self::of_bins(edges, 0, edges.bins() - 1)
    }

    /// The values in the bins from `first` to `last`.
    pub fn of_bins(edges: &Edges, first: usize, last: usize) -> Self {
        let (end, is_closed) = (edges.get(last + 1), last + 1 == edges.bins() && edges.is_closed());
        Self { low: edges.get(first), high: if is_closed { end } else { neighbour(end, false) } }
    }

    pub fn hull(self, other: Self) -> Self {
        Self {
            low: if other.low < self.low { other.low } else { self.low },
            high: if other.high > self.high { other.high } else { self.high },
        }
    }

    /// The values in both, if there are any.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let low = if other.low > self.low { other.low } else { self.low };
        let high = if other.high < self.high { other.high } else { self.high };
        (low <= high).then_some(Self { low, high })
    }

    /// Without its two ends.
    pub fn interior(self) -> Self {
        Self { low: neighbour(self.low, true), high: neighbour(self.high, false) }
    }
}

fn neighbour(value: Number, above: bool) -> Number {
    match value {
        Number::Int(value) => Number::Int(if above { value + 1 } else { value - 1 }),
        Number::F32(value) => Number::F32(if above { value.next_up() } else { value.next_down() }),
        Number::F64(value) => Number::F64(if above { value.next_up() } else { value.next_down() }),
    }
}

impl From<Span> for Range {
    fn from(span: Span) -> Self {
        Self::new(span.low, span.high)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (low, high) = (format::number(self.low), format::number(self.high));
        match self.low == self.high {
            true => write!(f, "{low}"),
            false if low == high => write!(f, "{} to {}", self.low, self.high),
            false => write!(f, "{low} to {high}"),
        }
    }
}
