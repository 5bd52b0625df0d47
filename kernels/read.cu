// Only reads. It is the floor for every other kernel's time, and it evicts the L2 cache before one is timed.
#include "common.cuh"

// Mirrors `ReadJob` in src/cuda/job.rs.
struct ReadJob {
  const uint4 *vectors;
  u32 *never;  // Null. The compiler cannot know that, and so has to keep the loads.
  u64 count;
};

extern "C" __global__ void __launch_bounds__(MOST_THREADS) read(const ReadJob job) {
  const u32 count = job.count, step = gridDim.x * blockDim.x;
  u32 mixed = 0;
  for (u32 at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += 4 * step) {
    uint4 loaded[4] = {};
#pragma unroll
    for (int k = 0; k < 4; k++)
      if (at + k * step < count) loaded[k] = __ldg(job.vectors + at + k * step);
#pragma unroll
    for (int k = 0; k < 4; k++) mixed ^= loaded[k].x ^ loaded[k].y ^ loaded[k].z ^ loaded[k].w;
  }
  if (mixed == u32(u64(job.never)) + 1 && job.never) *job.never = mixed;
}
