// For more slots than shared memory holds: neighbouring blocks read the same samples, the first from
// memory and the rest from the L2 cache, and each keeps one slice of the slots.
#include "count.cuh"

struct Sliced : SharedAdder<Sliced> {
  static constexpr int BATCH = 4;
  using SharedAdder::SharedAdder;

  // Other slices' samples go to a spare counter, which costs less than a branch.
  INLINE void add(u32 lane, u32 slot) {
    atomicAdd(shared_word_at(min(lane + 4 * slot, 4 * (job.slice_slots + own_among(job.spares)))), 1);
  }
};

ENTRIES(Sliced)
