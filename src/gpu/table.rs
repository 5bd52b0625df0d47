//! A table as the kernels of both back ends read it: `Table` in `kernels/classify.cuh` and `kernels/wgsl/job.wgsl`.

use bytemuck::{Pod, Zeroable};

use crate::binning::{Guess, Table};
use crate::request::KeySpan;

/// The first key of a span, and how many follow it.
pub(crate) fn span(keys: Option<KeySpan>) -> [u64; 2] {
    keys.map_or([0; 2], |keys| [keys.first, keys.extra])
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct KernelTable {
    slots: u32,
    runs: u32,
    multiplier: u32,
    guide_shift: u32,
    scale: f32,
    pub margin: f32,
    cell_vectors: u32,
    staged_at: u32,
    first: u64,
    last: u64,
    first_bits: u64,
    last_bits: u64,
    guide_low: u64,
    guide_high: u64,
    starts: u64,
    cells: u64,
    pub lowest_number: u64,
    pub highest_number: u64,
}

impl KernelTable {
    /// Appends the arrays that `table` needs to `words`, in whole vectors. The addresses in the result
    /// count from the start of `words` until it is [`KernelTable::placed_at`] somewhere.
    pub fn new(table: &Table, words: &mut Vec<u32>) -> Self {
        let mut made = Self { slots: table.slots() as u32, ..Self::zeroed() };
        let Table::Edges(table) = table else { return made };
        let sample_type = table.sample_type;
        (made.first, made.last, made.runs) = (table.starts[0], table.last, table.starts.len() as u32);
        [made.first_bits, made.last_bits] = [made.first, made.last].map(|key| sample_type.bits_of_key(key));
        (made.lowest_number, made.highest_number) = sample_type.number_keys().into_inner();
        let mut append = |wide: &[u64], narrow: &mut dyn Iterator<Item = u32>| {
            let start = words.len();
            if sample_type.bytes() == 8 {
                words.extend(bytemuck::cast_slice::<u64, u32>(wide));
            } else {
                words.extend(narrow);
            }
            words.resize(words.len().next_multiple_of(4), 0);
            (4 * start as u64, (words.len() - start) as u32 / 4)
        };
        match &table.guess {
            // The kernel needs a negative offset to give a negative run.
            Guess::Scaled { multiplier } => return Self { multiplier: *multiplier.max(&1), ..made },
            Guess::Even(even) => (made.scale, made.margin) = (even.scale, even.margin),
            Guess::Guided(guide) => {
                (made.guide_low, made.guide_high, made.guide_shift) = (guide.low, guide.high, guide.shift);
                (made.cells, made.cell_vectors) = append(&guide.cells, &mut guide.narrow_cells());
            }
        }
        Self { starts: append(&table.starts, &mut table.starts.iter().map(|&start| start as u32)).0, ..made }
    }

    /// The most that [`KernelTable::new`] appends for `table`.
    #[cfg(feature = "wgpu")]
    pub fn array_bytes(table: &Table) -> usize {
        let Table::Edges(table) = table else { return 0 };
        let cells = if let Guess::Guided(guide) = &table.guess { guide.cells.len() } else { 0 };
        (table.starts.len() + cells + 8) * table.sample_type.bytes().max(4)
    }

    pub fn placed_at(self, address: u64) -> Self {
        Self { starts: address + self.starts, cells: address + self.cells, ..self }
    }

    pub fn staged_at(self, word: usize) -> Self {
        Self { staged_at: word as u32, ..self }
    }

    /// The shared memory in which a guide would be quicker to look up.
    pub fn guide_words(&self) -> usize {
        4 * self.cell_vectors as usize
    }
}
