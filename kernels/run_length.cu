// A shared histogram, with equal neighbours merged in the thread first, as CUB's DeviceHistogram does.
#include "count.cuh"

struct RunLength : SharedAdder<RunLength> {
  using SharedAdder::SharedAdder;

  template <int N> INLINE void add_vector(uint4, const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep) {
    switch (job.walk.channels) {
      case 2: return add_runs<2>(lanes, slots, keep);
      case 3: return add_runs<3>(lanes, slots, keep);
      case 4: return add_runs<4>(lanes, slots, keep);
      default: return add_runs<1>(lanes, slots, keep);
    }
  }

  // A sample hands its run on to its channel's next sample, `STRIDE` further, if that has the same slot.
  template <int STRIDE, int N> INLINE void add_runs(const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep) {
    u32 runs[STRIDE] = {};
#pragma unroll
    for (int k = 0; k < N; k++) {
      u32 &run = runs[k % STRIDE];
      const int next = (k + STRIDE) % N;
      run += keep >> k & 1;
      if (k + STRIDE < N && lanes[next] == lanes[k] && slots[next] == slots[k]) continue;
      if (run) atomicAdd(shared_word_at(lanes[k] + 4 * slots[k]), run);
      run = 0;
    }
  }
};

ENTRIES(RunLength)
