//! The kernels' parameters, field for field as `kernels/` declares and explains them.

use bytemuck::{Pod, Zeroable};

use crate::binning::{self, Guess};
use crate::gpu::Geometry;
use crate::image::{Rect, SampleType};
use crate::request::KeySpan;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub walk: Walk,
    pub table: Table,
    pub totals: u64,
    pub stale: u64,
    pub parked: u64,
    pub stale_vectors: u32,
    pub slots: u32,
    pub page_stride: u32,
    pub slices: u32,
    pub slice_slots: u32,
    pub counter_bits_log2: u32,
    pub teams: u32,
    pub padding: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Walk {
    samples: u64,
    keep: u64,
    channel_bits: u64,
    keying: [u64; 2],
    nodata: [u64; 2],
    has_nodata: u32,
    channels: u32,
    first_channel: u32,
    pub group_vectors: u32,
    group_pixels_log2: u32,
    layer_pixels: u32,
    plain_first_vector: u32,
    plain_vectors: u32,
    first_pixel: u32,
    row_pixels: u32,
    rows: u32,
    pitch: u32,
    row_groups: u32,
    padding: u32,
}

impl Walk {
    /// Over the `chosen` channels in `area` of the interleaved or gray samples at `samples`.
    pub fn new(
        samples: u64,
        geometry: Geometry,
        area: Rect,
        chosen: &[usize],
        keep: u64,
        nodata: Option<KeySpan>,
    ) -> Self {
        let pixel_bytes = geometry.channels * geometry.sample_type.bytes();
        let group_pixels_log2 = 4 - pixel_bytes.trailing_zeros().min(4);
        let (group_pixels, group_vectors) = (1 << group_pixels_log2, (pixel_bytes << group_pixels_log2) / 16);
        let (first, length, rows) = geometry.runs_of(area);
        let counts_all = chosen.len() == geometry.channels && keep == 0 && nodata.is_none();
        let plain_groups = if counts_all && rows == 1 && first % group_pixels == 0 { length / group_pixels } else { 0 };
        let (first_pixel, row_pixels) = (first + plain_groups * group_pixels, length - plain_groups * group_pixels);
        let starts_alike = rows == 1 || geometry.area.width.is_multiple_of(group_pixels);
        let latest_start = if starts_alike { first_pixel % group_pixels } else { group_pixels - 1 };
        Self {
            samples,
            keep,
            channel_bits: chosen.iter().fold(0, |bits, channel| bits | 1 << (channel - chosen[0])),
            keying: geometry.sample_type.key_flips(),
            nodata: span(nodata),
            has_nodata: nodata.is_some().into(),
            channels: geometry.channels as u32,
            first_channel: chosen[0] as u32,
            group_vectors: group_vectors as u32,
            group_pixels_log2,
            layer_pixels: geometry.plane_pixels() as u32,
            plain_first_vector: (first / group_pixels * group_vectors) as u32,
            plain_vectors: (plain_groups * group_vectors) as u32,
            first_pixel: first_pixel as u32,
            row_pixels: row_pixels as u32,
            rows: if row_pixels == 0 { 0 } else { rows as u32 },
            pitch: geometry.area.width as u32,
            row_groups: (latest_start + row_pixels).div_ceil(group_pixels) as u32,
            padding: 0,
        }
    }

    /// The 16-byte vectors that one page's walk reads.
    pub fn vectors(&self) -> usize {
        self.plain_vectors as usize + self.rows as usize * self.row_groups as usize * self.group_vectors as usize
    }
}

pub(super) fn span(keys: Option<KeySpan>) -> [u64; 2] {
    keys.map_or([0; 2], |keys| [keys.first, keys.extra])
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Table {
    starts: u64,
    cells: u64,
    first: u64,
    last: u64,
    first_bits: u64,
    lowest_number: u64,
    highest_number: u64,
    guide_low: u64,
    guide_high: u64,
    runs: u32,
    slots: u32,
    multiplier: u32,
    scale: f32,
    margin: f32,
    guide_shift: u32,
    cell_count: u32,
    staged_at: u32,
}

impl Table {
    /// Appends the arrays that `table` needs to `words`, in whole vectors. The addresses in the result
    /// count from the start of `words` until it is [`Table::placed_at`] somewhere.
    pub fn new(table: &binning::Table, words: &mut Vec<u32>) -> Self {
        let mut made = Self { slots: table.slots() as u32, ..Self::zeroed() };
        let binning::Table::Edges(table) = table else { return made };
        let sample_type = table.sample_type;
        (made.first, made.last, made.runs) = (table.starts[0], table.last, table.starts.len() as u32);
        made.first_bits = sample_type.bits_of_key(made.first);
        (made.lowest_number, made.highest_number) = sample_type.number_keys().into_inner();
        made.starts = 4 * words.len() as u64;
        match &table.guess {
            &Guess::Scaled { multiplier } => return Self { multiplier, ..made },
            _ if sample_type.bytes() == 8 => words.extend(bytemuck::cast_slice(&table.starts)),
            _ => words.extend(table.starts.iter().map(|&start| start as u32)),
        }
        words.resize(words.len().next_multiple_of(4), 0);
        made.cells = 4 * words.len() as u64;
        match &table.guess {
            Guess::Even(even) => (made.scale, made.margin) = (even.scale, even.margin),
            Guess::Guided(guide) => {
                (made.guide_low, made.guide_high, made.guide_shift) = (guide.low, guide.high, guide.shift);
                made.cell_count = guide.cells.len() as u32;
                words.extend(&guide.cells);
                words.resize(words.len().next_multiple_of(4), 0);
            }
            Guess::Scaled { .. } => {}
        }
        made
    }

    pub fn placed_at(self, address: u64) -> Self {
        Self { starts: address + self.starts, cells: address + self.cells, ..self }
    }

    pub fn staged_at(self, word: usize) -> Self {
        Self { staged_at: word as u32, ..self }
    }

    /// The shared memory in which a guided table would be quicker to search.
    pub fn guide_words(&self) -> usize {
        if self.cell_count == 0 {
            0
        } else {
            (self.cells - self.starts) as usize / 4 + (self.cell_count as usize).next_multiple_of(4)
        }
    }
}

/// The kernel, in any strategy's file, that classifies for `table`.
pub(super) fn count_entry(table: &binning::Table) -> &'static str {
    let (size, binning::Table::Edges(table)) = (table.sample_type().bytes(), table) else {
        return if table.sample_type().bytes() == 1 { "values_1" } else { "values_2" };
    };
    match (&table.guess, size) {
        (Guess::Scaled { .. }, _) => "scaled_2",
        (Guess::Even(_), 4) => "even_4",
        (Guess::Even(_), _) => "even_8",
        (Guess::Guided(_), 2) => "guided_2",
        (Guess::Guided(_), 4) => "guided_4",
        (Guess::Guided(_), _) => "guided_8",
    }
}

/// Of the kernels for samples of 1, 2, 4 and 8 bytes, the one for `sample_type`.
pub(super) fn by_width(entries: [&'static str; 4], sample_type: SampleType) -> &'static str {
    entries[sample_type.bytes().ilog2() as usize]
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PixelJob {
    pub sources: [u64; 4],
    pub mask: u64,
    pub out: u64,
    pub keying: [u64; 2],
    pub nodata: [u64; 2],
    pub transparent: [u64; 2],
    pub stride: u32,
    pub first_pixel: u32,
    pub end_pixel: u32,
    pub derived: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ReadJob {
    pub vectors: u64,
    pub never: u64,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ScanJob {
    pub values: u64,
    pub tile_sums: u64,
    pub start: u64,
    pub count: u64,
}

#[cfg(test)]
mod tests {
    use super::super::kernels::Module;
    use super::*;
    use crate::{Backend, Strategy};

    #[test]
    fn every_kernel_is_there_and_takes_a_parameter_of_its_job_s_size() {
        let counts = ["values_1", "values_2", "scaled_2", "even_4", "even_8", "guided_2", "guided_4", "guided_8"];
        let pixels = ["kept_1", "kept_2", "kept_4", "kept_8", "derive_1", "derive_2", "derive_4", "derive_8"];
        let strategies = Strategy::on(Backend::Cuda)
            .skip(1)
            .map(|strategy| (Module::Count(strategy), &counts[..], size_of::<Job>()));
        for (module, entries, size) in strategies.chain([
            (Module::Count(Strategy::Packed), &["merge_parked"][..], size_of::<Job>()),
            (Module::Extent, &["extent_2", "extent_4", "extent_8"], size_of::<Job>()),
            (Module::Pixels, &pixels, size_of::<PixelJob>()),
            (Module::Read, &["read"], size_of::<ReadJob>()),
            (Module::Scan, &["sum_tiles", "scan_tiles"], size_of::<ScanJob>()),
        ]) {
            for entry in entries {
                let ptx = module.ptx_of(entry);
                assert!(ptx.contains(&format!("{entry}_param_0[{size}]\n)")), "{module:?} {entry}");
                assert_eq!(ptx.matches(".entry").count(), 1);
            }
        }
    }
}
