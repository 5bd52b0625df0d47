//! Counting on NVIDIA GPUs, through the driver alone. The kernels are in `kernels/`.

mod counting;
mod driver;
mod job;
mod kernels;
mod plan;
mod scan;
mod staging;

use counting::Workspace;
use driver::{Buffer, Driver, Scratch};
use kernels::{Kernels, Module};
use plan::{Card, Plan};
use staging::Staging;

use crate::binning::{Lane, Table};
use crate::gpu::{Counter, GpuLimits, Launched, Memory, Piece, Tally};
use crate::image::{Rect, SampleType, View};
use crate::{Device, Error, Result, Strategy};

pub(crate) fn open(index: usize) -> Result<Box<dyn Counter>> {
    let (name, card) = driver::inspect(index)?;
    let driver = Driver::open(index)?;
    let (kernels, staging) = (Kernels::new(card.limits.shared_bytes), Staging::new(&driver)?);
    let (workspace, scanned, evictor) = Default::default();
    Ok(Box::new(Cuda { index, name, card, kernels, staging, workspace, scanned, evictor, driver }))
}

/// The first GPU that can count, or the first one's reason.
pub(crate) fn open_any() -> Result<Box<dyn Counter>> {
    open(0).or_else(|why| (1..driver::device_count()?).find_map(|index| open(index).ok()).ok_or(why))
}

/// Each GPU's description or, if there is none, one reason.
pub(crate) fn describe_all() -> Vec<Result<String>> {
    let describe = |index| {
        let (name, Card { limits, capability: (major, minor), .. }) = driver::inspect(index)?;
        let GpuLimits { shared_bytes, multiprocessors, memory_bytes } = limits;
        Ok(format!(
            "{name}, compute capability {major}.{minor}, {multiprocessors} multiprocessors, {} KiB of shared memory, {} MiB",
            shared_bytes >> 10,
            memory_bytes >> 20
        ))
    };
    (0..driver::device_count().unwrap_or(1)).map(describe).collect()
}

struct Cuda {
    index: usize,
    name: String,
    card: Card,
    kernels: Kernels,
    staging: Staging,
    workspace: Workspace,
    /// For prefix sums.
    scanned: Scratch,
    /// Reading this pushes everything else out of the L2 cache.
    evictor: Scratch,
    driver: Driver,
}

impl Cuda {
    /// The time that the device takes over what `work` launches, from a cold cache.
    fn timed<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, f64)> {
        let bytes = 5 * self.card.l2_bytes;
        let evictor = self.evictor.room(&self.driver, bytes)?;
        // The launches queue up while the evictor runs, so the host's delays are not in the time.
        self.read(evictor, bytes)?;
        self.driver.start_clock()?;
        let outcome = work(self)?;
        Ok((outcome, self.driver.stop_clock_us()?))
    }

    fn read(&mut self, address: u64, bytes: usize) -> Result<()> {
        let shape = plan::Shape::plain(2 * self.card.limits.multiprocessors, plan::MOST_THREADS);
        let kernel = self.kernels.get(&self.driver, Module::Read, "read")?;
        self.driver.launch(kernel, shape, &job::ReadJob { vectors: address, never: 0, count: (bytes / 16) as u64 })
    }
}

fn address_of(memory: &Memory) -> Result<u64> {
    memory.downcast_ref().map(Buffer::address).ok_or_else(|| Error::Device("the image is on another device".into()))
}

impl Counter for Cuda {
    fn device(&self) -> Device {
        Device::Cuda(self.index)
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
        self.card.limits.memory_bytes
    }

    fn serves(&self, _lane: &Lane, _stored: SampleType) -> bool {
        true
    }

    fn check(&self, table: &Table, strategy: Strategy) -> Result<()> {
        Plan::new(strategy, plan::Load::least(table.slots()), &self.card).map(drop)
    }

    fn allocate(&mut self, bytes: usize) -> Result<Option<Box<Memory>>> {
        Ok(self.driver.allocate(bytes)?.map(|buffer| Box::new(buffer) as Box<Memory>))
    }

    fn fill(&mut self, memory: &Memory, view: View<'_>) -> Result<()> {
        let pack = |offset, out: &mut [u8]| {
            crate::gpu::packed_runs(view, offset, out.len())
                .for_each(|(at, run)| staging::copy_for_device(&mut out[at..][..run.len()], run));
        };
        self.staging.upload_with(&self.driver, address_of(memory)?, crate::gpu::packed_bytes(view), pack)
    }

    fn finish(&mut self) -> Result<()> {
        self.driver.finish()
    }

    fn begin(&mut self, tally: &Tally<'_>) -> Result<()> {
        self.ready_workspace(tally)
    }

    fn count(&mut self, tally: &Tally<'_>, piece: &Piece, area: Rect) -> Result<Launched> {
        let (address, geometry) = (address_of(&*piece.memory)?, piece.geometry);
        let keep = self.mask_bits(tally.filter, geometry)?;
        let samples = job::Samples {
            address,
            geometry,
            keep,
            shares_keep: false,
            nodata: None,
            transparent: None,
            deriving: None,
        };
        let work = |cuda: &mut Self| cuda.count_piece(tally, samples, area);
        let (strategy, count_us) = if tally.is_timed { self.timed(work)? } else { (work(self)?, 0.0) };
        Ok(Launched { strategy, count_us })
    }

    fn drain(&mut self, tally: &Tally<'_>, consume: &mut dyn FnMut(&[u32])) -> Result<()> {
        self.staging.download(&self.driver, self.workspace.totals.current().address(), tally.slots(), consume)
    }

    fn scan_start(&mut self, values: &mut [u64], total: u64) -> Result<usize> {
        self.scan(values, total)
    }

    fn time_reading_us(&mut self, piece: &Piece) -> Result<f64> {
        let address = address_of(&*piece.memory)?;
        Ok(self.timed(|cuda| cuda.read(address, piece.geometry.bytes()))?.1)
    }
}
