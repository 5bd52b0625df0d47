//! Tables of counters that take one increment for each sample.

use super::blocks::{Block, Buffer};
use super::isa::{Isa, Upcoming};
use super::word::Word;
use crate::histogram::add_counts;

/// Counts the 256 values of a byte, in the fastest way that the instruction set allows.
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
            for eight in line.as_chunks::<8>().0 {
                self.stripes.iter_mut().zip(eight).for_each(|(stripe, &byte)| stripe[usize::from(byte)] += 1);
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

/// Counts many slots in one byte each, so that four times as many stay in the cache.
pub(super) struct SlotCounter {
    /// Each count, modulo 256. The length is a power of two, so that a mask replaces the bounds check.
    low: Vec<u8>,
    /// A slot for each time that its byte has wrapped.
    wraps: Vec<u32>,
    /// The wraps of each slot, made only once the list would be the larger.
    wrap_counts: Vec<u64>,
}

impl SlotCounter {
    pub fn new(slots: usize) -> Self {
        Self { low: vec![0; slots.next_power_of_two()], wraps: Vec::new(), wrap_counts: Vec::new() }
    }

    pub fn add<W: Word>(&mut self, slots: &[W], upcoming: Upcoming) {
        let mask = if size_of::<W>() == 2 { 0xffff } else { self.low.len() - 1 };
        let (low, wraps) = (&mut self.low[..=mask], &mut self.wraps);
        let mut add = |slot: W, by: u8| {
            let slot = slot.to_raw() as usize & mask;
            let wrapped;
            (low[slot], wrapped) = low[slot].overflowing_add(by);
            if wrapped {
                note_wrap(wraps, slot);
            }
        };
        let (groups, rest) = slots.as_chunks::<32>();
        for (index, group) in groups.iter().enumerate() {
            upcoming.fetch(index * size_of_val(group));
            if is_flat(group) {
                add(group[0], 32);
            } else {
                group.iter().for_each(|&slot| add(slot, 1));
            }
        }
        rest.iter().for_each(|&slot| add(slot, 1));
        if self.wraps.len() > (2 * self.low.len()).max(1 << 16) {
            self.wrap_counts.resize(self.low.len(), 0);
            self.wraps.drain(..).for_each(|slot| self.wrap_counts[slot as usize] += 1);
        }
    }

    /// Adds all of `counters` to `totals`, whose untouched stretches stay unwritten.
    pub fn add_all(counters: &[Self], totals: &mut [u64]) {
        const STRETCH: usize = 1024;
        Isa::widest().run(
            #[inline(always)]
            || {
                // So many bytes add up within 16 bits, which moves a quarter as much memory.
                for counters in counters.chunks(257) {
                    for (index, totals) in totals.chunks_mut(STRETCH).enumerate() {
                        let mut sums = [0u16; STRETCH];
                        for counter in counters {
                            let low = &counter.low[index * STRETCH..];
                            sums.iter_mut().zip(low).for_each(|(sum, &count)| *sum += u16::from(count));
                        }
                        if sums.iter().fold(0, |any, sum| any | sum) != 0 {
                            add_counts(totals, &sums);
                        }
                    }
                }
            },
        );
        for counter in counters {
            counter.wraps.iter().for_each(|&slot| totals[slot as usize] += 256);
            totals.iter_mut().zip(&counter.wrap_counts).for_each(|(total, wraps)| *total += 256 * wraps);
        }
    }
}

#[cold]
#[inline(never)]
fn note_wrap(wraps: &mut Vec<u32>, slot: usize) {
    wraps.push(slot as u32);
}

/// Flat stretches are common (backgrounds, clipped skies) and are the slowest to count one by one.
#[inline(always)]
fn is_flat<W: Word, const N: usize>(group: &[W; N]) -> bool {
    group.iter().fold(W::zero(), |differs, &word| differs | (word ^ group[0])) == W::zero()
}
