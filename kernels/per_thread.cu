// A histogram for each thread, four 8-bit counters to a word, with no atomics on them. The method is
// from Nicholas Wilt's The CUDA Handbook. A thread's words all lie in its own bank.
#include "count.cuh"

struct PerThread : Adder<PerThread> {
  using Adder::Adder;

  INLINE u32 words() const { return (job.slots + 3) / 4; }
  INLINE void clear() { clear_shared(words() * blockDim.x); }

  INLINE void add(u32 lane, u32 slot) {
    slot += lane;
    u8 &counter = ((u8 *)(shared_words + slot / 4 * blockDim.x + threadIdx.x))[slot % 4];
    const u32 count = counter + 1;
    counter = count;
    if (count == 256) atomicAdd(job.layer_totals() + slot, 256);
  }

  // Each warp sums one word of all threads at a time.
  INLINE void merge() {
    for (u32 word = threadIdx.x / 32; word < words(); word += blockDim.x / 32) {
      u32 sums[4] = {};
      for (u32 thread = threadIdx.x % 32; thread < blockDim.x; thread += 32)
#pragma unroll
        for (int k = 0; k < 4; k++) sums[k] += shared_words[word * blockDim.x + thread] >> 8 * k & 255;
#pragma unroll
      for (int k = 0; k < 4; k++) {
        for (int distance = 16; distance; distance /= 2) sums[k] += __shfl_xor_sync(WHOLE_WARP, sums[k], distance);
        if (threadIdx.x % 32 == 0 && sums[k]) atomicAdd(job.layer_totals() + word * 4 + k, sums[k]);
      }
    }
  }
};

ENTRIES(PerThread)
