// A histogram for each block in shared memory, merged at the end.
#include "count.cuh"

struct Shared : SharedAdder<Shared> {
  using SharedAdder::SharedAdder;
  INLINE void add(u32 lane, u32 slot) { atomicAdd(shared_words + (lane + slot), 1); }
};

ENTRIES(Shared)
