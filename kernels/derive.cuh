// Luma, value, saturation and hue of one pixel: src/cpu/derive.rs, operation for operation.
// The kernels are compiled with no fused multiply-add and with exact division, so the bits are the same.
#pragma once
#include "common.cuh"

enum Derived : u32 { LUMA, VALUE, SATURATION, HUE };

INLINE float quotient(float dividend, float divisor) { return dividend / divisor; }
INLINE double quotient(double dividend, double divisor) { return dividend / divisor; }

// The same for whole numbers of at most 16 bits. One correction brings a reciprocal that is good to an ulp to
// within 2^-20 ulp of the quotient, and no such quotient is within 2^-17 ulp of where rounding turns.
INLINE float quotient(int dividend, int divisor) {
  const float reciprocal = rough_reciprocal(divisor), rough = dividend * reciprocal;
  return __fmaf_rn(__fmaf_rn(-rough, divisor, dividend), reciprocal, rough);
}

template <class T> INLINE T largest(T r, T g, T b) { return r != r ? r : g != g ? g : b != b ? b : max(max(r, g), b); }

// `T` is a float type, or `int` for samples of at most 16 bits, whose differences are exact either way.
template <class T> INLINE auto derive_float(Derived derived, T r, T g, T b) {
  typedef decltype(quotient(r, r)) F;
  if (derived == LUMA) return (F(0.2126) * r + F(0.7152) * g) + F(0.0722) * b;
  const T top = largest(r, g, b), chroma = top - min(min(r, g), b);
  if (derived == VALUE) return F(top);
  if (derived == SATURATION) return top == 0 ? F(top) : quotient(chroma, top);
  const T rise = top == r ? g - b : top == g ? b - r : r - g;
  const F sector = top == r ? (g < b ? F(360) : F(0)) : top == g ? F(120) : F(240);
  return quotient(rise, chroma) * 60 + sector;
}

// The weights add up to one, so this holds for keys as it does for values.
template <int BYTES, class Word> INLINE Word integer_luma(Word r, Word g, Word b) {
  auto weighted = [](u64 r, u64 g, u64 b) { return 2126 * r + 7152 * g + 722 * b; };
  if constexpr (BYTES <= 2) return (2126 * r + 7152 * g + 722 * b + 5000) / 10000;
  else if constexpr (BYTES == 4) return (weighted(r, g, b) + 5000) / 10000;
  else return weighted(r / 10000, g / 10000, b / 10000) + (weighted(r % 10000, g % 10000, b % 10000) + 5000) / 10000;
}

// The number that `bits` stand for, in the float type in which colours of that width are worked out.
template <int BYTES> INLINE auto number_of(typename Width<BYTES>::Word bits, const Keying &keying) {
  typedef typename Choose<BYTES <= 2, float, double>::Type F;
  constexpr int SPARE = 8 * (sizeof(bits) - BYTES);
  if (keying.flip_if_negative) {
    if constexpr (BYTES == 8) return __longlong_as_double(bits);
    else if constexpr (BYTES == 2) {
      float single;
      asm("cvt.f32.f16 %0, %1;" : "=f"(single) : "h"(u16(bits)));
      return single;
    }
  }
  typedef typename Choose<BYTES == 8, long long, int>::Type Signed;
  return keying.flip ? F(Signed(bits << SPARE) >> SPARE) : F(bits);
}
