// The source that makes a derived channel's vectors as a walk goes, so that they never reach memory.
// It serves the common images: unsigned 8 and 16 bits or f32, as RGB, RGBA or three planes.
// pixels.cu writes out the derived channels of any other.
#pragma once
#include "count.cuh"
#include "derive.cuh"

// `STORED_BYTES` wide samples give `VALUE_BYTES` wide values.
template <int STORED_BYTES, int VALUE_BYTES> struct Deriving {
  // A *chunk* is as many stored samples as a vector has values.
  static constexpr int BYTES = VALUE_BYTES, N = Width<BYTES>::PER_VECTOR, CHUNK_WORDS = N * STORED_BYTES / 4;
  static constexpr int MOST_BATCH = CHUNK_WORDS == 4 ? 1 : 2;
  typedef typename Choose<CHUNK_WORDS == 4, uint4, typename Choose<CHUNK_WORDS == 2, uint2, u32>::Type>::Type Chunk;
  const Walk &walk;

  union Loaded {
    Chunk chunks[4];
    u32 words[4 * CHUNK_WORDS];
  };

  INLINE u32 channels() const { return 1; }

  INLINE void load(u32 at, Loaded &loaded) const {
    const Chunk *first = (const Chunk *)walk.samples + at * walk.pixel_stride;
#pragma unroll
    for (int k = 0; k < 3; k++) loaded.chunks[k] = __ldg(first + k * walk.chunk_stride);
    if (walk.pixel_stride == 4) loaded.chunks[3] = __ldg(first + 3);
  }

  INLINE uint4 vector(const Loaded &loaded) const {
    if (walk.pixel_stride == 3) return vector<3, 1>(loaded);
    return walk.pixel_stride == 4 ? vector<4, 1>(loaded) : vector<1, N>(loaded);
  }

  // Each branch names its kind, so that no choice is left for each pixel.
  template <int PIXEL_STRIDE, int CHANNEL_STRIDE> INLINE uint4 vector(const Loaded &loaded) const {
    auto as = [&](Derived derived) {
      u32 words[4] = {};
#pragma unroll
      for (int k = 0; k < N; k++) {
        auto sample = [&](int channel) { return Width<STORED_BYTES>::at(loaded.words, k * PIXEL_STRIDE + channel * CHANNEL_STRIDE); };
        words[k * BYTES / 4] += value(derived, sample(0), sample(1), sample(2)) << k * BYTES % 4 * 8;
      }
      return uint4{words[0], words[1], words[2], words[3]};
    };
    if (BYTES == STORED_BYTES && (BYTES < 4 || walk.derived <= VALUE)) return walk.derived == LUMA ? as(LUMA) : as(VALUE);
    return walk.derived == HUE ? as(HUE) : as(SATURATION);
  }

  static INLINE u32 value(Derived derived, u32 r, u32 g, u32 b) {
    if constexpr (BYTES < 4) return derived == LUMA ? integer_luma<BYTES>(r, g, b) : max(max(r, g), b);
    else if constexpr (STORED_BYTES < 4) return __float_as_uint(derive_float<int>(derived, r, g, b));
    else return __float_as_uint(derive_float(derived, __uint_as_float(r), __uint_as_float(g), __uint_as_float(b)));
  }
};

typedef Deriving<1, 1> BytesOfBytes;
typedef Deriving<2, 2> WordsOfWords;
typedef Deriving<1, 4> SinglesOfBytes;
typedef Deriving<2, 4> SinglesOfWords;
typedef Deriving<4, 4> SinglesOfSingles;

// Hues and saturations are quotients of small numbers, so nearly every warp has one on an edge.
#define DERIVING_ENTRIES(Add)                                     \
  BOTH_WALKS(values_1_of_1, BytesOfBytes, ByValue<1>, Add)        \
  BOTH_WALKS(scaled_2_of_2, WordsOfWords, Scaled, Add)            \
  BOTH_WALKS(singles_of_1, SinglesOfBytes, NearestSingles, Add)   \
  BOTH_WALKS(singles_of_2, SinglesOfWords, NearestSingles, Add)   \
  BOTH_WALKS(singles_of_4, SinglesOfSingles, EvenSingles, Add)
