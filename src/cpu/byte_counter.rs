//! Counts the 256 values of a byte.

use super::blocks::{Block, Buffer};
use super::isa::Isa;
use super::slot_counter::SlotCounter;
use super::stripes::Stripes;
use crate::histogram::add_counts;

/// A worker that has counted so many bytes has enough to do for a table of pairs to pay.
const PAIRS_FROM_BYTES: usize = 1 << 19;

/// The fastest way that the instruction set allows.
pub(super) enum ByteCounter {
    Striped(StripedCounter),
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
        Self::Striped(StripedCounter { stripes: Stripes::new(), striped_bytes: 0, is_roomy, pairs: None })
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
                    add_counts(&mut totals, &counter.stripes.totals()[0]);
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

/// Where neighbours differ, two are counted as one 16-bit value, which halves the stores.
pub(super) struct StripedCounter {
    stripes: Box<Stripes<1>>,
    striped_bytes: usize,
    is_roomy: bool,
    pairs: Option<SlotCounter>,
}

impl StripedCounter {
    fn add(&mut self, block: Block<'_>) {
        let (before, pairs, after) = bytemuck::pod_align_to::<u8, u16>(block.bytes);
        if self.is_roomy && self.striped_bytes >= PAIRS_FROM_BYTES && seldom_repeat(pairs) {
            self.pairs.get_or_insert_with(|| SlotCounter::new(1 << 16, true)).add(pairs, block.upcoming);
            self.stripes.add(before, block.upcoming);
            self.stripes.add(after, block.upcoming);
        } else {
            self.stripes.add(block.bytes, block.upcoming);
            self.striped_bytes = self.striped_bytes.saturating_add(block.bytes.len());
        }
    }
}

/// Whether few of some neighbours, spread over the block, are equal.
fn seldom_repeat(pairs: &[u16]) -> bool {
    let neighbours = pairs.as_chunks::<2>().0.iter().step_by(pairs.len() / 32 + 1);
    neighbours.filter(|[a, b]| a == b).count() < 5
}
