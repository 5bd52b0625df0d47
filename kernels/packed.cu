// Shared counters of 8 bits, four to a word, so that three 16-bit channels fit in one block.
//
// A counter that overflows carries into its neighbour in the word. The add returns the old word, so the
// thread that caused it knows exactly what happened, and books the difference in the totals: one wrap for
// its own slot, minus one for the neighbour's. Totals wrap too, so the order does not matter.
//
// A slot's low two bits choose its byte, and each byte counts the slot 31 before the last byte's. That puts
// any 32 similar values in different banks.
#include "cache.cuh"
#include "count.cuh"

constexpr u32 APART = 31, FULL = 255, TOP_BITS = 0x80808080;

// A *place* is a slot plus the address of the first word.
INLINE u32 *word_of(u32 place) { return at_shared_address<u32>(place + place % 4 * APART); }
INLINE u32 shift_of(u32 place) { return place % 4 * 8; }
INLINE u32 one_for(u32 place) { return __funnelshift_l(0, 1, place * 8); }
INLINE u32 slot_at(u32 place) { return place - shared_address_of(4 * SlotCache::WORDS); }

// Some bytes of the first and last words have no slot. They get a number past the last slot's.
INLINE u32 slot_of(u32 word, u32 byte) { return 4 * word - byte * APART; }

// After all teams' counters, each of their warps has a word that marks the stretches it has parked.
INLINE u32 *marks_of(const Job &job, u32 team, u32 warp) { return job.parked + job.teams * job.slice_slots / 4 + team * 32 + warp; }

struct Packed : Adder<Packed> {
  using Adder::Adder;

  // The latest flat stretch, which the warp books when another follows.
  u32 run_places[16] = {}, run_keep = 0, run_length = 0;

  INLINE u32 *words() const { return shared_words + SlotCache::WORDS; }
  INLINE u32 locate(u32 first_slot) const { return shared_address_of(4 * SlotCache::WORDS + first_slot); }
  INLINE void clear() { clear_shared(SlotCache::WORDS + job.slice_slots / 4); }

  template <int N> INLINE void add_vector(uint4 vector, const u32 (&lanes)[N], const u32 (&slots)[N], u32 keep) {
    const bool is_flat = is_flat_in_warp(vector, keep);
    u32 places[N], old_words[N];
#pragma unroll
    for (int k = 0; k < N; k++) places[k] = lanes[k] + slots[k];
    if (is_flat) return add_for_warp(places, keep);

    // All adds are sent before any answer is looked at, so that they overlap.
#pragma unroll
    for (int k = 0; k < N; k++) {
      old_words[k] = 0;
      if (keep >> k & 1) old_words[k] = atomicAdd(word_of(places[k]), one_for(places[k]));
    }
    // Only a wrap clears a counter's top bit.
    u32 cleared = 0;
#pragma unroll
    for (int k = 0; k < N; k++) cleared |= old_words[k] & ~(old_words[k] + one_for(places[k]));
    if (unlikely(cleared & TOP_BITS)) book_wraps(places, old_words);
  }

  template <int N> INLINE void book_wraps(const u32 (&places)[N], const u32 (&old_words)[N]) {
    u32 wrapped = 0;
#pragma unroll
    for (int k = 0; k < N; k++) wrapped |= u32((old_words[k] >> shift_of(places[k]) & FULL) == FULL) << k;
#pragma unroll 1
    for (; wrapped; wrapped &= wrapped - 1) {
      u32 slot = slot_at(pick(places, __ffs(wrapped) - 1)), old = pick(old_words, __ffs(wrapped) - 1) >> shift_of(slot);
      // Each counter that a carry reaches has gained one too many, and has lost 256 if it was full.
#pragma unroll 1
      for (u32 carry = 0;; carry = 1, old >>= 8) {
        const bool was_full = (old & FULL) == FULL;
        SlotCache::add(job.layer_totals(), slot, (was_full ? FULL + 1 : 0) - carry);
        slot -= APART;
        if (!was_full || !shift_of(slot) || slot >= job.slots) break;
      }
    }
  }

  // Whether every thread has what the thread one group before it has, as in a flat stretch of the image.
  INLINE bool is_flat_in_warp(uint4 vector, u32 keep) const {
    const u32 period = job.walk.group_vectors;
    if (period > 16 || __activemask() != WHOLE_WARP) return false;
    auto repeats = [&](u32 word) { return __shfl_up_sync(WHOLE_WARP, word, period) == word; };
    if (!__all_sync(WHOLE_WARP, repeats(vector.x))) return false;
    return __all_sync(WHOLE_WARP, repeats(vector.y) & repeats(vector.z) & repeats(vector.w) & (keep == __shfl_up_sync(WHOLE_WARP, keep, period)));
  }

  template <int N> INLINE void add_for_warp(const u32 (&places)[N], u32 keep) {
    bool goes_on = keep == run_keep;
#pragma unroll
    for (int k = 0; k < N; k++) goes_on &= places[k] == run_places[k];
    if (unlikely(!goes_on)) {
      book_run();
      run_keep = keep;
#pragma unroll
      for (int k = 0; k < N; k++) run_places[k] = places[k];
    }
    run_length++;
  }

  // The threads that have the same place in their groups share its samples out.
  INLINE void book_run() {
    if (!run_length) return;
    const u32 period = job.walk.group_vectors, thread = threadIdx.x % 32, alike = (31 - thread % period) / period + 1;
#pragma unroll 1
    for (u32 k = thread / period; k < 16 && run_keep >> k; k += alike)
      if (run_keep >> k & 1) SlotCache::add(job.layer_totals(), slot_at(pick(run_places, k)), run_length * alike);
    run_length = 0;
  }

  INLINE void merge() {
    book_run();
    __syncthreads();
    SlotCache::merge(job.layer_totals());
    if (job.parked) return park();
#pragma unroll 1
    for (u32 i = threadIdx.x; i < job.slice_slots / 4; i += blockDim.x) {
      const u32 word = words()[i];
#pragma unroll
      for (u32 k = 0; k < 4; k++)
        if ((word >> 8 * k & FULL) && slot_of(i, k) < job.slots) atomicAdd(job.layer_totals() + slot_of(i, k), word >> 8 * k & FULL);
    }
  }

  // A warp takes every 32nd stretch of 512 counters, and leaves out the empty ones: many images use little of their range.
  INLINE void park() const {
    uint4 *parked = (uint4 *)job.parked + blockIdx.y * (job.slice_slots / 16);
    u32 marks = 0;
#pragma unroll 2
    for (u32 i = threadIdx.x; i < job.slice_slots / 16; i += MOST_THREADS) {
      const uint4 counters = ((const uint4 *)words())[i];
      if (__any_sync(WHOLE_WARP, counters.x | counters.y | counters.z | counters.w)) parked[i] = counters, marks |= 1 << i / MOST_THREADS;
    }
    if (threadIdx.x % 32 == 0) *marks_of(job, blockIdx.y, threadIdx.x / 32) = marks;
  }
};

ENTRIES(Packed)

// Sums the counters that the teams have parked, which moves far fewer bytes than an atomic add for each
// would. A block takes one stretch, and each of its warps every 32nd team.
KERNEL(merge_parked) {
  // Two sums to a word. There are at most 256 teams, so 16 bits hold each.
  __shared__ u32 sums[32][8][33];
  const u32 team_vectors = job.slice_slots / 16, warp = threadIdx.x / 32, column = threadIdx.x % 32;
  const u32 asked = warp + 32 * column, marks = asked < job.teams ? __ldcg(marks_of(job, asked, blockIdx.x % 32)) : 0;
  const u32 present = __ballot_sync(WHOLE_WARP, marks >> blockIdx.x / 32 & 1);
  uint4 parked[8] = {};
#pragma unroll
  for (u32 turn = 0; turn < 8; turn++)
    if (present >> turn & 1) parked[turn] = __ldcg((const uint4 *)job.parked + ((warp + 32 * turn) * team_vectors + blockIdx.x * 32 + column));
  u32 pairs[8] = {};
#pragma unroll
  for (u32 turn = 0; turn < 8 && present >> turn; turn++)
#pragma unroll
    for (int k = 0; k < 8; k++) pairs[k] += Width<4>::at(parked[turn], k / 2) >> k % 2 * 8 & 0x00ff00ff;
#pragma unroll
  for (int k = 0; k < 8; k++) sums[warp][k][column] = pairs[k];
  if (!__syncthreads_or(present) || threadIdx.x >= 256) return;
  const u32 word = threadIdx.x % 128, byte = threadIdx.x / 128, slot = slot_of(blockIdx.x * 128 + word, byte);
  u32 pair = 0;
#pragma unroll
  for (int from = 0; from < 32; from++) pair += sums[from][word % 4 * 2 + byte][word / 4];
  if ((pair & 0xffff) && slot < job.slots) atomicAdd(job.totals + slot, pair & 0xffff);
  if ((pair >> 16) && slot - 2 * APART < job.slots) atomicAdd(job.totals + (slot - 2 * APART), pair >> 16);
}
