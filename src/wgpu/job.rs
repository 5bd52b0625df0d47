//! The kernels' parameters, field for field as `kernels/wgsl/` declares and explains them.

use bytemuck::{Pod, Zeroable};

use crate::binning::{EdgeTable, Even, Guess, Table};
use crate::gpu::KernelTable;
use crate::image::SampleType;

/// From one dispatch's parameters to the next one's: a multiple of any adapter's alignment.
pub(super) const JOB_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub table: KernelTable,
    pub nodata: [u64; 2],
    pub transparent: [u64; 2],
    pub sources: [u32; 4],
    pub keying: [u64; 2],
    pub channel_bits: u64,
    pub last_start: u64,
    pub origin: f32,
    pub first_sample: u32,
    pub pixel_stride: u32,
    pub layer_samples: u32,
    pub first_pixel: u32,
    pub row_pixels: u32,
    pub rows: u32,
    pub pitch: u32,
    pub teams: u32,
    pub lanes: u32,
    pub signal: u32,
    pub filters: u32,
    pub first_total: u32,
    pub layer_slots: u32,
    pub slice_slots: u32,
    pub copies_log2: u32,
    pub stale_words: u32,
    pub padding: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ScanJob {
    pub start: u64,
    pub values: u32,
    pub tile_sums: u32,
    pub count: u32,
    pub padding: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Classifier {
    ByValue,
    Scaled,
    Even,
    Guided,
    Searched,
}

/// The way to `table`'s slots, and a job that has only what that needs. The table's arrays go to `words`.
pub(super) fn classifying(table: &Table, words: &mut Vec<u32>) -> (Classifier, Job) {
    let keying = table.sample_type().key_flips();
    let mut job = Job { table: KernelTable::new(table, words), keying, ..Job::zeroed() };
    // A derived value is tested for NaN with any table.
    (job.table.lowest_number, job.table.highest_number) = table.sample_type().number_keys().into_inner();
    let Table::Edges(table) = table else { return (Classifier::ByValue, job) };
    job.last_start = table.starts[table.starts.len() - 1];
    let classifier = match &table.guess {
        Guess::Scaled { .. } => Classifier::Scaled,
        Guess::Even(even) => slack(table, *even).map_or(Classifier::Searched, |slack| {
            job.table.margin += slack;
            job.origin = table.sample_type.value_of_key(table.starts[0]).to_f64() as f32;
            Classifier::Even
        }),
        Guess::Guided(_) if table.sample_type.bytes() < 8 => Classifier::Guided,
        Guess::Guided(_) => Classifier::Searched,
    };
    (classifier, job)
}

/// How far a position may be from the host's, in runs, on any adapter that keeps to WGSL: each step may
/// round either way, `(x − origin) × scale` may be multiplied out, and subnormals may become 0. `None` if
/// that is so far that the nearest edge might not settle a sample, or if a step might overflow.
fn slack(table: &EdgeTable, even: Even) -> Option<f32> {
    let (scale, runs) = (f64::from(even.scale), table.starts.len());
    let magnitude = |run: usize| table.sample_type.value_of_key(table.starts[run]).to_f64().abs();
    let largest = match table.sample_type {
        SampleType::F32 | SampleType::F64 => magnitude(0).max(magnitude(runs - 1)),
        _ => 0.0,
    };
    let rounding = f64::from(f32::EPSILON) * (4.0 * largest * scale + 8.0 * runs as f64);
    let slack = rounding + 4.0 * f64::from(f32::MIN_POSITIVE) * scale;
    (slack < 0.2 && largest < 1e37 && even.scale.is_normal()).then_some(slack as f32)
}
