// For more slots than shared memory holds: neighbouring blocks read the same samples, the first from
// memory and the rest from the L2 cache, and each keeps one slice of the slots.
#include "count.cuh"

struct Sliced : SharedAdder<Sliced> {
  using SharedAdder::SharedAdder;
  INLINE u32 locate(u32 first_slot) const { return first_slot - slice_start(); }
  INLINE void add(u32 lane, u32 slot) {
    if (lane + slot < job.slice_slots) atomicAdd(shared_words + (lane + slot), 1);
  }
};

ENTRIES(Sliced)
