// A copy of each counter in each of shared memory's 32 banks. A thread uses only its own bank, so no
// content can make two threads of a warp wait for each other. Where only 16 or 8 copies fit, a thread
// shares its banks with one or three others.
#include "count.cuh"
#include "deriving.cuh"

struct Banked : Adder<Banked> {
  static constexpr int BATCH = 4;
  const u32 slot_bytes = computed_once(4 * job.copies);
  using Adder::Adder;

  INLINE void clear() { clear_shared(job.slots * job.copies); }
  INLINE u32 locate(u32 first_slot) const { return shared_address_of(4 * (first_slot * job.copies + own_among(job.copies))); }

  // Adding 0 costs less than a branch.
  template <int N> INLINE void add_vector(uint4, const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep) {
#pragma unroll
    for (int k = 0; k < N; k++) add_at(lanes[k] + slots[k] * slot_bytes, keep >> k & 1);
  }

  INLINE void merge() {
    const u32 vectors = job.copies / 4;
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < job.slots; slot += blockDim.x) {
      u32 sum = 0;
#pragma unroll 2
      for (u32 k = 0; k < vectors; k++) {
        // Neighbouring threads start in different banks.
        const uint4 copies = ((const uint4 *)shared_words)[slot * vectors + ((k + slot * vectors / 8) & (vectors - 1))];
        sum += copies.x + copies.y + copies.z + copies.w;
      }
      if (sum) atomicAdd(job.layer_totals() + slot, sum);
    }
  }
};

ENTRIES(Banked)
DERIVING_ENTRIES(Banked)
