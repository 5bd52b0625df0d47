//! The edges of a histogram's bins, exactly as they are exported.

use std::sync::Arc;

use crate::image::{Number, Sample, SampleType};

/// A sample `v` is in bin `i` when `edge[i] <= v < edge[i + 1]`. Neighbouring edges may be equal.
#[derive(Clone, Debug)]
pub struct Edges {
    pub(super) spacing: Spacing,
}

/// Evenly spaced integer edges are worked out when read, since there may be 2^24 of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Spacing {
    /// `low + i * width`, but no further than `end`.
    Stepped {
        low: i128,
        width: i128,
        bins: usize,
        end: i128,
    },
    /// `low + ceil(i * values / bins)`.
    Divided {
        low: i128,
        values: i128,
        bins: usize,
    },
    Integers(Arc<[i128]>),
    Floats {
        edges: Arc<[f64]>,
        single_precision: bool,
        closed: bool,
    },
}

impl Edges {
    /// Edges as they were exported. `None` unless they are finite, of one kind and in order.
    pub(crate) fn exactly(list: &[Number], closed: bool) -> Option<Self> {
        let [first, .., last] = *list else { return None };
        let same_kind = list.iter().all(|edge| std::mem::discriminant(edge) == std::mem::discriminant(&first));
        if !same_kind || !list.is_sorted() || !first.to_f64().is_finite() || !last.to_f64().is_finite() {
            return None;
        }
        let spacing = match first {
            Number::Int(_) if closed => return None,
            Number::Int(_) => Spacing::Integers(list.iter().map(|edge| edge.floor()).collect()),
            _ => {
                let edges = list.iter().map(|edge| edge.to_f64()).collect();
                Spacing::Floats { edges, single_precision: matches!(first, Number::F32(_)), closed }
            }
        };
        Some(Self { spacing })
    }

    /// The number of bins, which is one less than the number of edges.
    pub fn bins(&self) -> usize {
        match &self.spacing {
            Spacing::Stepped { bins, .. } | Spacing::Divided { bins, .. } => *bins,
            Spacing::Integers(edges) => edges.len() - 1,
            Spacing::Floats { edges, .. } => edges.len() - 1,
        }
    }

    /// Edge `index`, from 0 to [`Edges::bins`].
    ///
    /// # Panics
    /// If there is no such edge.
    #[inline]
    pub fn get(&self, index: usize) -> Number {
        assert!(index <= self.bins(), "edge {index} of {} bins", self.bins());
        match self.spacing {
            Spacing::Stepped { low, width, end, .. } => Number::Int(end.min(low + index as i128 * width)),
            Spacing::Divided { low, values, bins } => {
                Number::Int(low + (index as u128 * values as u128).div_ceil(bins as u128) as i128)
            }
            Spacing::Integers(ref edges) => Number::Int(edges[index]),
            Spacing::Floats { ref edges, single_precision: true, .. } => Number::F32(edges[index] as f32),
            Spacing::Floats { ref edges, .. } => Number::F64(edges[index]),
        }
    }

    /// The first edge.
    pub fn first(&self) -> Number {
        self.get(0)
    }

    /// The last edge.
    pub fn last(&self) -> Number {
        self.get(self.bins())
    }

    /// All edges in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Number> + ExactSizeIterator + '_ {
        (0..self.bins() + 1).map(|index| self.get(index))
    }

    /// Whether the last bin also holds its upper edge, as it does for floats unless the end is open.
    pub fn is_closed(&self) -> bool {
        matches!(self.spacing, Spacing::Floats { closed: true, .. })
    }

    /// The bin that holds `value`, if one does.
    pub fn bin_of(&self, value: Number) -> Option<usize> {
        if !(value >= self.first() && (value < self.last() || self.is_closed() && value == self.last())) {
            return None;
        }
        let (mut low, mut high) = (0, self.bins() - 1);
        while low < high {
            let middle = (low + high).div_ceil(2);
            if self.get(middle) <= value { low = middle } else { high = middle - 1 }
        }
        Some(low)
    }

    /// For integer bins that are all as wide as the first, or end early: the first edge, that width and the
    /// last edge. The edges are given as keys, and may lie outside the type's.
    pub(crate) fn steps(&self, sample_type: SampleType) -> Option<[i128; 3]> {
        let Spacing::Stepped { low, width, end, .. } = self.spacing else { return None };
        let lowest = *sample_type.range_of_bits(64).start();
        Some([low - lowest, width, end - lowest])
    }

    /// The lowest key that lies past `index` bins. It may be one more than the type's largest key.
    #[inline]
    pub(crate) fn key_bound(&self, index: usize, sample_type: SampleType) -> u128 {
        let edge = self.get(index);
        let past_closed_end = index == self.bins() && self.is_closed();
        sample_type.first_key_from(if past_closed_end { edge.to_f64().next_up().into() } else { edge })
    }

    /// The bins' [`Edges::key_bound`]s that are under `end`.
    pub(super) fn key_bounds_under(&self, end: u128, sample_type: SampleType) -> Vec<u64> {
        // An edge of the samples' own type is its own bound, once a zero is made the lower of the two.
        let lowered = |edges: &Arc<[f64]>, key: fn(f64) -> u64| -> Vec<_> {
            edges[..self.bins()].iter().map(|edge| key(-(0.0 - edge))).collect()
        };
        let mut bounds = match (&self.spacing, sample_type) {
            (Spacing::Floats { edges, single_precision: true, .. }, SampleType::F32) => {
                lowered(edges, |edge| (edge as f32).key())
            }
            (Spacing::Floats { edges, .. }, SampleType::F64) => lowered(edges, f64::key),
            _ => {
                let bounds = (0..self.bins()).map(|bin| self.key_bound(bin, sample_type));
                return bounds.take_while(|&bound| bound < end).map(|bound| bound as u64).collect();
            }
        };
        bounds.truncate(bounds.partition_point(|&bound| u128::from(bound) < end));
        bounds
    }
}

impl PartialEq for Edges {
    fn eq(&self, other: &Self) -> bool {
        self.spacing == other.spacing || self.is_closed() == other.is_closed() && self.iter().eq(other.iter())
    }
}

impl std::fmt::Display for Edges {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let bins = if self.bins() == 1 { "bin" } else { "bins" };
        let end = if self.is_closed() { ']' } else { ')' };
        write!(f, "{} {bins} over [{}, {}{end}", self.bins(), self.first(), self.last())
    }
}

impl serde::Serialize for Edges {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
