//! One pass over the samples, wherever they are: in memory, in a file, on the GPU, or in a pool of files.

use std::ops::RangeInclusive;

use super::gpu::{Gpu, Input, Resident};
use super::memory::{STACK_BYTES, pages_at_once, wait_for_memory};
use super::{Device, Shape};
use crate::binning::{Lane, Table};
use crate::error::refuse;

use crate::histogram::add_counts;
use crate::image::{Image, ImageInfo, Pool, Source, Stack};
use crate::parallel::{Budget, Share, map_some_at_once};
use crate::request::{Channel, Filter, Request};
use crate::strategy::Strategy;
use crate::{Error, Result, cpu};

/// For streamed pages that are kept in memory between passes. It leaves room under the 256 MB promised.
static HELD_PAGES: Budget = Budget::new(100 << 20);

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    One(&'a dyn Source),
    Pool(&'a dyn Pool),
}

pub(super) struct Sweeper<'a> {
    gpu: Option<&'a mut Gpu>,
    /// The strategy that was asked for.
    pub strategy: Strategy,
    target: Target<'a>,
    request: &'a Request,
    kept: Option<&'a Resident>,
    uploaded: Option<Resident>,
    held: Option<(Image, Share<'static>)>,
    left_out: Vec<bool>,
    first_page: ImageInfo,
    pub channels: Vec<Channel>,
    /// For a pool, it is whole only after the first pass.
    pub shape: Shape,
}

/// One page, with the request checked against it.
struct Page<'a> {
    source: &'a dyn Source,
    resident: Option<&'a Resident>,
    filter: Filter,
    channels: Vec<Channel>,
    shape: Shape,
}

impl<'a> Page<'a> {
    fn new(source: &'a dyn Source, request: &Request) -> Result<Self> {
        let info = source.info();
        let (filter, channels) = (Filter::new(request, &info)?, request.channels_of(&info)?);
        let pixels = filter.area.pixels();
        let shape = Shape { width: Some(info.width), height: Some(info.height), sample_type: info.sample_type, pixels };
        Ok(Self { source, resident: None, filter, channels, shape })
    }

    fn input(&self) -> Input<'_> {
        Input { source: self.source, resident: self.resident }
    }

    fn check_pools_with(&self, first: &[Channel]) -> Result<()> {
        let alike =
            |(a, b): (&Channel, &Channel)| (a.role, a.value_type, &a.declared) == (b.role, b.value_type, &b.declared);
        if self.channels.len() != first.len() || !self.channels.iter().zip(first).all(alike) {
            let describe = |channels: &[Channel]| {
                let names: Vec<_> = channels.iter().map(|channel| channel.name.as_str()).collect();
                let Channel { value_type, declared, .. } = &channels[0];
                format!("{} as {value_type} ({} to {})", names.join(","), declared.start(), declared.end())
            };
            refuse!("cannot be pooled: it has {}, and the pool has {}", describe(&self.channels), describe(first));
        }
        Ok(())
    }
}

impl<'a> Sweeper<'a> {
    pub fn new(
        gpu: Option<&'a mut Gpu>,
        strategy: Strategy,
        target: Target<'a>,
        kept: Option<&'a Resident>,
        request: &'a Request,
    ) -> Result<Self> {
        let look_at = |source: &dyn Source| {
            Page::new(source, request).map(|page| (page.channels, page.shape, source.info().into_owned()))
        };
        let mut left_out = Vec::new();
        let (channels, shape, first_page) = match target {
            Target::One(source) => look_at(source)?,
            Target::Pool(pool) => loop {
                let member = left_out.len();
                if member == pool.members() {
                    return Err(nothing_to_pool());
                }
                match pool.open(member).and_then(|stack| look_at(&*stack.page(0)?)) {
                    Ok(first) => break first,
                    Err(why) => left_out.push(pool.leave_out(member, why).map(|()| true)?),
                }
            },
        };
        Ok(Self {
            gpu,
            strategy,
            target,
            request,
            kept,
            uploaded: None,
            held: None,
            left_out,
            first_page,
            channels,
            shape,
        })
    }

    pub fn device(&self) -> Device {
        self.gpu.as_ref().map_or(Device::Cpu, |gpu| gpu.counter.device())
    }

    /// Whether a further pass costs less than a table of all 65,536 values for each page does.
    pub fn has_cheap_passes(&self) -> bool {
        self.first_page.bounds().pixels() < if self.kept.is_some() { 1 << 26 } else { 1 << 15 }
    }

    /// Keeps the samples near at hand, if they fit, since more than one pass will follow.
    pub fn expect_several_passes(&mut self) -> Result<()> {
        let Target::One(source) = self.target else { return Ok(()) };
        let is_worth_holding = source.is_streamed() && (self.gpu.is_some() || !source.is_uncompressed());
        if self.held.is_none() && is_worth_holding && self.request.region.is_none() {
            let share = HELD_PAGES.try_take(source.info().bytes());
            self.held = share.map(|share| Image::read(source).map(|image| (image, share))).transpose()?;
        }
        if let (Some(gpu), None, None) = (&mut self.gpu, self.kept, &self.uploaded) {
            let source = self.held.as_ref().map_or(source, |(image, _)| image);
            self.uploaded = gpu.upload(source, self.request.region.unwrap_or(source.info().bounds()))?;
        }
        Ok(())
    }

    /// The slots of each channel's table, and the strategy that counted the first.
    pub fn tally(&mut self, tables: &[(usize, Table)], strategy: Strategy) -> Result<(Vec<Vec<u64>>, Strategy)> {
        let each = |gpu: Option<&mut Gpu>, page: &Page<'_>| {
            let lanes = lanes_of(tables, &page.channels);
            let (mut counts, ran) = match gpu {
                Some(gpu) => gpu
                    .tally(page.input(), &page.filter, &lanes, strategy, false)
                    .map(|(slots, ran, _)| (slots, ran))?,
                None => {
                    let strategy = cpu::resolve(strategy)?;
                    (cpu::tally(page.source, &page.filter, &lanes, strategy)?, strategy)
                }
            };
            lanes.iter().zip(&mut counts).for_each(|(lane, counts)| lane.empty_nodata_slots(&page.filter, counts));
            Ok((counts, ran))
        };
        self.over_pages(true, each, |(totals, _), (counts, _)| {
            totals.iter_mut().zip(counts).for_each(|(totals, counts)| add_counts(totals, &counts));
        })
    }

    /// The lowest and highest key of each channel inside its window.
    pub fn extents(&mut self, windows: &[(usize, RangeInclusive<u64>)]) -> Result<Vec<Option<RangeInclusive<u64>>>> {
        let each = |gpu: Option<&mut Gpu>, page: &Page<'_>| {
            let windows: Vec<_> =
                windows.iter().map(|(channel, keys)| (page.channels[*channel].signal, keys.clone())).collect();
            match gpu {
                Some(gpu) => gpu.extents(page.input(), &page.filter, &windows),
                None => cpu::extents(page.source, &page.filter, &windows),
            }
        };
        self.over_pages(true, each, |all, extents| {
            all.iter_mut().zip(extents).for_each(|(all, extent)| *all = union(all.take().into_iter().chain(extent)));
        })
    }

    /// Folds the samples of each of `channels` into a state, on the CPU.
    pub fn fold<S: Send>(
        &mut self,
        channels: &[usize],
        start: impl Fn(usize) -> S + Sync,
        add: impl Fn(&mut S, &[u8]) + Sync,
        merge: impl Fn(&mut S, S) + Sync,
    ) -> Result<Vec<S>> {
        let start = |index: usize| start(channels[index]);
        let merge_all =
            |all: &mut Vec<S>, states: Vec<S>| all.iter_mut().zip(states).for_each(|(all, state)| merge(all, state));
        let each = |_: Option<&mut Gpu>, page: &Page<'_>| {
            let signals: Vec<_> = channels.iter().map(|&channel| page.channels[channel].signal).collect();
            let mut workers = cpu::fold(page.source, &page.filter, &signals, start, &add)?.into_iter();
            let mut all = workers.next().unwrap_or_else(|| (0..channels.len()).map(start).collect());
            workers.for_each(|states| merge_all(&mut all, states));
            Ok(all)
        };
        self.over_pages(false, each, merge_all)
    }

    fn over_pages<R: Send>(
        &mut self,
        on_device: bool,
        each: impl Fn(Option<&mut Gpu>, &Page<'_>) -> Result<R> + Sync,
        merge: impl Fn(&mut R, R) + Sync,
    ) -> Result<R> {
        let mut gpu = self.gpu.as_deref_mut().filter(|_| on_device);
        let pool = match self.target {
            Target::Pool(pool) => pool,
            Target::One(source) => {
                let source = self.held.as_ref().map_or(source, |(image, _)| image);
                let resident = self.kept.or(self.uploaded.as_ref());
                return each(gpu, &Page { resident, ..Page::new(source, self.request)? });
            }
        };
        let add = |sum: &mut Option<(R, Shape)>, (result, shape): (R, Shape)| match sum {
            Some((total, pooled)) => {
                merge(total, result);
                *pooled = pooled.pooled_with(shape);
            }
            None => *sum = Some((result, shape)),
        };
        let (request, channels, first_page) = (self.request, &self.channels, &self.first_page);
        let sweep_page = |gpu: Option<&mut Gpu>, stack: &dyn Stack, index: usize| {
            let source = stack.page(index)?;
            let page = Page::new(&*source, request)?;
            page.check_pools_with(channels)?;
            let _memory = wait_for_memory(&*source, request);
            Ok((each(gpu, &page)?, page.shape))
        };
        let sweep_member = |gpu: Option<&mut Gpu>, member: usize| {
            let (stack, mut sum) = (pool.open(member)?, None);
            in_order(
                gpu,
                stack.pages(),
                pages_at_once(STACK_BYTES, first_page, request),
                |gpu, index| sweep_page(gpu, &*stack, index),
                |_, page| page.map(|page| add(&mut sum, page)),
            )?;
            Ok(sum)
        };
        self.left_out.resize(pool.members(), false);
        let members: Vec<usize> = (0..pool.members()).filter(|&member| !self.left_out[member]).collect();
        let mut sum = None;
        in_order(
            gpu.take(),
            members.len(),
            pages_at_once(8 * STACK_BYTES, first_page, request),
            |gpu, index| sweep_member(gpu, members[index]),
            |index, outcome| {
                match outcome {
                    Ok(member) => member.into_iter().for_each(|member| add(&mut sum, member)),
                    Err(why @ (Error::Device(_) | Error::Cancelled)) => return Err(why),
                    Err(why) => self.left_out[members[index]] = pool.leave_out(members[index], why).map(|()| true)?,
                }
                Ok(())
            },
        )?;
        let (result, shape) = sum.ok_or_else(nothing_to_pool)?;
        self.shape = shape;
        Ok(result)
    }
}

/// Runs jobs one by one on a GPU, or several at once on the CPU.
fn in_order<T: Send>(
    gpu: Option<&mut Gpu>,
    count: usize,
    most_at_once: usize,
    work: impl Fn(Option<&mut Gpu>, usize) -> T + Sync,
    mut consume: impl FnMut(usize, T) -> Result<()>,
) -> Result<()> {
    match gpu {
        Some(gpu) => (0..count).try_for_each(|index| consume(index, work(Some(gpu), index))),
        None => map_some_at_once(count, most_at_once, |index| work(None, index), consume),
    }
}

pub(super) fn lanes_of(tables: &[(usize, Table)], channels: &[Channel]) -> Vec<Lane> {
    tables.iter().map(|(channel, table)| Lane { signal: channels[*channel].signal, table: table.clone() }).collect()
}

pub(super) fn union(extents: impl Iterator<Item = RangeInclusive<u64>>) -> Option<RangeInclusive<u64>> {
    extents.reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()))
}

fn nothing_to_pool() -> Error {
    Error::Unsupported("there is no image to pool".into())
}
