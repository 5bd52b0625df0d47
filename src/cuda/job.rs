//! The kernels' parameters, field for field as `kernels/` declares and explains them.

use bytemuck::{Pod, Zeroable};

use crate::Strategy;
use crate::binning::{self, Guess};
use crate::gpu::{Geometry, KernelTable};
use crate::image::{Rect, Sample, SampleType};
use crate::request::{Derived, KeySpan};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub walk: Walk,
    pub table: KernelTable,
    pub totals: u64,
    pub stale: u64,
    pub parked: u64,
    pub stale_vectors: u32,
    pub slots: u32,
    pub layer_slots: u32,
    pub slice_slots: u32,
    pub teams: u32,
    pub copies: u32,
    pub spares: u32,
    pub padding: u32,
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
    /// If set, `address` is that of the red samples, and `geometry` that of the values made from them.
    pub deriving: Option<Deriving>,
}

/// A derived channel that is worked out as the walk goes: see `kernels/deriving.cuh`.
#[derive(Clone, Copy)]
pub(super) struct Deriving {
    pub derived: Derived,
    pub stored: Geometry,
}

impl Deriving {
    /// If the kernels serve these channels of such an image.
    pub fn of(derived: Derived, rgb: [usize; 3], stored: Geometry) -> Option<Self> {
        let is_common_type = matches!(stored.sample_type, SampleType::U8 | SampleType::U16 | SampleType::F32);
        (is_common_type && rgb == [0, 1, 2] && stored.pixel_stride <= 4).then_some(Self { derived, stored })
    }

    pub fn has_kernels(table: &binning::Table, strategy: Strategy) -> bool {
        matches!(strategy, Strategy::Banked | Strategy::Shared)
            && matches!(classifier_of(table), "values_1" | "scaled_2" | "singles")
    }

    /// What follows the classifier in its kernels' names.
    pub fn source(&self) -> &'static str {
        by_width(["_of_1", "_of_2", "_of_4", ""], self.stored.sample_type)
    }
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
    derived: u32,
    pixel_stride: u32,
    chunk_stride: u32,
    keying: [u64; 2],
    first_pixel: u32,
    rows: u32,
    pitch: u32,
    row_groups: u32,
    group_pixels_log2: u32,
    group_less_row: i32,
    whole_group: u32,
    padding: u32,
    row_step: u32,
    column_step: u32,
    keep: u64,
    channel_bits: u64,
    nodata: [u64; 2],
    transparent: [u64; 2],
    first_channel: u32,
    keep_layer_words: u32,
    has_nodata: u32,
    has_alpha: u32,
    spread_factors: [u32; 3],
    spread_masks: [u32; 3],
}

impl Walk {
    /// Over the `chosen` channels in `area`. It is not yet [`Walk::shared_among`] any threads.
    pub fn new(samples: Samples, area: Rect, chosen: &[usize]) -> Self {
        let Samples { geometry, keep, nodata, transparent, deriving, .. } = samples;
        let pixel_bytes = geometry.channels * geometry.sample_type.bytes();
        let group_pixels_log2 = 4 - pixel_bytes.trailing_zeros().min(4);
        let group_pixels = 1 << group_pixels_log2;
        let (first, length, rows) = geometry.runs_of(area);
        let end_byte = (first + (rows - 1) * geometry.area.width + length) * pixel_bytes;
        let has_all = chosen.len() == geometry.channels;
        let counts_all = has_all && keep == 0 && nodata.or(transparent).is_none();
        let is_plain = counts_all && rows == 1 && first % group_pixels == 0;
        let starts_alike = rows == 1 || geometry.area.width.is_multiple_of(group_pixels);
        let latest_start = if starts_alike { first % group_pixels } else { group_pixels - 1 };
        let matching = |keys: Option<KeySpan>| keys.map_or([0; 2], |keys| keys.as_bits(geometry.sample_type));
        let filling = |[bits, compared]: [u64; 2]| {
            let ones = (u64::from(u32::MAX) / geometry.sample_type.max_key()).max(1);
            [bits * ones, compared * ones]
        };
        let layer_vectors = (geometry.plane_pixels() * pixel_bytes / 16) as u32;
        let (spread_factors, spread_masks) = spreading(geometry.channels.min(16));
        Self {
            samples: samples.address,
            layer_vectors,
            first_vector: (first * pixel_bytes / 16) as u32,
            end_vector: (end_byte / 16) as u32,
            channels: geometry.channels as u32,
            group_vectors: (group_pixels * pixel_bytes / 16) as u32,
            tail_samples: (end_byte % 16 / geometry.sample_type.bytes()) as u32,
            derived: deriving.map_or(0, |deriving| deriving.derived as u32),
            pixel_stride: deriving.map_or(0, |deriving| deriving.stored.pixel_stride as u32),
            chunk_stride: if deriving.is_some_and(|deriving| deriving.stored.is_planar()) { layer_vectors } else { 1 },
            keying: geometry.sample_type.key_flips(),
            first_pixel: first as u32,
            rows: if is_plain { 0 } else { rows as u32 },
            pitch: geometry.area.width as u32,
            row_groups: (latest_start + length).div_ceil(group_pixels) as u32,
            group_pixels_log2,
            group_less_row: group_pixels as i32 - length as i32,
            whole_group: (1 << group_pixels) - 1,
            keep,
            channel_bits: chosen.iter().filter(|_| !has_all).map(|channel| 1 << (channel - chosen[0])).sum(),
            nodata: filling(matching(nodata)),
            transparent: matching(transparent),
            first_channel: chosen[0] as u32,
            keep_layer_words: if samples.shares_keep { 0 } else { (geometry.plane_pixels() / 32) as u32 },
            has_nodata: nodata.is_some().into(),
            has_alpha: transparent.is_some().into(),
            spread_factors,
            spread_masks,
            ..Self::zeroed()
        }
    }

    pub fn shared_among(self, threads: usize) -> Self {
        let groups = threads as u32 / self.group_vectors;
        let (row_step, column_step) = (groups / self.row_groups, groups % self.row_groups);
        Self { step: groups * self.group_vectors, row_step, column_step, ..self }
    }

    pub fn is_plain(&self) -> bool {
        self.rows == 0
    }

    /// The 16-byte vectors that one layer's walk reads.
    pub fn vectors(&self) -> usize {
        self.rows.max(1) as usize * self.row_groups as usize * self.group_vectors as usize
    }
}

/// Three steps of `(bits | bits * factor) & mask` that move bit `i` of eight to `i * apart`.
fn spreading(apart: usize) -> ([u32; 3], [u32; 3]) {
    let bit = |place: usize| 1u32.unbounded_shl(place as u32);
    let mask = |together: usize| (0..8).map(|i| bit(i / together * together * apart + i % together)).sum();
    ([4, 2, 1].map(|together| bit(together * (apart - 1))), [4, 2, 1].map(mask))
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
    use crate::Backend;

    #[test]
    fn spreading_moves_each_pixel_s_bit_to_its_first_sample() {
        for (apart, pixels) in (1..=16).flat_map(|apart| (0..256u32).map(move |pixels| (apart, pixels))) {
            let (factors, masks) = spreading(apart);
            let spread = (0..3).fold(pixels, |bits, step| (bits | bits.wrapping_mul(factors[step])) & masks[step]);
            let expected: u32 = (0..8).map(|pixel| (pixels >> pixel & 1u32).unbounded_shl(pixel * apart as u32)).sum();
            assert_eq!(spread, expected, "{pixels:b}, {apart} apart");
        }
    }

    #[test]
    fn every_kernel_is_there_and_takes_a_parameter_of_its_job_s_size() {
        let counts = "values_1 values_2 scaled_2 singles even_4 even_8 guided_2 guided_4 guided_8";
        let both_walks =
            |names: &str| names.replace(' ', "_plain ") + "_plain " + &names.replace(' ', "_ragged ") + "_ragged";
        let strategies = Strategy::on(Backend::Cuda)
            .skip(1)
            .map(|strategy| (Module::Count(strategy), both_walks(counts), size_of::<Job>()));
        let deriving = both_walks("values_1_of_1 scaled_2_of_2 singles_of_1 singles_of_2 singles_of_4");
        for (module, entries, size) in strategies.chain([
            (Module::Count(Strategy::Banked), deriving.clone(), size_of::<Job>()),
            (Module::Count(Strategy::Shared), deriving, size_of::<Job>()),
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
