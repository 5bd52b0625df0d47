//! Counts more than 256 slots, with one increment in memory for each sample.

use rayon::prelude::*;

use super::isa::{Isa, Upcoming};
use super::word::{Word, is_flat};
use crate::histogram::add_counts;

const WHOLE_SLOTS: usize = 1 << 16;

/// So many whole counters stay in the nearest cache.
const NEAR_SLOTS: u64 = 8192;

/// The slots that are summed over all workers at a time.
const STRETCH: usize = 2048;

/// A block whose samples lie close together goes to whole counters, which are the quickest to add to.
/// Any other goes to counters of one byte, so that four times as many stay in the cache.
pub(super) struct SlotCounter {
    slots: usize,
    may_use_whole: bool,
    /// Empty until it is used, like `low`.
    whole: Vec<u32>,
    in_whole: u64,
    /// Each count, modulo 256. The length is a power of two, so that a mask replaces the bounds check.
    low: Vec<u8>,
    /// A slot for each time that its byte has wrapped.
    wraps: Vec<u32>,
    /// The wraps of each slot, made only once the list would be the larger.
    wrap_counts: Vec<u64>,
}

impl SlotCounter {
    pub fn new(slots: usize, is_roomy: bool) -> Self {
        let (may_use_whole, (whole, low, wraps, wrap_counts)) = (is_roomy && slots <= WHOLE_SLOTS, Default::default());
        Self { slots, may_use_whole, whole, in_whole: 0, low, wraps, wrap_counts }
    }

    pub fn add<W: Word>(&mut self, slots: &[W], upcoming: Upcoming) {
        let in_whole = self.in_whole + slots.len() as u64;
        if self.may_use_whole && in_whole <= u32::MAX.into() && lie_close(slots) {
            if self.whole.is_empty() {
                self.whole = vec![0; WHOLE_SLOTS];
            }
            let whole = &mut self.whole[..WHOLE_SLOTS];
            for_each_run(slots, upcoming, |slot, by| whole[slot % WHOLE_SLOTS] += u32::from(by));
            self.in_whole = in_whole;
            return;
        }
        if self.low.is_empty() {
            self.low = vec![0; self.slots.next_power_of_two()];
        }
        let mask = if size_of::<W>() == 2 { 0xffff } else { self.low.len() - 1 };
        let (low, wraps) = (&mut self.low[..=mask], &mut self.wraps);
        for_each_run(slots, upcoming, |slot, by| {
            let wrapped;
            (low[slot & mask], wrapped) = low[slot & mask].overflowing_add(by);
            if wrapped {
                note_wrap(wraps, slot);
            }
        });
        if self.wraps.len() > (2 * self.low.len()).max(1 << 16) {
            self.wrap_counts.resize(self.low.len(), 0);
            self.wraps.drain(..).for_each(|slot| self.wrap_counts[slot as usize] += 1);
        }
    }

    /// Adds all of `counters` to `totals`, whose untouched stretches stay unwritten.
    pub fn add_all(counters: &[Self], totals: &mut [u64]) {
        let add_stretch = |(index, totals): (usize, &mut [u64])| {
            Isa::widest().run(
                #[inline(always)]
                || {
                    for counter in counters {
                        add_unless_zero(totals, counter.whole.get(index * STRETCH..));
                        add_unless_zero(totals, counter.low.get(index * STRETCH..));
                    }
                },
            );
        };
        if counters.len() > 2 {
            totals.par_chunks_mut(STRETCH).enumerate().for_each(add_stretch);
        } else {
            totals.chunks_mut(STRETCH).enumerate().for_each(add_stretch);
        }
        for counter in counters {
            counter.wraps.iter().for_each(|&slot| totals[slot as usize] += 256);
            totals.iter_mut().zip(&counter.wrap_counts).for_each(|(total, wraps)| *total += 256 * wraps);
        }
    }
}

#[inline(always)]
fn add_unless_zero<W: Word + Into<u64>>(totals: &mut [u64], counts: Option<&[W]>) {
    let counts = counts.map_or(&[][..], |counts| &counts[..counts.len().min(totals.len())]);
    if counts.iter().fold(W::zero(), |any, &count| any | count) != W::zero() {
        add_counts(totals, counts);
    }
}

/// Whether most of a few neighbouring pairs, spread over the block, are near each other.
fn lie_close<W: Word>(slots: &[W]) -> bool {
    let pairs = slots.as_chunks::<2>().0.iter().step_by(slots.len() / 32 + 1);
    pairs.filter(|[a, b]| a.to_raw().abs_diff(b.to_raw()) >= NEAR_SLOTS / 2).count() < 4
}

/// Calls `add` with each slot and 1, or once for a flat group with its length.
#[inline(always)]
fn for_each_run<W: Word>(slots: &[W], upcoming: Upcoming, mut add: impl FnMut(usize, u8)) {
    let (groups, rest) = slots.as_chunks::<32>();
    for (index, group) in groups.iter().enumerate() {
        upcoming.fetch(index * size_of_val(group));
        if is_flat(group) {
            add(group[0].to_raw() as usize, 32);
            continue;
        }
        // One load for several slots leaves the load units to the counters.
        for &eight in bytemuck::cast_slice::<W, u8>(group).as_chunks().0 {
            let packed = u64::from_ne_bytes(eight);
            for place in 0..8 / size_of::<W>() {
                add(W::from_raw(packed >> (8 * size_of::<W>() * place)).to_raw() as usize, 1);
            }
        }
    }
    rest.iter().for_each(|slot| add(slot.to_raw() as usize, 1));
}

#[cold]
#[inline(never)]
fn note_wrap(wraps: &mut Vec<u32>, slot: usize) {
    wraps.push(slot as u32);
}
