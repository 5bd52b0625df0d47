//! What a channel's values show about their history, worded as evidence and not as a verdict.

use std::fmt;

use super::Cell;
use crate::image::{Number, SampleType};
use crate::request::Channel;

/// A channel with no more values than this is a mask or a drawing, in which no value stands out.
const FEW_VALUES: usize = 8;

/// With this many values, the odds that all are even by chance are 1 in 65,536.
const VALUES_FOR_A_PATTERN: usize = 16;

/// Something that is true of all of a channel's finite samples that are not excluded.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Finding {
    /// All have this value.
    Constant(Number),
    /// Hundreds of samples or more share this few values.
    FewValues(usize),
    /// The file declares more than 8 bits, and the values need only this many.
    FitsBits(u32),
    /// All are multiples of this, as after a shift into the high bits.
    Multiples(u64),
    /// All are multiples of 257, which is how 8 bits are widened to 16.
    ScaledFrom8Bits,
    /// This share, from 0 to 1, is piled up on the lowest value that occurs.
    AtMinimum(f64),
    /// This share is piled up on the highest value that occurs.
    AtMaximum(f64),
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Not all samples are at one end, so rounding must not say that they are.
        let percent = |share: f64| (share * 100.0).min(99.9);
        match *self {
            Self::Constant(value) => write!(f, "every sample is {value}"),
            Self::FewValues(values) => write!(f, "only {values} distinct values"),
            Self::FitsBits(bits) => write!(f, "values fit {bits} bits"),
            Self::Multiples(step) => write!(f, "only multiples of {step}"),
            Self::ScaledFrom8Bits => f.write_str("8-bit data scaled by 257"),
            Self::AtMinimum(share) => write!(f, "{:.1}% at the minimum", percent(share)),
            Self::AtMaximum(share) => write!(f, "{:.1}% at the maximum", percent(share)),
        }
    }
}

impl serde::Serialize for Finding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The findings of a channel with these cells. `ends` are the samples that equal its minimum and maximum.
pub(crate) fn find(cells: &[Cell], ends: [u64; 2], channel: &Channel) -> Vec<Finding> {
    let (Some(first), Some(last)) = (cells.first(), cells.last()) else { return Vec::new() };
    let value = |key| channel.value_type.value_of_key(key);
    let (min, max, count) = (value(first.first), value(last.last), total(cells));
    if min == max {
        return vec![Finding::Constant(min.without_negative_zero())];
    }
    let mut findings = Vec::new();
    if !channel.value_type.is_float() {
        let bits = bits_for(min.floor(), max.floor()).max(8);
        let declared = bits_for(channel.declared.start().floor(), channel.declared.end().floor());
        // The sign bit of a type whose values are never negative is no evidence of anything.
        let usable = declared - u32::from(channel.value_type.is_signed_integer() && min.floor() >= 0);
        findings.extend((bits < usable).then_some(Finding::FitsBits(bits)));
        if cells.iter().all(|cell| cell.first == cell.last) {
            findings.extend(pattern(cells, channel.value_type));
        }
    }
    let [low, high] = piled_up(cells, ends);
    findings.extend(low.then_some(Finding::AtMinimum(ends[0] as f64 / count as f64)));
    findings.extend(high.then_some(Finding::AtMaximum(ends[1] as f64 / count as f64)));
    findings
}

/// Whether each end holds a thousandth of the samples, and three times what the cells beside it do.
pub(crate) fn piled_up(cells: &[Cell], ends: [u64; 2]) -> [bool; 2] {
    if cells.len() <= FEW_VALUES {
        return [false; 2];
    }
    let (inner, least) = (&cells[1..cells.len() - 1], (total(cells) / 1000).max(16));
    let near = inner.len().min(16);
    let stands_out = |end: u64, beside: &[Cell]| end >= least && end / 3 > total(beside) / near as u64;
    [stands_out(ends[0], &inner[..near]), stands_out(ends[1], &inner[inner.len() - near..])]
}

fn total(cells: &[Cell]) -> u64 {
    cells.iter().map(|cell| cell.count).sum()
}

/// The bits that hold `low` to `high`, with a sign bit only if one is needed.
pub(super) fn bits_for(low: i128, high: i128) -> u32 {
    let magnitude = |value: i128| i128::BITS - value.max(!value).leading_zeros();
    magnitude(low).max(magnitude(high)) + u32::from(low < 0)
}

/// Each cell is one integer.
fn pattern(cells: &[Cell], value_type: SampleType) -> Option<Finding> {
    if cells.len() <= FEW_VALUES && total(cells) >= 256 {
        return Some(Finding::FewValues(cells.len()));
    }
    let mut step = 0;
    for cell in cells {
        let mut other = value_type.value_of_key(cell.first).floor().unsigned_abs() as u64;
        while other != 0 {
            (step, other) = (other, step % other);
        }
        if step == 1 {
            return None;
        }
    }
    let finding =
        if step == 257 && value_type == SampleType::U16 { Finding::ScaledFrom8Bits } else { Finding::Multiples(step) };
    (cells.len() >= VALUES_FOR_A_PATTERN).then_some(finding)
}
