// A histogram for each block in shared memory, merged at the end.
#include "count.cuh"
#include "deriving.cuh"

struct Shared : SharedAdder<Shared> {
  static constexpr int BATCH = 4;
  using SharedAdder::SharedAdder;
  INLINE u32 locate(u32 first_slot) const { return shared_address_of(4 * first_slot); }
  INLINE void add(u32 lane, u32 slot) { add_at(lane + 4 * slot, 1); }
};

ENTRIES(Shared)
DERIVING_ENTRIES(Shared)
