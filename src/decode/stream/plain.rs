//! Uncompressed rows, any of which can be read at any time.

use super::{BAND_BYTES, Delivery, Packing, in_parallel};
use crate::Result;
use crate::decode::input::Input;
use crate::decode::page::check_size;
use crate::image::{ImageInfo, Rect, Sink};

pub struct Plain {
    rows: Input,
    packing: Packing,
    width: usize,
    height: usize,
    /// Whether the last row is stored first.
    pub bottom_up: bool,
}

impl Plain {
    /// The rows from `offset` on. It is an error if `input` ends before the last.
    pub fn new(info: &ImageInfo, packing: Packing, input: &Input, offset: u64) -> Result<Self> {
        check_size(info.width, info.height, packing.channels)?;
        let rows = input.whole_part(offset, packing.stored_bytes(info.width, info.height) as u64)?;
        Ok(Self { rows, packing, width: info.width, height: info.height, bottom_up: false })
    }

    pub fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        let delivery = Delivery::new(&self.packing, area, sink);
        // A band is whole rows or a piece of one, so one read gets it. Pieces start on a byte.
        let columns = (BAND_BYTES / self.packing.pixel_bytes()).next_multiple_of(8).min(self.width);
        let rows = if columns < self.width { 1 } else { delivery.band_rows(columns) };
        let across = area.x / columns..(area.x + area.width).div_ceil(columns);
        in_parallel(across.len() * area.height.div_ceil(rows), delivery.band_bytes(columns), |job| {
            let (x, y) = ((across.start + job % across.len()) * columns, area.y + job / across.len() * rows);
            let place = Rect::new(x, y, columns.min(self.width - x), rows.min(area.y + area.height - y));
            delivery.band(place, |band| self.fill(place, band))
        })
    }

    fn fill(&self, place: Rect, band: &mut [u8]) -> Result<()> {
        let first_row = if self.bottom_up { self.height - place.y - place.height } else { place.y };
        for (plane, rows) in band.chunks_exact_mut(band.len() / self.packing.planes()).enumerate() {
            let row_start = (plane * self.height + first_row) * self.packing.row_bytes(self.width);
            self.rows.read_at((row_start + self.packing.row_bytes(place.x)) as u64, rows)?;
            if self.bottom_up {
                let mut rows = rows.chunks_exact_mut(self.packing.row_bytes(place.width));
                while let (Some(upper), Some(lower)) = (rows.next(), rows.next_back()) {
                    upper.swap_with_slice(lower);
                }
            }
        }
        Ok(())
    }
}
