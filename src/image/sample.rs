//! The eleven sample types, and the ordered keys through which all of them are compared.
//!
//! A *key* is a sample's bits, rearranged so that unsigned integer order is numeric order. Signed
//! integers flip the sign bit; floats do too, and flip the other bits when negative. −0 is the key
//! just under +0, and NaNs lie outside the two infinities.

use std::fmt;
use std::ops::RangeInclusive;

use half::f16;

use super::Number;

/// How one sample is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each is named after its Rust type")]
pub enum SampleType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

/// Evaluates `$body` with `$T` standing for the Rust type of a run-time [`SampleType`].
macro_rules! with_sample_type {
    ($sample_type:expr, $T:ident => $body:expr) => {
        $crate::image::with_sample_type!(@arms $sample_type, $T, $body,
            U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64,
            F16 half::f16, F32 f32, F64 f64)
    };
    (@arms $sample_type:expr, $T:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $sample_type {
            $($crate::image::SampleType::$variant => {
                type $T = $rust;
                $body
            })*
        }
    };
}
pub(crate) use with_sample_type;

impl SampleType {
    /// Every sample type.
    pub const ALL: [Self; 11] = {
        use SampleType::*;
        [U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
    };

    /// The size of one sample in bytes.
    pub const fn bytes(self) -> usize {
        with_sample_type!(self, T => size_of::<T>())
    }

    /// The size of one sample in bits.
    pub const fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    /// Whether samples are floating-point numbers.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether samples are signed integers.
    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether there are few enough values, 65,536 at most, to keep a counter for each.
    pub const fn is_narrow(self) -> bool {
        self.bytes() <= 2
    }

    /// The values that an integer of this signedness holds in `bits` bits.
    pub fn range_of_bits(self, bits: u32) -> RangeInclusive<i128> {
        let values = 1i128 << bits.clamp(1, self.bits());
        let lowest = if self.is_signed_integer() { -values / 2 } else { 0 };
        lowest..=lowest + values - 1
    }

    pub(crate) const fn max_key(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The key of the sample that is stored as `bits`.
    #[inline(always)]
    pub(crate) const fn key_of_bits(self, bits: u64) -> u64 {
        let sign = 1 << (self.bits() - 1);
        if self.is_float() && bits & sign != 0 {
            bits ^ self.max_key()
        } else if self.is_float() || self.is_signed_integer() {
            bits ^ sign
        } else {
            bits
        }
    }

    /// The stored bits of the sample with this key.
    #[inline(always)]
    pub(crate) const fn bits_of_key(self, key: u64) -> u64 {
        let sign = 1 << (self.bits() - 1);
        if self.is_float() && key & sign == 0 {
            key ^ self.max_key()
        } else if self.is_float() || self.is_signed_integer() {
            key ^ sign
        } else {
            key
        }
    }

    pub(crate) fn value_of_key(self, key: u64) -> Number {
        with_sample_type!(self, T => T::from_key(key).into())
    }

    /// The keys of all finite values.
    #[inline(always)]
    pub(crate) const fn finite_keys(self) -> RangeInclusive<u64> {
        let largest = match self {
            Self::F16 => self.key_of_bits(f16::MAX.to_bits() as u64),
            Self::F32 => self.key_of_bits(f32::MAX.to_bits() as u64),
            Self::F64 => self.key_of_bits(f64::MAX.to_bits()),
            _ => self.max_key(),
        };
        self.max_key() - largest..=largest
    }

    /// The keys of all values but NaN.
    #[inline(always)]
    pub(crate) const fn number_keys(self) -> RangeInclusive<u64> {
        let (finite, infinities) = (self.finite_keys(), self.is_float() as u64);
        *finite.start() - infinities..=*finite.end() + infinities
    }

    #[inline(always)]
    pub(crate) fn is_nan_key(self, key: u64) -> bool {
        !self.number_keys().contains(&key)
    }

    /// The bits that every sample flips to become its key, and those that a negative one flips too.
    pub(crate) const fn key_flips(self) -> [u64; 2] {
        [self.key_of_bits(0), if self.is_float() { self.max_key() >> 1 } else { 0 }]
    }

    /// The lowest key whose value is `bound` or more; one past [`Self::max_key`] if there is none.
    pub(crate) fn first_key_from(self, bound: Number) -> u128 {
        if !self.is_float() {
            let offset = bound.ceil().saturating_sub(*self.range_of_bits(64).start());
            return offset.clamp(0, i128::from(self.max_key()) + 1) as u128;
        }
        let bound = bound.to_f64();
        let nearest = self.nearest_float_key(if bound == 0.0 { -0.0 } else { bound });
        let value = self.value_of_key(nearest).to_f64();
        // A small positive bound rounds down to +0, and a small negative one up to −0.
        u128::from(nearest) + u128::from(value < bound)
    }

    /// The keys that equal `value` once it is converted to this type: two for a float zero, and none
    /// for NaN or for what an integer type cannot hold.
    pub(crate) fn keys_equal_to(self, value: Number) -> Option<RangeInclusive<u64>> {
        if value.to_f64().is_nan() {
            return None;
        }
        if !self.is_float() {
            let key = u64::try_from(self.first_key_from(value)).ok().filter(|&key| key <= self.max_key())?;
            return (self.value_of_key(key) == value).then_some(key..=key);
        }
        let key = self.nearest_float_key(value.to_f64());
        let is_zero = self.value_of_key(key).to_f64() == 0.0;
        Some(if is_zero { self.nearest_float_key(-0.0)..=self.nearest_float_key(0.0) } else { key..=key })
    }

    fn nearest_float_key(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f64(value).key(),
            Self::F32 => (value as f32).key(),
            _ => value.key(),
        }
    }
}

impl fmt::Display for SampleType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A Rust type that can be a sample: one for each [`SampleType`].
pub trait Sample: bytemuck::Pod + PartialOrd + Into<Number> + fmt::Debug + Send + Sync {
    /// This type's run-time name.
    const TYPE: SampleType;

    /// The stored bits, zero-extended.
    fn to_raw(self) -> u64;

    /// The sample that is stored as the low bits of `raw`.
    fn from_raw(raw: u64) -> Self;

    /// The nearest `f64`.
    fn to_f64(self) -> f64;

    /// An unsigned integer that sorts as the samples do, with NaNs outside the infinities.
    #[inline(always)]
    fn key(self) -> u64 {
        Self::TYPE.key_of_bits(self.to_raw())
    }

    /// The inverse of [`Sample::key`].
    #[inline(always)]
    fn from_key(key: u64) -> Self {
        Self::from_raw(Self::TYPE.bits_of_key(key))
    }
}

macro_rules! samples {
    ($($rust:ty: $variant:ident in $unsigned:ty),*) => {$(
        impl Sample for $rust {
            const TYPE: SampleType = SampleType::$variant;

            #[inline(always)]
            fn to_raw(self) -> u64 {
                <$unsigned>::from_ne_bytes(self.to_ne_bytes()).into()
            }

            #[inline(always)]
            fn from_raw(raw: u64) -> Self {
                Self::from_ne_bytes((raw as $unsigned).to_ne_bytes())
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                num_traits::AsPrimitive::as_(self)
            }
        }
    )*};
}
samples!(
    u8: U8 in u8, i8: I8 in u8, u16: U16 in u16, i16: I16 in u16, u32: U32 in u32, i32: I32 in u32,
    u64: U64 in u64, i64: I64 in u64, f16: F16 in u16, f32: F32 in u32, f64: F64 in u64
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_values_do() {
        let floats = [f32::NEG_INFINITY, f32::MIN, -1.0, -1e-45, -0.0, 0.0, 1e-45, f32::MAX, f32::INFINITY];
        assert!(floats.is_sorted_by(|a, b| a.key() < b.key()));
        assert!([i64::MIN, -1, 0, i64::MAX].is_sorted_by(|a, b| a.key() < b.key()));
        assert!(floats.iter().all(|&v| f32::from_key(v.key()).to_bits() == v.to_bits()));
        assert!(floats.iter().all(|v| !SampleType::F32.is_nan_key(v.key())));
        assert!([f32::NAN, -f32::NAN].iter().all(|v| SampleType::F32.is_nan_key(v.key())));
    }

    #[test]
    fn the_first_key_from_a_bound_matches_a_search_of_all_half_floats() {
        for bound in [-1e9, -65504.0, -0.3, -1e-12, 0.0, 1e-12, 0.1, 2049.0, 65504.0, 65505.0] {
            let searched = (0..=u16::MAX).find(|&key| f16::from_key(key.into()).to_f64() >= bound);
            assert_eq!(Some(SampleType::F16.first_key_from(bound.into())), searched.map(u128::from));
        }
    }

    #[test]
    fn values_that_a_type_cannot_hold_equal_no_key() {
        for value in [Number::Int(-1), Number::Int(256), Number::F64(0.5), Number::F64(f64::NAN)] {
            assert_eq!(SampleType::U8.keys_equal_to(value), None);
        }
        assert_eq!(SampleType::I8.keys_equal_to(Number::F64(-128.0)), Some(0..=0));
        assert_eq!(SampleType::F32.keys_equal_to(Number::Int(0)), Some((-0f32).key()..=0f32.key()));
    }
}
