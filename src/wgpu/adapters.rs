//! Finds the Vulkan, Metal and DirectX 12 adapters, and what each allows.

use std::sync::LazyLock;

use wgpu::{Adapter, Backends, DeviceType, DownlevelFlags, Instance, InstanceDescriptor, InstanceFlags};

use super::kernels::STORAGE_BUFFERS;
use super::plan::Card;
use crate::{Error, GpuLimits, Result};

/// The best first, so that `wgpu` alone names it. Some drivers cannot be unloaded and loaded again.
static ADAPTERS: LazyLock<Vec<Adapter>> = LazyLock::new(|| {
    let mut options = InstanceDescriptor::new_without_display_handle();
    (options.backends, options.flags) = (Backends::PRIMARY, InstanceFlags::empty());
    // Past its budget a driver would swap the desktop's own memory out, where we can count in chunks.
    options.memory_budget_thresholds.for_resource_creation = Some(90);
    let mut adapters = pollster::block_on(Instance::new(options).enumerate_adapters(Backends::PRIMARY));
    adapters.sort_by_key(|adapter| kind_of(adapter).0);
    adapters
});

fn kind_of(adapter: &Adapter) -> (u8, &'static str) {
    match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => (0, "discrete"),
        DeviceType::IntegratedGpu => (1, "integrated"),
        DeviceType::VirtualGpu => (2, "virtual"),
        DeviceType::Other => (3, "of unknown kind"),
        DeviceType::Cpu => (4, "software"),
    }
}

pub(super) fn count() -> usize {
    ADAPTERS.len()
}

pub(super) fn get(index: usize) -> Result<&'static Adapter> {
    let adapter = ADAPTERS.get(index).ok_or_else(|| match count() {
        0 => Error::Device("no Vulkan, Metal or DirectX 12 adapter is installed".into()),
        count => Error::Device(format!("there is no wgpu:{index}; the last adapter is wgpu:{}", count - 1)),
    })?;
    let computes = adapter.get_downlevel_capabilities().flags.contains(DownlevelFlags::COMPUTE_SHADERS);
    if !computes || adapter.limits().max_storage_buffers_per_shader_stage < STORAGE_BUFFERS {
        let needed = format!("compute shaders with {STORAGE_BUFFERS} storage buffers");
        return Err(Error::Device(format!("{} has no {needed}", name(adapter))));
    }
    Ok(adapter)
}

pub(super) fn is_software(adapter: &Adapter) -> bool {
    adapter.get_info().device_type == DeviceType::Cpu
}

pub(super) fn name(adapter: &Adapter) -> String {
    let info = adapter.get_info();
    format!("{} on {:?}", info.name, info.backend)
}

pub(super) fn describe(adapter: &Adapter) -> String {
    let shared_kib = card(adapter).limits.shared_bytes >> 10;
    let only_by_name = if is_software(adapter) { "; auto never picks it" } else { "" };
    format!("{}, {}, {shared_kib} KiB of workgroup memory{only_by_name}", name(adapter), kind_of(adapter).1)
}

/// wgpu does not tell an adapter's cores, memory or caches, so those go by its kind.
pub(super) fn card(adapter: &Adapter) -> Card {
    let limits = adapter.limits();
    let (multiprocessors, memory_bytes, cache_bytes) = match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => (128, 16 << 30, 256 << 20),
        DeviceType::Cpu => (8, 1 << 30, 0),
        _ => (64, 2 << 30, 64 << 20),
    };
    let buffer_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 30) as usize;
    let most_threads = limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) as usize;
    let shared_bytes = limits.max_compute_workgroup_storage_size as usize;
    Card {
        limits: GpuLimits { shared_bytes, multiprocessors, memory_bytes },
        threads: most_threads.min(if is_software(adapter) { 128 } else { 1024 }),
        buffer_bytes,
        cache_bytes: buffer_bytes.min(cache_bytes),
    }
}
