//! Counts the 256 values of a byte.

use super::blocks::{Block, Buffer};
use super::isa::Isa;
use super::word::is_flat;
use crate::histogram::add_counts;

/// The fastest way that the instruction set allows.
pub(super) enum ByteCounter {
    Striped(Box<StripedCounter>),
    #[cfg(target_arch = "x86_64")]
    Popcount(Box<super::popcount::PopcountCounter>),
}

#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
impl ByteCounter {
    pub fn new(isa: Isa) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(counter) = super::popcount::PopcountCounter::new(isa) {
            return Self::Popcount(counter);
        }
        Self::Striped(Box::new(StripedCounter { stripes: [[0; _]; _], pending: 0, flushed: [0; 256] }))
    }

    pub fn add(&mut self, block: Block<'_>, scratch: &mut Buffer) {
        match self {
            Self::Striped(counter) => counter.add(block),
            #[cfg(target_arch = "x86_64")]
            Self::Popcount(counter) => counter.add(block, scratch),
        }
    }

    pub fn finish(self) -> [u64; 256] {
        match self {
            Self::Striped(mut counter) => {
                counter.flush();
                counter.flushed
            }
            #[cfg(target_arch = "x86_64")]
            Self::Popcount(counter) => {
                let mut totals = [0; 256];
                counter.add_to(&mut totals);
                totals
            }
        }
    }
}

/// Neighbouring samples go to different tables, so that equal ones do not wait for each other's store.
pub(super) struct StripedCounter {
    /// The spare counters keep the stripes from lying 4 KB apart, which the processor takes for a clash.
    stripes: [[u32; 256 + 8]; 8],
    pending: u64,
    flushed: [u64; 256],
}

impl StripedCounter {
    fn add(&mut self, block: Block<'_>) {
        self.pending += block.bytes.len() as u64;
        let (lines, rest) = block.bytes.as_chunks::<64>();
        for (index, line) in lines.iter().enumerate() {
            block.upcoming.fetch(index * 64);
            if is_flat(line) {
                self.stripes[index % 8][usize::from(line[0])] += 64;
                continue;
            }
            // One load for eight bytes leaves the load units to the counters.
            for eight in line.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight)) {
                (0..8).for_each(|place| self.stripes[place][usize::from((eight >> (8 * place)) as u8)] += 1);
            }
        }
        rest.iter().for_each(|&byte| self.stripes[0][usize::from(byte)] += 1);
        if self.pending >= 1 << 31 {
            self.flush();
        }
    }

    fn flush(&mut self) {
        for stripe in &mut self.stripes {
            add_counts(&mut self.flushed, stripe);
            stripe.fill(0);
        }
        self.pending = 0;
    }
}
