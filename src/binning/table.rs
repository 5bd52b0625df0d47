//! The tables that counters count against. A table cuts a type's keys into runs, each with one *slot*.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Edges, Guess};
use crate::image::SampleType;
use crate::request::{Filter, KeySpan, Signal};

/// One histogram for a counter to make. It answers with a count for each of the table's slots.
#[derive(Clone, Debug)]
pub(crate) struct Lane {
    pub signal: Signal,
    pub table: Table,
}

impl Lane {
    /// The nodata that a counter has to look for. It need not where nodata has slots of its own, which
    /// are emptied afterwards: in a stored channel that is counted by value, or whose nodata is NaN.
    pub fn nodata_to_drop(&self, filter: &Filter) -> Option<KeySpan> {
        filter.nodata.filter(|nodata| match (self.signal, &self.table) {
            (Signal::Derived(..), _) => true,
            (_, Table::Values(_)) => false,
            (_, Table::Edges(table)) => !table.sample_type.is_nan_key(nodata.first),
        })
    }

    pub fn empty_nodata_slots(&self, filter: &Filter, slots: &mut [u64]) {
        let Some(nodata) = filter.nodata.filter(|_| self.nodata_to_drop(filter).is_none()) else { return };
        let extra = if let Table::Values(_) = self.table { nodata.extra } else { 0 };
        let max_key = self.table.sample_type().max_key();
        (0..=extra).for_each(|offset| slots[self.table.slot_of((nodata.first + offset) & max_key)] = 0);
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Table {
    /// A slot for each bit pattern of an 8- or 16-bit type.
    Values(SampleType),
    Edges(Arc<EdgeTable>),
}

/// The slots are: below, one for each start, above, NaN.
#[derive(Debug, PartialEq)]
pub(crate) struct EdgeTable {
    pub sample_type: SampleType,
    /// The first key of each inner run, strictly ascending. There is at least one, and none is a NaN's.
    pub starts: Vec<u64>,
    /// The last key of the last inner run.
    pub last: u64,
    pub guess: Guess,
}

impl EdgeTable {
    pub fn new(starts: Vec<u64>, last: u64, sample_type: SampleType) -> Self {
        Self { guess: Guess::fit(&starts, last, sample_type), sample_type, starts, last }
    }

    /// A table whose runs never straddle one of `edges`. Empty bins get no slot.
    pub fn for_edges(edges: &Edges, sample_type: SampleType) -> Self {
        let end = edges.key_bound(edges.bins(), sample_type);
        let mut starts = edges.key_bounds_under(end, sample_type);
        starts.dedup();
        if starts.is_empty() {
            // No sample can be in a bin, but those below must still be told from those above.
            let finite = sample_type.finite_keys();
            let key = end.clamp((*finite.start()).into(), (*finite.end()).into()) as u64;
            return Self::new(vec![key], key, sample_type);
        }
        Self::new(starts, (end - 1) as u64, sample_type)
    }

    pub fn slots(&self) -> usize {
        self.starts.len() + 3
    }

    /// For a table that was made for `edges`: whether no bin was too narrow to hold a key.
    pub fn has_a_run_for_each_bin(&self, edges: &Edges) -> bool {
        let bound = |index| edges.key_bound(index, self.sample_type);
        self.starts.len() == edges.bins() && bound(0) < bound(1)
    }

    /// The definition of a key's slot, which every faster way must equal.
    pub fn slot_of(&self, key: u64) -> usize {
        if self.sample_type.is_nan_key(key) {
            self.starts.len() + 2
        } else if key > self.last {
            self.starts.len() + 1
        } else {
            self.starts.partition_point(|&start| start <= key)
        }
    }

    /// Calls `visit` with a key and the count of each slot that is not empty, in ascending key order.
    #[inline]
    pub fn for_each_counted(&self, counts: &[u64], mut visit: impl FnMut(u64, u64)) {
        let mut visit = |key, count| {
            if count > 0 {
                visit(key, count);
            }
        };
        let runs = self.starts.len();
        visit(self.starts[0].wrapping_sub(1), counts[0]);
        self.starts.iter().zip(&counts[1..]).for_each(|(&start, &count)| visit(start, count));
        visit(self.last.wrapping_add(1), counts[runs + 1]);
        visit(self.sample_type.max_key(), counts[runs + 2]);
    }

    /// The keys of inner run `index`, which is slot `index + 1`.
    pub fn run(&self, index: usize) -> RangeInclusive<u64> {
        self.starts[index]..=self.starts.get(index + 1).map_or(self.last, |next| next - 1)
    }
}

impl Table {
    pub fn sample_type(&self) -> SampleType {
        match self {
            Self::Values(sample_type) => *sample_type,
            Self::Edges(table) => table.sample_type,
        }
    }

    pub fn slots(&self) -> usize {
        match self {
            Self::Values(sample_type) => 1 << sample_type.bits(),
            Self::Edges(table) => table.slots(),
        }
    }

    pub fn slot_of(&self, key: u64) -> usize {
        match self {
            Self::Values(sample_type) => sample_type.bits_of_key(key) as usize,
            Self::Edges(table) => table.slot_of(key),
        }
    }

    /// Whether the two are known to be the same table, without comparing their contents.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Values(a), Self::Values(b)) => a == b,
            (Self::Edges(a), Self::Edges(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}
