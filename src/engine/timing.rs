//! A count whose bins are already known, so that it can be timed alone and repeated.

use std::sync::Arc;
use std::time::Instant;

use super::counting::{TableMaker, fold, settle_outside};
use super::gpu::{Input, Timings};
use super::sweep::Target;
use super::{Counted, Engine};
use crate::binning::{Edges, Lane};

use crate::histogram::Histogram;
use crate::image::Image;
use crate::request::{Channel, Filter, Request};
use crate::strategy::Strategy;
use crate::{Result, cpu};

pub(crate) struct Prepared {
    image: Arc<Image>,
    request: Request,
    channels: Vec<Channel>,
    edges: Vec<Edges>,
    filter: Filter,
    lanes: Vec<Lane>,
    strategy: Strategy,
    /// The lanes that the GPU cannot count exactly.
    pub left_to_cpu: usize,
}

impl Prepared {
    /// The stored bytes that the count has to read.
    pub fn bytes(&self) -> u64 {
        let view = self.image.view();
        let mut planes: Vec<_> = self.channels.iter().flat_map(|channel| channel.signal.sources()).collect();
        planes.sort_unstable();
        planes.dedup();
        let samples = if view.pixel_stride() == 1 { planes.len() } else { view.channels() };
        self.filter.area.pixels() * (samples * view.sample_type().bytes()) as u64
    }

    pub fn histograms(&self, slots: Vec<Vec<u64>>) -> Vec<Histogram> {
        let histogram = |(index, mut slots): (usize, Vec<u64>)| {
            let lane = &self.lanes[index];
            lane.empty_nodata_slots(&self.filter, &mut slots);
            let histogram =
                fold(&self.channels[index], &self.edges[index], &lane.table, slots, self.filter.area.pixels());
            settle_outside(histogram, &self.request)
        };
        slots.into_iter().enumerate().map(histogram).collect()
    }
}

impl Engine {
    /// Whether `strategy` could have made `counted`, the answer to `request`, on this device. The error
    /// says why not.
    pub fn can_serve(
        &self,
        strategy: Strategy,
        image: &Arc<Image>,
        request: &Request,
        counted: &Counted,
    ) -> Result<()> {
        self.prepare(strategy, image, request, counted).map(drop)
    }

    pub(crate) fn prepare(
        &self,
        strategy: Strategy,
        image: &Arc<Image>,
        request: &Request,
        counted: &Counted,
    ) -> Result<Prepared> {
        let (channels, filter) = (request.channels_of(image.info())?, Filter::new(request, image.info())?);
        let edges: Vec<_> = counted.channels.iter().map(|histogram| histogram.edges.clone()).collect();
        let mut tables = TableMaker::new(self.gpu.is_some() && strategy != Strategy::Auto);
        let lane = |(channel, edges): (&Channel, _)| Lane {
            signal: channel.signal,
            table: tables.make(edges, channel.value_type),
        };
        let lanes: Vec<_> = channels.iter().zip(&edges).map(lane).collect();
        match &self.gpu {
            Some(gpu) => lanes.iter().try_for_each(|lane| gpu.counter.check(&lane.table, strategy))?,
            None => drop(cpu::resolve(strategy)?),
        }
        let stored = image.info().sample_type;
        let left_to_cpu =
            self.gpu.iter().flat_map(|gpu| lanes.iter().filter(|lane| !gpu.counter.serves(lane, stored))).count();
        let (image, request) = (image.clone(), request.clone());
        Ok(Prepared { image, request, channels, edges, filter, lanes, strategy, left_to_cpu })
    }

    /// Counts once, a GPU from a cold cache. It gives the slots, the strategy that ran, and the times.
    pub(crate) fn run_timed(&mut self, job: &Prepared) -> Result<(Vec<Vec<u64>>, Strategy, Timings)> {
        let Some(gpu) = &mut self.gpu else {
            let (strategy, start) = (cpu::resolve(job.strategy)?, Instant::now());
            let slots = cpu::tally(&*job.image, &job.filter, &job.lanes, strategy)?;
            return Ok((
                slots,
                strategy,
                Timings { count_us: start.elapsed().as_secs_f64() * 1e6, ..Timings::default() },
            ));
        };
        let resident = self.kept.as_ref().and_then(|kept| kept.resident_for(Target::One(&*job.image)));
        gpu.tally(Input { source: &*job.image, resident }, &job.filter, &job.lanes, job.strategy, true)
    }

    /// The time that this GPU takes only to read the kept image: the floor for any kernel.
    /// `None` on the CPU, and where no image is resident.
    pub fn time_reading_us(&mut self) -> Result<Option<f64>> {
        let resident = self.kept.as_ref().and_then(|kept| kept.resident.as_ref());
        self.gpu.as_mut().zip(resident).map(|(gpu, resident)| gpu.time_reading_us(resident)).transpose()
    }
}
