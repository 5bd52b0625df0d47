// The one traversal. Alignment, regions, masks, nodata and the choice of channels all end here.
//
// The image is a run of interleaved samples with no padding, read in 16-byte vectors. A *group* is the
// fewest whole vectors that hold whole pixels. A thread keeps its place within the group, so which
// channel each of its samples belongs to never changes.
#pragma once
#include "common.cuh"

// Mirrors `Walk` in src/cuda/job.rs.
struct Walk {
  const uint4 *samples;
  const u32 *keep;   // A bit for each pixel, or null to keep all.
  u64 channel_bits;  // Bit i chooses channel `first_channel + i`. The chosen are the launch's lanes.
  Keying keying;
  KeySpan nodata;
  u32 has_nodata, channels, first_channel;
  u32 group_vectors, group_pixels_log2;
  u32 layer_pixels;  // From one page to the next; blockIdx.y is the page.
  // The plain part: whole groups in which every sample counts.
  u32 plain_first_vector, plain_vectors;
  // The ragged part: `rows` runs of `row_pixels`, `pitch` apart, each touching at most `row_groups`.
  u32 first_pixel, row_pixels, rows, pitch, row_groups;
  u32 padding;
};

constexpr u32 NO_LANE = ~0u;

// Shares the image among `teams` blocks, of which this is number `team`. It calls `visitor.prepare` once
// in every thread, then `visitor.visit(vector, keep)` with a bit for each sample that counts.
template <int BYTES> class Traversal {
  static constexpr int N = Width<BYTES>::PER_VECTOR;
  static constexpr int IN_FLIGHT = 4, RAGGED_IN_FLIGHT = 3;

  const Walk &walk;
  u32 place, first_group, group_step, first_pixel_in_group, phase;
  u32 chosen = 0;

 public:
  INLINE Traversal(const Walk &walk, u32 team, u32 teams) : walk(walk) {
    const u32 thread = team * blockDim.x + threadIdx.x;
    first_group = thread / walk.group_vectors;
    place = thread - first_group * walk.group_vectors;
    group_step = teams * blockDim.x / walk.group_vectors;
  }

  template <class Visitor> INLINE void run(Visitor &visitor) {
    // The few threads that do not fill a group only help to prepare and merge.
    const bool is_idle = first_group >= group_step;
    const u32 step = group_step * walk.group_vectors, end = is_idle ? 0 : walk.plain_vectors;
    const u32 layer_start = (blockIdx.y * walk.layer_pixels >> walk.group_pixels_log2) * walk.group_vectors;
    const uint4 *plain = walk.samples + layer_start + walk.plain_first_vector;
    u32 at = first_group * walk.group_vectors + place;

    // The first loads travel while the counters are cleared.
    uint4 loaded[IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++)
      if (at + k * step < end) loaded[k] = __ldg(plain + (at + k * step));
    prepare(visitor);
    __syncthreads();

    while (at < end) {
#pragma unroll
      for (int k = 0; k < IN_FLIGHT; k++, at += step) {
        if (at >= end) break;
        const uint4 vector = loaded[k];
        if (at + IN_FLIGHT * step < end) loaded[k] = __ldg(plain + (at + IN_FLIGHT * step));
        visitor.visit(vector, low_bits(N));
      }
    }
    if (walk.rows && chosen && !is_idle) run_ragged(visitor);
    __syncthreads();
  }

 private:
  template <class Visitor> INLINE void prepare(Visitor &visitor) {
    first_pixel_in_group = place * N / walk.channels;
    phase = place * N - first_pixel_in_group * walk.channels;
    u32 lanes[N], channel = phase;
    if (walk.plain_vectors) {
      chosen = low_bits(N);
#pragma unroll
      for (int k = 0; k < N; k++, channel = channel + 1 == walk.channels ? 0 : channel + 1) lanes[k] = channel;
    } else {
#pragma unroll
      for (int k = 0; k < N; k++, channel = channel + 1 == walk.channels ? 0 : channel + 1) {
        const u32 bit = channel - walk.first_channel;
        const bool is_chosen = bit < 64 && (walk.channel_bits >> bit & 1);
        lanes[k] = is_chosen ? __popcll(walk.channel_bits << (63 - bit)) - 1 : NO_LANE;
        chosen |= u32(is_chosen) << k;
      }
    }
    visitor.prepare(lanes);
  }

  struct Fetched {
    uint4 vector;
    u32 keep_word;
    u32 inside;  // The group's pixels inside the row, and above them the group's place in `keep_word`.
  };

  template <class Visitor> INLINE void run_ragged(Visitor &visitor) {
    const u32 row_step = group_step / walk.row_groups, column_step = group_step % walk.row_groups;
    const u32 origin = blockIdx.y * walk.layer_pixels + walk.first_pixel;
    const int group_pixels = 1 << walk.group_pixels_log2;
    u32 row = first_group / walk.row_groups, column = first_group % walk.row_groups;

    auto fetch = [&](Fetched &fetched) {
      const u32 start = origin + row * walk.pitch, group = (start >> walk.group_pixels_log2) + column;
      const u32 pixel = group << walk.group_pixels_log2;
      const int before = max(int(start - pixel), 0), through = min(int(start + walk.row_pixels - pixel), group_pixels);
      fetched.inside = 0, fetched.keep_word = ~0u;
      if (row < walk.rows && before < through) {
        fetched.vector = __ldg(walk.samples + (group * walk.group_vectors + place));
        if (walk.keep) fetched.keep_word = __ldg(walk.keep + pixel / 32);
        fetched.inside = (low_bits(through) & ~low_bits(before)) | pixel % 32 << 16;
      }
      row += row_step, column += column_step;
      if (column >= walk.row_groups) column -= walk.row_groups, row++;
    };

    Fetched queue[RAGGED_IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < RAGGED_IN_FLIGHT; k++) queue[k].inside = queue[k].keep_word = 0;
    for (bool was_last = false; !was_last;) {
      was_last = row >= walk.rows;
#pragma unroll
      for (int k = 0; k < RAGGED_IN_FLIGHT; k++) {
        const uint4 vector = queue[k].vector;
        const u32 pixels = queue[k].keep_word >> (queue[k].inside >> 16) & queue[k].inside & 0xffff;
        fetch(queue[k]);
        if (!pixels) continue;
        u32 keep = chosen;
        if (pixels != low_bits(group_pixels)) keep &= samples_of(pixels);
        if (walk.has_nodata) keep &= ~nodata_in(vector);
        visitor.visit(vector, keep);
      }
    }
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

  INLINE u32 nodata_in(uint4 vector) const {
    u32 found = 0;
#pragma unroll
    for (int k = 0; k < N; k++) found |= u32(walk.nodata.holds<BYTES>(walk.keying.key<BYTES>(Width<BYTES>::at(vector, k)))) << k;
    return found;
  }
};
