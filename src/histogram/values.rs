//! How often each value of an 8- or 16-bit channel occurs: all that any bins or statistic need.

use std::ops::{Range, RangeInclusive};

use super::{Folder, Histogram};
use crate::binning::Edges;
use crate::image::SampleType;

/// A count for each key, less the empty stretches at either end.
#[derive(Clone, Debug)]
pub(crate) struct ValueCounts {
    sample_type: SampleType,
    first_key: u64,
    counts: Vec<u64>,
}

impl ValueCounts {
    /// From the slots of [`Table::Values`](crate::binning::Table::Values).
    pub fn new(sample_type: SampleType, mut counts: Vec<u64>) -> Self {
        // Into the order of keys: the negative first, and a float's from the largest magnitude.
        let half = counts.len() / 2;
        counts.rotate_left(sample_type.key_of_bits(0) as usize);
        if sample_type.is_float() {
            counts[..half].reverse();
        }
        let is_empty = |stretch: &&[u64]| stretch.iter().fold(0, |any, count| any | count) == 0;
        counts.truncate(counts.len() - 64 * counts.rchunks(64).take_while(is_empty).count());
        let first_key = 64 * counts.chunks(64).take_while(is_empty).count();
        counts.drain(..first_key);
        if counts.len() < half {
            counts.shrink_to_fit();
        }
        Self { sample_type, first_key: first_key as u64, counts }
    }

    /// The samples that have one of `keys`.
    pub fn sum(&self, keys: Range<u64>) -> u64 {
        let place = |key: u64| (key.saturating_sub(self.first_key) as usize).min(self.counts.len());
        self.counts[place(keys.start)..place(keys.end)].iter().sum()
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
        self.folded(name, edges).finish(pixels)
    }

    pub(super) fn folded(&self, name: &str, edges: &Edges) -> Folder {
        let mut folder = Folder::new(name, edges, self.sample_type);
        folder.add_values(self.first_key, &self.counts);
        folder
    }
}
