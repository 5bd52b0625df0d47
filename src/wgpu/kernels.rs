//! The pipelines of `kernels/wgsl/`, each built when it is first used. All have the same bindings.

use std::collections::HashMap;

use wgpu::{BindGroupLayout, BufferBindingType, ComputePipeline, PipelineLayout};

use super::job::{Classifier, JOB_BYTES};
use super::link::Link;
use super::plan::Adder;

pub(super) const STORAGE_BUFFERS: u32 = 6;

/// The bindings after the job that a kernel only reads.
const READ_ONLY_BUFFERS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kernel {
    Count { walk: Walk, classifier: Classifier, adder: Adder, words: usize },
    Extent(Walk),
    MergeExtents(Walk),
    Read,
    SumTiles,
    ScanTiles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Walk {
    pub sample_bytes: usize,
    pub is_plain: bool,
}

macro_rules! wgsl {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("../../kernels/wgsl/", $file, ".wgsl"))),*)
    };
}

impl Kernel {
    /// The source, the entry point, and the values of its `override`s.
    fn recipe(self, threads: usize) -> (&'static str, &'static str, Vec<(&'static str, usize)>) {
        let walking = |Walk { sample_bytes, is_plain }| {
            vec![("THREADS", threads), ("BYTES", sample_bytes), ("IS_PLAIN", is_plain.into())]
        };
        match self {
            Self::Count { walk, classifier, adder, words } => {
                let own = vec![("CLASSIFIER", classifier as usize), ("ADDER", adder as usize), ("WORDS", words)];
                (wgsl!("job", "walk", "classify", "count"), "count", [walking(walk), own].concat())
            }
            Self::Extent(walk) => (wgsl!("job", "walk", "extent"), "extent", walking(walk)),
            Self::MergeExtents(walk) => (wgsl!("job", "walk", "extent"), "merge_extents", walking(walk)),
            Self::Read => (wgsl!("job", "walk", "read"), "read", walking(Walk { sample_bytes: 8, is_plain: true })),
            Self::SumTiles => (wgsl!("scan"), "sum_tiles", Vec::new()),
            Self::ScanTiles => (wgsl!("scan"), "scan_tiles", Vec::new()),
        }
    }
}

pub(super) struct Kernels {
    pub bindings: BindGroupLayout,
    layout: PipelineLayout,
    threads: usize,
    built: HashMap<Kernel, ComputePipeline>,
}

impl Kernels {
    pub fn new(link: &Link, threads: usize) -> Self {
        let entry = |binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match binding {
                    0 => BufferBindingType::Uniform,
                    _ => BufferBindingType::Storage { read_only: binding <= READ_ONLY_BUFFERS },
                },
                has_dynamic_offset: binding == 0,
                min_binding_size: wgpu::BufferSize::new(if binding == 0 { JOB_BYTES as u64 } else { 0 }),
            },
            count: None,
        };
        let entries: Vec<_> = (0..=STORAGE_BUFFERS).map(entry).collect();
        let bindings =
            link.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let options = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&bindings)], ..Default::default() };
        Self { layout: link.device.create_pipeline_layout(&options), bindings, threads, built: HashMap::new() }
    }

    pub fn get(&mut self, link: &Link, kernel: Kernel) -> ComputePipeline {
        let build = || {
            let (source, entry, values) = kernel.recipe(self.threads);
            let source = wgpu::ShaderSource::Wgsl(source.into());
            let constants: Vec<_> = values.into_iter().map(|(name, value)| (name, value as f64)).collect();
            let module = link.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(entry), source });
            link.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&self.layout),
                module: &module,
                entry_point: Some(entry),
                // Each kernel clears only the counters that it uses.
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        };
        self.built.entry(kernel).or_insert_with(build).clone()
    }
}
