//! Numbers as the window shows them. Exports keep every digit; these are for reading at a glance.

use std::path::Path;

use crate::Histogram;
use crate::image::{Calibration, Number};

/// With a comma after the thousands.
pub fn count(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Never 0% or 100% unless that is exact.
pub fn share(part: u64, whole: u64) -> String {
    match part as f64 / whole.max(1) as f64 * 100.0 {
        percent if percent > 99.9 && part < whole => "over 99.9%".into(),
        percent => format!("{}%", rounded(percent, 3)),
    }
}

/// A count, and its share of the histogram's samples that are numbers and not excluded.
pub fn part(part: u64, of: &Histogram) -> String {
    format!("{} ({})", count(part), share(part, of.below + of.counted() + of.above))
}

/// To this many significant digits, but with the whole part in full.
pub fn rounded(value: f64, digits: usize) -> String {
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    if value == 0.0 || !value.is_finite() {
        return (value + 0.0).to_string();
    }
    if (1e-5..1e10).contains(&value.abs()) {
        let decimals = (digits as f64 - 1.0 - value.abs().log10().floor()).max(0.0) as usize;
        return trim(&format!("{value:.decimals$}"));
    }
    let text = format!("{value:.*e}", digits - 1);
    text.split_once('e').map_or(text.clone(), |(mantissa, exponent)| format!("{}e{exponent}", trim(mantissa)))
}

/// Integers exactly, and floats to six digits.
pub fn number(value: Number) -> String {
    match value {
        Number::Int(value) => value.to_string(),
        float => rounded(float.to_f64(), 6),
    }
}

/// A round value on an axis, without the error that computing it left.
pub fn tick(value: f64) -> String {
    rounded(value, 14)
}

pub fn compact(value: f64) -> String {
    let (size, suffix) =
        [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|&(size, _)| value >= size).unwrap_or((1.0, ""));
    format!("{}{suffix}", rounded(value / size, 3))
}

pub fn calibrated(stored: f64, calibration: &Calibration) -> String {
    let physical = stored * calibration.scale + calibration.offset;
    format!("{} {}", rounded(physical, 6), calibration.unit.as_deref().unwrap_or_default()).trim_end().into()
}

pub fn duration(microseconds: f64) -> String {
    let (size, unit) =
        [(1e6, "s"), (1e3, "ms")].into_iter().find(|&(size, _)| microseconds >= size).unwrap_or((1.0, "µs"));
    format!("{} {unit}", rounded(microseconds / size, 3))
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_never_mislead() {
        assert_eq!([0, 999, 4_295_098_369].map(count), ["0", "999", "4,295,098,369"]);
        assert_eq!(
            [0, 1, 310, 9999, 10_000].map(|part| share(part, 10_000)),
            ["0%", "0.01%", "3.1%", "over 99.9%", "100%"]
        );
        assert_eq!([0.1 + 0.2, -0.0, 1200.0, 2.5e-9, 1e300].map(tick), ["0.3", "0", "1200", "2.5e-9", "1e300"]);
        assert_eq!([12.34, 1500.0, 2.5e6].map(duration), ["12.3 µs", "1.5 ms", "2.5 s"]);
    }
}
