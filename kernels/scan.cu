// An inclusive prefix sum of 64-bit values, with work in proportion to their number: sum each tile, scan
// those sums (with these same kernels), then scan each tile from the sum of all before it.
#include "common.cuh"

// Mirrored in src/cuda/scan.rs and src/gpu/scan.rs.
constexpr int THREADS = 256, PER_THREAD = 8, TILE = THREADS * PER_THREAD;

// Mirrors `ScanJob` in src/cuda/job.rs.
struct ScanJob {
  u64 *values, *tile_sums;
  u64 start, count;
};

INLINE u64 scan_warp(u64 value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    const u64 before = __shfl_up_sync(WHOLE_WARP, value, distance);
    if (threadIdx.x % 32 >= distance) value += before;
  }
  return value;
}

// The sum of `value` over this thread and all before it in the block.
INLINE u64 scan_block(u64 value) {
  __shared__ u64 warp_sums[THREADS / 32];
  value = scan_warp(value);
  if (threadIdx.x % 32 == 31) warp_sums[threadIdx.x / 32] = value;
  __syncthreads();
  for (int warp = 0; warp < threadIdx.x / 32; warp++) value += warp_sums[warp];
  return value;
}

extern "C" __global__ void __launch_bounds__(THREADS) sum_tiles(const ScanJob job) {
  u64 sum = 0;
#pragma unroll
  for (int k = 0; k < PER_THREAD; k++) {
    const u32 at = blockIdx.x * TILE + k * THREADS + threadIdx.x;
    if (at < job.count) sum += job.values[at];
  }
  sum = scan_block(sum);
  if (threadIdx.x == THREADS - 1) job.tile_sums[blockIdx.x] = sum;
}

// The tile sums have been scanned, unless there is only one tile. `start` is added to every result.
extern "C" __global__ void __launch_bounds__(THREADS) scan_tiles(const ScanJob job) {
  // Global memory is read across the threads, and scanned along each. The padding spreads the banks.
  __shared__ u64 tile[TILE + THREADS];
  auto cell = [&](u32 index) -> u64 & { return tile[index + index / PER_THREAD]; };
  u64 *values = job.values + blockIdx.x * TILE;
  const u32 count = job.count - blockIdx.x * TILE;
#pragma unroll
  for (u32 k = 0, at = threadIdx.x; k < PER_THREAD; k++, at += THREADS) cell(at) = at < count ? values[at] : 0;
  __syncthreads();
  u64 own[PER_THREAD], sum = 0;
#pragma unroll
  for (int k = 0; k < PER_THREAD; k++) own[k] = sum += cell(threadIdx.x * PER_THREAD + k);
  const u64 before = scan_block(sum) - sum + job.start + (blockIdx.x ? job.tile_sums[blockIdx.x - 1] : 0);
#pragma unroll
  for (int k = 0; k < PER_THREAD; k++) cell(threadIdx.x * PER_THREAD + k) = before + own[k];
  __syncthreads();
#pragma unroll
  for (u32 k = 0, at = threadIdx.x; k < PER_THREAD; k++, at += THREADS)
    if (at < count) values[at] = cell(at);
}
