//! The edge to wgpu. Its calls do not fail: faults come to callbacks, and [`Link::check`] reports the first.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use wgpu::{Buffer, BufferUsages, CommandEncoder, Features, PollType};

use crate::gpu::{Store, fault};
use crate::{Error, Result};

/// What is written passes through memory of wgpu's own, so a large image goes in blocks.
const BLOCK_BYTES: usize = 16 << 20;

pub(super) struct Link {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    first_fault: Arc<OnceLock<String>>,
}

impl Link {
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        let options = wgpu::DeviceDescriptor {
            required_features: adapter.features() & Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&options)).map_err(failure)?;
        let first_fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (first_fault.clone(), first_fault.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |_, why| drop(on_loss.set(format!("the device was lost. {why}"))));
        Ok(Self { device, queue, first_fault })
    }

    pub fn check(&self) -> Result<()> {
        if fault::strikes(fault::Kind::Loss) {
            self.device.destroy();
        }
        self.first_fault.get().map_or(Ok(()), |why| Err(failure(why.trim())))
    }

    /// Waits for all that has been submitted, or for `submission`.
    fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let wait = PollType::Wait { submission_index: submission, timeout: None };
        // wgpu panics if the device is lost during the wait.
        let waited = catch_unwind(AssertUnwindSafe(|| self.device.poll(wait)));
        self.check()?;
        waited.map_err(|_| failure("the device was lost"))?.map(drop).map_err(failure)
    }

    pub fn finish(&self) -> Result<()> {
        self.wait(Some(self.queue.submit([])))
    }

    pub fn submit(&self, record: impl FnOnce(&mut CommandEncoder)) -> Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        self.check()
    }

    /// `None` if the device has no room.
    pub fn allocate(&self, bytes: usize, usage: BufferUsages) -> Result<Option<Buffer>> {
        let options =
            wgpu::BufferDescriptor { label: None, size: bytes.max(16) as u64, usage, mapped_at_creation: false };
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.device.create_buffer(&options);
        let has_room = pollster::block_on(scope.pop()).is_none() && !fault::strikes(fault::Kind::NoMemory);
        self.check().map(|()| has_room.then_some(buffer))
    }

    /// Starts uploading `bytes`, which `fill` writes block by block, given each block's offset.
    pub fn upload_with(
        &self,
        buffer: &Buffer,
        bytes: usize,
        fill: impl Fn(usize, wgpu::WriteOnly<'_, [u8]>),
    ) -> Result<()> {
        let mut travelling = None;
        for offset in (0..bytes).step_by(BLOCK_BYTES) {
            let size = wgpu::BufferSize::new(BLOCK_BYTES.min(bytes - offset) as u64);
            let block = size.and_then(|size| self.queue.write_buffer_with(buffer, offset as u64, size));
            self.check()?;
            fill(offset, block.ok_or_else(|| failure("the device was lost"))?.slice(..));
            if offset + BLOCK_BYTES < bytes
                && let Some(earlier) = travelling.replace(self.queue.submit([]))
            {
                self.wait(Some(earlier))?;
            }
        }
        self.check()
    }

    /// Waits for all work so far, and hands `consume` the first `bytes` of `source`, by way of `landing`.
    pub fn download<T>(
        &self,
        source: &Buffer,
        bytes: usize,
        landing: &mut Scratch,
        consume: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let landing = landing.room(self, bytes)?;
        self.submit(|encoder| encoder.copy_buffer_to_buffer(source, 0, landing, 0, bytes as u64))?;
        // A failure shows below, as a buffer that is not mapped.
        landing.map_async(wgpu::MapMode::Read, ..bytes as u64, drop);
        self.wait(None)?;
        let outcome = consume(&landing.get_mapped_range(..bytes as u64).map_err(failure)?);
        landing.unmap();
        Ok(outcome)
    }
}

pub(super) fn failure(why: impl std::fmt::Display) -> Error {
    Error::Device(format!("wgpu: {why}"))
}

/// A buffer that is kept from one use to the next, and is all zero again when it has had to grow.
pub(super) struct Scratch(pub Buffer);

impl Scratch {
    pub const STORAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

    pub fn new(link: &Link, usage: BufferUsages) -> Result<Self> {
        Self::of_size(link, 4096, usage)
    }

    fn of_size(link: &Link, bytes: usize, usage: BufferUsages) -> Result<Self> {
        link.allocate(bytes, usage)?.map(Self).ok_or_else(|| failure("out of memory"))
    }

    /// A buffer of at least `bytes`.
    pub fn room(&mut self, link: &Link, bytes: usize) -> Result<&Buffer> {
        if self.bytes() < bytes {
            *self = Self::of_size(link, bytes.next_multiple_of(4096), self.0.usage())?;
        }
        Ok(&self.0)
    }

    /// Starts writing `values` at the start of a buffer of at least `bytes`.
    pub fn upload<T: bytemuck::Pod>(&mut self, link: &Link, values: &[T], bytes: usize) -> Result<()> {
        let values: &[u8] = bytemuck::cast_slice(values);
        link.upload_with(self.room(link, bytes.max(values.len()))?, values.len(), |offset, mut block| {
            block.copy_from_slice(&values[offset..][..block.len()]);
        })
    }
}

impl Store for Scratch {
    type Device = Link;

    fn bytes(&self) -> usize {
        self.0.size() as usize
    }

    fn grow(&mut self, link: &Link, bytes: usize) -> Result<()> {
        self.room(link, bytes).map(drop)
    }

    fn zero(&self, link: &Link, bytes: usize) -> Result<()> {
        link.submit(|encoder| encoder.clear_buffer(&self.0, 0, Some(bytes as u64)))
    }
}
