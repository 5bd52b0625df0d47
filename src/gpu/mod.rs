//! What an engine asks of a GPU, and what the CUDA and wgpu back ends share.
//!
//! An image goes to the device as packed [`Piece`]s. A back end counts one piece at a time into 32-bit
//! counters, laid out by a [`Tally`], and the engine drains those before they can overflow.

pub(crate) mod fault;
mod piece;
mod scan;
mod table;
mod tally;
mod totals;

use std::any::Any;

pub(crate) use piece::{Geometry, HeldMask, Piece, packed_bytes, packed_runs};
pub(crate) use scan::ScanLevel;
pub(crate) use table::{KernelTable, span};
pub(crate) use tally::{Group, Tally, Work};
pub(crate) use totals::{Store, Totals};

use crate::binning::{Lane, Table};
use crate::image::{Rect, SampleType, View};
use crate::{Device, Result, Strategy};

/// A device's means, from which launches are planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuLimits {
    /// The shared or workgroup memory that one block may use.
    pub shared_bytes: usize,
    /// The blocks that run side by side.
    pub multiprocessors: usize,
    /// The memory that an image may take. A larger one is counted in chunks.
    pub memory_bytes: u64,
}

impl GpuLimits {
    /// The lower of each limit, but never less than any GPU has.
    pub(crate) fn within(self, other: Self) -> Self {
        Self {
            shared_bytes: self.shared_bytes.min(other.shared_bytes).max(16 << 10),
            multiprocessors: self.multiprocessors.min(other.multiprocessors).max(1),
            memory_bytes: self.memory_bytes.min(other.memory_bytes),
        }
    }
}

/// Memory on a GPU. Only the back end that made it can use it.
pub(crate) type Memory = dyn Any + Send + Sync;

/// What one piece's count came to.
pub(crate) struct Launched {
    /// The strategy of the first group.
    pub strategy: Strategy,
    /// Zero unless the tally is timed.
    pub count_us: f64,
}

/// A GPU back end. Its work may still be running when a call returns. A fault of the device is an
/// [`Error::Device`](crate::Error::Device).
pub(crate) trait Counter: Send + Sync {
    fn device(&self) -> Device;

    fn name(&self) -> &str;

    fn limits(&self) -> GpuLimits;

    fn restrict(&mut self, limits: GpuLimits);

    /// The most that one [`Memory`] may hold.
    fn largest_piece_bytes(&self) -> u64;

    /// Whether the device counts this lane of a `stored` image exactly. The CPU takes the others.
    fn serves(&self, lane: &Lane, stored: SampleType) -> bool;

    /// Whether `strategy` can count against `table` within the device's limits.
    fn check(&self, table: &Table, strategy: Strategy) -> Result<()>;

    /// `None` if the device has no room.
    fn allocate(&mut self, bytes: usize) -> Result<Option<Box<Memory>>>;

    /// Writes the packed form of `view` to the start of `memory`.
    fn fill(&mut self, memory: &Memory, view: View<'_>) -> Result<()>;

    /// Waits for all work so far.
    fn finish(&mut self) -> Result<()>;

    /// Readies the tables, and counters that are all zero.
    fn begin(&mut self, tally: &Tally<'_>) -> Result<()>;

    /// Adds the pixels of `area`, which lies inside `piece`, to the counters. A timed count starts from
    /// a cold cache.
    fn count(&mut self, tally: &Tally<'_>, piece: &Piece, area: Rect) -> Result<Launched>;

    /// Hands over the counters. [`Counter::begin`] comes before any further count.
    fn drain(&mut self, tally: &Tally<'_>, consume: &mut dyn FnMut(&[u32])) -> Result<()>;

    /// Replaces as many of the first `values` as fit at once, at least one, by their running sums from `total`,
    /// and says how many. A failure replaces none.
    fn scan_start(&mut self, values: &mut [u64], total: u64) -> Result<usize>;

    /// The time of a kernel that only reads `piece`, from a cold cache.
    fn time_reading_us(&mut self, piece: &Piece) -> Result<f64>;
}
