//! Reads a channel pixel by pixel, for work that needs to know where each value lies.

use crate::cpu::derive;
use crate::image::{Number, Sample, View, with_sample_type};
use crate::request::{Filter, KeySpan, Signal};

/// Evenly spaced pixels of one row of a view.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub view: View<'a>,
    pub y: usize,
    /// The view's columns from one pixel that is read to the next, from column 0 on.
    pub every: usize,
    /// Where the view's first pixel lies in the image.
    pub origin: [usize; 2],
    /// The image's pixels from one of the view's to the next: more than 1 in an overview.
    pub spacing: usize,
}

impl Row<'_> {
    fn len(&self) -> usize {
        self.view.width().div_ceil(self.every)
    }

    fn read_keys(&self, signal: Signal, keys: &mut Vec<u64>) {
        let (view, value_type) = (self.view, signal.value_type(self.view.sample_type()));
        let stride = self.every * view.pixel_stride();
        keys.clear();
        with_sample_type!(view.sample_type(), T => {
            let channel = |position| view.samples::<T>()[view.index(0, self.y, position)..].iter().step_by(stride).take(self.len());
            match signal {
                Signal::Stored(position) => keys.extend(channel(position).map(|sample| sample.key())),
                Signal::Derived(kind, [r, g, b]) => {
                    let pixels = channel(r).zip(channel(g)).zip(channel(b));
                    keys.extend(pixels.map(|((&r, &g), &b)| value_type.key_of_bits(derive(kind, [r, g, b]))));
                }
            }
        });
    }
}

/// Scratch memory for reading one row after another.
#[derive(Default)]
pub(crate) struct RowReader {
    keys: Vec<u64>,
    kept: Vec<bool>,
}

impl RowReader {
    /// Each pixel's key, and whether `filter` leaves it in.
    pub fn read(&mut self, row: Row<'_>, signal: Signal, filter: &Filter) -> (&[u64], &[bool]) {
        let (area, y) = (filter.area, row.origin[1] + row.y * row.spacing);
        let column = |index: usize| row.origin[0] + index * row.every * row.spacing;
        let before = |x: usize| x.saturating_sub(row.origin[0]).div_ceil(row.every * row.spacing).min(row.len());
        self.kept.clear();
        self.kept.resize(row.len(), false);
        if (area.y..area.y + area.height).contains(&y) {
            self.kept[before(area.x)..before(area.x + area.width)].fill(true);
        }
        if let Some(mask) = &filter.mask {
            self.kept.iter_mut().enumerate().for_each(|(index, kept)| *kept &= mask.keeps(column(index), y));
        }
        let stored = row.view.sample_type();
        let transparent = filter.alpha.zip(KeySpan::equal_to(Number::Int(0), stored));
        let missing = signal.sources().iter().filter_map(|&position| Some((position, filter.nodata?)));
        for (position, span) in missing.chain(transparent) {
            row.read_keys(Signal::Stored(position), &mut self.keys);
            self.kept.iter_mut().zip(&self.keys).for_each(|(kept, &key)| *kept &= !span.holds(key, stored));
        }
        row.read_keys(signal, &mut self.keys);
        (&self.keys, &self.kept)
    }
}
