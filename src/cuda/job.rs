//! The kernels' parameters, field for field as `kernels/` declares and explains them.

use bytemuck::{Pod, Zeroable};

use crate::binning::{self, Guess};
use crate::gpu::{Geometry, KernelTable};
use crate::image::{Rect, Sample, SampleType};
use crate::request::KeySpan;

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
