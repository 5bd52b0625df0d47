//! Images that are stored as strips or tiles, which decode independently of each other.

use std::io::{self, Read, Write};

use super::delivery::MEMORY_BUDGET;
use super::{BAND_BYTES, Delivery, Packing, in_parallel, zeroed};
use crate::Result;
use crate::decode::input::Input;
use crate::image::{Rect, Sink};

/// A decoder of stored rows, from the top down.
pub trait Rows {
    /// Fills `rows`, which is a whole number of them.
    fn fill(&mut self, rows: &mut [u8]) -> Result<()>;

    /// Checks what follows the last row that was wanted, such as a checksum. Up to `padding` bytes may come first.
    fn finish(&mut self, padding: u64) -> Result<()>;
}

impl<R: Read> Rows for R {
    fn fill(&mut self, rows: &mut [u8]) -> Result<()> {
        Ok(self.read_exact(rows)?)
    }

    fn finish(&mut self, padding: u64) -> Result<()> {
        io::copy(&mut self.take(padding + 1), &mut io::sink())?;
        Ok(())
    }
}

/// How an image is cut into blocks.
pub struct Grid {
    pub packing: Packing,
    pub image: Rect,
    pub block_width: usize,
    pub block_height: usize,
    /// Whether blocks at the right edge are stored at full width.
    pub padded: bool,
    /// The memory that an open block takes.
    pub decoder_bytes: usize,
}

impl Grid {
    pub fn columns(&self) -> usize {
        self.image.width.div_ceil(self.block_width)
    }

    /// The number of blocks in one plane.
    pub fn blocks(&self) -> usize {
        self.columns() * self.image.height.div_ceil(self.block_height)
    }

    /// The rows of a block that lie in the image, at the width at which they are stored.
    pub fn place(&self, block: usize) -> Rect {
        let (x, y) = (block % self.columns() * self.block_width, block / self.columns() * self.block_height);
        let width = if self.padded { self.block_width } else { self.block_width.min(self.image.width - x) };
        Rect::new(x, y, width, self.block_height.min(self.image.height - y))
    }

    /// Delivers `area` from the blocks that touch it. `open` takes a plane and a block's number in reading order.
    pub fn read<'a>(
        &self,
        area: Rect,
        sink: &Sink<'_>,
        open: impl Fn(usize, usize) -> Result<Box<dyn Rows + 'a>> + Sync,
    ) -> Result<()> {
        let delivery = Delivery::new(&self.packing, area, sink);
        let across = area.x / self.block_width..(area.x + area.width).div_ceil(self.block_width);
        let down = area.y / self.block_height..(area.y + area.height).div_ceil(self.block_height);
        // A job takes as many blocks, one under the other, as fill a band.
        let stacked = (delivery.band_rows(self.block_width) / self.block_height).max(1);
        let jobs = across.len() * down.len().div_ceil(stacked);
        // A block that takes several bands stays open in every plane, unless that is too much to hold.
        let open_blocks =
            if delivery.band_rows(self.block_width) < self.block_height { self.packing.planes() } else { 1 };
        let held_bytes = self.decoder_bytes.saturating_mul(open_blocks);
        let spools = open_blocks > 1 && held_bytes > MEMORY_BUDGET;
        let job_bytes = delivery.band_bytes(self.block_width) + if spools { self.decoder_bytes } else { held_bytes };
        in_parallel(jobs, job_bytes, |job| {
            let (column, top) = (across.start + job % across.len(), down.start + job / across.len() * stacked);
            let [first, last] = [top, (top + stacked).min(down.end) - 1].map(|row| row * self.columns() + column);
            let (upper, lower) = (self.place(first), self.place(last));
            let place = Rect { height: lower.y + lower.height - upper.y, ..upper };
            let spooled = spools.then(|| self.spool(first, &open)).transpose()?;
            let open = |plane: usize, block| match &spooled {
                Some(planes) => Ok(Box::new(planes[plane].cursor()) as Box<dyn Rows>),
                None => open(plane, block),
            };
            let mut planes: Vec<_> = (0..self.packing.planes()).map(|_| Column { next: first, open: None }).collect();
            let fill = |band: &mut [u8]| {
                let mut parts = band.chunks_exact_mut(band.len() / planes.len()).zip(&mut planes).enumerate();
                parts.try_for_each(|(plane, (rows, column))| column.fill(self, rows, |block| open(plane, block)))
            };
            if jobs == 1 { delivery.overlapped(place, fill) } else { delivery.bands(place, fill) }
        })
    }

    /// Decodes a block's planes one after the other into a temporary file.
    fn spool<'a>(&self, block: usize, open: impl Fn(usize, usize) -> Result<Box<dyn Rows + 'a>>) -> Result<Vec<Input>> {
        let Rect { width, height, .. } = self.place(block);
        let row_bytes = self.packing.row_bytes(width);
        let rows_at_once = (BAND_BYTES / row_bytes).clamp(1, height);
        let mut buffer = zeroed((rows_at_once * row_bytes) as u64)?;
        let file = Input::spool(|file| {
            for plane in 0..self.packing.planes() {
                let mut column = Column { next: block, open: None };
                for top in (0..height).step_by(rows_at_once) {
                    let rows = &mut buffer[..rows_at_once.min(height - top) * row_bytes];
                    column.fill(self, rows, |block| open(plane, block))?;
                    file.write_all(rows)?;
                }
            }
            Ok(())
        })?;
        let plane_bytes = (row_bytes * height) as u64;
        Ok((0..self.packing.planes() as u64).map(|plane| file.part(plane * plane_bytes, plane_bytes)).collect())
    }
}

/// Blocks one under the other, read as one run of rows.
struct Column<'a> {
    next: usize,
    /// The block that is partly read, and the bytes that it has left.
    open: Option<(Box<dyn Rows + 'a>, usize)>,
}

impl<'a> Column<'a> {
    fn fill(
        &mut self,
        grid: &Grid,
        mut rows: &mut [u8],
        open: impl Fn(usize) -> Result<Box<dyn Rows + 'a>>,
    ) -> Result<()> {
        while !rows.is_empty() {
            let place = grid.place(self.next);
            let row_bytes = grid.packing.row_bytes(place.width);
            let (mut block, left) = match self.open.take() {
                Some(open) => open,
                None => (open(self.next)?, row_bytes * place.height),
            };
            let (now, later) = rows.split_at_mut(left.min(rows.len()));
            block.fill(now)?;
            if now.len() < left {
                self.open = Some((block, left - now.len()));
            } else {
                block.finish((row_bytes * (grid.block_height - place.height)) as u64)?;
                self.next += grid.columns();
            }
            rows = later;
        }
        Ok(())
    }
}
