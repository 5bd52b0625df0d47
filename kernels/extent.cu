// The lowest and highest key of each lane, among those from `table.first` to `table.last`.
// A lane's two 64-bit totals are the complement of the lowest, and the highest: both only grow from 0.
#include "count.cuh"

template <int BYTES> struct Extent {
  typedef typename Width<BYTES>::Word Word;
  static constexpr int N = Width<BYTES>::PER_VECTOR, BATCH = BYTES == 2 ? 2 : 4;
  const Job &job;
  u32 lanes[N];
  Word lowest[N], highest[N];

  INLINE void prepare(const u32 (&numbers)[N]) {
    clear_shared(job.slots);
    job.prepare_totals();
#pragma unroll
    for (int k = 0; k < N; k++) lanes[k] = numbers[k], lowest[k] = ~Word(0), highest[k] = 0;
  }

  INLINE void visit(uint4 vector, u32 keep) {
#pragma unroll
    for (int k = 0; k < N; k++) {
      const Word key = job.walk.keying.key<BYTES>(Width<BYTES>::at(vector, k));
      if ((keep >> k & 1) && key >= Word(job.table.first) && key <= Word(job.table.last))
        lowest[k] = min(lowest[k], key), highest[k] = max(highest[k], key);
    }
  }

  INLINE void merge() {
    u64 *block = (u64 *)shared_words;
    for (u32 lane = 0; lane < job.slots / 4; lane++) {
      Word low = ~Word(0), high = 0;
#pragma unroll
      for (int k = 0; k < N; k++)
        if (lanes[k] == lane) low = min(low, lowest[k]), high = max(high, highest[k]);
      for (int distance = 16; distance; distance /= 2) {
        low = min(low, __shfl_xor_sync(WHOLE_WARP, low, distance));
        high = max(high, __shfl_xor_sync(WHOLE_WARP, high, distance));
      }
      if (threadIdx.x % 32 == 0 && low <= high) atomicMax(block + 2 * lane, ~u64(low)), atomicMax(block + 2 * lane + 1, u64(high));
    }
    __syncthreads();
    if (threadIdx.x < job.slots / 2) atomicMax((u64 *)job.layer_totals() + threadIdx.x, block[threadIdx.x]);
  }
};

template <template <class> class Walker, int BYTES> INLINE void find_extents(const Job &job) {
  Extent<BYTES> extent{job};
  Walker<Stored<BYTES>>::run(job.walk, extent);
  extent.merge();
}

KERNEL(extent_2_plain) { find_extents<PlainWalk, 2>(job); }
KERNEL(extent_2_ragged) { find_extents<RaggedWalk, 2>(job); }
KERNEL(extent_4_plain) { find_extents<PlainWalk, 4>(job); }
KERNEL(extent_4_ragged) { find_extents<RaggedWalk, 4>(job); }
KERNEL(extent_8_plain) { find_extents<PlainWalk, 8>(job); }
KERNEL(extent_8_ragged) { find_extents<RaggedWalk, 8>(job); }
