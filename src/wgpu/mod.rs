//! Counting on any GPU, through Vulkan, Metal or DirectX 12. The kernels are in `kernels/wgsl/`.

mod adapters;
mod counting;
mod dispatch;
mod job;
mod kernels;
mod link;
mod plan;
mod scan;

use dispatch::Clock;
use job::{Classifier, Job};
use kernels::Kernels;
use link::{Link, Scratch};
use plan::{Card, Plan};
use wgpu::{Buffer, BufferUsages};

use crate::binning::{Lane, Table};
use crate::gpu::{Counter, GpuLimits, HeldMask, KernelTable, Launched, Memory, Piece, Tally, Totals};
use crate::image::{Rect, SampleType, View};
use crate::request::{Derived, Signal};
use crate::{Device, Error, Result, Strategy};

pub(crate) fn open(index: usize) -> Result<Box<dyn Counter>> {
    let adapter = adapters::get(index)?;
    let (link, card) = (Link::open(adapter)?, adapters::card(adapter));
    let storage = || Scratch::new(&link, Scratch::STORAGE);
    Ok(Box::new(Wgpu {
        index,
        name: adapters::name(adapter),
        card,
        kernels: Kernels::new(&link, card.threads),
        clock: Clock::new(&link)?,
        classifiers: Vec::new(),
        jobs: Scratch::new(&link, BufferUsages::UNIFORM | BufferUsages::COPY_DST)?,
        tables: storage()?,
        mask: storage()?,
        held_mask: HeldMask::default(),
        totals: Totals::new(storage()?, storage()?),
        scratch: storage()?,
        evictor: storage()?,
        landing: Scratch::new(&link, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?,
        link,
    }))
}

/// The best hardware adapter that can count, or the first one's reason.
pub(crate) fn open_any() -> Result<Box<dyn Counter>> {
    let open_hardware = |index| match adapters::get(index)? {
        adapter if adapters::is_software(adapter) => {
            Err(Error::Device("the only wgpu adapter is a software one, which is slower than the CPU".into()))
        }
        _ => open(index),
    };
    open_hardware(0).or_else(|why| (1..adapters::count()).find_map(|index| open_hardware(index).ok()).ok_or(why))
}

pub(crate) fn is_software(index: usize) -> bool {
    adapters::get(index).is_ok_and(adapters::is_software)
}

/// Each adapter's description or, if there is none, one reason.
pub(crate) fn describe_all() -> Vec<Result<String>> {
    (0..adapters::count().max(1)).map(|index| adapters::get(index).map(adapters::describe)).collect()
}

struct Wgpu {
    index: usize,
    name: String,
    card: Card,
    kernels: Kernels,
    clock: Option<Clock>,
    /// For each group of the tally.
    classifiers: Vec<(Classifier, Job)>,
    jobs: Scratch,
    tables: Scratch,
    mask: Scratch,
    held_mask: HeldMask,
    totals: Totals<Scratch>,
    scratch: Scratch,
    /// Reading this pushes everything else out of the caches.
    evictor: Scratch,
    /// Where the host reads results.
    landing: Scratch,
    link: Link,
}

fn buffer_of(memory: &Memory) -> Result<&Buffer> {
    memory.downcast_ref().ok_or_else(|| Error::Device("the image is on another device".into()))
}

impl Counter for Wgpu {
    fn device(&self) -> Device {
        Device::Wgpu(self.index)
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn limits(&self) -> GpuLimits {
        self.card.limits
    }

    fn restrict(&mut self, limits: GpuLimits) {
        self.card.limits = self.card.limits.within(limits);
    }

    fn largest_piece_bytes(&self) -> u64 {
        self.card.limits.memory_bytes.min(self.card.buffer_bytes as u64)
    }

    /// WGSL has no 64-bit numbers, and does not promise how floats round.
    fn serves(&self, lane: &Lane, stored: SampleType) -> bool {
        let is_exact = match lane.signal {
            Signal::Stored(_) => true,
            Signal::Derived(Derived::Luma, _) => !stored.is_float() && stored.bytes() <= 4,
            Signal::Derived(Derived::Value, _) => stored != SampleType::F16,
            Signal::Derived(Derived::Saturation | Derived::Hue, _) => false,
        };
        is_exact && KernelTable::array_bytes(&lane.table) <= self.card.buffer_bytes
    }

    fn check(&self, table: &Table, strategy: Strategy) -> Result<()> {
        Plan::new(strategy, table.slots(), 1, 1, &self.card).map(drop)
    }

    fn allocate(&mut self, bytes: usize) -> Result<Option<Box<Memory>>> {
        Ok(self.link.allocate(bytes, Scratch::STORAGE)?.map(|buffer| Box::new(buffer) as Box<Memory>))
    }

    fn fill(&mut self, memory: &Memory, view: View<'_>) -> Result<()> {
        self.link.upload_with(buffer_of(memory)?, crate::gpu::packed_bytes(view), |offset, mut block| {
            for (at, run) in crate::gpu::packed_runs(view, offset, block.len()) {
                block.slice(at..at + run.len()).copy_from_slice(run);
            }
        })
    }

    fn finish(&mut self) -> Result<()> {
        self.link.finish()
    }

    fn begin(&mut self, tally: &Tally<'_>) -> Result<()> {
        self.totals.begin(&self.link, tally.slots())?;
        let mut words = Vec::new();
        self.classifiers = tally.groups.iter().map(|group| job::classifying(group.table(), &mut words)).collect();
        self.tables.upload(&self.link, &words, 0)
    }

    fn count(&mut self, tally: &Tally<'_>, piece: &Piece, area: Rect) -> Result<Launched> {
        self.held_mask.update(tally.filter, piece.geometry, |words| self.mask.upload(&self.link, words, 0))?;
        let launched = self.dispatches(tally, piece.geometry, area).and_then(|(dispatches, strategy)| {
            Ok(Launched { strategy, count_us: self.run(&dispatches, buffer_of(&*piece.memory)?, tally.is_timed)? })
        });
        launched.inspect_err(|_| self.totals.distrust_stale())
    }

    fn drain(&mut self, tally: &Tally<'_>, consume: &mut dyn FnMut(&[u32])) -> Result<()> {
        let (totals, bytes) = (&self.totals.current().0, 4 * tally.slots());
        self.link.download(totals, bytes, &mut self.landing, |bytes| consume(bytemuck::cast_slice(bytes)))
    }

    fn scan_start(&mut self, values: &mut [u64], total: u64) -> Result<usize> {
        let sums = self.scan(values, total)?;
        values[..sums.len()].copy_from_slice(&sums);
        Ok(sums.len())
    }

    fn time_reading_us(&mut self, piece: &Piece) -> Result<f64> {
        self.run(&[self.reading(piece.geometry.bytes())], buffer_of(&*piece.memory)?, true)
    }
}
