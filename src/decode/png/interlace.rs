//! Adam7 interlacing. Each of the seven passes has a decoder of its own, and they advance together.
//! That inflates the data about twice, but needs only a few rows of memory.

use super::image_data::Scanlines;
use crate::Result;
use crate::decode::input::Input;
use crate::decode::stream::{Packing, Rows, zeroed};
use crate::image::Rect;

/// The first column and row of each pass, and its steps across and down.
const PASSES: [[usize; 4]; 7] =
    [[0, 0, 8, 8], [4, 0, 8, 8], [0, 4, 4, 8], [2, 0, 4, 4], [0, 2, 2, 4], [1, 0, 2, 2], [0, 1, 1, 2]];

pub struct Passes {
    passes: Vec<Pass>,
    row_bytes: usize,
    pixel_bits: usize,
    next_row: usize,
}

struct Pass {
    pattern: [usize; 4],
    width: usize,
    rows: Scanlines,
    row: Vec<u8>,
}

impl Passes {
    pub fn new(input: &Input, packing: &Packing, image: Rect) -> Result<Self> {
        let (mut passes, mut skip) = (Vec::new(), 0);
        for pattern @ [x, y, across, down] in PASSES {
            let (width, height) = ((x..image.width).step_by(across).len(), (y..image.height).step_by(down).len());
            if width > 0 && height > 0 {
                let rows = Scanlines::new(input, packing, Rect::new(0, 0, width, height), skip)?;
                let row = zeroed(packing.row_bytes(width) as u64)?;
                skip += (row.len() as u64 + 1) * height as u64;
                passes.push(Pass { pattern, width, rows, row });
            }
        }
        let pixel_bits = packing.channels * packing.bits as usize;
        Ok(Self { passes, row_bytes: packing.row_bytes(image.width), pixel_bits, next_row: 0 })
    }
}

impl Rows for Passes {
    fn fill(&mut self, rows: &mut [u8]) -> Result<()> {
        rows.fill(0);
        for row in rows.chunks_exact_mut(self.row_bytes) {
            for pass in self.passes.iter_mut().filter(|pass| self.next_row % pass.pattern[3] == pass.pattern[1]) {
                pass.rows.fill(&mut pass.row)?;
                pass.scatter(self.pixel_bits, row);
            }
            self.next_row += 1;
        }
        Ok(())
    }

    fn finish(&mut self, padding: u64) -> Result<()> {
        self.passes.last_mut().map_or(Ok(()), |last| last.rows.finish(padding))
    }
}

impl Pass {
    fn scatter(&self, bits: usize, row: &mut [u8]) {
        let [first, _, across, _] = self.pattern;
        match bits / 8 {
            _ if across == 1 => row.copy_from_slice(&self.row),
            0 => {
                for (from, to) in (0..self.width).map(|x| (x * bits, (first + x * across) * bits)) {
                    row[to / 8] |= (self.row[from / 8] << (from % 8) & !(u8::MAX >> bits)) >> (to % 8);
                }
            }
            size => {
                for byte in 0..size {
                    let targets = row[first * size + byte..].chunks_mut(across * size);
                    targets.zip(self.row.chunks_exact(size)).for_each(|(target, pixel)| target[0] = pixel[byte]);
                }
            }
        }
    }
}
