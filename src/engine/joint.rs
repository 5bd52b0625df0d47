//! Two-dimensional histograms. Each pixel's two bin numbers become one 16-bit sample, which any device counts.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::sweep::Target;
use super::{Engine, Row, RowReader};
use crate::Result;
use crate::binning::Edges;
use crate::error::refuse;
use crate::image::{Chunk, ImageInfo, Rect, SampleType, Sink, Source, View};
use crate::request::{Bins, Channel, Filter, Range, Request, Signal};

/// The most bins along either side of a [`Plane`].
pub const MOST_PLANE_BINS: usize = 256;

/// The pixels that are paired before they are handed on to be counted.
const PIXELS_AT_ONCE: usize = 1 << 22;

/// Counts on a grid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plane {
    /// The cells across.
    pub columns: usize,
    /// The cells up.
    pub rows: usize,
    /// Column after column, each from its lowest row.
    pub counts: Vec<u64>,
}

impl Plane {
    /// The count of one cell.
    pub fn get(&self, column: usize, row: usize) -> u64 {
        self.counts[column * self.rows + row]
    }
}

/// How often each bin of one channel occurs together with each bin of another.
#[derive(Clone, Debug, PartialEq)]
pub struct Joint {
    /// The bins of the channel that runs across, and of the one that runs up.
    pub edges: [Edges; 2],
    /// The pixels that are in a bin of both.
    pub plane: Plane,
}

impl Engine {
    /// The joint histogram of the two channels of `request`, in at most [`MOST_PLANE_BINS`] bins each.
    pub fn joint(&mut self, source: &dyn Source, request: &Request) -> Result<Joint> {
        let binned = self.plane_edges(source, request)?;
        let [(across, across_edges), (up, up_edges)] = binned.as_slice() else {
            refuse!("a joint histogram needs two channels, and the request has {}", binned.len());
        };
        let sides = [Side::bins(across, across_edges), Side::bins(up, up_edges)];
        let plane = self.count_pairs(source, request, sides)?;
        Ok(Joint { edges: [across_edges.clone(), up_edges.clone()], plane })
    }

    pub(super) fn plane_edges(&mut self, source: &dyn Source, request: &Request) -> Result<Vec<(Channel, Edges)>> {
        let edges = self.study(Target::One(source), request, |study| study.edges(request))?;
        if let Some(edges) = edges.iter().find(|edges| edges.bins() > MOST_PLANE_BINS) {
            refuse!("a two-dimensional histogram has at most {MOST_PLANE_BINS} bins a side, not {}", edges.bins());
        }
        Ok(request.channels_of(&source.info())?.into_iter().zip(edges).collect())
    }

    pub(super) fn count_pairs(&mut self, source: &dyn Source, request: &Request, sides: [Side; 2]) -> Result<Plane> {
        let [columns, rows] = sides.each_ref().map(Side::len);
        let paired =
            Paired { source, filter: Filter::new(request, &source.info())?, sides, left_out: AtomicU64::new(0) };
        let by_cell = Request {
            bins: vec![Bins::Each],
            ranges: vec![Range::new(0, (columns * rows - 1) as u64)],
            region: request.region,
            ..Request::default()
        };
        let mut counts = self.count(&paired, &by_cell)?.channels.remove(0).counts;
        counts[0] -= paired.left_out.into_inner();
        Ok(Plane { columns, rows, counts })
    }
}

/// What places a pixel along one side of a plane.
pub(super) enum Side {
    /// A channel's value, with the key at which each bin starts and the one at which the last ends.
    Bins { signal: Signal, bounds: Vec<u128>, by_key: Vec<Option<u8>> },
    /// The strip that holds the pixel's column or row, with the place at which each starts.
    Strips { of_rows: bool, starts: Vec<usize> },
}

impl Side {
    pub fn bins(channel: &Channel, edges: &Edges) -> Self {
        let value_type = channel.value_type;
        let bounds: Vec<_> = (0..=edges.bins()).map(|edge| edges.key_bound(edge, value_type)).collect();
        let keys = if value_type.is_narrow() { 0..value_type.max_key() + 1 } else { 0..0 };
        Self::Bins { signal: channel.signal, by_key: keys.map(|key| bin_of(&bounds, key)).collect(), bounds }
    }

    fn len(&self) -> usize {
        match self {
            Self::Bins { bounds, .. } => bounds.len() - 1,
            Self::Strips { starts, .. } => starts.len(),
        }
    }

    fn locate(&self, row: Row<'_>, filter: &Filter, reader: &mut RowReader, cells: &mut Vec<Option<u8>>) {
        cells.clear();
        match self {
            Self::Bins { signal, bounds, by_key } => {
                let (keys, kept) = reader.read(row, *signal, filter);
                let bin = |key: u64| if by_key.is_empty() { bin_of(bounds, key) } else { by_key[key as usize] };
                cells.extend(keys.iter().zip(kept).map(|(&key, &kept)| bin(key).filter(|_| kept)));
            }
            Self::Strips { of_rows, starts } => cells.extend((0..row.view.width()).map(|x| {
                let place = if *of_rows { row.origin[1] + row.y } else { row.origin[0] + x };
                Some((starts.partition_point(|&start| start <= place) - 1) as u8)
            })),
        }
    }
}

fn bin_of(bounds: &[u128], key: u64) -> Option<u8> {
    let passed = bounds.partition_point(|&bound| bound <= key.into());
    (1..bounds.len()).contains(&passed).then(|| (passed - 1) as u8)
}

/// An image of cell numbers. All 65,536 may be in use, so a pixel with no cell joins cell 0 and is noted.
struct Paired<'a> {
    source: &'a dyn Source,
    filter: Filter,
    sides: [Side; 2],
    left_out: AtomicU64,
}

impl Paired<'_> {
    fn pair(&self, chunk: Chunk<'_>) -> Vec<u16> {
        let (view, rows) = (chunk.view, self.sides[1].len() as u16);
        let mut cells = vec![0; view.width() * view.height()];
        let scratch = || (RowReader::default(), Vec::new(), Vec::new());
        cells.par_chunks_mut(view.width()).enumerate().for_each_init(scratch, |(reader, across, up), (y, cells)| {
            let row = Row { view, y, every: 1, origin: [chunk.x, chunk.y], spacing: 1 };
            self.sides[0].locate(row, &self.filter, reader, across);
            self.sides[1].locate(row, &self.filter, reader, up);
            let mut left_out = 0;
            for (cell, place) in cells.iter_mut().zip(across.iter().zip(up.iter())) {
                match place {
                    (&Some(column), &Some(row)) => *cell = u16::from(column) * rows + u16::from(row),
                    _ => left_out += 1,
                }
            }
            self.left_out.fetch_add(left_out, Ordering::Relaxed);
        });
        cells
    }
}

impl Source for Paired<'_> {
    fn info(&self) -> Cow<'_, ImageInfo> {
        let info = self.source.info();
        Cow::Owned(ImageInfo::new(info.width, info.height, SampleType::U16, 1))
    }

    fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        // A GPU that fails leaves the CPU to read again.
        self.left_out.store(0, Ordering::Relaxed);
        self.source.read(area, &|chunk| {
            let parts = chunk.area().intersect(area).into_iter().flat_map(|inside| inside.parts(PIXELS_AT_ONCE));
            parts.filter_map(|part| chunk.crop(part)).try_for_each(|part| {
                let cells = self.pair(part);
                sink(Chunk { view: View::interleaved(&cells, part.view.width(), part.view.height(), 1)?, ..part })
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::request::Nodata;

    #[test]
    fn all_65536_cells_are_told_from_pixels_that_are_left_out() {
        let samples: Vec<u8> = (0..=255).flat_map(|a| (0..=255).flat_map(move |b| [a, b])).collect();
        let view = View::interleaved(&samples, 256, 256, 2).unwrap();
        let request = Request { nodata: Nodata::Value(9.into()), ..Request::default() };
        let plane = Engine::cpu().joint(&view, &request).unwrap().plane;
        assert!((0..256).all(|a| (0..256).all(|b| plane.get(a, b) == u64::from(a != 9 && b != 9))));
    }

    #[test]
    fn floats_outside_the_bins_or_the_region_are_in_no_cell() {
        let samples = [0.0, 0.0, 0.0, 1.0, 1.0, 0.2, f32::NAN, 0.5, 0.3, 7.0, 0.9, 0.1];
        let request = Request {
            bins: vec![Bins::Count(2)],
            ranges: vec![Range::new(0, 1)],
            region: Some(Rect::new(1, 0, 5, 1)),
            ..Request::default()
        };
        let joint = Engine::cpu().joint(&View::interleaved(&samples, 6, 1, 2).unwrap(), &request).unwrap();
        assert_eq!(joint.plane.counts, [0, 1, 2, 0]);
    }
}
