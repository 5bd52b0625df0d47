//! How to launch a count: a pure function of the work and the card, so it is tested with no GPU.

use crate::error::refuse;
use crate::{GpuLimits, Result, Strategy};

pub(super) const MOST_THREADS: usize = 1024;
const BANKS: usize = 32;

/// `SlotCache::WORDS` in `kernels/cache.cuh`.
const CACHE_WORDS: usize = 1024;

/// `merge_parked` takes this many slots to a block, from at most so many teams.
pub(super) const PARKED_SLOTS_PER_BLOCK: usize = 512;
const MOST_TEAMS: usize = 256;

/// How far past its number `kernels/packed.cu` may put a slot's byte.
const PACKED_STAGGER: usize = 96;

/// Each slice reads all samples, so with more than this global atomics are faster.
const MOST_SLICES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Card {
    pub limits: GpuLimits,
    pub capability: (i32, i32),
    pub l2_bytes: usize,
}

/// What there is to count.
#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    /// Of one lane.
    pub slots: usize,
    pub lanes: usize,
    /// The samples of one lane in one layer.
    pub pixels: usize,
    /// What one layer's walk reads, and what a team needs a thread for each of.
    pub vectors: usize,
    pub group_vectors: usize,
    pub is_plain: bool,
    pub layers: usize,
    pub guide_words: usize,
}

impl Load {
    /// A strategy that cannot take this cannot take any load with so many slots.
    pub fn least(slots: usize) -> Self {
        Self { slots, lanes: 1, pixels: 1, vectors: 1, group_vectors: 1, is_plain: true, layers: 1, guide_words: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub grid: [usize; 3],
    pub threads: usize,
    pub shared_bytes: usize,
}

impl Shape {
    pub fn plain(blocks: usize, threads: usize) -> Self {
        Self { grid: [blocks, 1, 1], threads, shared_bytes: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// Never `auto`.
    pub strategy: Strategy,
    /// How many of the load's lanes this launch takes.
    pub lanes: usize,
    pub shape: Shape,
    /// A team is one block for each slice. The teams share the samples out.
    pub teams: usize,
    pub counters: Counters,
    /// The word of shared memory to which the guide is copied, or 0.
    pub staged_at: usize,
    /// Whether `packed` leaves its counters for `merge_parked`.
    pub parks: bool,
    /// The counters to which `sliced` adds other slices' samples: one if the hardware merges equal adds, and
    /// else one in each bank.
    pub spares: usize,
}

/// How a block lays its counters out in shared memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counters {
    pub slices: usize,
    pub slice_slots: usize,
    /// Of each counter. Only `banked` has more than one.
    pub copies: usize,
    words: usize,
    threads: usize,
}

impl Plan {
    pub fn new(strategy: Strategy, load: Load, card: &Card) -> Result<Self> {
        if strategy == Strategy::Warp && card.capability < (7, 0) {
            refuse!("warp needs compute capability 7.0; choose shared or auto");
        }
        let room = card.limits.shared_bytes / 4;
        let strategy = if strategy == Strategy::Auto { choose(load, card) } else { strategy };
        let fitting = |lanes: usize| Some((lanes, Counters::new(strategy, lanes * load.slots, room)?));
        let Some((most_lanes, _)) = (1..=load.lanes).rev().find_map(fitting) else {
            let most = (0..25).rev().fold(0, |most, bit| {
                most | usize::from(Counters::new(strategy, most | 1 << bit, room).is_some()) << bit
            });
            refuse!(
                "{strategy} holds {most} counters for a channel on this GPU, and these bins need {}; choose fewer bins, or auto",
                load.slots
            );
        };
        // Launches of equal size.
        let lanes = load.lanes.div_ceil(load.lanes.div_ceil(most_lanes));
        let mut counters = Counters::new(strategy, lanes * load.slots, room).expect("fewer slots always fit");
        if strategy == Strategy::Sliced {
            // More slices read more, but leave fewer teams' counters to merge.
            let balanced = (4 * load.slots * card.limits.multiprocessors / (load.pixels * load.layers)).isqrt();
            counters = Counters::sliced(lanes * load.slots, counters.slices.max(balanced.min(8)));
        }
        let teams = teams_for(load, counters.slices, counters.threads, card);
        let words = counters.words.next_multiple_of(4);
        let guide_at = words.max(4);
        let stages = load.guide_words > 0
            && guide_at + load.guide_words <= room
            && load.vectors >= teams * load.guide_words / 16;
        let shared_bytes = 4 * if stages { guide_at + load.guide_words } else { words };
        Ok(Self {
            strategy,
            lanes,
            shape: Shape { grid: [counters.slices, teams, load.layers], threads: counters.threads, shared_bytes },
            teams,
            counters,
            staged_at: if stages { guide_at } else { 0 },
            spares: if card.capability >= (8, 0) { 1 } else { BANKS },
            parks: strategy == Strategy::Packed && load.layers == 1 && teams >= 8,
        })
    }

    /// The teams' counters, and a word of marks for each of their warps.
    pub fn parked_bytes(&self) -> usize {
        self.teams * (self.counters.slice_slots + 4 * self.shape.threads / 32)
    }
}

/// `auto`'s strategy.
fn choose(load: Load, card: &Card) -> Strategy {
    let (room, slots) = (card.limits.shared_bytes / 4, load.lanes * load.slots);
    let per_block = load.pixels * load.lanes / teams_for(load, 1, MOST_THREADS, card);
    let copies = copies_of(slots, room);
    // Copies take time to clear and merge. They save less if they are few, or if a vector holds few samples.
    let per_vector = (load.pixels * load.lanes / load.vectors).clamp(1, 16);
    let copies_pay = per_block * copies * per_vector >= 16 * BANKS * BANKS * slots;
    // Shared memory is taken from the L1 cache. Only a full set of copies is worth nearly all of it.
    let copies_fit = copies * slots + load.guide_words <= if copies == BANKS { room } else { room * 3 / 4 };
    let all_slices = slots.div_ceil(room - BANKS);
    // `packed` merges a counter in the time that a block reads a sample, and a ragged walk halves its speed.
    let packed_readings = if load.is_plain { 1 } else { 2 };
    let slices = |strategy| Counters::new(strategy, load.slots, room).map(|counters| counters.slices);
    match () {
        () if copies_fit && copies_pay => Strategy::Banked,
        () if slots <= room => Strategy::Shared,
        () if load.pixels * 8 < load.slots => Strategy::Cached,
        () if (2..=8).contains(&all_slices) && per_block * (all_slices - packed_readings) < slots => Strategy::Sliced,
        () if slices(Strategy::Packed).is_some() => Strategy::Packed,
        () if slices(Strategy::Sliced).is_some_and(|slices| slices <= 8) => Strategy::Sliced,
        () => Strategy::Cached,
    }
}

/// How many copies `banked` makes of each counter. With fewer than 8 it would be `shared` at greater cost.
fn copies_of(slots: usize, room: usize) -> usize {
    1 << (room / slots).clamp(8, BANKS).ilog2()
}

/// One block for each multiprocessor, or fewer where there is not a load for each thread.
fn teams_for(load: Load, slices: usize, threads: usize, card: &Card) -> usize {
    let side_by_side = (card.limits.multiprocessors / (slices * load.layers)).min(MOST_TEAMS);
    side_by_side.min(load.vectors.div_ceil(threads)).max(load.group_vectors.div_ceil(threads))
}

impl Counters {
    fn sliced(slots: usize, slices: usize) -> Self {
        let slice_slots = slots.div_ceil(slices);
        Self { slices, slice_slots, copies: 1, words: slice_slots + BANKS, threads: MOST_THREADS }
    }

    /// `None` if `strategy` cannot keep `slots` in `room` words.
    fn new(strategy: Strategy, slots: usize, room: usize) -> Option<Self> {
        let plain = Self { slices: 1, slice_slots: slots, copies: 1, words: slots, threads: MOST_THREADS };
        let counters = match strategy {
            Strategy::Global => Self { words: 0, ..plain },
            Strategy::Cached => Self { words: CACHE_WORDS, ..plain },
            Strategy::Banked => {
                let copies = copies_of(slots, room);
                Self { copies, words: copies * slots, ..plain }
            }
            Strategy::PerThread => {
                let threads = (room / slots.div_ceil(4) / 32 * 32).clamp(64, MOST_THREADS);
                Self { words: slots.div_ceil(4) * threads, threads, ..plain }
            }
            Strategy::Sliced => Self::sliced(slots, slots.div_ceil(room - BANKS)),
            Strategy::Packed => {
                let slice_slots = (slots + PACKED_STAGGER).next_multiple_of(PARKED_SLOTS_PER_BLOCK);
                Self { slice_slots, words: CACHE_WORDS + slice_slots / 4, ..plain }
            }
            _ => plain,
        };
        (counters.words <= room && counters.slices <= MOST_SLICES).then_some(counters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Backend;

    fn card(shared_kib: usize, multiprocessors: usize) -> Card {
        let limits = GpuLimits { shared_bytes: shared_kib << 10, multiprocessors, memory_bytes: 1 << 31 };
        Card { limits, capability: (7, 5), l2_bytes: 1 << 20 }
    }

    #[test]
    fn every_plan_fits_its_card_and_covers_its_slots() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut size = |bits: u32| (2f64.powf(random.f64() * f64::from(bits)) as usize).max(1);
        for card in [card(48, 3), card(64, 24), card(99, 84), card(227, 132)] {
            for strategy in Strategy::on(Backend::Cuda).flat_map(|strategy| [strategy; 300]) {
                let (slots, lanes, pixels, group_vectors) = (size(24), size(6), size(28), size(12));
                let load = Load {
                    slots,
                    lanes,
                    pixels,
                    vectors: size(28),
                    group_vectors,
                    is_plain: pixels % 2 == 0,
                    layers: size(8),
                    guide_words: 4 * size(14),
                };
                let plan = Plan::new(strategy, load, &card);
                assert_eq!(plan.is_ok(), Plan::new(strategy, Load::least(slots), &card).is_ok());
                let Ok(Plan { lanes, shape, teams, counters, .. }) = plan else {
                    assert!(![Strategy::Auto, Strategy::Global, Strategy::Cached].contains(&strategy));
                    continue;
                };
                assert!(
                    shape.shared_bytes <= card.limits.shared_bytes && shape.threads <= 1024 && shape.threads % 32 == 0
                );
                assert!((1..=load.lanes).contains(&lanes) && counters.slices * counters.slice_slots >= lanes * slots);
                assert!(teams * shape.threads >= group_vectors);
            }
        }
    }

    #[test]
    fn a_strategy_that_cannot_serve_says_how_much_it_holds() {
        let refusal = Plan::new(Strategy::Banked, Load::least(65_536), &card(48, 3)).unwrap_err().to_string();
        assert!(refusal.starts_with("banked holds 1536 counters"), "{refusal}");
        let old = Card { capability: (6, 1), ..card(48, 3) };
        assert!(Plan::new(Strategy::Warp, Load::least(256), &old).is_err());
    }
}
