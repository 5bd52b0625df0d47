// The walk over any rectangle and channels, with any filters.
#pragma once
#include "walk.cuh"

template <class Source> class RaggedWalk {
  static constexpr int BYTES = Source::BYTES, N = Width<BYTES>::PER_VECTOR, BATCH = Source::MOST_BATCH < 2 ? 1 : 2;

  const Walk &walk;
  const Source source;
  u32 first_vector;  // This thread's, in its layer's first group.
  u32 first_pixel_in_group, first_channel;
  u32 row, column;

  struct Fetched {
    typename Source::Loaded loaded;
    u32 keep_word = ~0u;
    u32 inside;  // The group's place in `keep_word`, and from bit 16 on its pixels that are inside the row.
  };

 public:
  template <class Visitor> static INLINE void run(const Walk &walk, Visitor &visitor) {
    RaggedWalk self(walk);
    bool is_over = self.row >= walk.rows;
    Fetched next[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) self.fetch(next[k]);
    const u32 chosen = self.prepare(visitor);
    __syncthreads();

    while (!is_over) {
      Fetched now[BATCH];
      is_over = self.row >= walk.rows;
#pragma unroll
      for (int k = 0; k < BATCH; k++) now[k] = next[k], self.fetch(next[k]);
#pragma unroll 1
      for (int k = 0; k < BATCH; k++, now[0] = now[BATCH - 1]) self.visit(visitor, now[0], chosen);
    }
    __syncthreads();
  }

 private:
  INLINE RaggedWalk(const Walk &walk) : walk(walk), source{walk} {
    const u32 thread = thread_in_teams(), group = thread / walk.group_vectors, place = thread - group * walk.group_vectors;
    first_vector = blockIdx.z * walk.layer_vectors + place;
    first_pixel_in_group = place * N / source.channels();
    first_channel = place * N - first_pixel_in_group * source.channels();
    row = thread < walk.step ? group / walk.row_groups : walk.rows;
    column = group % walk.row_groups;
  }

  // Gives a bit for each of this thread's samples whose channel is chosen.
  template <class Visitor> INLINE u32 prepare(Visitor &visitor) const {
    u32 lanes[N], chosen = low_bits(N);
    number_channels(first_channel, source.channels(), lanes);
    if (source.channels() > 1 && walk.channel_bits)
#pragma unroll
      for (int k = 0; k < N; k++) {
        const u32 bit = lanes[k] - walk.first_channel;
        const bool is_chosen = bit < 64 && (walk.channel_bits >> bit & 1);
        lanes[k] = is_chosen ? __popcll(walk.channel_bits << (63 - bit)) - 1 : 0;
        chosen ^= u32(!is_chosen) << k;
      }
    visitor.prepare(lanes);
    return chosen;
  }

  // Starts loading this thread's next vector, and steps on.
  INLINE void fetch(Fetched &fetched) {
    const u32 start = walk.first_pixel + row * walk.pitch, group = (start >> walk.group_pixels_log2) + column;
    const u32 pixel = group << walk.group_pixels_log2;
    const int before = start - pixel, beyond = walk.group_less_row - before;
    const u32 inside = (row < walk.rows ? ~0u : 0) << max(before, 0) & __funnelshift_rc(walk.whole_group, 0, max(beyond, 0));
    fetched.inside = __byte_perm(pixel, inside, 0x5410);
    if (inside) source.load(first_vector + group * walk.group_vectors, fetched.loaded);
    if (inside && walk.keep) fetched.keep_word = __ldg(walk.keep + (blockIdx.z * walk.keep_layer_words + pixel / 32));
    row += walk.row_step, column += walk.column_step;
    if (column >= walk.row_groups) column -= walk.row_groups, row++;
  }

  template <class Visitor> INLINE void visit(Visitor &visitor, const Fetched &fetched, u32 keep) const {
    const u32 pixels = __funnelshift_r(fetched.keep_word, 0, fetched.inside) & fetched.inside >> 16;
    if (!pixels) return;
    const uint4 vector = source.vector(fetched.loaded);
    if (pixels != walk.whole_group) keep &= samples_of(pixels);
    if (walk.has_nodata && has_nodata(vector)) keep &= ~nodata_in(vector);
    if (walk.has_alpha) keep &= ~transparent_in(vector);
    // Whole vectors are common, and cheaper; but a warp that had both kinds would pay for both.
    if (__any_sync(__activemask(), keep != low_bits(N))) visitor.visit(vector, keep);
    else visitor.visit(vector, low_bits(N));
  }

  // From a bit for each pixel of the group to a bit for each sample of this thread's vector. Three steps move
  // eight bits apart, by halves. A pixel of more than 16 samples is taken as its last 16.
  INLINE u32 samples_of(u32 pixels) const {
    if (source.channels() == 1) return pixels;
    u32 bits = pixels >> first_pixel_in_group & 0xff;
#pragma unroll
    for (int k = 0; k < 3; k++) bits = (bits | bits * walk.spread_factors[k]) & walk.spread_masks[k];
    const u32 span = min(source.channels(), 16);
    return bits * low_bits(span) >> max(int(first_channel + span - source.channels()), 0);
  }

  static INLINE bool is_in(const Match &match, uint4 vector, int k) {
    typedef typename Width<BYTES>::Word Word;
    return !((Width<BYTES>::at(vector, k) ^ Word(match.bits)) & Word(match.compared));
  }

  // A quick look at narrow samples, a word at a time: taking 1 from each borrows only if one of them is 0.
  INLINE bool has_nodata(uint4 vector) const {
    if constexpr (BYTES > 2) return true;
    constexpr u32 ONES = BYTES == 1 ? 0x01010101 : 0x00010001;
    u32 borrows = 0;
#pragma unroll
    for (int k = 0; k < 4; k++) {
      const u32 differences = (Width<4>::at(vector, k) ^ u32(walk.nodata.bits)) & u32(walk.nodata.compared);
      borrows |= (differences - ONES) & ~differences;
    }
    return borrows & ONES << (8 * BYTES - 1) % 32;
  }

  INLINE u32 nodata_in(uint4 vector) const {
    const Match first{walk.nodata.bits, walk.nodata.compared & Width<BYTES>::ALL_BITS};
    u32 found = 0;
#pragma unroll
    for (int k = 0; k < N; k++) found |= u32(is_in(first, vector, k)) << k;
    return found;
  }

  INLINE u32 transparent_in(uint4 vector) const {
    u32 found = 0;
#pragma unroll
    for (int k = 3; k < N; k += 4) found |= is_in(walk.transparent, vector, k) ? 15 << (k - 3) : 0;
    return found;
  }
};
