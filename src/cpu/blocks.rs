//! The one traversal of the CPU: whatever the layout and filter, counters get plain runs of samples.

use super::derive::derive_block;
use super::isa::{Isa, Upcoming};
use super::select::{self, Keep};
use super::shades::Shades;
use crate::image::{Chunk, SampleType, View};
use crate::request::{Filter, KeySpan, Signal};

pub(super) const MOST_BLOCK_PIXELS: usize = 8192;

/// A block's stored samples stay in the nearest cache while each lane picks out its own.
const BLOCK_BYTES: usize = 24 << 10;

/// At most [`MOST_BLOCK_PIXELS`] samples of one signal, none of them excluded.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    /// Aligned for the signal's value type.
    pub bytes: &'a [u8],
    /// This lane's share of the next block.
    pub upcoming: Upcoming,
}

/// One signal to read.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub signal: Signal,
    pub drops_nodata: bool,
    /// What stands for the signal's values, if anything.
    pub shades: Option<Shades>,
}

/// Room for a block of samples of any type.
#[derive(Default)]
pub(super) struct Buffer(Vec<u8>);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

impl Buffer {
    /// At least `bytes` from the start of a line, and a line more, so that vector code may store past the end.
    pub fn room(&mut self, bytes: usize) -> &mut [u8] {
        // It is aligned here, since glibc does not reuse aligned allocations that lie between lasting ones.
        let length = (bytes.div_ceil(64) + 2) * 64;
        if self.0.len() < length {
            self.0.resize(length, 0);
        }
        bytemuck::cast_slice_mut(bytemuck::pod_align_to_mut::<u8, Line>(&mut self.0).1)
    }
}

pub(super) struct BlockReader {
    isa: Isa,
    gathered: [Buffer; 3],
    derived: Buffer,
    kept: Buffer,
}

impl BlockReader {
    pub fn new(isa: Isa) -> Self {
        Self { isa, gathered: Default::default(), derived: Buffer::default(), kept: Buffer::default() }
    }

    /// Calls `visit` with each reading's index and samples.
    pub fn read(
        &mut self,
        part: Chunk<'_>,
        filter: &Filter,
        readings: &[Reading],
        visit: &mut dyn FnMut(usize, Block<'_>),
    ) {
        if let Some(planes) = plain_planes(part.view, filter, readings) {
            let block_bytes = block_pixels(part.view) * part.view.sample_type().bytes();
            for (index, plane) in planes.enumerate() {
                let blocks = plane.chunks(block_bytes);
                blocks.for_each(|bytes| visit(index, Block { bytes, upcoming: Upcoming::at(bytes, block_bytes) }));
            }
            return;
        }
        let mut blocks = part.area().parts(block_pixels(part.view)).filter_map(|area| part.crop(area)).peekable();
        while let Some(block) = blocks.next() {
            let next = blocks.peek().map_or(block.view, |next| next.view);
            self.read_block(block, next, filter, readings, visit);
        }
    }

    fn read_block(
        &mut self,
        block: Chunk<'_>,
        next: View<'_>,
        filter: &Filter,
        readings: &[Reading],
        visit: &mut dyn FnMut(usize, Block<'_>),
    ) {
        let (isa, view, stored) = (self.isa, block.view, block.view.sample_type());
        let pixels = view.width() * view.height();
        let mut keep = filter.mask.as_ref().map(|mask| Keep::from_mask(mask, block.area()));
        if let (Some(alpha), Some(zero)) = (filter.alpha, KeySpan::equal_to(0.into(), stored)) {
            let alphas = select::gather(isa, view, alpha, &mut self.gathered[0]);
            keep.get_or_insert_with(|| Keep::all(pixels)).drop_where(isa, alphas, stored, zero);
        }
        if keep.as_ref().is_some_and(Keep::is_empty) {
            return;
        }
        for (index, &Reading { signal, drops_nodata, shades }) in readings.iter().enumerate() {
            let mut sources = [&[][..]; 3];
            for ((source, &channel), buffer) in sources.iter_mut().zip(signal.sources()).zip(&mut self.gathered) {
                *source = select::gather(isa, view, channel, buffer);
            }
            let without_nodata = filter.nodata.filter(|_| drops_nodata).map(|nodata| {
                let mut keep = keep.clone().unwrap_or_else(|| Keep::all(pixels));
                sources[..signal.sources().len()]
                    .iter()
                    .for_each(|source| keep.drop_where(isa, source, stored, nodata));
                keep
            });
            let mut bytes = match (signal, shades) {
                (_, Some(shades)) => shades.of_block(isa, sources, &mut self.derived),
                (Signal::Stored(_), _) => sources[0],
                (Signal::Derived(derived, _), _) => derive_block(isa, derived, stored, sources, &mut self.derived),
            };
            if let Some(keep) = without_nodata.as_ref().or(keep.as_ref()) {
                bytes = keep.compact(isa, bytes, signal.value_type(stored), &mut self.kept);
            }
            visit(index, Block { bytes, upcoming: share_of(next, signal.sources()[0], stored) });
        }
    }
}

fn block_pixels(view: View<'_>) -> usize {
    let pixel_bytes = view.pixel_stride() * view.sample_type().bytes();
    (BLOCK_BYTES / pixel_bytes / 256 * 256).clamp(512, MOST_BLOCK_PIXELS)
}

/// Each reading's samples, if all are stored in one run with none to leave out. Those need only be cut up.
fn plain_planes<'a>(view: View<'a>, filter: &Filter, readings: &[Reading]) -> Option<impl Iterator<Item = &'a [u8]>> {
    let is_plain = |reading: &Reading| {
        matches!(reading.signal, Signal::Stored(_)) && !(reading.drops_nodata && filter.nodata.is_some())
    };
    let keeps_all = filter.mask.is_none() && filter.alpha.is_none() && readings.iter().all(is_plain);
    let plane = move |reading: &Reading| select::plane(view, reading.signal.sources()[0]);
    (keeps_all && select::has_planes(view)).then(|| readings.iter().map(plane))
}

/// A channel's own plane, or as much of the interleaved pixels as one channel takes.
fn share_of(next: View<'_>, channel: usize, stored: SampleType) -> Upcoming {
    let share = if next.pixel_stride() == 1 { next.channel_stride() } else { next.width() * next.height() };
    Upcoming::at(next.row_bytes(0, 0), channel * share * stored.bytes())
}
