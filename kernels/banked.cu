// A copy of each counter in each of shared memory's 32 banks. A thread uses only its own bank, so no
// content can make two threads of a warp wait for each other.
#include "count.cuh"
#include "deriving.cuh"

struct Banked : Adder<Banked> {
  static constexpr int BATCH = 4;
  using Adder::Adder;

  INLINE void clear() { clear_shared(job.slots * 32); }
  INLINE u32 locate(u32 first_slot) const { return shared_address_of(first_slot * 128 + threadIdx.x % 32 * 4); }

  // Adding 0 costs less than a branch.
  template <int N> INLINE void add_vector(uint4, const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep) {
#pragma unroll
    for (int k = 0; k < N; k++) add_at(lanes[k] + slots[k] * 128, keep >> k & 1);
  }

  INLINE void merge() {
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < job.slots; slot += blockDim.x) {
      u32 sum = 0;
#pragma unroll
      for (u32 k = 0; k < 8; k++) {
        // Neighbouring threads start in different banks.
        const uint4 copies = ((const uint4 *)shared_words)[slot * 8 + (k + slot) % 8];
        sum += copies.x + copies.y + copies.z + copies.w;
      }
      if (sum) atomicAdd(job.layer_totals() + slot, sum);
    }
  }
};

ENTRIES(Banked)
DERIVING_ENTRIES(Banked)
