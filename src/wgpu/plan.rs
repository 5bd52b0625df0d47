//! How to dispatch a count: a pure function of the work and the adapter, so it is tested with no GPU.

use crate::error::refuse;
use crate::{GpuLimits, Result, Strategy};

/// Each slice reads all samples, so with more than this global atomics are faster.
const MOST_SLICES: usize = 24;
const MOST_COPIES: usize = 32;

/// The workgroup memory that every adapter has. A kernel is built for this or for all there is, so that
/// a change of bins seldom waits for the driver's compiler.
const FEWEST_WORDS: usize = 4096;

/// What one submission may take, in samples that are added in workgroup memory. Desktops reset a GPU that
/// is busy for two seconds, and this is a small part of that on a slow one.
pub(super) const MOST_COST: usize = 1 << 29;

/// The cost of an add in global memory when all go to the same counter.
const GLOBAL_COST: usize = 32;

/// Mesa's software adapter silently ends a thread's loops after 65,535 turns in all, and a sample's
/// search may take 24.
const MOST_SAMPLES_PER_THREAD: usize = 2048;

#[derive(Clone, Copy, Debug)]
pub(super) struct Card {
    pub limits: GpuLimits,
    /// Of a workgroup.
    pub threads: usize,
    pub buffer_bytes: usize,
    /// Reading this much empties the caches.
    pub cache_bytes: usize,
}

impl Card {
    /// The workgroups that share `samples` out when `side_by_side` other things are dispatched with them.
    pub fn teams(&self, samples: usize, side_by_side: usize) -> usize {
        let busy = (self.limits.multiprocessors / side_by_side).min(samples / (16 * self.threads));
        busy.max(samples.div_ceil(MOST_SAMPLES_PER_THREAD * self.threads)).max(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Adder {
    Global,
    Cached,
    Copies,
    Sliced,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// Never `auto`.
    pub strategy: Strategy,
    pub adder: Adder,
    /// How many of the lanes one dispatch takes.
    pub lanes: usize,
    pub slices: usize,
    pub slice_slots: usize,
    pub copies: usize,
    /// Of workgroup memory.
    pub words: usize,
}

impl Plan {
    /// For `lanes` with `slots` each, in an image of `pixels`.
    pub fn new(strategy: Strategy, slots: usize, lanes: usize, pixels: usize, card: &Card) -> Result<Self> {
        let room = card.limits.shared_bytes / 4;
        let strategy = if strategy == Strategy::Auto { choose(slots, lanes, pixels, card) } else { strategy };
        let (adder, most_slots) = match strategy {
            Strategy::Global => (Adder::Global, usize::MAX),
            Strategy::Cached => (Adder::Cached, usize::MAX),
            Strategy::Banked => (Adder::Copies, room / 2),
            Strategy::Sliced => (Adder::Sliced, room * MOST_SLICES),
            _ => (Adder::Copies, room),
        };
        if slots > most_slots {
            refuse!(
                "{strategy} holds {most_slots} counters for a channel on this GPU, and these bins need {slots}; choose fewer bins, or auto"
            );
        }
        // Dispatches of equal size.
        let lanes = lanes.div_ceil(lanes.div_ceil(most_slots / slots));
        let slots = lanes * slots;
        let slices = if adder == Adder::Sliced { slots.div_ceil(room) } else { 1 };
        let copies = if strategy == Strategy::Banked { MOST_COPIES.min(1 << (room / slots).ilog2()) } else { 1 };
        let slice_slots = slots.div_ceil(slices);
        let is_small = matches!(adder, Adder::Global | Adder::Cached) || slice_slots * copies <= FEWEST_WORDS;
        let words = if is_small { FEWEST_WORDS } else { room };
        Ok(Self { strategy, adder, lanes, slices, slice_slots, copies, words })
    }

    /// What one pixel adds to a submission's cost.
    pub fn pixel_cost(&self) -> usize {
        self.lanes * if matches!(self.adder, Adder::Global | Adder::Cached) { GLOBAL_COST } else { self.slices }
    }
}

/// `auto`'s strategy.
fn choose(slots: usize, lanes: usize, pixels: usize, card: &Card) -> Strategy {
    let room = card.limits.shared_bytes / 4;
    let per_team = pixels / card.teams(pixels * lanes, 1);
    match () {
        () if 16 * lanes * slots <= room && per_team >= 4 * MOST_COPIES * slots => Strategy::Banked,
        () if lanes * slots <= room => Strategy::Shared,
        () if slots <= MOST_SLICES * room && pixels >= 4 * slots => Strategy::Sliced,
        () => Strategy::Cached,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Backend;

    #[test]
    fn every_plan_fits_its_adapter_and_covers_its_slots() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut size = |bits: u32| (2f64.powf(random.f64() * f64::from(bits)) as usize).max(1);
        for (shared_kib, threads) in [(16, 128), (32, 1024), (48, 256), (64, 1024)] {
            let limits = GpuLimits { shared_bytes: shared_kib << 10, multiprocessors: 64, memory_bytes: 1 << 30 };
            let card = Card { limits, threads, buffer_bytes: 128 << 20, cache_bytes: 0 };
            for strategy in Strategy::on(Backend::Wgpu).flat_map(|strategy| [strategy; 300]) {
                let (slots, lanes) = (size(24), size(6));
                let Ok(plan) = Plan::new(strategy, slots, lanes, size(28), &card) else {
                    assert!([Strategy::Shared, Strategy::Banked, Strategy::Sliced].contains(&strategy));
                    continue;
                };
                assert!(4 * plan.words <= limits.shared_bytes && (1..=lanes).contains(&plan.lanes));
                assert!(plan.slices * plan.slice_slots >= plan.lanes * slots);
                if matches!(plan.adder, Adder::Copies | Adder::Sliced) {
                    assert!(plan.slice_slots * plan.copies <= plan.words);
                }
                let most_samples = MOST_COST / plan.pixel_cost() * plan.lanes;
                assert!(card.teams(most_samples, plan.slices) <= 65_535, "WebGPU's least limit");
            }
        }
    }
}
