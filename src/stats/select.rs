//! Exact percentiles with no sorted copy: count finely, keep the cell that holds each wanted rank,
//! and count again inside it until it is a single value.

use super::Cell;
use crate::image::{Number, SampleType};
use crate::request::Percentile;

pub(crate) struct Selection {
    count: u64,
    sample_type: SampleType,
    targets: Vec<Target>,
}

struct Target {
    rank: u64,
    cell: Cell,
    /// The wanted sample's rank among those in `cell`.
    rank_in_cell: u64,
}

impl Selection {
    /// `cells` are ascending, and hold all finite samples.
    pub fn new(cells: &[Cell], sample_type: SampleType, percentiles: impl Iterator<Item = Percentile>) -> Self {
        let count = cells.iter().map(|cell| cell.count).sum();
        let ranks = percentiles.filter(|_| count > 0).flat_map(|percentile| position(percentile, count).0);
        let mut ranks: Vec<u64> = ranks.collect();
        ranks.sort_unstable();
        ranks.dedup();
        let targets = ranks
            .into_iter()
            .filter_map(|rank| locate(cells, rank).map(|(cell, rank_in_cell)| Target { rank, cell, rank_in_cell }));
        Self { count, sample_type, targets: targets.collect() }
    }

    /// The cells that must still be counted more finely, ascending.
    pub fn unsettled(&self) -> Vec<Cell> {
        let mut cells: Vec<_> =
            self.targets.iter().map(|target| target.cell).filter(|cell| cell.first < cell.last).collect();
        cells.dedup();
        cells
    }

    /// Takes the finer cells of all that were unsettled. Returns false if they do not hold the same
    /// samples, which means that the image has changed between the passes.
    pub fn narrow(&mut self, finer: &[Cell]) -> bool {
        self.targets.iter_mut().filter(|target| target.cell.first < target.cell.last).all(|target| {
            let inside = &finer[finer.partition_point(|cell| cell.first < target.cell.first)..];
            let found = locate(inside, target.rank_in_cell).filter(|(cell, _)| cell.last <= target.cell.last);
            found.map(|found| (target.cell, target.rank_in_cell) = found).is_some()
        })
    }

    /// One of the percentiles that were asked for, once nothing is unsettled.
    pub fn value(&self, percentile: Percentile) -> Option<Number> {
        let (ranks, fraction) = position(percentile, self.count.max(1));
        let [low, high] = ranks.map(|rank| {
            let target = self.targets.iter().find(|target| target.rank == rank)?;
            Some(self.sample_type.value_of_key(target.cell.first))
        });
        Some(interpolate(low?, high?, fraction))
    }
}

/// The ranks on either side of a percentile, and how far it lies from the first.
fn position(percentile: Percentile, count: u64) -> ([u64; 2], f64) {
    let position = (count - 1) as f64 * (percentile.percent() / 100.0);
    ([position.floor() as u64, position.ceil() as u64], position.fract())
}

fn locate(cells: &[Cell], mut rank: u64) -> Option<(Cell, u64)> {
    for &cell in cells {
        match rank.checked_sub(cell.count) {
            Some(rest) => rank = rest,
            None => return Some((cell, rank)),
        }
    }
    None
}

fn interpolate(low: Number, high: Number, fraction: f64) -> Number {
    let (a, b) = (low.to_f64(), high.to_f64());
    match (low, high) {
        _ if low == high => low,
        // Past 2^53 an `f64` would round to a value that is not even between the two.
        (Number::Int(low), Number::Int(high)) if a.abs().max(b.abs()) > 9e15 => {
            Number::Int(high.min(low + ((high - low) as f64 * fraction).round() as i128))
        }
        _ if (b - a).is_infinite() => Number::F64(a * (1.0 - fraction) + b * fraction),
        // From the nearer end, as numpy does.
        _ if fraction < 0.5 => Number::F64(a + (b - a) * fraction),
        _ => Number::F64(b - (b - a) * (1.0 - fraction)),
    }
}

/// The starts of runs that cut each of `cells` into equal parts; the gaps between cells get a run each.
/// There are fewer parts where the passes that they would save cost less than their table.
pub(crate) fn split_evenly(cells: &[Cell], samples: u64) -> Vec<u64> {
    let parts = ((samples / 16).clamp(1 << 8, 1 << 16) / cells.len() as u64).max(16);
    let mut starts = Vec::new();
    for (index, cell) in cells.iter().enumerate() {
        let step = ((cell.last - cell.first) / parts + 1).next_power_of_two();
        starts.extend((0..=(cell.last - cell.first) / step).map(|part| cell.first + part * step));
        if cells.get(index + 1).is_some_and(|next| next.first > cell.last + 1) {
            starts.push(cell.last + 1);
        }
    }
    starts
}
