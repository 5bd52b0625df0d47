//! Counts as plain data. Threads, chunks, pages and files all merge by adding them.

mod folder;
mod values;

pub(crate) use folder::Folder;
pub(crate) use values::ValueCounts;

use crate::Result;
use crate::binning::Edges;
use crate::error::refuse;
use crate::image::Number;

/// One channel's bins, and the tally of every pixel that is in none of them.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Histogram {
    /// The channel's name.
    pub name: String,
    /// One more than there are counts.
    pub edges: Edges,
    /// The samples in each bin.
    pub counts: Vec<u64>,
    /// Samples under the first edge, −∞ included.
    pub below: u64,
    /// Samples past the last bin, +∞ included.
    pub above: u64,
    /// Samples that are not a number.
    pub nan: u64,
    /// Pixels that the mask, the nodata value or transparency took out.
    pub excluded: u64,
}

/// One bin of a [`Histogram`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    /// The lowest value inside.
    pub lower: Number,
    /// The next bin's lower edge.
    pub upper: Number,
    /// The samples inside.
    pub count: u64,
}

impl Histogram {
    /// The samples that are in a bin.
    pub fn counted(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Every pixel of the region: the counted ones and the four tallies.
    pub fn pixels(&self) -> u64 {
        self.counted() + self.below + self.above + self.nan + self.excluded
    }

    /// The bins in order.
    pub fn bins(&self) -> impl Iterator<Item = Bin> + '_ {
        let mut upper = self.edges.first();
        self.counts.iter().enumerate().map(move |(index, &count)| {
            let lower = std::mem::replace(&mut upper, self.edges.get(index + 1));
            Bin { lower, upper, count }
        })
    }

    /// For each bin, the samples in it and in the bins before it.
    pub fn cumulative(&self) -> Vec<u64> {
        let mut totals = self.counts.clone();
        crate::scan::inclusive(&mut totals);
        totals
    }

    /// Adds the counts and tallies of a histogram with the same edges.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.edges != other.edges {
            refuse!(
                "channel {} has other edges ({}, against {}); count both with the same range and bins",
                other.name,
                other.edges,
                self.edges
            );
        }
        add_counts(&mut self.counts, &other.counts);
        self.below += other.below;
        self.above += other.above;
        self.nan += other.nan;
        self.excluded += other.excluded;
        Ok(())
    }

    /// Moves the samples below and above the range into the end bins.
    pub fn clamp(&mut self) {
        let last = self.counts.len() - 1;
        self.counts[0] += std::mem::take(&mut self.below);
        self.counts[last] += std::mem::take(&mut self.above);
    }
}

#[inline(always)]
pub(crate) fn add_counts<T: Copy + Into<u64>>(totals: &mut [u64], counts: &[T]) {
    totals.iter_mut().zip(counts).for_each(|(total, &count)| *total += count.into());
}
