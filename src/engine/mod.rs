//! Picks a device, keeps an image resident on it, and answers requests.

mod counting;
mod describing;
mod device;
#[cfg(test)]
mod fault_tests;
mod gpu;
mod joint;
mod memory;
mod moving;
mod operations;
mod pages;
mod ranges;
mod refining;
mod results;
mod rows;
mod study;
mod sweep;
mod tabulated;
mod timing;
mod waveform;

use std::sync::Arc;

pub use device::{DeviceListing, list_devices};
use gpu::{Gpu, Resident};
pub use joint::{Joint, MOST_PLANE_BINS, Plane};
pub use results::{Counted, Described, Shape};
pub(crate) use rows::{Row, RowReader};
use study::Study;
use sweep::{Sweeper, Target};
pub use tabulated::Tabulated;
pub use waveform::{Strips, Waveform};

use crate::error::refuse;
use crate::image::{Image, Pool, Source};
use crate::request::{Percentile, Request};
use crate::strategy::{Backend, Strategy};
use crate::{Device, Error, Result, cpu, cuda, wgpu};

/// Counts on one device. Every device and strategy gives the same numbers.
pub struct Engine {
    gpu: Option<Gpu>,
    /// Whether the GPU was only `auto`'s choice, so that the CPU may take over from it.
    may_fall_back: bool,
    fallback: Option<String>,
    strategy: Strategy,
    kept: Option<Kept>,
}

struct Kept {
    image: Arc<Image>,
    /// `None` on the CPU, and for an image too large for the GPU, which is then counted in chunks.
    resident: Option<Resident>,
}

impl Engine {
    /// An engine on the processor. Making one costs nothing.
    pub fn cpu() -> Self {
        Self { gpu: None, may_fall_back: false, fallback: None, strategy: Strategy::Auto, kept: None }
    }

    /// An engine on `device`. Starting a GPU takes a few tenths of a second.
    ///
    /// [`Device::Auto`] takes a GPU if there is one, and the CPU from the moment that it is missing or
    /// fails; [`Engine::fallback`] then says why. A named device that cannot serve is an error.
    pub fn new(device: Device) -> Result<Self> {
        match device {
            Device::Cpu => Ok(Self::cpu()),
            Device::Cuda(index) => Ok(Self { gpu: Some(Gpu::new(cuda::open(index)?)), ..Self::cpu() }),
            Device::Wgpu(index) => Ok(Self { gpu: Some(Gpu::new(wgpu::open(index)?)), ..Self::cpu() }),
            Device::Auto => Ok(match device::open_best_gpu(Strategy::Auto) {
                Ok(gpu) => Self { gpu: Some(gpu), may_fall_back: true, ..Self::cpu() },
                Err(why) => Self { fallback: Some(why.to_string()), ..Self::cpu() },
            }),
        }
    }

    /// An engine that counts with `strategy`. Under [`Device::Auto`], a named strategy picks the device.
    pub fn with_strategy(device: Device, strategy: Strategy) -> Result<Self> {
        let mut engine = match device {
            Device::Auto if !strategy.runs_on(Backend::Cpu) => {
                Self { gpu: Some(device::open_best_gpu(strategy)?), ..Self::cpu() }
            }
            Device::Auto if strategy != Strategy::Auto => Self::cpu(),
            _ => Self::new(device)?,
        };
        engine.set_strategy(strategy)?;
        Ok(engine)
    }

    /// Changes the strategy. One that this device does not have is an error.
    pub fn set_strategy(&mut self, strategy: Strategy) -> Result<()> {
        match self.backend() {
            Backend::Cpu => drop(cpu::resolve(strategy)?),
            backend if !strategy.runs_on(backend) => {
                let names: Vec<_> = Strategy::on(backend).map(Strategy::name).collect();
                refuse!("{strategy} is not a strategy of {}; it has {}", self.device(), names.join(", "))
            }
            _ => {}
        }
        self.strategy = strategy;
        Ok(())
    }

    /// The strategy that was asked for.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// The device that counts now. It is never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.gpu.as_ref().map_or(Device::Cpu, |gpu| gpu.counter.device())
    }

    /// The device's family, which decides its strategies.
    pub fn backend(&self) -> Backend {
        self.device().backend().unwrap_or(Backend::Cpu)
    }

    /// The GPU's name, or the CPU's threads and instruction set.
    pub fn device_name(&self) -> String {
        self.gpu.as_ref().map_or_else(cpu::describe, |gpu| gpu.counter.name().to_owned())
    }

    /// Why [`Device::Auto`] is counting on the CPU, if it is.
    pub fn fallback(&self) -> Option<&str> {
        self.fallback.as_deref()
    }

    /// Plans for a GPU no larger than `limits` from now on. It has no effect on the CPU.
    pub fn restrict_gpu(&mut self, limits: crate::GpuLimits) {
        if let Some(gpu) = &mut self.gpu {
            gpu.counter.restrict(limits);
        }
    }

    /// Uploads `image` once, for all later requests on it. It replaces the image that was kept before.
    pub fn keep(&mut self, image: &Arc<Image>) -> Result<()> {
        if self.kept.as_ref().is_some_and(|kept| Arc::ptr_eq(&kept.image, image)) {
            return Ok(());
        }
        self.release();
        self.or_on_cpu(|engine| {
            let resident = engine.gpu.as_mut().map(|gpu| gpu.upload(&**image, image.info().bounds())).transpose()?;
            engine.kept = Some(Kept { image: image.clone(), resident: resident.flatten() });
            Ok(())
        })
    }

    /// Lets go of the kept image, here and on the GPU.
    pub fn release(&mut self) {
        self.kept = None;
    }

    /// A histogram for each channel of `request`.
    pub fn count(&mut self, source: &dyn Source, request: &Request) -> Result<Counted> {
        self.study(Target::One(source), request, |study| study.count(request))
    }

    /// The histograms of all of `pool`'s pages together, on shared bins.
    pub fn count_pooled(&mut self, pool: &dyn Pool, request: &Request) -> Result<Counted> {
        self.study(Target::Pool(pool), request, |study| study.count(request))
    }

    /// Statistics for each channel of `request`, whose bins and ranges play no part.
    pub fn describe(
        &mut self,
        source: &dyn Source,
        request: &Request,
        percentiles: &[Percentile],
    ) -> Result<Described> {
        self.study(Target::One(source), request, |study| study.describe(percentiles))
    }

    /// The statistics of all of `pool`'s samples together.
    pub fn describe_pooled(
        &mut self,
        pool: &dyn Pool,
        request: &Request,
        percentiles: &[Percentile],
    ) -> Result<Described> {
        self.study(Target::Pool(pool), request, |study| study.describe(percentiles))
    }

    /// Counts every value of `request`'s channels, so that other bins and all statistics follow with no
    /// further pass. `None` unless all those channels have at most 16 bits.
    pub fn tabulate(&mut self, source: &dyn Source, request: &Request) -> Result<Option<Tabulated>> {
        self.study(Target::One(source), request, |study| study.tabulate_all())
    }

    fn study<T>(
        &mut self,
        target: Target<'_>,
        request: &Request,
        work: impl Fn(&mut Study<'_, '_>) -> Result<T>,
    ) -> Result<T> {
        request.validate()?;
        self.or_on_cpu(|engine| {
            let resident = engine.kept.as_ref().and_then(|kept| kept.resident_for(target));
            let mut sweeper = Sweeper::new(engine.gpu.as_mut(), engine.strategy, target, resident, request)?;
            work(&mut Study::new(&mut sweeper))
        })
    }

    /// Does `work` again on the CPU if a GPU that nobody named fails.
    fn or_on_cpu<T>(&mut self, work: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        match work(self) {
            Err(Error::Device(why)) if self.may_fall_back && self.strategy == Strategy::Auto => {
                let kept = self.kept.take().map(|kept| Kept { image: kept.image, resident: None });
                *self = Self { fallback: Some(why), kept, ..Self::cpu() };
                work(self)
            }
            outcome => outcome,
        }
    }
}

impl Kept {
    fn resident_for(&self, target: Target<'_>) -> Option<&Resident> {
        let Target::One(source) = target else { return None };
        self.resident.as_ref().filter(|_| source.as_image().is_some_and(|image| std::ptr::eq(image, &*self.image)))
    }
}
