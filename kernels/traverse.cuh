// The one traversal. Alignment, regions, masks, nodata and the choice of channels all end here.
//
// The image is a run of interleaved samples with no padding, read in 16-byte vectors. A *group* is the
// fewest whole vectors that hold whole pixels. A thread keeps its place within the group, so which
// channel each of its samples belongs to never changes.
//
// A launch's grid is slices × teams × layers. The teams share the image out; a layer is a page or a plane.
// A thread loads its next batch of vectors all at once, and visits this batch while those travel.
#pragma once
#include "common.cuh"

// The samples that equal one value. A float's zero has either sign.
struct Match {
  u64 bits, compared;
};

// Mirrors `Walk` in src/cuda/job.rs.
struct Walk {
  const uint4 *samples;
  u32 layer_vectors;
  u32 first_vector, end_vector;
  u32 step;   // The threads of all teams, rounded down to whole groups. The few others only help to merge.
  u32 channels, group_vectors;
  u32 tail_samples;  // A plain walk's last samples, which do not fill the vector at `end_vector`.
  u32 padding;
  Keying keying;

  // The rest is for a ragged walk: `rows` runs of `row_pixels`, `pitch` apart, each touching `row_groups`.
  u32 first_pixel, row_pixels, rows, pitch, row_groups, group_pixels_log2;
  const u32 *keep;   // A bit for each pixel, or null to keep all.
  u64 channel_bits;  // Bit i chooses channel `first_channel + i`. The chosen are the launch's lanes.
  Match nodata, transparent;
  u32 first_channel, keep_layer_words;
  u32 has_nodata, has_alpha;  // The alpha is the last of four channels.
};

INLINE u32 thread_in_teams() { return blockIdx.y * blockDim.x + threadIdx.x; }

// Both walks call `visitor.prepare(lanes)` once in every thread, with the lane of each of a vector's samples,
// and then `visitor.visit(vector, keep)`, with a bit for each sample that counts.

// Every sample of a run that starts on a group.
template <int BYTES> struct PlainWalk {
  static constexpr int N = Width<BYTES>::PER_VECTOR;

  template <class Visitor> static INLINE void run(const Walk &walk, Visitor &visitor) {
    const uint4 *samples = walk.samples;
    const u32 thread = thread_in_teams(), layer = blockIdx.z * walk.layer_vectors, end = layer + walk.end_vector;
    u32 at = thread < walk.step ? layer + walk.first_vector + thread : end + 1;

    // The first loads travel while the counters are cleared.
    constexpr int BATCH = Visitor::BATCH;
    uint4 next[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      if (at + k * walk.step < end) next[k] = __ldg(samples + (at + k * walk.step));

    u32 lanes[N], channel = thread * N % walk.channels;
#pragma unroll
    for (int k = 0; k < N; k++, channel = channel + 1 == walk.channels ? 0 : channel + 1) lanes[k] = channel;
    visitor.prepare(lanes);
    __syncthreads();

    while (at < end) {
      uint4 now[BATCH];
#pragma unroll
      for (int k = 0; k < BATCH; k++) now[k] = next[k];
#pragma unroll
      for (int k = 0; k < BATCH; k++)
        if (at + (BATCH + k) * walk.step < end) next[k] = __ldg(samples + (at + (BATCH + k) * walk.step));
#pragma unroll
      for (int k = 0; k < BATCH; k++)
        if (at < end) visitor.visit(now[k], low_bits(N)), at += walk.step;
    }
    if (unlikely(at == end && walk.tail_samples)) visitor.visit(__ldg(samples + at), low_bits(walk.tail_samples));
    __syncthreads();
  }
};

// Any rectangle, channels and filters.
template <int BYTES> class RaggedWalk {
  static constexpr int N = Width<BYTES>::PER_VECTOR;

  const Walk &walk;
  u32 place, first_pixel_in_group, phase;

  struct Fetched {
    uint4 vector;
    u32 keep_word;
    u32 inside;  // The group's pixels inside the row, and above them the group's place in `keep_word`.
  };

 public:
  template <class Visitor> static INLINE void run(const Walk &walk, Visitor &visitor) {
    RaggedWalk self(walk);
    const u32 first_group = thread_in_teams() / walk.group_vectors, group_step = walk.step / walk.group_vectors;
    const u32 row_step = group_step / walk.row_groups, column_step = group_step % walk.row_groups;
    u32 row = first_group < group_step ? first_group / walk.row_groups : walk.rows, column = first_group % walk.row_groups;

    auto fetch_next = [&] {
      const Fetched fetched = self.fetch(row, column);
      row += row_step, column += column_step;
      if (column >= walk.row_groups) column -= walk.row_groups, row++;
      return fetched;
    };

    bool is_over = row >= walk.rows;
    Fetched next[2] = {fetch_next(), fetch_next()};
    const u32 chosen = self.prepare(visitor);
    __syncthreads();

    while (!is_over) {
      Fetched now[2] = {next[0], next[1]};
      is_over = row >= walk.rows;
      next[0] = fetch_next(), next[1] = fetch_next();
#pragma unroll 1
      for (int k = 0; k < 2; k++, now[0] = now[1]) self.visit(visitor, now[0], chosen);
    }
    __syncthreads();
  }

 private:
  template <class Visitor> INLINE void visit(Visitor &visitor, const Fetched &fetched, u32 keep) const {
    const u32 pixels = fetched.keep_word >> (fetched.inside >> 16) & fetched.inside & 0xffff;
    if (!pixels) return;
    if (pixels != low_bits(1 << walk.group_pixels_log2)) keep &= samples_of(pixels);
    if (walk.has_nodata) keep &= ~nodata_in(fetched.vector);
    if (walk.has_alpha) keep &= ~transparent_in(fetched.vector);
    // Whole vectors are common, and cheaper; but a warp that had both kinds would pay for both.
    if (__any_sync(__activemask(), keep != low_bits(N))) visitor.visit(fetched.vector, keep);
    else visitor.visit(fetched.vector, low_bits(N));
  }

  INLINE RaggedWalk(const Walk &walk) : walk(walk) {
    place = thread_in_teams() % walk.group_vectors;
    first_pixel_in_group = place * N / walk.channels;
    phase = place * N - first_pixel_in_group * walk.channels;
  }

  // Gives a bit for each of this thread's samples whose channel is chosen.
  template <class Visitor> INLINE u32 prepare(Visitor &visitor) const {
    u32 lanes[N], channel = phase, chosen = 0;
#pragma unroll
    for (int k = 0; k < N; k++, channel = channel + 1 == walk.channels ? 0 : channel + 1) {
      const u32 bit = channel - walk.first_channel;
      const bool is_chosen = bit < 64 && (walk.channel_bits >> bit & 1);
      lanes[k] = is_chosen ? __popcll(walk.channel_bits << (63 - bit)) - 1 : 0;
      chosen |= u32(is_chosen) << k;
    }
    visitor.prepare(lanes);
    return chosen;
  }

  INLINE Fetched fetch(u32 row, u32 column) const {
    const u32 start = walk.first_pixel + row * walk.pitch, group = (start >> walk.group_pixels_log2) + column;
    const u32 pixel = group << walk.group_pixels_log2, at = group * walk.group_vectors + place;
    const int before = max(int(start - pixel), 0), through = min(int(start + walk.row_pixels - pixel), 1 << walk.group_pixels_log2);
    Fetched fetched{uint4{}, ~0u, 0};
    if (row < walk.rows && before < through) {
      fetched.vector = __ldg(walk.samples + (blockIdx.z * walk.layer_vectors + at));
      if (walk.keep) fetched.keep_word = __ldg(walk.keep + (blockIdx.z * walk.keep_layer_words + pixel / 32));
      fetched.inside = (low_bits(through) & ~low_bits(before)) | pixel % 32 << 16;
    }
    return fetched;
  }

  // From a bit for each pixel of the group to a bit for each sample of this thread's vector.
  INLINE u32 samples_of(u32 pixels) const {
    if (walk.channels == 1) return pixels;
    pixels >>= first_pixel_in_group;
    const u32 whole_pixel = low_bits(min(walk.channels, u32(N)));
    u32 start = walk.channels - phase, samples = pixels & 1 ? low_bits(min(start, u32(N))) : 0;
#pragma unroll 1
    for (; start < N; start += walk.channels) pixels >>= 1, samples |= (pixels & 1) * whole_pixel << start;
    return samples;
  }

  static INLINE bool is_in(const Match &match, uint4 vector, int k) {
    typedef typename Width<BYTES>::Word Word;
    return !((Width<BYTES>::at(vector, k) ^ Word(match.bits)) & Word(match.compared));
  }

  INLINE u32 nodata_in(uint4 vector) const {
    u32 found = 0;
#pragma unroll
    for (int k = 0; k < N; k++) found |= u32(is_in(walk.nodata, vector, k)) << k;
    return found;
  }

  INLINE u32 transparent_in(uint4 vector) const {
    u32 found = 0;
#pragma unroll
    for (int k = 3; k < N; k += 4) found |= is_in(walk.transparent, vector, k) ? 15 << (k - 3) : 0;
    return found;
  }
};
