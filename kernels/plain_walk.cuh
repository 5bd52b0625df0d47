// The walk over every sample of a run that starts on a group.
#pragma once
#include "walk.cuh"

template <class Source> struct PlainWalk {
  static constexpr int N = Width<Source::BYTES>::PER_VECTOR;

  template <class Visitor> static INLINE void run(const Walk &walk, Visitor &visitor) {
    constexpr int BATCH = Visitor::BATCH < Source::MOST_BATCH ? Visitor::BATCH : Source::MOST_BATCH;
    const Source source{walk};
    const u32 thread = thread_in_teams(), layer = blockIdx.z * walk.layer_vectors, end = layer + walk.end_vector;
    u32 at = thread < walk.step ? layer + walk.first_vector + thread : end + 1;

    // The first loads travel while the counters are cleared.
    typename Source::Loaded next[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      if (at + k * walk.step < end) source.load(at + k * walk.step, next[k]);

    u32 lanes[N];
    number_channels(thread * N % source.channels(), source.channels(), lanes);
    visitor.prepare(lanes);
    __syncthreads();

    while (at < end) {
      typename Source::Loaded now[BATCH];
#pragma unroll
      for (int k = 0; k < BATCH; k++) now[k] = next[k];
#pragma unroll
      for (int k = 0; k < BATCH; k++)
        if (at + (BATCH + k) * walk.step < end) source.load(at + (BATCH + k) * walk.step, next[k]);
#pragma unroll
      for (int k = 0; k < BATCH; k++)
        if (at < end) visitor.visit(source.vector(now[k]), low_bits(N)), at += walk.step;
    }
    if (unlikely(at == end && walk.tail_samples)) {
      source.load(at, next[0]);
      visitor.visit(source.vector(next[0]), low_bits(walk.tail_samples));
    }
    __syncthreads();
  }
};
