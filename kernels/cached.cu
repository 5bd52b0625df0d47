// Global atomics behind a cache of the busiest slots: for any number of bins, and safe from flat images.
#include "cache.cuh"
#include "count.cuh"

struct Cached : Adder<Cached> {
  using Adder::Adder;
  INLINE void clear() { clear_shared(SlotCache::WORDS); }
  INLINE void add(u32 lane, u32 slot) { SlotCache::add(job.layer_totals(), lane + slot, 1); }
  INLINE void merge() { SlotCache::merge(job.layer_totals()); }
};

ENTRIES(Cached)
