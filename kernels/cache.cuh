// A small table in shared memory in front of the totals. The first slot to hash to an entry keeps it, and
// all others go straight to global memory. Busy slots come early, so they are the ones it absorbs.
#pragma once
#include "common.cuh"

struct SlotCache {
  // src/cuda/plan.rs leaves room for this at the start of shared memory.
  static constexpr u32 ENTRIES_LOG2 = 9, ENTRIES = 1 << ENTRIES_LOG2, WORDS = 2 * ENTRIES;

  // An entry's owner is its slot plus 1, so that cleared memory is empty.
  static INLINE void add(u32 *totals, u32 slot, u32 count) {
    const u32 entry = slot * 0x9e3779b1u >> (32 - ENTRIES_LOG2), owner = atomicCAS(shared_words + entry, 0, slot + 1);
    if (owner == 0 || owner == slot + 1) atomicAdd(shared_words + ENTRIES + entry, count);
    else atomicAdd(totals + slot, count);
  }

  static INLINE void merge(u32 *totals) {
#pragma unroll 1
    for (u32 entry = threadIdx.x; entry < ENTRIES; entry += blockDim.x)
      if (shared_words[entry]) atomicAdd(totals + (shared_words[entry] - 1), shared_words[ENTRIES + entry]);
  }
};
