// From a vector of samples to their slots in a table. The formulas and their proofs are in
// src/binning/guess.rs.
#pragma once
#include "common.cuh"

// Mirrors `KernelTable` in src/gpu/table.rs. The slots are: below, one for each run, above, NaN.
struct Table {
  u32 slots, runs;
  u32 multiplier, guide_shift;
  float scale, margin;
  u32 cell_vectors;
  u32 staged_at;  // The word of shared memory to which the cells are copied, or 0 if they are not.
  u64 first, last, first_bits, last_bits;
  u64 guide_low, guide_high;
  const void *starts, *cells;  // Both are `Width::Word`s.
  u64 lowest_number, highest_number;
};

template <int SAMPLE_BYTES, class Self> struct Classifier {
  static constexpr int BYTES = SAMPLE_BYTES, N = Width<BYTES>::PER_VECTOR;
  // Slots are numbered from this one, with wrapping. The lanes make up for it, so no sample pays an add.
  static constexpr u32 ORIGIN = 0;
  typedef typename Width<BYTES>::Word Word;
  const Table &table;
  const Keying &keying;

  INLINE void stage() const {}

  INLINE void classify(uint4 vector, u32 (&slots)[N]) const {
#pragma unroll
    for (int k = 0; k < N; k++) slots[k] = static_cast<const Self *>(this)->slot(Width<BYTES>::at(vector, k));
  }

  INLINE Word start(u32 run) const { return __ldg((const Word *)table.starts + run); }
  INLINE bool is_outside(Word key) const { return key - Word(table.first) > Word(table.last) - Word(table.first); }
  INLINE u32 outside_slot(Word key) const {
    if (key < Word(table.lowest_number) || key > Word(table.highest_number)) return table.runs + 2;
    return key < Word(table.first) ? 0 : table.runs + 1;
  }
};

// A slot for each bit pattern.
template <int BYTES> struct ByValue : Classifier<BYTES, ByValue<BYTES>> {
  INLINE u32 slot(u32 bits) const { return bits; }
};

// Even runs of 16-bit integers, with no table at all.
struct Scaled : Classifier<2, Scaled> {
  static constexpr u32 ORIGIN = 1;

  INLINE void classify(uint4 vector, u32 (&slots)[N]) const {
    const u32 words[4] = {vector.x, vector.y, vector.z, vector.w};
    // One permutation picks a sample out and, if it is signed, extends its sign.
    const u32 choices[2] = {keying.flip ? 0x9910u : 0x4410u, keying.flip ? 0xbb32u : 0x4432u};
#pragma unroll
    for (int k = 0; k < N; k++) {
      int value;
      asm("prmt.b32 %0, %1, 0, %2;" : "=r"(value) : "r"(words[k / 2]), "r"(choices[k % 2]));
      slots[k] = slot(value);
    }
  }

  INLINE u32 slot(int value) const {
    const int first = table.first - keying.flip, last = table.last - keying.flip;
    // The quadrupling turns the shift by 30 into a high multiply. Any offset under 0 comes to run −1.
    const int run = __mulhi(max(value * 4 + int(computed_once(u32(-4 * first))), -1), int(table.multiplier));
    return value > last ? table.runs : run;
  }
};

// Adding this to a small float rounds it to a whole number, and leaves that in the low bits.
constexpr float ROUNDER = 8388608.f;
constexpr u32 ROUNDER_BITS = 0x4b000000;

// Even runs of wider samples: multiply, and look at the table only when near an edge.
template <int BYTES> struct Even : Classifier<BYTES, Even<BYTES>> {
  typedef typename Width<BYTES>::Word Word;

  INLINE float distance(Word bits) const {
    const Word first = Word(this->table.first_bits);
    if (!this->keying.flip_if_negative) return float(bits - first) + 0.5f;
    if constexpr (BYTES == 4) return __uint_as_float(bits) - __uint_as_float(first);
    else return float(__longlong_as_double(bits) - __longlong_as_double(first));
  }

  INLINE u32 slot(Word bits) const {
    const Table &table = this->table;
    const Word key = this->keying.template key<BYTES>(bits);
    if (this->is_outside(key)) return this->outside_slot(key);
    const float position = distance(bits) * table.scale, rounded = fminf(position, float(table.runs - 1)) + ROUNDER;
    const float past = position - (rounded - ROUNDER);
    const u32 edge = __float_as_uint(rounded) & 0x7fffff;
    if (fabsf(past) > table.margin) return edge + (past > 0);
    return edge + (key >= this->start(edge));
  }
};

// `count + (a >= b)`, through the borrow flag. The compiler's way takes an instruction more.
INLINE u32 plus_one_if_at_least(u32 count, u32 a, u32 b) {
  asm("sub.cc.u32 %1, %1, %2; subc.u32 %0, %0, -1;" : "+r"(count), "+r"(a) : "r"(b));
  return count;
}

// `Even` for f32 with no branch: each sample is compared with its nearest edge.
// The table has at least two runs, and does not end between −0 and +0.
struct NearestSingles : Classifier<4, NearestSingles> {
  static constexpr u32 ORIGIN = -ROUNDER_BITS;
  const u32 above_slot = computed_once(table.runs + 1 - ORIGIN), nan_slot = computed_once(table.runs + 2 - ORIGIN);
  const u32 *const edges = (const u32 *)computed_once(u64(table.starts) - 4ull * ROUNDER_BITS);

  INLINE u32 slot(u32 bits) const {
    const float sample = __uint_as_float(bits), position = (sample - __uint_as_float(table.first_bits)) * table.scale;
    // A multiply can clamp to 0..1 at no cost. Scaling there and back moves a position by at most 3/16, as there are
    // at most 2^20 runs; with the margin that is under 1/2, so the edge is still one of the sample's run.
    const float last_edge = table.runs - 1, share = __saturatef(position * rough_reciprocal(last_edge));
    const u32 edge = __float_as_uint(__fmaf_rn(share, last_edge, ROUNDER));
    const u32 inside = plus_one_if_at_least(edge, bits ^ (int(bits) >> 31 | 1u << 31), __ldg(edges + edge));
    const u32 of_number = computed_once(sample > __uint_as_float(table.last_bits) ? above_slot : inside);
    return sample != sample ? nan_slot : of_number;
  }
};

// The same, after a try with no table that settles all but the samples on or near an edge.
struct EvenSingles : NearestSingles {
  INLINE void classify(uint4 vector, u32 (&slots)[N]) const {
    const float first = __uint_as_float(table.first_bits), last = __uint_as_float(table.last_bits), runs = table.runs;
    // The slack covers the one rounding in `off_centre`.
    const float clear = 0.499999f - table.margin;
    u32 doubtful = 0;
#pragma unroll
    for (int k = 0; k < N; k++) {
      const float sample = __uint_as_float(Width<4>::at(vector, k));
      const float position = sample > last ? runs + 0.5f : fmaxf(fminf((sample - first) * table.scale, runs - 0.5f), -0.5f);
      const float floor_plus_one = __fadd_rd(position, ROUNDER + 1);
      const float off_centre = position - ((floor_plus_one - ROUNDER) - 0.5f);
      slots[k] = __float_as_uint(floor_plus_one);
      // The product with 0 makes a NaN doubtful.
      doubtful |= !(fabsf(__fmaf_rn(sample, 0.f, off_centre)) < clear);
    }
    if (unlikely(doubtful)) NearestSingles::classify(vector, slots);
  }
};

// Any runs: the guide's cell gives the run outright, or else where to search for it.
template <int BYTES> struct Guided : Classifier<BYTES, Guided<BYTES>> {
  typedef typename Width<BYTES>::Word Word;
  static constexpr int N = Width<BYTES>::PER_VECTOR;
  static constexpr u32 ORIGIN = 1;
  static constexpr Word CROWDED = ~(~Word(0) >> 1);

  INLINE void stage() const {
    const Table &table = this->table;
    if (!table.staged_at) return;
#pragma unroll 2
    for (u32 i = threadIdx.x; i < table.cell_vectors; i += blockDim.x)
      ((uint4 *)(shared_words + table.staged_at))[i] = __ldg((const uint4 *)table.cells + i);
  }

  INLINE Word staged_cell(u32 index) const {
    return *at_shared_address<Word>(shared_address_of(4 * this->table.staged_at) + index * u32(sizeof(Word)));
  }

  INLINE Word offset_of(Word key) const {
    const Word low = this->table.guide_low;
    return computed_once(min(max(key, low) - low, Word(this->table.guide_high) - low));
  }

  INLINE void classify(uint4 vector, u32 (&slots)[N]) const {
    const Table &table = this->table;
    Word keys[N], offsets[N], cells[N], any_cell = 0, furthest = 0;
#pragma unroll
    for (int k = 0; k < N; k++) keys[k] = this->keying.template key<BYTES>(Width<BYTES>::at(vector, k)), offsets[k] = offset_of(keys[k]);
    if (table.staged_at)
#pragma unroll
      for (int k = 0; k < N; k++) cells[k] = staged_cell(offsets[k] >> table.guide_shift);
    else
#pragma unroll
      for (int k = 0; k < N; k++) cells[k] = __ldg((const Word *)table.cells + u32(offsets[k] >> table.guide_shift));
#pragma unroll
    for (int k = 0; k < N; k++) {
      // A mask would do, but the logic units are busier than the multipliers.
      const Word in_cell = offsets[k] + (offsets[k] >> table.guide_shift) * computed_once(~Word(0) << table.guide_shift);
      slots[k] = u32((cells[k] + in_cell) >> table.guide_shift);
      any_cell |= cells[k], furthest = max(furthest, keys[k] - Word(table.first));
    }
    if (unlikely(any_cell & CROWDED))
#pragma unroll
      for (int k = 0; k < N; k++)
        if (cells[k] & CROWDED) slots[k] = search(keys[k], cells[k]);
    if (furthest > Word(table.last) - Word(table.first))
#pragma unroll
      for (int k = 0; k < N; k++) slots[k] = this->is_outside(keys[k]) ? this->outside_slot(keys[k]) - ORIGIN : slots[k];
  }

  INLINE u32 search(Word key, Word cell) const {
    const u32 shift = this->table.guide_shift;
    u32 run = (cell & ~CROWDED) >> shift, last = (__ldg((const Word *)this->table.cells + u32(offset_of(key) >> shift) + 1) & ~CROWDED) >> shift;
#pragma unroll 1
    while (run < last) {
      const u32 middle = (run + last + 1) / 2;
      if (key >= this->start(middle)) run = middle;
      else last = middle - 1;
    }
    return run;
  }
};
