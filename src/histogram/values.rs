//! How often each value of an 8- or 16-bit channel occurs: all that any bins or statistic need.

use std::ops::RangeInclusive;

use super::{Folder, Histogram};
use crate::binning::{Edges, Table};
use crate::image::SampleType;

/// A count for each key from the lowest that occurs to the highest.
#[derive(Clone, Debug)]
pub(crate) struct ValueCounts {
    sample_type: SampleType,
    first_key: u64,
    counts: Vec<u64>,
}

impl ValueCounts {
    /// From the slots of [`Table::Values`].
    pub fn new(sample_type: SampleType, slots: &[u64]) -> Self {
        let table = Table::Values(sample_type);
        let count = |key| slots[table.slot_of(key)];
        let keys = 0..sample_type.max_key() + 1;
        let first_key = keys.clone().find(|&key| count(key) > 0).unwrap_or(0);
        let end = keys.rev().find(|&key| count(key) > 0).map_or(0, |last| last + 1);
        Self { sample_type, first_key, counts: (first_key..end).map(count).collect() }
    }

    /// The keys that occur, ascending, with their counts.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (u64, u64)> + '_ {
        let keyed = self.counts.iter().enumerate().map(|(offset, &count)| (self.first_key + offset as u64, count));
        keyed.filter(|&(_, count)| count > 0)
    }

    /// The lowest and highest key that occur inside `window`.
    pub fn extent(&self, window: &RangeInclusive<u64>) -> Option<RangeInclusive<u64>> {
        let inside = || self.iter().map(|(key, _)| key).filter(|key| window.contains(key));
        Some(inside().next()?..=inside().next_back()?)
    }

    pub fn histogram(&self, name: &str, edges: &Edges, pixels: u64) -> Histogram {
        let mut folder = Folder::new(name, edges, self.sample_type);
        folder.add_values(self.first_key, &self.counts);
        folder.finish(pixels)
    }
}
