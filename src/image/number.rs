//! A sample value or bin edge that keeps its exactness from the command line to the output.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::Error;

/// An exact integer, or a float that remembers its precision and so prints as its shortest text.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// Wide enough for every 64-bit sample and for the edge that follows it.
    Int(i128),
    /// An `f32` or `f16` value.
    F32(f32),
    /// An `f64` value.
    F64(f64),
}

impl Number {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::F32(value) => value.into(),
            Self::F64(value) => value,
        }
    }

    pub(crate) fn without_negative_zero(self) -> Self {
        match self {
            Self::Int(_) => self,
            Self::F32(value) => Self::F32(value + 0.0),
            Self::F64(value) => Self::F64(value + 0.0),
        }
    }

    /// The form to print. A subnormal `f32`'s shortest text can be far from its value once a reader
    /// takes it as an `f64`, as JSON and CSV readers do.
    pub(crate) fn printable(self) -> Self {
        match self {
            Self::F32(value) if value.is_subnormal() => Self::F64(value.into()),
            _ => self,
        }
    }

    /// The largest integer that is not above this number.
    pub fn floor(self) -> i128 {
        match self {
            Self::Int(value) => value,
            float => float.to_f64().floor() as i128,
        }
    }

    /// The smallest integer that is not below this number.
    pub fn ceil(self) -> i128 {
        match self {
            Self::Int(value) => value,
            float => float.to_f64().ceil() as i128,
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        // Rounding to `f64` keeps order but can merge neighbours; the whole parts tell those apart.
        let rounded = self.to_f64().partial_cmp(&other.to_f64())?;
        Some(rounded.then_with(|| self.floor().cmp(&other.floor())))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.printable() {
            Self::Int(value) => f.pad(itoa::Buffer::new().format(value)),
            Self::F32(value) => f.pad(zmij::Buffer::new().format(value)),
            Self::F64(value) => f.pad(zmij::Buffer::new().format(value)),
        }
    }
}

impl serde::Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.printable() {
            Self::Int(value) => match i64::try_from(value) {
                Ok(value) => serializer.serialize_i64(value),
                Err(_) => serializer.serialize_i128(value),
            },
            Self::F32(value) => serializer.serialize_f32(value),
            Self::F64(value) => serializer.serialize_f64(value),
        }
    }
}

impl FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        text.parse()
            .map(Self::Int)
            .or_else(|_| text.parse().map(Self::F64))
            .map_err(|_| Error::Request(format!("\"{text}\" is not a number; write it like 12, -0.5 or 1e6")))
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Number {
            fn from(value: $integer) -> Self {
                Self::Int(value.into())
            }
        }
    )*};
}
from_integers!(u8, i8, u16, i16, u32, i32, u64, i64, i128);

impl From<f32> for Number {
    fn from(value: f32) -> Self {
        Self::F32(value)
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self::F64(value)
    }
}

impl From<half::f16> for Number {
    fn from(value: half::f16) -> Self {
        Self::F32(value.to_f32())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_past_2_to_the_53_stay_apart() {
        let big = 1i128 << 60;
        assert!(Number::Int(big) < Number::Int(big + 1));
        assert!(Number::F64(big as f64) < Number::Int(big + 1));
        assert_eq!(Number::F64(big as f64), Number::Int(big));
    }

    #[test]
    fn floats_print_as_their_shortest_text() {
        assert_eq!(Number::F32(0.1).to_string(), "0.1");
        assert_eq!(Number::F64(f64::from(0.1f32)).to_string(), "0.10000000149011612");
        assert_eq!(Number::F32(1e-32).to_string().parse(), Ok(1e-32f32));
    }

    #[test]
    fn a_subnormal_reads_back_the_same_in_either_precision() {
        let tiny = f32::from_bits(128);
        for text in [Number::F32(tiny).to_string(), serde_json::to_string(&Number::F32(tiny)).unwrap()] {
            assert_eq!((text.parse(), text.parse()), (Ok(tiny), Ok(f64::from(tiny))));
        }
    }
}
