//! Rice coding, as in section 10.4.1 of the FITS standard: differences between neighbours, in blocks
//! that each choose how many low bits to store as they are.

use std::io;

use crate::Result;
use crate::decode::fault::damaged;

/// Decodes integers of `size` bytes, which is 1, 2 or 4. Those of one byte are unsigned.
pub fn decode(stored: &[u8], size: usize, block_length: usize, samples: &mut [i64]) -> Result<()> {
    let (choice_bits, uncoded) = match size {
        1 => (3, 7),
        2 => (4, 15),
        4 => (5, 26),
        _ => damaged!("its Rice coding claims samples of {size} bytes"),
    };
    let (mut bits, width) = (Bits { stored, window: 0, held: 0 }, size as u32 * 8);
    let mut last = bits.take(width)?;
    for block in samples.chunks_mut(block_length.max(1)) {
        let choice = bits.take(choice_bits)?;
        for sample in block {
            let folded = match choice {
                0 => 0,
                _ if choice == uncoded => bits.take(width)?,
                _ => bits.zeros()? << (choice - 1) | bits.take(choice - 1)?,
            };
            last = last.wrapping_add(folded >> 1 ^ (folded & 1).wrapping_neg());
            *sample = match size {
                1 => (last as u8).into(),
                2 => (last as i16).into(),
                _ => (last as i32).into(),
            };
        }
    }
    Ok(())
}

/// Reads bits, the highest first.
struct Bits<'a> {
    stored: &'a [u8],
    /// Holds `held` bits at its top, and zeros below them.
    window: u64,
    held: u32,
}

impl Bits<'_> {
    fn load_byte(&mut self) -> io::Result<()> {
        let byte = self.stored.split_off_first().ok_or(io::ErrorKind::UnexpectedEof)?;
        self.window |= u64::from(*byte) << (56 - self.held);
        self.held += 8;
        Ok(())
    }

    /// The next `count` bits, at most 32.
    fn take(&mut self, count: u32) -> io::Result<u32> {
        while self.held < count {
            self.load_byte()?;
        }
        let value = (self.window >> 32 >> (32 - count)) as u32;
        (self.window, self.held) = (self.window << count, self.held - count);
        Ok(value)
    }

    /// The number of zeros before the next one, which is used up too.
    fn zeros(&mut self) -> io::Result<u32> {
        let mut zeros = 0u32;
        while self.window == 0 {
            zeros = zeros.wrapping_add(std::mem::take(&mut self.held));
            self.load_byte()?;
        }
        let leading = self.window.leading_zeros();
        self.take(leading + 1)?;
        Ok(zeros.wrapping_add(leading))
    }
}
