//! Counts the 256 values of a byte.

use super::blocks::{Block, Buffer};
use super::isa::Isa;
use super::slot_counter::SlotCounter;
use super::word::is_flat;
use crate::histogram::add_counts;

/// A worker that has counted so many bytes has enough to do for a table of pairs to pay.
const PAIRS_FROM_BYTES: u64 = 1 << 19;

/// The fastest way that the instruction set allows.
pub(super) enum ByteCounter {
    Striped(Box<StripedCounter>),
    #[cfg(target_arch = "x86_64")]
    Popcount(Box<super::popcount::PopcountCounter>),
}

#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
impl ByteCounter {
    /// With `is_roomy` it may take as much memory as a [`SlotCounter`] of 16-bit values.
    pub fn new(isa: Isa, is_roomy: bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(counter) = super::popcount::PopcountCounter::new(isa) {
            return Self::Popcount(counter);
        }
        let (stripes, flushed) = ([[0; _]; _], [0; 256]);
        Self::Striped(Box::new(StripedCounter { stripes, pending: 0, flushed, is_roomy, pairs: None }))
    }

    pub fn add(&mut self, block: Block<'_>, scratch: &mut Buffer) {
        match self {
            Self::Striped(counter) => counter.add(block),
            #[cfg(target_arch = "x86_64")]
            Self::Popcount(counter) => counter.add(block, scratch),
        }
    }

    pub fn sum(counters: Vec<Self>) -> [u64; 256] {
        let (mut totals, mut all_pairs) = ([0; 256], Vec::new());
        for counter in counters {
            match counter {
                Self::Striped(mut counter) => {
                    counter.flush();
                    add_counts(&mut totals, &counter.flushed);
                    all_pairs.extend(counter.pairs);
                }
                #[cfg(target_arch = "x86_64")]
                Self::Popcount(counter) => counter.add_to(&mut totals),
            }
        }
        if !all_pairs.is_empty() {
            let mut pairs = vec![0; 1 << 16];
            SlotCounter::add_all(&all_pairs, &mut pairs);
            for (high, by_low) in pairs.chunks(256).enumerate() {
                add_counts(&mut totals, by_low);
                totals[high] += by_low.iter().sum::<u64>();
            }
        }
        totals
    }
}

/// Neighbouring samples go to different tables, so that equal ones do not wait for each other's store.
/// Where they differ anyway, two are counted as one 16-bit value, which halves the stores.
pub(super) struct StripedCounter {
    /// The spare counters keep the stripes from lying 4 KB apart, which the processor takes for a clash.
    stripes: [[u32; 256 + 8]; 8],
    pending: u64,
    flushed: [u64; 256],
    is_roomy: bool,
    pairs: Option<SlotCounter>,
}

impl StripedCounter {
    fn add(&mut self, block: Block<'_>) {
        let (before, pairs, after) = bytemuck::pod_align_to::<u8, u16>(block.bytes);
        if self.is_roomy && self.pending >= PAIRS_FROM_BYTES && seldom_repeat(pairs) {
            self.pairs.get_or_insert_with(|| SlotCounter::new(1 << 16, true)).add(pairs, block.upcoming);
            before.iter().chain(after).for_each(|&byte| self.flushed[usize::from(byte)] += 1);
        } else {
            self.add_to_stripes(block);
        }
    }

    fn add_to_stripes(&mut self, block: Block<'_>) {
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
                for (place, stripe) in self.stripes.iter_mut().enumerate() {
                    stripe[usize::from((eight >> (8 * place)) as u8)] += 1;
                }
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

/// Whether few of some neighbours, spread over the block, are equal.
fn seldom_repeat(pairs: &[u16]) -> bool {
    let neighbours = pairs.as_chunks::<2>().0.iter().step_by(pairs.len() / 32 + 1);
    neighbours.filter(|[a, b]| a == b).count() < 5
}
