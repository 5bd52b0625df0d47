// Types and small helpers for all kernels. No system header is included, so NVRTC alone compiles them.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define INLINE __device__ __forceinline__

constexpr int MOST_THREADS = 1024;
constexpr u32 WHOLE_WARP = 0xffffffff;

extern __shared__ __align__(16) u32 shared_words[];

template <bool first, class A, class B> struct Choose { typedef A Type; };
template <class A, class B> struct Choose<false, A, B> { typedef B Type; };

// Samples of one width, as they lie in a 16-byte vector. Narrow ones are worked on in 32 bits.
template <int BYTES> struct Width {
  typedef typename Choose<BYTES == 8, u64, u32>::Type Word;
  static constexpr int PER_VECTOR = 16 / BYTES;
  static constexpr Word ALL_BITS = Word(~0ull >> (64 - 8 * BYTES));

  static INLINE Word at(const u32 *words, int k) {
    if constexpr (BYTES == 1) return __byte_perm(words[k / 4], 0, 0x4440 + k % 4);
    else if constexpr (BYTES == 2) return k % 2 ? words[k / 2] >> 16 : words[k / 2] & 0xffff;
    else if constexpr (BYTES == 4) return words[k];
    else return u64(words[2 * k + 1]) << 32 | words[2 * k];
  }

  static INLINE Word at(uint4 vector, int k) {
    const u32 words[4] = {vector.x, vector.y, vector.z, vector.w};
    return at(words, k);
  }
};

// How a sample's bits become its key, an unsigned integer that sorts as the samples do.
struct Keying {
  u64 flip, flip_if_negative;

  template <int BYTES> INLINE typename Width<BYTES>::Word key(typename Width<BYTES>::Word bits) const {
    typedef typename Width<BYTES>::Word Word;
    const Word ordered = bits ^ ((0 - (bits >> (8 * BYTES - 1))) & Word(flip_if_negative));
    // `flip` is at most the top bit. Where an add flips that too, it joins the arithmetic that follows.
    return BYTES == sizeof(Word) ? ordered + Word(flip) : ordered ^ Word(flip);
  }
};

// The keys from `first` to `first + extra`, wrapping around.
struct KeySpan {
  u64 first, extra;

  template <int BYTES> INLINE bool holds(typename Width<BYTES>::Word key) const {
    typedef typename Width<BYTES>::Word Word;
    return ((key - Word(first)) & Width<BYTES>::ALL_BITS) <= Word(extra);
  }
};

// `values[k]` for a `k` that is not known when compiling, which would otherwise put them in memory.
template <class T, int N> INLINE T pick(const T (&values)[N], int k) {
  T picked = values[0];
#pragma unroll
  for (int other = 1; other < N; other++) picked = k == other ? values[other] : picked;
  return picked;
}

INLINE u32 low_bits(int count) { return (1u << count) - 1; }

// This thread's one of `count` things, which is a power of two.
INLINE u32 own_among(u32 count) { return threadIdx.x & (count - 1); }

// Good to an ulp.
INLINE float rough_reciprocal(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

// Keeps the compiler from taking a sum apart, and so doing some of it again for each sample.
INLINE u32 computed_once(u32 value) {
  asm("mov.b32 %0, %0;" : "+r"(value));
  return value;
}

INLINE u64 computed_once(u64 value) {
  asm("mov.b64 %0, %0;" : "+l"(value));
  return value;
}

INLINE u32 *shared_word_at(u32 byte) { return (u32 *)((u8 *)shared_words + byte); }

// With a place known by its address, no sample pays for adding the start of shared memory.
INLINE u32 shared_address_of(u32 byte) { return computed_once(u32(__cvta_generic_to_shared(shared_word_at(byte)))); }
template <class T> INLINE T *at_shared_address(u32 address) { return (T *)__cvta_shared_to_generic(address); }

#define unlikely(condition) __builtin_expect(!!(condition), 0)

INLINE void prefetch(const void *address) { asm volatile("prefetch.global.L2 [%0];" : : "l"(address)); }

// `words` is rounded up to a multiple of 4.
INLINE void clear_shared(u32 words) {
#pragma unroll 1
  for (u32 i = threadIdx.x; i < (words + 3) / 4; i += blockDim.x) ((uint4 *)shared_words)[i] = uint4{};
}
