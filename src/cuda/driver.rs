//! The edge to NVIDIA's driver, which is loaded at run time. Addresses here are the device's: a wrong one
//! makes a kernel fail or miscount, which the GPU tests look for, but cannot touch the host's memory.
#![allow(unsafe_code, reason = "the driver is a C library")]

use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUevent_flags, CUresult};
use cudarc::driver::{CudaContext, CudaEvent, CudaFunction, CudaStream, DriverError, PinnedHostSlice, result};

use super::plan::{Card, Shape};
use crate::gpu::{Store, fault};
use crate::{Error, GpuLimits, Result};

/// The kernels are PTX 8.0, which came with CUDA 12.0 and driver 525.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CAPABILITY: (i32, i32) = (5, 2);

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let cause = error.error_string().map_or("unknown error".into(), |text| text.to_string_lossy());
        Self::Device(format!("CUDA: {cause} ({:?})", error.0))
    }
}

/// At least 1.
pub(super) fn device_count() -> Result<usize> {
    // SAFETY: this loads the system's own driver library, whose initialisers are made to be run.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::Device("no NVIDIA driver is installed".into()));
    }
    let mut version = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    if version < OLDEST_DRIVER {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(Error::Device(format!(
            "the NVIDIA driver is for CUDA {major}.{minor}; 12.0 (driver 525) is needed"
        )));
    }
    match CudaContext::device_count() {
        Ok(0) | Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => {
            Err(Error::Device("the NVIDIA driver finds no GPU".into()))
        }
        count => Ok(count? as usize),
    }
}

/// A GPU's name and means, found without starting it.
pub(super) fn inspect(index: usize) -> Result<(String, Card)> {
    let count = device_count()?;
    if index >= count {
        return Err(Error::Device(format!("there is no cuda:{index}; the last NVIDIA GPU is cuda:{}", count - 1)));
    }
    let device = result::device::get(index as i32)?;
    // SAFETY: the device handle has just come from the driver.
    let attribute = |attribute| unsafe { result::device::get_attribute(device, attribute) };
    // SAFETY: as above.
    let memory_bytes = unsafe { result::device::total_mem(device) }? as u64;
    let name = result::device::get_name(device)?;
    let capability @ (major, minor) = (
        attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
        attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
    );
    if capability < OLDEST_CAPABILITY {
        return Err(Error::Device(format!("{name} has compute capability {major}.{minor}; 5.2 is needed")));
    }
    let shared_bytes = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
        .max(attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?) as usize;
    let multiprocessors = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize;
    let l2_bytes = attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as usize;
    Ok((name, Card { limits: GpuLimits { shared_bytes, multiprocessors, memory_bytes }, capability, l2_bytes }))
}

/// One stream, on which all work runs in order.
pub(super) struct Driver {
    stream: Arc<CudaStream>,
    clock: [CudaEvent; 2],
}

impl Driver {
    pub fn open(index: usize) -> Result<Self> {
        let context = CudaContext::new(index)?;
        let event = || context.new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        Ok(Self { stream: context.new_stream()?, clock: [event()?, event()?] })
    }

    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    /// The stream, once this thread may use it.
    fn bound(&self) -> Result<sys::CUstream> {
        if fault::strikes(fault::Kind::Loss) {
            return Err(DriverError(CUresult::CUDA_ERROR_LAUNCH_FAILED).into());
        }
        self.context().bind_to_thread()?;
        Ok(self.stream.cu_stream())
    }

    /// `None` if the device has no room.
    pub fn allocate(&self, bytes: usize) -> Result<Option<Buffer>> {
        self.bound()?;
        if fault::strikes(fault::Kind::NoMemory) {
            return Ok(None);
        }
        // SAFETY: the host never reads the uninitialised memory as anything but plain numbers.
        match unsafe { result::malloc_sync(bytes.max(1)) } {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Ok(None),
            address => Ok(Some(Buffer { stream: self.stream.clone(), address: address?, bytes })),
        }
    }

    pub fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: only device memory is written.
        Ok(unsafe { result::memset_d8_async(address, 0, bytes, self.bound()?) }?)
    }

    pub fn download<T: bytemuck::Pod>(&self, address: u64, out: &mut [T]) -> Result<()> {
        // SAFETY: any bytes are a valid `T`, and the copy is over before `out`'s borrow ends.
        unsafe { result::memcpy_dtoh_async(out, address, self.bound()?) }?;
        self.finish()
    }

    /// Launches a kernel whose one parameter has the layout of `job`.
    pub fn launch<Job: bytemuck::Pod>(&self, kernel: &CudaFunction, shape: Shape, job: &Job) -> Result<()> {
        let (grid, block) = (shape.grid.map(|blocks| blocks as u32).into(), (shape.threads as u32, 1, 1));
        let parameters = &mut [std::ptr::from_ref(job).cast_mut().cast()];
        // SAFETY: the driver copies the parameter before it returns, and each kernel's is mirrored in
        // `job.rs`, where a test compares the sizes. No kernel is given an address of the host's.
        Ok(unsafe {
            result::launch_kernel(
                kernel.cu_function(),
                grid,
                block,
                shape.shared_bytes as u32,
                self.bound()?,
                parameters,
            )
        }?)
    }

    pub fn finish(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    pub fn start_clock(&self) -> Result<()> {
        Ok(self.clock[0].record(&self.stream)?)
    }

    pub fn stop_clock_us(&self) -> Result<f64> {
        self.clock[1].record(&self.stream)?;
        Ok(f64::from(self.clock[0].elapsed_ms(&self.clock[1])?) * 1e3)
    }
}

/// Device memory. It is freed only once the work that may use it is over.
pub(super) struct Buffer {
    stream: Arc<CudaStream>,
    address: u64,
    bytes: usize,
}

impl Buffer {
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // A failed device has already said so, and takes its memory with it.
        let _ = self.stream.synchronize();
        // SAFETY: the address came from `malloc_sync`, and is freed only here.
        let _ = unsafe { result::free_sync(self.address) };
    }
}

/// Device memory that is kept from one use to the next, and loses its contents when it has to grow.
#[derive(Default)]
pub(super) struct Scratch(Option<Buffer>);

impl Scratch {
    /// 0 until there is room for something.
    pub fn address(&self) -> u64 {
        self.0.as_ref().map_or(0, Buffer::address)
    }

    /// The address of at least `bytes`.
    pub fn room(&mut self, driver: &Driver, bytes: usize) -> Result<u64> {
        if self.bytes() < bytes {
            self.0 = None;
            let buffer = driver.allocate(bytes.next_multiple_of(1 << 20))?;
            self.0 = Some(buffer.ok_or(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY))?);
        }
        Ok(self.address())
    }
}

impl Store for Scratch {
    type Device = Driver;

    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |buffer| buffer.bytes)
    }

    fn grow(&mut self, driver: &Driver, bytes: usize) -> Result<()> {
        self.room(driver, bytes).map(drop)
    }

    fn zero(&self, driver: &Driver, bytes: usize) -> Result<()> {
        driver.zero(self.address(), bytes)
    }
}

/// Host memory that the device reads and writes by itself.
pub(super) struct Pinned {
    words: PinnedHostSlice<u64>,
    sent: CudaEvent,
}

impl Pinned {
    pub fn new(driver: &Driver, bytes: usize) -> Result<Self> {
        // SAFETY: any bytes are a valid `u64`, and the driver hands out mapped, written pages.
        let words = unsafe { driver.context().alloc_pinned_with_flags(bytes / 8, 0) }?;
        Ok(Self { words, sent: driver.context().new_event(None)? })
    }

    /// Waits until the device has taken what was sent last.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        self.sent.synchronize()?;
        Ok(bytemuck::cast_slice_mut(self.words.as_mut_slice()?))
    }

    /// Starts copying the `length` bytes that `fill` writes to `address`.
    pub fn send(&mut self, driver: &Driver, address: u64, length: usize, fill: impl FnOnce(&mut [u8])) -> Result<()> {
        let bytes = &mut self.bytes()?[..length];
        fill(bytes);
        // SAFETY: `bytes` and `drop` wait for `sent`, so the memory stays as it is until the copy is over.
        unsafe { result::memcpy_htod_async(address, bytes, driver.bound()?) }?;
        Ok(self.sent.record(&driver.stream)?)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // A failed device copies nothing more.
        let _ = self.sent.synchronize();
    }
}
