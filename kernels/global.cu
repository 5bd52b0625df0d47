// One atomic add in global memory for each sample.
#include "count.cuh"

struct Global : Adder<Global> {
  using Adder::Adder;
  INLINE void add(u32 lane, u32 slot) { atomicAdd(job.layer_totals() + (lane + slot), 1); }
};

ENTRIES(Global)
