// Steps that look at whole pixels, ahead of a count: which pixels to keep, and the derived channels that
// deriving.cuh does not serve.
// They leave a bit map or a gray image, so every strategy serves these requests as it serves any other.
#include "derive.cuh"

// Mirrors `PixelJob` in src/cuda/job.rs.
struct PixelJob {
  const void *sources[4];  // The first samples of red, green, blue and alpha; null where not looked at.
  const u32 *mask;
  void *out;
  Keying keying;
  KeySpan nodata, transparent;
  u32 stride;  // Samples from one pixel to the next.
  u32 first_pixel, end_pixel;  // Multiples of 32.
  Derived derived;
};

template <int BYTES> INLINE auto load(const PixelJob &job, int source, u32 pixel) {
  typedef typename Choose<BYTES == 1, u8, typename Choose<BYTES == 2, u16, typename Width<BYTES>::Word>::Type>::Type Stored;
  return typename Width<BYTES>::Word(__ldg((const Stored *)job.sources[source] + pixel * job.stride));
}

// A warp takes eight words of the bit map at a time, and a thread one bit of each.
template <int BYTES> INLINE void find_kept(const PixelJob &job) {
  constexpr int WORDS = 8;
  const u32 thread = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x * WORDS;
  for (u32 start = job.first_pixel + thread / 32 * 32 * WORDS; start < job.end_pixel; start += step) {
    u32 dropped = 0, word = 0;
#pragma unroll
    for (int source = 0; source < 4; source++) {
      if (!job.sources[source]) continue;
      const KeySpan &span = source == 3 ? job.transparent : job.nodata;
#pragma unroll
      for (int k = 0; k < WORDS; k++) {
        const u32 pixel = min(start + k * 32, job.end_pixel - 32) + thread % 32;
        dropped |= u32(span.holds<BYTES>(job.keying.key<BYTES>(load<BYTES>(job, source, pixel)))) << k;
      }
    }
#pragma unroll
    for (int k = 0; k < WORDS; k++) {
      const u32 kept = __ballot_sync(WHOLE_WARP, !(dropped >> k & 1));
      if (thread % 32 == k) word = kept;
    }
    const u32 index = start / 32 + thread % 32;
    if (thread % 32 < WORDS && index < job.end_pixel / 32) ((u32 *)job.out)[index] = word & (job.mask ? job.mask[index] : ~0u);
  }
}

// A thread's share of pixels, as many as fill a vector, with their three channels apart.
template <int BYTES> struct Pixels {
  typedef typename Width<BYTES>::Word Word;
  static constexpr int N = Width<BYTES>::PER_VECTOR;
  Word rgb[3][N];

  INLINE Pixels(const PixelJob &job, u32 first) {
    const u8 *red = (const u8 *)job.sources[0];
    const bool leads_pixel = u64(red) % 16 == 0 && job.sources[1] == red + BYTES && job.sources[2] == red + 2 * BYTES;
    if (leads_pixel && job.stride == 3) load_interleaved<3>((const uint4 *)red + first / N * 3);
    else if (leads_pixel && job.stride == 4) load_interleaved<4>((const uint4 *)red + first / N * 4);
    else
#pragma unroll
      for (int k = 0; k < 3 * N; k++) rgb[k % 3][k / 3] = load<BYTES>(job, k % 3, first + k / 3);
  }

  template <int STRIDE> INLINE void load_interleaved(const uint4 *at) {
    uint4 vectors[STRIDE];
#pragma unroll
    for (int k = 0; k < STRIDE; k++) vectors[k] = __ldg(at + k);
#pragma unroll
    for (int k = 0; k < STRIDE * N; k++)
      if (k % STRIDE < 3) rgb[k % STRIDE][k / STRIDE] = Width<BYTES>::at(vectors[k / N], k % N);
  }

  // Stores `value(r, g, b)` of each pixel as `OUT_BYTES`.
  template <int OUT_BYTES, class Value> INLINE void store(const PixelJob &job, u32 first, Value value) const {
    u32 words[N * OUT_BYTES / 4] = {};
#pragma unroll
    for (int k = 0; k < N; k++) {
      const auto bits = value(rgb[0][k], rgb[1][k], rgb[2][k]);
      if constexpr (OUT_BYTES == 8) words[2 * k] = u32(bits), words[2 * k + 1] = u32(u64(bits) >> 32);
      else words[k * OUT_BYTES / 4] |= u32(bits) << k * OUT_BYTES % 4 * 8;
    }
    u8 *out = (u8 *)job.out + u64(first) * OUT_BYTES;
    if constexpr (N * OUT_BYTES == 8) *(uint2 *)out = uint2{words[0], words[1]};
    else
#pragma unroll
      for (int k = 0; k < N * OUT_BYTES / 4; k += 4) ((uint4 *)out)[k / 4] = uint4{words[k], words[k + 1], words[k + 2], words[k + 3]};
  }
};

template <int BYTES> INLINE void derive(const PixelJob &job) {
  typedef typename Width<BYTES>::Word Word;
  constexpr int N = Width<BYTES>::PER_VECTOR;
  const u32 first = job.first_pixel + (blockIdx.x * blockDim.x + threadIdx.x) * N;
  if (first >= job.end_pixel) return;
  const Pixels<BYTES> pixels(job, first);
  const Word flip = Word(job.keying.flip);
  const bool is_float = BYTES > 1 && job.keying.flip_if_negative;
  auto in_floats = [&](Word r, Word g, Word b) {
    return derive_float(job.derived, number_of<BYTES>(r, job.keying), number_of<BYTES>(g, job.keying), number_of<BYTES>(b, job.keying));
  };
  if (!is_float && job.derived == LUMA) {
    pixels.template store<BYTES>(job, first, [&](Word r, Word g, Word b) { return integer_luma<BYTES>(r ^ flip, g ^ flip, b ^ flip) ^ flip; });
  } else if (!is_float && job.derived == VALUE) {
    pixels.template store<BYTES>(job, first, [&](Word r, Word g, Word b) { return max(max(r ^ flip, g ^ flip), b ^ flip) ^ flip; });
  } else if (BYTES == 4 && is_float) {
    pixels.template store<4>(job, first, [&](Word r, Word g, Word b) {
      return __float_as_uint(derive_float(job.derived, __uint_as_float(r), __uint_as_float(g), __uint_as_float(b)));
    });
  } else if (BYTES == 8 && job.derived <= VALUE) {
    pixels.template store<8>(job, first, [&](Word r, Word g, Word b) { return __double_as_longlong(in_floats(r, g, b)); });
  } else {
    pixels.template store<4>(job, first, [&](Word r, Word g, Word b) { return __float_as_uint(float(in_floats(r, g, b))); });
  }
}

extern "C" __global__ void kept_1(const PixelJob job) { find_kept<1>(job); }
extern "C" __global__ void kept_2(const PixelJob job) { find_kept<2>(job); }
extern "C" __global__ void kept_4(const PixelJob job) { find_kept<4>(job); }
extern "C" __global__ void kept_8(const PixelJob job) { find_kept<8>(job); }
extern "C" __global__ void derive_1(const PixelJob job) { derive<1>(job); }
extern "C" __global__ void derive_2(const PixelJob job) { derive<2>(job); }
extern "C" __global__ void derive_4(const PixelJob job) { derive<4>(job); }
extern "C" __global__ void derive_8(const PixelJob job) { derive<8>(job); }
