// From a sample's bits to its slot in a table. The formulas and their proofs are in src/binning/guess.rs.
#pragma once
#include "common.cuh"

// Mirrors `Table` in src/cuda/job.rs. The slots are: below, one for each run, above, NaN.
struct Table {
  const void *starts;  // The first key of each run, as a `Width::Word`.
  const u32 *cells;
  u64 first, last, first_bits;
  u64 lowest_number, highest_number;
  u64 guide_low, guide_high;
  u32 runs, slots;
  u32 multiplier;
  float scale, margin;
  u32 guide_shift, cell_count;
  u32 staged_at;  // Where in shared memory the starts and cells are copied to, or 0 if they are not.
};

template <int SAMPLE_BYTES> struct Classifier {
  static constexpr int BYTES = SAMPLE_BYTES;
  typedef typename Width<BYTES>::Word Word;
  const Table &table;
  const Keying &keying;

  INLINE void stage() {}
  INLINE bool is_outside(Word key) const { return key - Word(table.first) > Word(table.last) - Word(table.first); }
  INLINE u32 outside_slot(Word key) const {
    if (key < Word(table.lowest_number) || key > Word(table.highest_number)) return table.runs + 2;
    return key < Word(table.first) ? 0 : table.runs + 1;
  }
};

// A slot for each bit pattern.
template <int BYTES> struct ByValue : Classifier<BYTES> {
  INLINE u32 slot(u32 bits) const { return bits; }
};

// Even runs of 16-bit integers, with no table at all.
struct Scaled : Classifier<2> {
  INLINE u32 slot(u32 bits) const {
    const int offset = int(bits ^ u32(keying.flip)) - int(table.first);
    // Any offset under 0 comes to run −1; the quadrupling turns the shift by 30 into a high multiply.
    const int run = __mulhi(max(offset, -1) * 4, int(table.multiplier));
    return (offset > int(table.last - table.first) ? table.runs : offset < 0 ? -1 : run) + 1;
  }
};

// Even runs of wider samples: multiply, and look at the table only when near an edge.
template <int BYTES> struct Even : Classifier<BYTES> {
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
    // Adding 2^23 rounds to a whole number, and leaves it in the low bits.
    const float position = distance(bits) * table.scale, rounded = fminf(position, float(table.runs - 1)) + 8388608.f;
    const float past = position - (rounded - 8388608.f);
    const u32 edge = __float_as_uint(rounded) & 0x7fffff;
    if (fabsf(past) > table.margin) return edge + (past > 0);
    return edge + (key >= __ldg((const Word *)table.starts + edge));
  }
};

// Any runs: a guide narrows them down to a few, and a binary search does the rest.
template <int BYTES> struct Guided : Classifier<BYTES> {
  typedef typename Width<BYTES>::Word Word;
  const Word *starts;
  const u32 *cells;

  INLINE void stage() {
    const Table &table = this->table;
    starts = (const Word *)table.starts, cells = table.cells;
    if (!table.staged_at) return;
    // The host puts the cells right after the starts, and pads both to whole vectors.
    const u32 start_words = cells - (const u32 *)starts;
    uint4 *copy = (uint4 *)(shared_words + table.staged_at);
    for (u32 i = threadIdx.x; i < (start_words + table.cell_count + 3) / 4; i += blockDim.x) copy[i] = __ldg((const uint4 *)starts + i);
    starts = (const Word *)copy, cells = (const u32 *)copy + start_words;
  }

  INLINE u32 slot(Word bits) const {
    const Table &table = this->table;
    const Word key = this->keying.template key<BYTES>(bits);
    const u32 index = (min(max(key, Word(table.guide_low)), Word(table.guide_high)) - Word(table.guide_low)) >> table.guide_shift;
    u32 run = cells[index];
    if (run >> 24) {
      const u32 more = run >> 24;
      run &= 0xffffff;
      u32 last = more == 255 ? cells[index + 1] & 0xffffff : run + more;
      do {
        const u32 middle = (run + last + 1) / 2;
        if (key >= starts[middle]) run = middle;
        else last = middle - 1;
      } while (run < last);
    }
    return this->is_outside(key) ? this->outside_slot(key) : run + 1;
  }
};
