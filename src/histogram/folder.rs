//! From the counts of a table's slots, or of single values, to a histogram's bins.

use super::{Histogram, ValueCounts, add_counts};
use crate::binning::{Edges, Table};
use crate::image::SampleType;

/// Makes a histogram from counted keys, which must come in ascending order.
pub(crate) struct Folder {
    histogram: Histogram,
    sample_type: SampleType,
    /// How many edges the latest key has passed, and the key at which the next is passed.
    passed: usize,
    next_bound: u128,
}

impl Folder {
    pub fn new(name: &str, edges: &Edges, sample_type: SampleType) -> Self {
        Self::holding(vec![0; edges.bins()], name, edges, sample_type)
    }

    fn holding(counts: Vec<u64>, name: &str, edges: &Edges, sample_type: SampleType) -> Self {
        let histogram =
            Histogram { name: name.into(), edges: edges.clone(), counts, below: 0, above: 0, nan: 0, excluded: 0 };
        Self { histogram, sample_type, passed: 0, next_bound: edges.key_bound(0, sample_type) }
    }

    /// With the slots of `table`, which is one of values or was made for these edges. Slots that are the bins
    /// already are not copied, since fresh memory for many bins costs more than counting a small image.
    pub fn of_slots(name: &str, edges: &Edges, table: &Table, mut slots: Vec<u64>) -> Self {
        let sample_type = table.sample_type();
        match table {
            Table::Values(_) if edges.steps(sample_type) == Some([0, 1, slots.len() as i128]) => {
                // A signed type's lowest key is in the middle of the slots.
                slots.rotate_left(table.slot_of(0));
                Self::holding(slots, name, edges, sample_type)
            }
            Table::Values(_) => ValueCounts::new(sample_type, slots).folded(name, edges),
            Table::Edges(table) if table.has_a_run_for_each_bin(edges) => {
                let (beyond, below) = (slots.split_off(edges.bins() + 1), slots.remove(0));
                let folder = Self::holding(slots, name, edges, sample_type);
                Self { histogram: Histogram { below, above: beyond[0], nan: beyond[1], ..folder.histogram }, ..folder }
            }
            Table::Edges(table) => {
                let mut folder = Self::new(name, edges, sample_type);
                table.for_each_counted(&slots, |key, count| folder.add(key, count));
                folder
            }
        }
    }

    /// Adds a count for each key from `first_key` on.
    pub fn add_values(&mut self, first_key: u64, values: &[u64]) {
        let Some([low, width, end]) = self.histogram.edges.steps(self.sample_type) else {
            let counted = (first_key..).zip(values).filter(|&(_, &count)| count > 0);
            return counted.for_each(|(key, &count)| self.add(key, count));
        };
        let Histogram { counts, below, above, .. } = &mut self.histogram;
        let place = |key: i128| (key - i128::from(first_key)).clamp(0, values.len() as i128) as usize;
        let sum = |values: &[u64]| values.iter().sum::<u64>();
        *below += sum(&values[..place(low)]);
        *above += sum(&values[place(end)..]);
        if place(low) == place(end) {
            return;
        }
        let bin = (i128::from(first_key) - low).max(0) / width;
        let second = place(end.min(low + (bin + 1) * width));
        counts[bin as usize] += sum(&values[place(low)..second]);
        let (counts, values) = (&mut counts[bin as usize + 1..], &values[second..place(end)]);
        match usize::try_from(width).unwrap_or(usize::MAX) {
            1 => add_counts(counts, values),
            width => counts.iter_mut().zip(values.chunks(width)).for_each(|(count, values)| *count += sum(values)),
        }
    }

    #[inline]
    fn add(&mut self, key: u64, count: u64) {
        let Histogram { edges, counts, below, above, nan, .. } = &mut self.histogram;
        if self.sample_type.is_nan_key(key) {
            *nan += count;
            return;
        }
        while u128::from(key) >= self.next_bound {
            self.passed += 1;
            self.next_bound =
                if self.passed > counts.len() { u128::MAX } else { edges.key_bound(self.passed, self.sample_type) };
        }
        match self.passed.checked_sub(1) {
            None => *below += count,
            Some(bin) => *counts.get_mut(bin).unwrap_or(above) += count,
        }
    }

    /// Those of `pixels` that were not added are excluded.
    pub fn finish(self, pixels: u64) -> Histogram {
        Histogram { excluded: pixels.saturating_sub(self.histogram.pixels()), ..self.histogram }
    }
}
