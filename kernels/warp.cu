// A shared histogram, with equal values merged across the warp first. Newer chips do that in hardware.
#include "count.cuh"

struct Warp : SharedAdder<Warp> {
  using SharedAdder::SharedAdder;

  // Whichever threads happen to be here together will do: each sample is in exactly one set of peers.
  INLINE void add(u32 lane, u32 slot) {
    const u32 peers = __match_any_sync(__activemask(), lane + 4 * slot);
    if (threadIdx.x % 32 == __ffs(peers) - 1) atomicAdd(shared_word_at(lane + 4 * slot), __popc(peers));
  }
};

ENTRIES(Warp)
