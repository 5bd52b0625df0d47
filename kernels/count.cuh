// A counting kernel is the traversal, a classifier and an *adder*. Each strategy's file holds an adder:
//
//   Adder(job)            takes the launch's parameters
//   clear()               readies shared memory; a barrier follows
//   locate(first_slot)    what `add` wants to know of a lane, worked out once
//   add(lane, slot)       counts one sample, unless the adder has its own `add_vector`
//   merge()               after a barrier, adds the block's counts to the totals
#pragma once
#include "classify.cuh"
#include "traverse.cuh"

// Mirrors `Job` in src/cuda/job.rs.
struct Job {
  Walk walk;
  Table table;
  u32 *totals;
  uint4 *stale;  // The totals of the count before this one, to be cleared for the next.
  u32 *parked;   // Where `packed` leaves its blocks' counters for `merge_parked`, or null.
  u32 stale_vectors;
  u32 slots;        // Of this launch's lanes, for one page.
  u32 page_stride;  // From one page's totals to the next.
  u32 slices, slice_slots, counter_bits_log2;
  u32 teams, padding;

  INLINE u32 *page_totals() const { return totals + blockIdx.y * page_stride; }

  INLINE void clear_stale() const {
    const u32 threads = gridDim.x * gridDim.y * blockDim.x;
    for (u32 i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x; i < stale_vectors; i += threads) stale[i] = uint4{};
  }
};

template <class Self> struct Adder {
  const Job &job;

  INLINE Adder(const Job &job) : job(job) {}
  INLINE void clear() {}
  INLINE u32 locate(u32 first_slot) const { return first_slot; }
  INLINE void merge() {}

  template <int N> INLINE void add_vector(const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep) {
#pragma unroll
    for (int k = 0; k < N; k++)
      if (keep >> k & 1) static_cast<Self *>(this)->add(lanes[k], slots[k]);
  }
};

// A 32-bit counter in shared memory for each slot of the block's slice, which is all slots unless sliced.
template <class Self> struct SharedAdder : Adder<Self> {
  using Adder<Self>::Adder;

  INLINE u32 slice_start() const { return blockIdx.x % this->job.slices * this->job.slice_slots; }
  INLINE void clear() { clear_shared(this->job.slice_slots); }
  INLINE void merge() {
    u32 *totals = this->job.page_totals() + slice_start();
    for (u32 i = threadIdx.x; i < this->job.slice_slots; i += blockDim.x)
      if (shared_words[i]) atomicAdd(totals + i, shared_words[i]);
  }
};

template <class Classify, class Add> struct Counting {
  static constexpr int N = Width<Classify::BYTES>::PER_VECTOR;
  const Job &job;
  Classify classifier;
  Add adder;
  u32 lanes[N];

  INLINE Counting(const Job &job) : job(job), classifier{{job.table, job.walk.keying}}, adder(job) {}

  INLINE void prepare(const u32 (&numbers)[N]) {
    adder.clear();
    classifier.stage();
    job.clear_stale();
#pragma unroll
    for (int k = 0; k < N; k++) lanes[k] = adder.locate(numbers[k] * job.table.slots);
  }

  INLINE void visit(uint4 vector, u32 keep) {
    u32 slots[N];
#pragma unroll
    for (int k = 0; k < N; k++) slots[k] = classifier.slot(Width<Classify::BYTES>::at(vector, k));
    adder.add_vector(lanes, slots, keep);
  }
};

template <class Classify, class Add> INLINE void count(const Job &job) {
  Counting<Classify, Add> counting(job);
  Traversal<Classify::BYTES>(job.walk, blockIdx.x / job.slices, job.teams).run(counting);
  counting.adder.merge();
}

// Kernels need plain names to be loaded by, and only a macro can spell those out.
#define ENTRY(name, Classify, Add) \
  extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1) name(const Job job) { count<Classify, Add>(job); }

#define ENTRIES(Add)               \
  ENTRY(values_1, ByValue<1>, Add) \
  ENTRY(values_2, ByValue<2>, Add) \
  ENTRY(scaled_2, Scaled, Add)     \
  ENTRY(even_4, Even<4>, Add)      \
  ENTRY(even_8, Even<8>, Add)      \
  ENTRY(guided_2, Guided<2>, Add)  \
  ENTRY(guided_4, Guided<4>, Add)  \
  ENTRY(guided_8, Guided<8>, Add)
