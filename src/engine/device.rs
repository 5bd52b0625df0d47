//! Finds the devices that are here, and opens them.

use super::gpu::Gpu;
use crate::{Backend, Device, Error, Result, Strategy, cpu, cuda, wgpu};

/// A device that is here, or that might have been.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceListing {
    /// What selects it.
    pub device: Device,
    /// What it is, or why it cannot count.
    pub status: Result<String, String>,
}

impl DeviceListing {
    /// Whether it is a GPU that the CPU only imitates.
    pub fn is_software(&self) -> bool {
        matches!(self.device, Device::Wgpu(index) if wgpu::is_software(index))
    }
}

/// What can count here, and why the rest cannot.
pub fn list_devices() -> Vec<DeviceListing> {
    let listings = |device: fn(usize) -> Device, found: Vec<Result<String>>| {
        let statuses = found.into_iter().map(|status| status.map_err(|why| why.to_string()));
        statuses.enumerate().map(move |(index, status)| DeviceListing { device: device(index), status })
    };
    listings(|_| Device::Cpu, vec![Ok(cpu::describe())])
        .chain(listings(Device::Cuda, cuda::describe_all()))
        .chain(listings(Device::Wgpu, wgpu::describe_all()))
        .collect()
}

/// The best GPU that has `strategy`: CUDA's, else a hardware adapter. The error gives each one's reason.
pub(super) fn open_best_gpu(strategy: Strategy) -> Result<Gpu> {
    let counter = cuda::open_any().or_else(|no_cuda| match strategy.runs_on(Backend::Wgpu) {
        true => wgpu::open_any().map_err(|no_wgpu| Error::Device(format!("{no_cuda}; {no_wgpu}"))),
        false => Err(no_cuda),
    });
    counter.map(Gpu::new)
}
