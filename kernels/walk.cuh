// A walk goes over an image's samples. Alignment, regions, masks, nodata and the choice of channels all end
// in one of the two: plain_walk.cuh and ragged_walk.cuh.
//
// The image is a run of interleaved samples with no padding, read in 16-byte vectors. A *group* is the
// fewest whole vectors that hold whole pixels. A thread keeps its place within the group, so which
// channel each of its samples belongs to never changes.
//
// A launch's grid is slices × teams × layers. The teams share the image out; a layer is a page or a plane.
// A thread loads its next batch of vectors all at once, and visits this batch while those travel.
//
// Both walks call `visitor.prepare(lanes)` once in every thread, with the lane of each of a vector's samples,
// and then `visitor.visit(vector, keep)`, with a bit for each sample that counts.
#pragma once
#include "common.cuh"

// The samples that equal one value. A float's zero has either sign.
struct Match {
  u64 bits, compared;
};

// Mirrors `Walk` in src/cuda/job.rs.
struct Walk {
  const void *samples;
  u32 layer_vectors;
  u32 first_vector, end_vector;
  u32 step;  // The threads of all teams, rounded down to whole groups. The few others only help to merge.
  u32 channels, group_vectors;
  u32 tail_samples;  // A plain walk's last samples, which do not fill the vector at `end_vector`.

  // For deriving.cuh: which channel, the samples from one pixel to the next, and from one chunk to the next.
  u32 derived, pixel_stride, chunk_stride;
  Keying keying;

  // The rest is for a ragged walk: `rows` runs of pixels, `pitch` apart, each touching `row_groups`.
  u32 first_pixel, rows, pitch, row_groups, group_pixels_log2;
  int group_less_row;         // A group's pixels, less a row's.
  u32 whole_group, padding;   // A bit for each pixel of a group.
  u32 row_step, column_step;  // `step` in rows, and the groups that are left over.
  const u32 *keep;            // A bit for each pixel, or null to keep all.
  u64 channel_bits;           // Bit i chooses channel `first_channel + i`, and no bit all. The chosen are the lanes.
  Match nodata, transparent;  // Narrow nodata is repeated to fill 32 bits.
  u32 first_channel, keep_layer_words;
  u32 has_nodata, has_alpha;  // The alpha is the last of four channels.
  u32 spread_factors[3], spread_masks[3];
};

// A *source* is where a walk's vectors come from. This one has them in memory; deriving.cuh has the other.
template <int SAMPLE_BYTES> struct Stored {
  static constexpr int BYTES = SAMPLE_BYTES, MOST_BATCH = 4;
  typedef uint4 Loaded;
  const Walk &walk;

  INLINE u32 channels() const { return walk.channels; }
  INLINE void load(u32 at, Loaded &loaded) const { loaded = __ldg((const uint4 *)walk.samples + at); }
  INLINE uint4 vector(const Loaded &loaded) const { return loaded; }
};

INLINE u32 thread_in_teams() { return blockIdx.y * blockDim.x + threadIdx.x; }

// The channel of each of a vector's samples.
template <int N> INLINE void number_channels(u32 first, u32 channels, u32 (&numbers)[N]) {
#pragma unroll
  for (int k = 0; k < N; k++, first = first + 1 == channels ? 0 : first + 1) numbers[k] = first;
}
