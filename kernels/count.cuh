// A counting kernel is a walk over a source, a classifier and an *adder*. Each strategy's file holds an adder:
//
//   Adder(job)            takes the launch's parameters
//   clear()               readies shared memory; a barrier follows
//   locate(first_slot)    what `add` wants to know of a lane, worked out once
//   add(lane, slot)       counts one sample, unless the adder has its own `add_vector`
//   merge()               after a barrier, adds the block's counts to the totals
#pragma once
#include "classify.cuh"
#include "plain_walk.cuh"
#include "ragged_walk.cuh"

// Mirrors `Job` in src/cuda/job.rs.
struct Job {
  Walk walk;
  Table table;
  u32 *totals;
  uint4 *stale;  // The totals of the count before this one, to be cleared for the next.
  u32 *parked;   // Where `packed` leaves its blocks' counters for `merge_parked`, or null.
  u32 stale_vectors;
  u32 slots;        // Of this launch's lanes, for one layer.
  u32 layer_slots;  // From one layer's totals to the next.
  u32 slice_slots, teams;
  u32 copies, spares;  // Of each counter in `banked`, and past the slice in `sliced`. Powers of two.

  INLINE u32 *layer_totals() const { return totals + blockIdx.z * layer_slots; }
  INLINE u32 slice_start() const { return blockIdx.x * slice_slots; }

  INLINE void prepare_totals() const {
    const u32 thread = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x, threads = gridDim.x * gridDim.y * blockDim.x;
    // The merge would otherwise wait for memory.
    if (thread * 8 < slots) prefetch(layer_totals() + thread * 8);
#pragma unroll 1
    for (u32 i = blockIdx.z * threads + thread; i < stale_vectors; i += gridDim.z * threads) stale[i] = uint4{};
  }
};

template <class Self> struct Adder {
  // The vectors that a thread has in flight. Only an adder that keeps up with memory gains from more.
  static constexpr int BATCH = 2;
  const Job &job;

  INLINE Adder(const Job &job) : job(job) {}
  INLINE void clear() {}
  INLINE u32 locate(u32 first_slot) const { return first_slot; }
  INLINE void merge() {}

  template <int N> INLINE void add_vector(uint4, const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep) {
#pragma unroll
    for (int k = 0; k < N; k++)
      if (keep >> k & 1) static_cast<Self *>(this)->add(lanes[k], slots[k]);
  }
};

INLINE void add_at(u32 shared_address, u32 count) { asm volatile("red.shared.add.u32 [%0], %1;" : : "r"(shared_address), "r"(count)); }

// A 32-bit counter in shared memory for each slot of the block's slice, which is all slots unless sliced.
// A lane is located in bytes, which saves an instruction for each sample.
template <class Self> struct SharedAdder : Adder<Self> {
  using Adder<Self>::Adder;

  INLINE void clear() { clear_shared(this->job.slice_slots); }
  INLINE u32 locate(u32 first_slot) const { return 4 * (first_slot - this->job.slice_start()); }
  INLINE void merge() {
    u32 *totals = this->job.layer_totals() + this->job.slice_start();
#pragma unroll 4
    for (u32 i = threadIdx.x; i < this->job.slice_slots; i += blockDim.x)
      if (shared_words[i]) atomicAdd(totals + i, shared_words[i]);
  }
};

template <class Classify, class Add> struct Counting {
  static constexpr int N = Classify::N, BATCH = Add::BATCH;
  const Job &job;
  const Classify classifier;
  Add adder;
  u32 lanes[N];

  INLINE Counting(const Job &job) : job(job), classifier{job.table, job.walk.keying}, adder(job) {}

  INLINE void prepare(const u32 (&numbers)[N]) {
    classifier.stage();
    job.prepare_totals();
    adder.clear();
#pragma unroll
    for (int k = 0; k < N; k++) lanes[k] = adder.locate(numbers[k] * job.table.slots + Classify::ORIGIN);
  }

  INLINE void visit(uint4 vector, u32 keep) {
    u32 slots[N];
    classifier.classify(vector, slots);
    adder.add_vector(vector, lanes, slots, keep);
  }
};

template <class Walker, class Classify, class Add> INLINE void count(const Job &job) {
  Counting<Classify, Add> counting(job);
  Walker::run(job.walk, counting);
  counting.adder.merge();
}

#define KERNEL(name) extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1) name(const Job job)

// Kernels need plain names to be loaded by, and only a macro can spell those out.
#define BOTH_WALKS(name, Source, Classify, Add)                          \
  KERNEL(name##_plain) { count<PlainWalk<Source>, Classify, Add>(job); } \
  KERNEL(name##_ragged) { count<RaggedWalk<Source>, Classify, Add>(job); }

#define ENTRIES(Add)                               \
  BOTH_WALKS(values_1, Stored<1>, ByValue<1>, Add) \
  BOTH_WALKS(values_2, Stored<2>, ByValue<2>, Add) \
  BOTH_WALKS(scaled_2, Stored<2>, Scaled, Add)     \
  BOTH_WALKS(singles, Stored<4>, EvenSingles, Add) \
  BOTH_WALKS(even_4, Stored<4>, Even<4>, Add)      \
  BOTH_WALKS(even_8, Stored<8>, Even<8>, Add)      \
  BOTH_WALKS(guided_2, Stored<2>, Guided<2>, Add)  \
  BOTH_WALKS(guided_4, Stored<4>, Guided<4>, Add)  \
  BOTH_WALKS(guided_8, Stored<8>, Guided<8>, Add)
