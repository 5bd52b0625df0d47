//! Feeds any GPU back end: cuts images into pieces that it can hold, and adds up its 32-bit counters.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use crate::binning::{EdgeTable, Lane, Table};
use crate::gpu::{Counter, Geometry, Memory, Piece, Tally, Work};
use crate::histogram::add_counts;
use crate::image::{Chunk, Image, Layout, Rect, Source, View};
use crate::parallel::map_in_order;
use crate::request::{Filter, Signal};
use crate::{Error, Result, Strategy, cpu};

/// Kernels index a piece's samples in 32 bits, with room to step past the end.
const MOST_PIECE_SAMPLES: usize = 1 << 30;

/// The piece through which an image that is not resident passes.
const MOST_STREAMED_BYTES: u64 = 256 << 20;

/// For each lane, a count for each slot of its table.
pub(crate) type Slots = Vec<Vec<u64>>;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timings {
    pub upload_us: f64,
    pub count_us: f64,
    pub download_us: f64,
}

/// An image, or a region of one, in a GPU's memory.
pub(super) struct Resident {
    pieces: Vec<Piece>,
    upload_us: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub source: &'a dyn Source,
    /// Without it, `source` is uploaded in chunks, each counted as it arrives.
    pub resident: Option<&'a Resident>,
}

pub(super) struct Gpu {
    pub counter: Box<dyn Counter>,
    /// What the latest streamed piece took, and its size.
    spare: Option<(Box<Memory>, usize)>,
}

impl Gpu {
    pub fn new(counter: Box<dyn Counter>) -> Self {
        Self { counter, spare: None }
    }

    /// `None` if `area` of the image does not fit.
    pub fn upload(&mut self, source: &dyn Source, area: Rect) -> Result<Option<Resident>> {
        let info = source.info();
        let bytes = area.pixels().saturating_mul((info.channels.len() * info.sample_type.bytes()) as u64);
        if bytes > self.counter.limits().memory_bytes {
            return Ok(None);
        }
        let (start, mut pieces) = (Instant::now(), Some(Vec::new()));
        for_each_part(source, area, self.counter.largest_piece_bytes(), |part| {
            let Some(held) = &mut pieces else { return Ok(()) };
            let geometry = Geometry::of(part.view, part.area());
            match self.counter.allocate(geometry.bytes())? {
                Some(memory) => {
                    self.counter.fill(&*memory, part.view).map(|()| held.push(Piece { geometry, memory }))?;
                }
                None => pieces = None,
            }
            Ok(())
        })?;
        self.counter.finish()?;
        Ok(pieces.map(|pieces| Resident { pieces, upload_us: micros_since(start) }))
    }

    /// The counts, the strategy that counted the first lane and, if `is_timed`, the time of each step.
    pub fn tally(
        &mut self,
        input: Input<'_>,
        filter: &Filter,
        lanes: &[Lane],
        strategy: Strategy,
        is_timed: bool,
    ) -> Result<(Slots, Strategy, Timings)> {
        let stored = input.source.info().sample_type;
        let served: Vec<bool> = lanes.iter().map(|lane| self.counter.serves(lane, stored)).collect();
        let picked = |on_gpu: bool| {
            lanes.iter().zip(&served).filter(move |(_, served)| **served == on_gpu).map(|(lane, _)| lane)
        };
        let (on_gpu, on_cpu): (Vec<_>, Vec<_>) = (picked(true).collect(), picked(false).cloned().collect());
        let mut pass = Pass::new(
            Tally {
                is_timed,
                ..Tally::new(Work::Count(strategy), filter, &on_gpu, input.source.info().channels.len(), 1)
            },
            &on_gpu,
        );
        self.sweep(&mut pass, input)?;

        let mut from_cpu = Vec::new().into_iter();
        if !on_cpu.is_empty() {
            let (start, strategy) = (Instant::now(), cpu::resolve(Strategy::Auto)?);
            from_cpu = cpu::tally(input.source, filter, &on_cpu, strategy)?.into_iter();
            pass.timings.count_us += micros_since(start);
            pass.ran.get_or_insert(strategy);
        }
        let mut from_gpu = pass.sums.into_iter();
        let slots = served.iter().filter_map(|&served| if served { from_gpu.next() } else { from_cpu.next() });
        Ok((slots.collect(), pass.ran.unwrap_or(strategy), pass.timings))
    }

    /// As `tally` for each of `pages`, which are alike and small, in one launch.
    pub fn tally_pages(
        &mut self,
        pages: &[Box<dyn Source + '_>],
        filter: &Filter,
        lanes: &[Lane],
        strategy: Strategy,
    ) -> Result<(Vec<Slots>, Strategy)> {
        let info = pages[0].info();
        let (sample_type, channels) = (info.sample_type, info.channels.len());
        let geometry =
            Geometry { area: info.bounds(), sample_type, channels, pixel_stride: channels, pages: pages.len() };
        let mut words = vec![0u64; geometry.bytes() / 8];
        let mut places = bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_mut(geometry.bytes() / pages.len());
        map_in_order(
            pages.len(),
            |index| Image::read(&*pages[index]),
            |_, page| {
                let page = page?;
                let samples = page.view().bytes();
                places.next().into_iter().for_each(|place| place[..samples.len()].copy_from_slice(samples));
                Ok(())
            },
        )?;
        let (pixels, layout) = (geometry.plane_pixels() * pages.len(), Layout::Interleaved { row_stride: 0 });
        let view = View::from_bytes(bytemuck::cast_slice(&words), sample_type, pixels, 1, channels, layout)?;

        let lanes: Vec<_> = lanes.iter().collect();
        let mut pass = Pass::new(Tally::new(Work::Count(strategy), filter, &lanes, channels, pages.len()), &lanes);
        self.count_passing(&mut pass, geometry, view)?;
        pass.drain(&mut *self.counter)?;
        let mut sums = pass.sums.into_iter();
        Ok((pages.iter().map(|_| sums.by_ref().take(lanes.len()).collect()).collect(), pass.ran.unwrap_or(strategy)))
    }

    /// The lowest and highest key of each signal inside its window.
    pub fn extents(
        &mut self,
        input: Input<'_>,
        filter: &Filter,
        windows: &[(Signal, RangeInclusive<u64>)],
    ) -> Result<Vec<Option<RangeInclusive<u64>>>> {
        let stored = input.source.info().sample_type;
        let mut lanes: Vec<Lane> = Vec::new();
        for (signal, keys) in windows {
            let table = EdgeTable::new(vec![*keys.start()], *keys.end(), signal.value_type(stored));
            let same = lanes.last().filter(|lane| matches!(&lane.table, Table::Edges(made) if **made == table));
            lanes.push(Lane {
                signal: *signal,
                table: same.map_or_else(|| Table::Edges(Arc::new(table)), |lane| lane.table.clone()),
            });
        }
        if !lanes.iter().all(|lane| self.counter.serves(lane, stored)) {
            return cpu::extents(input.source, filter, windows);
        }
        let lanes: Vec<_> = lanes.iter().collect();
        let mut pass =
            Pass::new(Tally::new(Work::Extent, filter, &lanes, input.source.info().channels.len(), 1), &lanes);
        self.sweep(&mut pass, input)?;
        let extent = |words: &Vec<u64>| {
            Some(!(words[0] | words[1] << 32)..=words[2] | words[3] << 32).filter(|keys| !keys.is_empty())
        };
        Ok(pass.sums.iter().map(extent).collect())
    }

    /// The time of a kernel that only reads `image`.
    pub fn time_reading_us(&mut self, image: &Resident) -> Result<f64> {
        image.pieces.iter().map(|piece| self.counter.time_reading_us(piece)).sum()
    }

    fn sweep(&mut self, pass: &mut Pass<'_>, input: Input<'_>) -> Result<()> {
        if let Work::Count(strategy) = pass.tally.work {
            pass.tally.groups.iter().try_for_each(|group| self.counter.check(group.table(), strategy))?;
        }
        match input.resident {
            _ if pass.tally.groups.is_empty() => {}
            Some(resident) => {
                pass.timings.upload_us = resident.upload_us;
                resident.pieces.iter().try_for_each(|piece| pass.count(&mut *self.counter, piece))?;
            }
            None => {
                let most_bytes = self.most_streamed_bytes();
                for_each_part(input.source, pass.tally.filter.area, most_bytes, |part| {
                    self.count_passing(pass, Geometry::of(part.view, part.area()), part.view)
                })?;
            }
        }
        pass.drain(&mut *self.counter)
    }

    pub fn most_streamed_bytes(&self) -> u64 {
        MOST_STREAMED_BYTES.min(self.counter.largest_piece_bytes()).min(self.counter.limits().memory_bytes)
    }

    /// Counts `view` in memory that the next such piece will use again.
    fn count_passing(&mut self, pass: &mut Pass<'_>, geometry: Geometry, view: View<'_>) -> Result<()> {
        let (start, bytes) = (Instant::now(), geometry.bytes());
        let (memory, room) = match self.spare.take().filter(|&(_, room)| room >= bytes) {
            Some(spare) => spare,
            None => (
                self.counter
                    .allocate(bytes)?
                    .ok_or_else(|| Error::Device(format!("{} is out of memory", self.counter.name())))?,
                bytes,
            ),
        };
        self.counter.fill(&*memory, view)?;
        if pass.tally.is_timed {
            self.counter.finish()?;
            pass.timings.upload_us += micros_since(start);
        }
        let piece = Piece { geometry, memory };
        pass.count(&mut *self.counter, &piece)?;
        self.spare = Some((piece.memory, room));
        Ok(())
    }
}

/// A tally under way.
struct Pass<'a> {
    tally: Tally<'a>,
    /// For each page and lane.
    sums: Slots,
    /// The pixels in the device's counters; `None` while those are not begun.
    pending: Option<u64>,
    ran: Option<Strategy>,
    timings: Timings,
}

impl<'a> Pass<'a> {
    fn new(tally: Tally<'a>, lanes: &[&Lane]) -> Self {
        let sums = (0..tally.pages).flat_map(|_| lanes).map(|lane| vec![0; lane.table.slots()]).collect();
        Self { tally, sums, pending: None, ran: None, timings: Timings::default() }
    }

    fn count(&mut self, counter: &mut dyn Counter, piece: &Piece) -> Result<()> {
        let Some(area) = piece.geometry.area.intersect(self.tally.filter.area) else { return Ok(()) };
        if self.tally.work != Work::Extent
            && self.pending.is_some_and(|pending| pending + area.pixels() > u32::MAX.into())
        {
            self.drain(counter)?;
        }
        if self.pending.is_none() {
            counter.begin(&self.tally)?;
        }
        *self.pending.get_or_insert(0) += area.pixels();
        let launched = counter.count(&self.tally, piece, area)?;
        self.ran.get_or_insert(launched.strategy);
        self.timings.count_us += launched.count_us;
        Ok(())
    }

    fn drain(&mut self, counter: &mut dyn Counter) -> Result<()> {
        let (Some(_), start) = (self.pending.take(), Instant::now()) else { return Ok(()) };
        counter.drain(&self.tally, &mut |counters| {
            self.timings.download_us += micros_since(start);
            let pages = counters.chunks(self.tally.page_slots);
            let lanes = pages.flat_map(|page| self.tally.offsets.iter().map(|&offset| &page[offset..]));
            self.sums.iter_mut().zip(lanes).for_each(|(sums, counters)| add_counts(sums, counters));
        })
    }
}

/// Hands `each` the pixels of `area`, one part of about `most_bytes` or less at a time.
fn for_each_part(
    source: &dyn Source,
    area: Rect,
    most_bytes: u64,
    each: impl FnMut(Chunk<'_>) -> Result<()> + Send,
) -> Result<()> {
    let each = Mutex::new(each);
    source.read(area, &|chunk| {
        let Some(chunk) = chunk.crop(area) else { return Ok(()) };
        let (channels, size) = (chunk.view.channels(), chunk.view.sample_type().bytes() as u64);
        let most_pixels = (most_bytes / size).min(MOST_PIECE_SAMPLES as u64) as usize / channels;
        let mut parts = chunk.area().parts(Geometry::whole_units_in(most_pixels)).filter_map(|part| chunk.crop(part));
        parts.try_for_each(&mut *each.lock().unwrap_or_else(PoisonError::into_inner))
    })
}

fn micros_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e6
}
