//! The mean and standard deviation from exact sums.
//!
//! A sample is an integer times a power of two. Summing those integers and their squares for each
//! power loses nothing, however large, small or many the samples are.

use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive};

use crate::image::{Sample, SampleType, with_sample_type};

pub(crate) struct Moments {
    sample_type: SampleType,
    /// One for each value of a float's sign and exponent bits; for integers, one for each sign.
    terms: Vec<Term>,
}

#[derive(Clone, Copy, Default)]
struct Term {
    sum: u128,
    /// The sums of the squares' low and high 64 bits.
    squares: [u128; 2],
}

const fn fraction_bits(sample_type: SampleType) -> u32 {
    match sample_type {
        SampleType::F16 => 10,
        SampleType::F32 => 23,
        SampleType::F64 => 52,
        integer => integer.bits() - 1,
    }
}

/// A sample's term and its integer magnitude.
#[inline(always)]
fn split(sample_type: SampleType, bits: u64) -> (usize, u64) {
    let fraction_bits = fraction_bits(sample_type);
    let top = (bits >> fraction_bits) as usize;
    if sample_type.is_float() {
        let is_normal = bits & sample_type.max_key() >> 1 >= 1 << fraction_bits;
        (top, bits & ((1 << fraction_bits) - 1) | u64::from(is_normal) << fraction_bits)
    } else if sample_type.is_signed_integer() && top == 1 {
        (1, bits.wrapping_neg() & sample_type.max_key())
    } else {
        (0, bits)
    }
}

impl Moments {
    pub fn new(sample_type: SampleType) -> Self {
        Self { sample_type, terms: vec![Term::default(); 1 << (sample_type.bits() - fraction_bits(sample_type))] }
    }

    /// Adds `count` samples of an 8- or 16-bit value.
    pub fn add_value(&mut self, key: u64, count: u64) {
        let (term, magnitude) = split(self.sample_type, self.sample_type.bits_of_key(key));
        self.terms[term].sum += u128::from(magnitude) * u128::from(count);
        self.terms[term].squares[0] += u128::from(magnitude * magnitude) * u128::from(count);
    }

    /// Adds samples. Those that are not finite land in terms that are never read.
    pub fn add_samples(&mut self, bytes: &[u8]) {
        with_sample_type!(self.sample_type, T => self.add_all::<T>(bytemuck::cast_slice(bytes)));
    }

    fn add_all<T: Sample>(&mut self, samples: &[T]) {
        if T::TYPE == SampleType::F32 {
            return self.add_singles(bytemuck::cast_slice(samples));
        }
        for sample in samples {
            let (term, magnitude) = split(T::TYPE, sample.to_raw());
            let (term, square) = (&mut self.terms[term], u128::from(magnitude) * u128::from(magnitude));
            term.sum += u128::from(magnitude);
            term.squares[0] += u128::from(square as u64);
            term.squares[1] += square >> 64;
        }
    }

    /// The commonest float type has squares of 48 bits, so 2^16 of them can be summed in 64.
    fn add_singles(&mut self, samples: &[u32]) {
        for batch in samples.chunks(1 << 16) {
            // Neighbours tend to share an exponent; with two tables they need not wait for each other.
            let mut tables = [[[0u64; 2]; 512]; 2];
            for pair in batch.chunks(2) {
                for (table, &bits) in tables.iter_mut().zip(pair) {
                    let (term, magnitude) = split(SampleType::F32, bits.into());
                    table[term][0] += magnitude;
                    table[term][1] += magnitude * magnitude;
                }
            }
            for (term, (a, b)) in self.terms.iter_mut().zip(tables[0].iter().zip(&tables[1])) {
                term.sum += u128::from(a[0] + b[0]);
                term.squares[0] += u128::from(a[1] + b[1]);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (term, other) in self.terms.iter_mut().zip(&other.terms) {
            term.sum += other.sum;
            term.squares = [0, 1].map(|half| term.squares[half] + other.squares[half]);
        }
    }

    /// The mean and the standard deviation of the `count` finite samples that were added.
    pub fn mean_and_stddev(&self, count: u64) -> (Option<f64>, Option<f64>) {
        let exponents = self.terms.len() / 2;
        let (mut sum, mut squares) = (BigInt::ZERO, BigUint::ZERO);
        for (index, term) in self.terms.iter().enumerate().filter(|(_, term)| term.sum > 0) {
            let (is_negative, exponent) = (index >= exponents, index % exponents);
            if self.sample_type.is_float() && exponent == exponents - 1 {
                continue;
            }
            let shift = exponent.saturating_sub(1);
            sum += (BigInt::from(term.sum) << shift) * if is_negative { -1 } else { 1 };
            squares += (BigUint::from(term.squares[0]) + (BigUint::from(term.squares[1]) << 64u8)) << (2 * shift);
        }
        // The sums are in units of the smallest subnormal, or of 1.
        let unit = if self.sample_type.is_float() {
            2 - exponents as i64 / 2 - i64::from(fraction_bits(self.sample_type))
        } else {
            0
        };
        const GUARD_BITS: i64 = 192;
        let mean = (count > 0).then(|| {
            let magnitude = scaled(&((sum.magnitude() << GUARD_BITS) / count), unit - GUARD_BITS);
            if sum.is_negative() { -magnitude } else { magnitude }
        });
        let spread = (BigInt::from(squares * count) - &sum * &sum).to_biguint().filter(|_| count > 1);
        let stddev = spread
            .map(|spread| scaled(&((spread << (2 * GUARD_BITS)) / count / (count - 1)).sqrt(), unit - GUARD_BITS));
        (mean, stddev.filter(|stddev| stddev.is_finite()))
    }
}

/// `value × 2^exponent`, where either factor alone may be out of an `f64`'s range.
fn scaled(value: &BigUint, exponent: i64) -> f64 {
    let dropped = value.bits().saturating_sub(128);
    let exponent = (exponent + dropped as i64) as i32;
    (value >> dropped).to_f64().unwrap_or(f64::NAN) * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments<T: Sample>(samples: &[T], finite: u64) -> (Option<f64>, Option<f64>) {
        let mut moments = Moments::new(T::TYPE);
        moments.add_samples(bytemuck::cast_slice(samples));
        moments.mean_and_stddev(finite)
    }

    #[test]
    fn huge_samples_neither_overflow_nor_swallow_small_ones() {
        assert_eq!(moments(&[f64::MAX, 3.0, f64::MIN], 3), (Some(1.0), Some(f64::MAX)));
        assert_eq!(moments(&[u64::MAX, u64::MAX - 1, u64::MAX - 2], 3).1, Some(1.0));
        assert_eq!(moments(&[i64::MIN, i64::MAX, -5], 3).0, Some(-2.0));
    }

    #[test]
    fn subnormals_count_and_what_is_not_finite_does_not() {
        assert_eq!(moments(&[5e-324, f64::NAN, 1.5e-323, f64::INFINITY], 2).0, Some(1e-323));
        assert_eq!(moments(&[-1.0f32, f32::NEG_INFINITY, -2.0, -3.0], 3), (Some(-2.0), Some(1.0)));
        assert_eq!(moments(&[half::f16::from_f32(0.5)], 1), (Some(0.5), None));
    }
}
