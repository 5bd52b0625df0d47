//! What an engine asks of a GPU, and what the CUDA and wgpu back ends share.

use std::any::Any;
use std::ops::RangeInclusive;

use crate::binning::Lane;
use crate::image::{Rect, Source};
use crate::request::{Filter, Signal};
use crate::{Device, Result, Strategy};

/// A device's means, from which launches are planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuLimits {
    /// The shared or workgroup memory that one block may use.
    pub shared_bytes: usize,
    /// The blocks that run side by side.
    pub multiprocessors: usize,
    /// The memory that images may take. A larger image is counted in chunks.
    pub memory_bytes: u64,
}

impl GpuLimits {
    /// The lower of each limit.
    pub fn min(self, other: Self) -> Self {
        Self {
            shared_bytes: self.shared_bytes.min(other.shared_bytes),
            multiprocessors: self.multiprocessors.min(other.multiprocessors).max(1),
            memory_bytes: self.memory_bytes.min(other.memory_bytes),
        }
    }
}

pub(crate) type Gpu = dyn Counter;

/// An image in a GPU's memory. Only the back end that made it can read it.
pub(crate) type Resident = dyn Any + Send + Sync;

#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    /// Uploaded in chunks, each counted as it arrives.
    Streamed(&'a dyn Source),
    Resident(&'a Resident),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timings {
    pub upload_us: f64,
    pub count_us: f64,
    pub download_us: f64,
}

/// For each lane, a count for each slot of its table.
pub(crate) type Slots = Vec<Vec<u64>>;

/// A GPU back end. A fault of the device is an [`Error::Device`](crate::Error::Device).
pub(crate) trait Counter: Send + Sync {
    fn device(&self) -> Device;

    fn name(&self) -> &str;

    fn restrict(&mut self, limits: GpuLimits);

    /// `None` if `area` of the image does not fit.
    fn upload(&mut self, source: &dyn Source, area: Rect) -> Result<Option<Box<Resident>>>;

    /// Whether `strategy` can count `lanes` within this device's limits.
    fn check(&self, lanes: &[Lane], strategy: Strategy) -> Result<()>;

    /// The counts, and the strategy that counted the first lane.
    fn tally(
        &mut self,
        input: Input<'_>,
        filter: &Filter,
        lanes: &[Lane],
        strategy: Strategy,
    ) -> Result<(Slots, Strategy)>;

    /// As `tally`, from a cold cache and with the time of each step.
    fn tally_timed(
        &mut self,
        input: Input<'_>,
        filter: &Filter,
        lanes: &[Lane],
        strategy: Strategy,
    ) -> Result<(Slots, Strategy, Timings)>;

    /// As `tally` for each of `pages`, which are alike and small.
    fn tally_pages(
        &mut self,
        pages: &[Box<dyn Source + '_>],
        filter: &Filter,
        lanes: &[Lane],
        strategy: Strategy,
    ) -> Result<(Vec<Slots>, Strategy)>;

    /// The lowest and highest key of each signal inside its window.
    fn extents(
        &mut self,
        input: Input<'_>,
        filter: &Filter,
        windows: &[(Signal, RangeInclusive<u64>)],
    ) -> Result<Vec<Option<RangeInclusive<u64>>>>;

    /// The running sums, from `total`, of as many of the first `values` as fit at once; at least of one.
    fn scan_start(&mut self, values: &[u64], total: u64) -> Result<Vec<u64>>;

    /// The time of a kernel that only reads `image`.
    fn time_reading_us(&mut self, image: &Resident) -> Result<f64>;
}
