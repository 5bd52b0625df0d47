//! A result for each page of a stack: several pages at once on the CPU, many in one launch on a GPU.

use std::sync::Arc;

use super::counting::{TableMaker, fold, settle_outside};
use super::memory::{STACK_BYTES, pages_at_once, wait_for_memory};
use super::ranges::depends_on_samples;
use super::study::{Known, Study};
use super::{Counted, Described, Engine, Shape, Tabulated};
use crate::Result;
use crate::binning::{Lane, Table};
use crate::histogram::ValueCounts;
use crate::image::{Source, Stack};
use crate::parallel::map_some_at_once;
use crate::request::{Filter, Percentile, Request};
use crate::strategy::Strategy;

/// What one launch may take of samples, and of counters.
const MOST_BATCH_BYTES: u64 = 32 << 20;
const MOST_BATCH_SLOTS: usize = 1 << 22;

/// The most that a launch's second grid dimension can be.
const MOST_BATCH_PAGES: usize = 65_535;

/// Handing a job to a thread costs as much as a small page does, so those go several to a job.
const JOB_BYTES: u64 = 256 << 10;
const FEWEST_JOBS: usize = 16;

impl Engine {
    /// Hands `consume` the histograms of each page, in order, until either fails.
    pub fn count_each(
        &mut self,
        stack: &dyn Stack,
        request: &Request,
        mut consume: impl FnMut(usize, Counted) -> Result<()>,
    ) -> Result<()> {
        request.validate()?;
        let mut done = 0;
        while done < stack.pages() && self.gpu.is_some() {
            let mut batch = self.or_on_cpu(|engine| engine.count_batch(stack, done, request))?;
            if batch.is_empty() {
                batch.push(self.count(&*stack.page(done)?, request)?);
            }
            for counted in batch {
                consume(done, counted)?;
                done += 1;
            }
        }
        self.each_page(stack, done, request, |engine, page| engine.count(page, request), consume)
    }

    /// Hands `consume` the statistics of each page, in order, until either fails.
    pub fn describe_each(
        &mut self,
        stack: &dyn Stack,
        request: &Request,
        percentiles: &[Percentile],
        consume: impl FnMut(usize, Described) -> Result<()>,
    ) -> Result<()> {
        self.each_page(stack, 0, request, |engine, page| engine.describe(page, request, percentiles), consume)
    }

    fn each_page<T: Send>(
        &mut self,
        stack: &dyn Stack,
        first: usize,
        request: &Request,
        work: impl Fn(&mut Self, &dyn Source) -> Result<T> + Sync,
        mut consume: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        if self.gpu.is_some() {
            return (first..stack.pages()).try_for_each(|index| consume(index, work(self, &*stack.page(index)?)?));
        }
        let strategy = self.strategy;
        let on_cpu = |offset: usize| {
            let page = stack.page(first + offset)?;
            let _memory = wait_for_memory(&*page, request);
            work(&mut Self { strategy, ..Self::cpu() }, &*page)
        };
        let count = stack.pages() - first;
        let (mut most, mut together) = (1, 1);
        if count > 1 {
            let info = stack.page(first)?.info().into_owned();
            most = pages_at_once(STACK_BYTES, &info, request);
            together = ((JOB_BYTES / info.bytes().max(1)) as usize).min(most.min(count) / FEWEST_JOBS).max(1);
        }
        let offsets = |job: usize| job * together..count.min((job + 1) * together);
        let job = |job| offsets(job).map(on_cpu).collect::<Vec<_>>();
        map_some_at_once(count.div_ceil(together), most / together, job, |job, results| {
            offsets(job).zip(results).try_for_each(|(offset, result)| consume(first + offset, result?))
        })
    }

    /// Counts the like pages from `first` on in one launch. It counts none if they are too large, or if
    /// each needs a table of its own.
    fn count_batch(&mut self, stack: &dyn Stack, first: usize, request: &Request) -> Result<Vec<Counted>> {
        let (device, strategy) = (self.device(), self.strategy);
        let Some(gpu) = &mut self.gpu else { return Ok(Vec::new()) };
        let info = stack.page(first)?.info().into_owned();
        let (channels, filter) = (request.channels_of(&info)?, Filter::new(request, &info)?);
        let pixels = filter.area.pixels();
        let shape = Shape { width: Some(info.width), height: Some(info.height), sample_type: info.sample_type, pixels };
        let known = Known { values: vec![None; channels.len()], channels, shape, device, ran: strategy };

        let channels = &known.channels;
        let by_value = channels.iter().enumerate().any(|(index, channel)| depends_on_samples(request, index, channel));
        let widest_by_value = if strategy == Strategy::Auto { 2 } else { 1 };
        if pixels == 0 || by_value && channels.iter().any(|channel| channel.value_type.bytes() > widest_by_value) {
            return Ok(Vec::new());
        }
        let edges = if by_value { Vec::new() } else { Study { sweeper: None, known: known.clone() }.edges(request)? };
        let mut tables = TableMaker::new(strategy != Strategy::Auto);
        let lanes = channels.iter().enumerate().map(|(index, channel)| Lane {
            signal: channel.signal,
            table: edges
                .get(index)
                .map_or(Table::Values(channel.value_type), |edges| tables.make(edges, channel.value_type)),
        });
        let lanes: Vec<_> = lanes.collect();

        if !lanes.iter().all(|lane| gpu.counter.serves(lane, info.sample_type)) {
            return Ok(Vec::new());
        }
        let page_bytes = info.bytes() + 128 * (info.channels.len() * info.sample_type.bytes()) as u64;
        let most_bytes = MOST_BATCH_BYTES.min(gpu.most_streamed_bytes());
        let slots: usize = lanes.iter().map(|lane| lane.table.slots()).sum();
        let most = ((most_bytes / page_bytes) as usize).min(MOST_BATCH_SLOTS / slots).min(MOST_BATCH_PAGES);
        let pages = (first..stack.pages())
            .take(most)
            .map_while(|index| stack.page(index).ok().filter(|page| *page.info() == info));
        let pages: Vec<_> = pages.collect();
        if pages.len() < 2 {
            return Ok(Vec::new());
        }
        let (tallies, ran) = gpu.tally_pages(&pages, &filter, &lanes, strategy)?;
        let finish = |mut slots: Vec<Vec<u64>>| {
            lanes.iter().zip(&mut slots).for_each(|(lane, slots)| lane.empty_nodata_slots(&filter, slots));
            if by_value {
                let values = channels
                    .iter()
                    .zip(slots)
                    .map(|(channel, slots)| Some(Arc::new(ValueCounts::new(channel.value_type, slots))));
                return Tabulated(Known { values: values.collect(), ran, ..known.clone() }).count(request);
            }
            let histogram = |(index, slots): (usize, Vec<u64>)| {
                settle_outside(fold(&channels[index], &edges[index], &lanes[index].table, slots, pixels), request)
            };
            Ok(Counted {
                shape,
                device,
                strategy: ran,
                channels: slots.into_iter().enumerate().map(histogram).collect(),
            })
        };
        tallies.into_iter().map(finish).collect()
    }
}
