//! The kernels' parameters, field for field as `kernels/` declares and explains them.

use bytemuck::{Pod, Zeroable};

use crate::binning::{self, Guess};
use crate::gpu::Geometry;
use crate::image::{Rect, Sample, SampleType};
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
    pub layer_slots: u32,
    pub slice_slots: u32,
    pub teams: u32,
    pub spare_mask: u32,
}

/// Interleaved or gray samples on the device, and which of them to leave out.
#[derive(Clone, Copy)]
pub(super) struct Samples {
    pub address: u64,
    /// Its pages are a launch's layers.
    pub geometry: Geometry,
    /// The address of a bit for each pixel to keep, or 0 to keep all.
    pub keep: u64,
    /// Whether the layers are planes, which have the same bits, and not pages.
    pub shares_keep: bool,
    pub nodata: Option<KeySpan>,
    /// For four channels, the alphas that leave a pixel out.
    pub transparent: Option<KeySpan>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Walk {
    samples: u64,
    layer_vectors: u32,
    first_vector: u32,
    end_vector: u32,
    step: u32,
    channels: u32,
    pub group_vectors: u32,
    tail_samples: u32,
    padding: u32,
    keying: [u64; 2],
    first_pixel: u32,
    row_pixels: u32,
    rows: u32,
    pitch: u32,
    row_groups: u32,
    group_pixels_log2: u32,
    keep: u64,
    channel_bits: u64,
    nodata: [u64; 2],
    transparent: [u64; 2],
    first_channel: u32,
    keep_layer_words: u32,
    has_nodata: u32,
    has_alpha: u32,
}

impl Walk {
    /// Over the `chosen` channels in `area`. It is not yet [`Walk::shared_among`] any threads.
    pub fn new(samples: Samples, area: Rect, chosen: &[usize]) -> Self {
        let Samples { geometry, keep, nodata, transparent, .. } = samples;
        let pixel_bytes = geometry.channels * geometry.sample_type.bytes();
        let group_pixels_log2 = 4 - pixel_bytes.trailing_zeros().min(4);
        let group_pixels = 1 << group_pixels_log2;
        let (first, length, rows) = geometry.runs_of(area);
        let end_byte = (first + (rows - 1) * geometry.area.width + length) * pixel_bytes;
        let counts_all = chosen.len() == geometry.channels && keep == 0 && nodata.or(transparent).is_none();
        let is_plain = counts_all && rows == 1 && first % group_pixels == 0;
        let starts_alike = rows == 1 || geometry.area.width.is_multiple_of(group_pixels);
        let latest_start = if starts_alike { first % group_pixels } else { group_pixels - 1 };
        let matching = |keys: Option<KeySpan>| keys.map_or([0; 2], |keys| keys.as_bits(geometry.sample_type));
        Self {
            samples: samples.address,
            layer_vectors: (geometry.plane_pixels() * pixel_bytes / 16) as u32,
            first_vector: (first * pixel_bytes / 16) as u32,
            end_vector: (end_byte / 16) as u32,
            step: 0,
            padding: 0,
            channels: geometry.channels as u32,
            group_vectors: (group_pixels * pixel_bytes / 16) as u32,
            tail_samples: (end_byte % 16 / geometry.sample_type.bytes()) as u32,
            keying: geometry.sample_type.key_flips(),
            first_pixel: first as u32,
            row_pixels: length as u32,
            rows: if is_plain { 0 } else { rows as u32 },
            pitch: geometry.area.width as u32,
            row_groups: (latest_start + length).div_ceil(group_pixels) as u32,
            group_pixels_log2,
            keep,
            channel_bits: chosen.iter().fold(0, |bits, channel| bits | 1 << (channel - chosen[0])),
            nodata: matching(nodata),
            transparent: matching(transparent),
            first_channel: chosen[0] as u32,
            keep_layer_words: if samples.shares_keep { 0 } else { (geometry.plane_pixels() / 32) as u32 },
            has_nodata: nodata.is_some().into(),
            has_alpha: transparent.is_some().into(),
        }
    }

    pub fn shared_among(self, threads: usize) -> Self {
        Self { step: (threads - threads % self.group_vectors as usize) as u32, ..self }
    }

    pub fn is_plain(&self) -> bool {
        self.rows == 0
    }

    /// The 16-byte vectors that one layer's walk reads.
    pub fn vectors(&self) -> usize {
        self.rows.max(1) as usize * self.row_groups as usize * self.group_vectors as usize
    }
}

pub(super) fn span(keys: Option<KeySpan>) -> [u64; 2] {
    keys.map_or([0; 2], |keys| [keys.first, keys.extra])
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Table {
    slots: u32,
    runs: u32,
    multiplier: u32,
    guide_shift: u32,
    scale: f32,
    margin: f32,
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
    lowest_number: u64,
    highest_number: u64,
}

impl Table {
    /// Appends the arrays that `table` needs to `words`, in whole vectors. The addresses in the result
    /// count from the start of `words` until it is [`Table::placed_at`] somewhere.
    pub fn new(table: &binning::Table, words: &mut Vec<u32>) -> Self {
        let mut made = Self { slots: table.slots() as u32, ..Self::zeroed() };
        let binning::Table::Edges(table) = table else { return made };
        let sample_type = table.sample_type;
        (made.first, made.last, made.runs) = (table.starts[0], table.last, table.starts.len() as u32);
        [made.first_bits, made.last_bits] = [made.first, made.last].map(|key| sample_type.bits_of_key(key));
        (made.lowest_number, made.highest_number) = sample_type.number_keys().into_inner();
        let mut append = |wide: &[u64], narrow: &mut dyn Iterator<Item = u32>| {
            let start = words.len();
            if sample_type.bytes() == 8 {
                words.extend(bytemuck::cast_slice::<u64, u32>(wide))
            } else {
                words.extend(narrow)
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

/// The kernels, in any strategy's file, that classify for `table`.
pub(super) fn classifier_of(table: &binning::Table) -> &'static str {
    let (sample_type, binning::Table::Edges(table)) = (table.sample_type(), table) else {
        return by_width(["values_1", "values_2", "", ""], table.sample_type());
    };
    match table.guess {
        Guess::Scaled { .. } => "scaled_2",
        Guess::Even(_) if sample_type == SampleType::F32 && table.starts.len() > 1 && table.last != (-0f32).key() => {
            "singles"
        }
        Guess::Even(_) => by_width(["", "", "even_4", "even_8"], sample_type),
        Guess::Guided(_) => by_width(["", "guided_2", "guided_4", "guided_8"], sample_type),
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
        let counts = "values_1 values_2 scaled_2 singles even_4 even_8 guided_2 guided_4 guided_8";
        let both_walks =
            |names: &str| names.replace(' ', "_plain ") + "_plain " + &names.replace(' ', "_ragged ") + "_ragged";
        let strategies = Strategy::on(Backend::Cuda)
            .skip(1)
            .map(|strategy| (Module::Count(strategy), both_walks(counts), size_of::<Job>()));
        for (module, entries, size) in strategies.chain([
            (Module::Count(Strategy::Packed), "merge_parked".into(), size_of::<Job>()),
            (Module::Extent, both_walks("extent_2 extent_4 extent_8"), size_of::<Job>()),
            (
                Module::Pixels,
                "kept_1 kept_2 kept_4 kept_8 derive_1 derive_2 derive_4 derive_8".into(),
                size_of::<PixelJob>(),
            ),
            (Module::Read, "read".into(), size_of::<ReadJob>()),
            (Module::Scan, "sum_tiles scan_tiles".into(), size_of::<ScanJob>()),
        ]) {
            for entry in entries.split(' ') {
                let ptx = module.ptx_of(entry);
                assert!(ptx.contains(&format!("{entry}_param_0[{size}]\n)")), "{module:?} {entry}");
                assert_eq!(ptx.matches(".entry").count(), 1);
            }
        }
    }
}
