//! A fine histogram as a list of its occupied cells, and the statistics that come straight from one.

use crate::image::{Number, SampleType};

/// `count` samples, at least one, have keys from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub first: u64,
    pub last: u64,
    pub count: u64,
}

pub(crate) fn entropy_bits(cells: &[Cell]) -> Option<f64> {
    let total = cells.iter().map(|cell| cell.count).sum::<u64>() as f64;
    let bits = |cell: &Cell| cell.count as f64 / total * (total / cell.count as f64).log2();
    (!cells.is_empty()).then(|| cells.iter().map(bits).sum())
}

/// The end of the cell after which a cut leaves the two sides' means furthest apart, weighted by their
/// sizes (N. Otsu, 1979). One cell has no cut.
pub(crate) fn otsu_threshold(cells: &[Cell], sample_type: SampleType) -> Option<Number> {
    let (lowest, highest) = (cells.first()?.first, cells.last()?.last);
    // Floats are scaled to at most 1 and integers measured from the lowest, so nothing overflows or cancels.
    let float = |key| sample_type.value_of_key(key).to_f64();
    let size = float(lowest).abs().max(float(highest).abs());
    let level = |key: u64| {
        if sample_type.is_float() { float(key) / size - float(lowest) / size } else { (key - lowest) as f64 }
    };
    let weight = |cell: &Cell| cell.count as f64 * (level(cell.first) + level(cell.last));
    let total_count = cells.iter().map(|cell| cell.count).sum::<u64>();
    let total_weight: f64 = cells.iter().map(weight).sum();
    let (mut count, mut sum, mut best) = (0, 0.0, (0.0, None));
    for cell in &cells[..cells.len() - 1] {
        count += cell.count;
        sum += weight(cell);
        let (darker, lighter) = (count as f64, (total_count - count) as f64);
        let separation = darker * lighter * (sum / darker - (total_weight - sum) / lighter).powi(2);
        if separation > best.0 {
            best = (separation, Some(cell.last));
        }
    }
    best.1.map(|key| sample_type.value_of_key(key))
}
