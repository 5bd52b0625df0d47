//! Sends dispatches to the device in submissions that are short enough for a desktop, and times them.

use std::time::Instant;

use bytemuck::{Pod, Zeroable};
use wgpu::{Buffer, BufferUsages, QuerySet};

use super::Wgpu;
use super::job::{JOB_BYTES, Job};
use super::kernels::Kernel;
use super::link::{Link, Scratch};
use super::plan::MOST_COST;
use crate::Result;

pub(super) struct Dispatch {
    kernel: Kernel,
    job: [u8; JOB_BYTES],
    grid: [usize; 3],
    cost: usize,
}

impl Dispatch {
    pub fn new(kernel: Kernel, job: impl Pod, grid: [usize; 3], cost: usize) -> Self {
        let mut padded = [0; JOB_BYTES];
        padded[..size_of_val(&job)].copy_from_slice(bytemuck::bytes_of(&job));
        Self { kernel, job: padded, grid, cost }
    }
}

/// The device's own time at the start and the end of a pass.
pub(super) struct Clock {
    queries: QuerySet,
    ticks: Scratch,
}

impl Clock {
    /// `None` if the adapter has no timestamps.
    pub fn new(link: &Link) -> Result<Option<Self>> {
        if !link.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let options = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let ticks = Scratch::new(link, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?;
        Ok(Some(Self { queries: link.device.create_query_set(&options), ticks }))
    }
}

impl Wgpu {
    /// Starts `dispatches` on `samples`. If `is_timed` it starts from cold caches, waits, and gives the time.
    pub(super) fn run(&mut self, mut dispatches: &[Dispatch], samples: &Buffer, is_timed: bool) -> Result<f64> {
        let mut time_us = 0.0;
        while !dispatches.is_empty() {
            let mut cost = 0;
            let fitting = dispatches.iter().take_while(|dispatch| {
                cost += dispatch.cost;
                cost <= MOST_COST
            });
            let submission;
            (submission, dispatches) = dispatches.split_at(fitting.count().max(1));
            time_us += if is_timed { self.time_us(submission, samples)? } else { self.start(submission, samples)? };
        }
        Ok(time_us)
    }

    /// The dispatch that only reads the first `bytes` of its samples.
    pub(super) fn reading(&self, bytes: usize) -> Dispatch {
        let teams = self.card.teams(bytes / 8, 1);
        let job = Job { row_pixels: (bytes / 8) as u32, lanes: 1, teams: teams as u32, ..Job::zeroed() };
        Dispatch::new(Kernel::Read, job, [1, teams, 1], 0)
    }

    fn start(&mut self, dispatches: &[Dispatch], samples: &Buffer) -> Result<f64> {
        self.submit(&[(dispatches, samples)], None).map(|()| 0.0)
    }

    fn time_us(&mut self, dispatches: &[Dispatch], samples: &Buffer) -> Result<f64> {
        let evictor = self.evictor.room(&self.link, self.card.cache_bytes)?.clone();
        let evicting = [self.reading(self.card.cache_bytes)];
        let Some((queries, ticks)) = self.clock.as_ref().map(|clock| (clock.queries.clone(), clock.ticks.0.clone()))
        else {
            self.start(&evicting, &evictor)?;
            self.link.finish()?;
            let start = Instant::now();
            self.start(dispatches, samples)?;
            return self.link.finish().map(|()| start.elapsed().as_secs_f64() * 1e6);
        };
        self.submit(&[(&evicting, &evictor), (dispatches, samples)], Some(&queries))?;
        // Metal may resolve a pass's timestamps before they are written, unless the pass is over.
        self.link.finish()?;
        self.link.submit(|encoder| encoder.resolve_query_set(&queries, 0..2, &ticks, 0))?;
        let [start, end]: [u64; 2] = self.link.download(&ticks, 16, &mut self.landing, bytemuck::pod_read_unaligned)?;
        Ok(end.saturating_sub(start) as f64 * f64::from(self.link.queue.get_timestamp_period()) / 1e3)
    }

    /// One pass after the other, with the last between two timestamps.
    fn submit(&mut self, passes: &[(&[Dispatch], &Buffer)], queries: Option<&QuerySet>) -> Result<()> {
        let all = || passes.iter().flat_map(|(dispatches, _)| *dispatches);
        let jobs: Vec<u8> = all().flat_map(|dispatch| dispatch.job).collect();
        self.jobs.upload(&self.link, &jobs, 0)?;
        let pipelines: Vec<_> = all().map(|dispatch| self.kernels.get(&self.link, dispatch.kernel)).collect();
        let mut pipelines = pipelines.iter().zip((0..).step_by(JOB_BYTES));
        self.link.submit(|encoder| {
            for (index, &(dispatches, samples)) in passes.iter().enumerate() {
                let timestamp_writes =
                    queries.filter(|_| index + 1 == passes.len()).map(|query_set| wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(0),
                        end_of_pass_write_index: Some(1),
                    });
                let mut pass =
                    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
                let bindings = self.bind(samples);
                for (dispatch, (pipeline, offset)) in dispatches.iter().zip(&mut pipelines) {
                    let [x, y, z] = dispatch.grid.map(|groups| groups as u32);
                    pass.set_pipeline(pipeline);
                    pass.set_bind_group(0, &bindings, &[offset]);
                    pass.dispatch_workgroups(x, y, z);
                }
            }
        })
    }

    fn bind(&self, samples: &Buffer) -> wgpu::BindGroup {
        let job =
            wgpu::BufferBinding { buffer: &self.jobs.0, offset: 0, size: wgpu::BufferSize::new(JOB_BYTES as u64) };
        let storage =
            [samples, &self.tables.0, &self.mask.0, &self.totals.current().0, &self.totals.stale().0, &self.scratch.0];
        let resources = [wgpu::BindingResource::Buffer(job)].into_iter().chain(storage.map(Buffer::as_entire_binding));
        let entries: Vec<_> =
            resources.zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = &self.kernels.bindings;
        self.link.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}
