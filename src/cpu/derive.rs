//! Luma, value, saturation and hue from red, green and blue. `kernels/derive.cuh` is the GPU's twin.

use num_traits::{AsPrimitive, Float};

use super::blocks::Buffer;
use super::isa::Isa;
use crate::image::{Sample, SampleType, with_sample_type};
use crate::request::{Derived, Signal};

/// One pixel's derived value, as the stored bits of the signal's value type.
#[inline(always)]
pub(crate) fn derive<T: Sample>(derived: Derived, rgb: [T; 3]) -> u64 {
    let [r, g, b] = rgb;
    match (derived, T::TYPE) {
        (Derived::Luma, SampleType::F64) => float_luma([r.to_f64(), g.to_f64(), b.to_f64()]).to_raw(),
        (Derived::Value, SampleType::F64) => largest([r.to_f64(), g.to_f64(), b.to_f64()]).to_raw(),
        (Derived::Luma, SampleType::F16 | SampleType::F32) => float_luma(singles(rgb)).to_raw(),
        (Derived::Value, SampleType::F16 | SampleType::F32) => largest(singles(rgb)).to_raw(),
        // The weights add up to one, so the luma of keys is the key of the luma.
        (Derived::Luma, _) => T::from_key(integer_luma::<T>([r.key(), g.key(), b.key()])).to_raw(),
        (Derived::Value, _) => T::from_key(r.key().max(g.key()).max(b.key())).to_raw(),
        (_, SampleType::F32) => colour(derived, singles(rgb)).to_raw(),
        _ if T::TYPE.is_narrow() => colour(derived, singles(rgb)).to_raw(),
        _ => (colour(derived, [r.to_f64(), g.to_f64(), b.to_f64()]) as f32).to_raw(),
    }
}

/// Exact, for the types on which it is used.
#[inline(always)]
fn singles<T: Sample>([r, g, b]: [T; 3]) -> [f32; 3] {
    [r.to_f64() as f32, g.to_f64() as f32, b.to_f64() as f32]
}

#[inline(always)]
fn integer_luma<T: Sample>([r, g, b]: [u64; 3]) -> u64 {
    let weighted = |r: u64, g: u64, b: u64| 2126 * r + 7152 * g + 722 * b;
    match size_of::<T>() {
        ..=2 => ((2126 * r as u32 + 7152 * g as u32 + 722 * b as u32 + 5000) / 10_000).into(),
        4 => (weighted(r, g, b) + 5000) / 10_000,
        _ => {
            weighted(r / 10_000, g / 10_000, b / 10_000)
                + (weighted(r % 10_000, g % 10_000, b % 10_000) + 5000) / 10_000
        }
    }
}

#[inline(always)]
fn float_luma<F: Float + 'static>([r, g, b]: [F; 3]) -> F
where
    f64: AsPrimitive<F>,
{
    (0.2126.as_() * r + 0.7152.as_() * g) + 0.0722.as_() * b
}

/// NaN if any of the three is.
#[inline(always)]
fn largest<F: Float>([r, g, b]: [F; 3]) -> F {
    if r.is_nan() | g.is_nan() | b.is_nan() { F::nan() } else { r.max(g).max(b) }
}

/// Saturation or hue.
#[inline(always)]
fn colour<F: Float + 'static>(derived: Derived, rgb: [F; 3]) -> F
where
    f64: AsPrimitive<F>,
{
    let ([r, g, b], max) = (rgb, largest(rgb));
    let chroma = max - r.min(g).min(b);
    if derived == Derived::Saturation {
        return if max == F::zero() { max } else { chroma / max };
    }
    let (rise, sector) = match () {
        () if max == r => (g - b, if g < b { 360.0 } else { 0.0 }),
        () if max == g => (b - r, 120.0),
        () => (r - g, 240.0),
    };
    rise / chroma * 60.0.as_() + sector.as_()
}

/// The derived values of a block, from its three gathered channels.
pub(super) fn derive_block<'a>(
    isa: Isa,
    derived: Derived,
    stored: SampleType,
    rgb: [&[u8]; 3],
    buffer: &'a mut Buffer,
) -> &'a [u8] {
    let value_type = Signal::Derived(derived, [0; 3]).value_type(stored);
    let bytes = rgb[0].len() / stored.bytes() * value_type.bytes();
    let out = &mut buffer.room(bytes)[..bytes];
    with_sample_type!(stored, T => derive_all::<T>(isa, derived, rgb.map(bytemuck::cast_slice), out));
    out
}

fn derive_all<T: Sample>(isa: Isa, derived: Derived, rgb: [&[T]; 3], out: &mut [u8]) {
    #[inline(always)]
    fn fill<T: Sample, Out: Sample>(derived: Derived, [r, g, b]: [&[T]; 3], out: &mut [u8]) {
        for (((out, &r), &g), &b) in bytemuck::cast_slice_mut(out).iter_mut().zip(r).zip(g).zip(b) {
            *out = Out::from_raw(derive(derived, [r, g, b]));
        }
    }
    // Each arm names its kind, so that the loop is compiled with no choice left in it.
    isa.run(
        #[inline(always)]
        || match derived {
            Derived::Luma if T::TYPE == SampleType::F16 => fill::<T, f32>(Derived::Luma, rgb, out),
            Derived::Value if T::TYPE == SampleType::F16 => fill::<T, f32>(Derived::Value, rgb, out),
            Derived::Luma => fill::<T, T>(Derived::Luma, rgb, out),
            Derived::Value => fill::<T, T>(Derived::Value, rgb, out),
            Derived::Saturation => fill::<T, f32>(Derived::Saturation, rgb, out),
            Derived::Hue => fill::<T, f32>(Derived::Hue, rgb, out),
        },
    );
}
