// Shared counters of 8 or 16 bits, several to a word, so that three 16-bit channels fit in one block.
//
// A counter that overflows carries into its neighbour in the word. The add returns the old word, so the
// thread that caused it knows exactly what happened, and books the difference in the totals: one wrap for
// its own slot, minus one for the neighbour's. Totals wrap too, so the order does not matter.
//
// The counters of a word are 32 slots apart, which keeps similar values in different banks.
#include "cache.cuh"
#include "count.cuh"

struct Counters {
  u32 bits_log2;

  INLINE u32 bits() const { return 1 << bits_log2; }
  INLINE u32 full() const { return low_bits(bits()); }
  INLINE u32 per_word_log2() const { return 5 - bits_log2; }
  INLINE u32 word_of(u32 slot) const { return (slot >> per_word_log2() & ~31) | (slot & 31); }
  INLINE u32 shift_of(u32 slot) const { return slot >> per_word_log2() & 32 - bits(); }
  INLINE u32 first_slot_of(u32 word) const { return (word & ~31) << per_word_log2() | (word & 31); }
};

// Kept out of line, since it is rare and would otherwise be copied for every sample of the loop.
__device__ __noinline__ void book_wrap(u32 *totals, u32 slots, Counters counters, u32 slot, u32 old_word) {
  SlotCache::add(totals, slot, counters.full() + 1);
  for (u32 shift = counters.shift_of(slot) + counters.bits(); shift < 32 && (slot += 32) < slots; shift += counters.bits()) {
    const bool wrapped_too = (old_word >> shift & counters.full()) == counters.full();
    SlotCache::add(totals, slot, wrapped_too ? counters.full() : ~0u);
    if (!wrapped_too) break;
  }
}

struct Packed : Adder<Packed> {
  const Counters counters;
  const u32 slice_start;

  INLINE Packed(const Job &job)
      : Adder(job), counters{job.counter_bits_log2}, slice_start(blockIdx.x % job.slices * job.slice_slots) {}

  INLINE u32 *words() const { return shared_words + SlotCache::WORDS; }
  INLINE u32 word_count() const { return job.slice_slots >> counters.per_word_log2(); }
  INLINE void clear() { clear_shared(SlotCache::WORDS + word_count()); }
  INLINE u32 locate(u32 first_slot) const { return first_slot - slice_start; }

  template <int N> INLINE void add_vector(const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep) {
    const u32 weight = weight_in_warp(slots, keep);
    if (!weight) return;
    if (counters.bits_log2 == 3) add_all<3>(lanes, slots, keep, weight);
    else add_all<4>(lanes, slots, keep, weight);
  }

  // In a flat stretch every thread has what the thread one group before it has. Then the first group's
  // threads add for all, and the rest get 0.
  template <int N> INLINE u32 weight_in_warp(const u32 (&slots)[N], u32 keep) const {
    const u32 period = job.walk.group_vectors, thread = threadIdx.x % 32;
    if (__activemask() != WHOLE_WARP) return 1;
    bool repeats = __shfl_up_sync(WHOLE_WARP, slots[0], period) == slots[0];
    if (!__all_sync(WHOLE_WARP, repeats) || period > 16) return 1;
    repeats = __shfl_up_sync(WHOLE_WARP, keep, period) == keep;
#pragma unroll
    for (int k = 1; k < N; k++) repeats &= __shfl_up_sync(WHOLE_WARP, slots[k], period) == slots[k];
    if (!__all_sync(WHOLE_WARP, repeats)) return 1;
    return thread < period ? (31 - thread) / period + 1 : 0;
  }

  // All adds are sent before any answer is looked at, so that they overlap.
  template <int BITS_LOG2, int N> INLINE void add_all(const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep, u32 weight) {
    constexpr Counters fixed{BITS_LOG2};
    u32 old_words[N], highest = 0;
#pragma unroll
    for (int k = 0; k < N; k++) {
      const u32 slot = lanes[k] + slots[k];
      old_words[k] = 0;
      if ((keep >> k & 1) && slot < job.slice_slots) old_words[k] = atomicAdd(words() + fixed.word_of(slot), weight << fixed.shift_of(slot));
    }
#pragma unroll
    for (int k = 0; k < N; k++) highest = max(highest, old_words[k] >> fixed.shift_of(lanes[k] + slots[k]) & fixed.full());
    if (highest + weight <= fixed.full()) return;
#pragma unroll
    for (int k = 0; k < N; k++) {
      const u32 slot = lanes[k] + slots[k];
      if ((old_words[k] >> fixed.shift_of(slot) & fixed.full()) + weight > fixed.full())
        book_wrap(job.page_totals(), job.slots, fixed, slice_start + slot, old_words[k]);
    }
  }

  INLINE void merge() {
    SlotCache::merge(job.page_totals());
    if (job.parked) {
      uint4 *parked = (uint4 *)(job.parked + blockIdx.x * word_count());
      for (u32 i = threadIdx.x; i < word_count() / 4; i += blockDim.x) parked[i] = ((const uint4 *)words())[i];
      return;
    }
    for (u32 i = threadIdx.x; i < word_count(); i += blockDim.x) {
      u32 slot = slice_start + counters.first_slot_of(i);
      for (u32 word = words()[i]; word && slot < job.slots; word >>= counters.bits(), slot += 32)
        if (word & counters.full()) atomicAdd(job.page_totals() + slot, word & counters.full());
    }
  }
};

ENTRIES(Packed)

// Sums the counters that the teams have parked, which moves far fewer bytes than an atomic add for
// each would. A block of 1,024 threads takes 128 words; each eighth of it takes every eighth team.
extern "C" __global__ void __launch_bounds__(MOST_THREADS) merge_parked(const Job job) {
  const Counters counters{job.counter_bits_log2};
  __shared__ u32 sums[4][8][128];
  const u32 team_words = job.slices * job.slice_slots >> counters.per_word_log2();
  const u32 column = threadIdx.x % 128, eighth = threadIdx.x / 128, word = blockIdx.x * 128 + column;
  u32 even = 0, odd = 0;
  // Byte counters are summed two to a register. There are at most 1,024 teams, so 16 bits hold each sum.
  const u32 mask = counters.bits() == 8 ? 0x00ff00ff : 0xffff;
#pragma unroll 8
  for (u32 team = eighth; team < job.teams; team += 8) {
    const u32 parked = job.parked[team * team_words + word];
    even += parked & mask, odd += parked >> counters.bits() & mask;
  }
  const u32 half = counters.bits() == 8 ? 0xffff : ~0u;
  sums[0][eighth][column] = even & half, sums[1][eighth][column] = odd & half;
  sums[2][eighth][column] = even >> 16, sums[3][eighth][column] = odd >> 16;
  __syncthreads();
  const u32 slot = counters.first_slot_of(word) + 32 * eighth;
  if (eighth >= 32 / counters.bits() || slot >= job.slots) return;
  u32 sum = 0;
#pragma unroll
  for (int k = 0; k < 8; k++) sum += sums[eighth][k][column];
  if (sum) atomicAdd(job.totals + slot, sum);
}
