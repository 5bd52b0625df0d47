// A histogram for each block in shared memory, merged at the end.
#include "count.cuh"

struct Shared : SharedAdder<Shared> {
  static constexpr int BATCH = 4;
  using SharedAdder::SharedAdder;
  INLINE void add(u32 lane, u32 slot) { atomicAdd(shared_word_at(lane + 4 * slot), 1); }
};

ENTRIES(Shared)
