//! CCITT fax compression. Its white runs are stored as 0 and its black runs as 1.

use std::io::{self, Cursor, Read, Write};

use hayro_ccitt::{DecodeSettings, EncodingMode};

use super::directory::{Directory, Tag};
use crate::Result;
use crate::decode::fault::damage;
use crate::decode::stream::{BAND_BYTES, ahead, zeroed};
use crate::image::Rect;

/// The packed rows of a block of the given `size`.
pub fn open(directory: &Directory, mut stored: impl Read, size: Rect) -> Result<Box<dyn Read>> {
    let encoding = match directory.compression() {
        4 => EncodingMode::Group4,
        3 if directory.size(Tag::T4Options) & 1 == 1 => EncodingMode::Group3_2D,
        _ => EncodingMode::Group3_1D,
    };
    let rows_are_byte_aligned = directory.compression() == 2;
    let mut codes = Vec::new();
    stored.read_to_end(&mut codes)?;
    let decode = move |output: &mut dyn Write| {
        let settings = DecodeSettings {
            columns: size.width as u32,
            rows: size.height as u32,
            end_of_block: true,
            end_of_line: false,
            rows_are_byte_aligned,
            encoding,
            strict: true,
            cancel: None,
        };
        let row = zeroed(size.width.div_ceil(8) as u64)?;
        let mut painter = Painter { output, row, width: size.width, outcome: Ok(()) };
        hayro_ccitt::decode(&codes, &mut painter, &settings).map_err(damage)?;
        Ok(painter.outcome?)
    };
    // The decoder cannot pause, so a large block needs a thread to be read a part at a time.
    if size.pixels() / 8 > 8 * BAND_BYTES as u64 {
        return Ok(Box::new(ahead(move |pipe| decode(pipe))?));
    }
    let mut rows = Vec::new();
    decode(&mut rows)?;
    Ok(Box::new(Cursor::new(rows)))
}

struct Painter<'a> {
    output: &'a mut dyn Write,
    row: Vec<u8>,
    width: usize,
    outcome: io::Result<()>,
}

impl hayro_ccitt::Decoder for Painter<'_> {
    fn push_row(&mut self, changes: &[u32]) {
        if self.outcome.is_err() {
            return;
        }
        self.row.fill(0);
        for black in changes.chunks(2) {
            let end = black.get(1).map_or(self.width, |&end| self.width.min(end as usize));
            let mut x = black[0] as usize;
            while x < end {
                let length = (8 - x % 8).min(end - x);
                self.row[x / 8] |= u8::MAX << (8 - length) >> (x % 8);
                x += length;
            }
        }
        self.outcome = self.output.write_all(&self.row);
    }
}
