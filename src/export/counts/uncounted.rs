//! The samples that a table of bins does not show.

use std::fmt;
use std::ops::AddAssign;

use crate::histogram::Histogram;

/// The tallies of some histograms, added up. It prints as a sentence that says how many and why.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uncounted([u128; 4]);

impl Uncounted {
    const REASONS: [&str; 4] =
        ["below the range", "above the range", "NaN", "excluded by a mask, nodata or transparency"];

    /// The samples that are in no bin.
    pub fn total(&self) -> u128 {
        self.0.iter().sum()
    }
}

impl From<&Histogram> for Uncounted {
    fn from(histogram: &Histogram) -> Self {
        Self([histogram.below, histogram.above, histogram.nan, histogram.excluded].map(u128::from))
    }
}

impl AddAssign for Uncounted {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, more)| *sum += more);
    }
}

impl fmt::Display for Uncounted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tallies = self.0.iter().zip(Self::REASONS).filter(|&(&count, _)| count > 0);
        let reasons: Vec<_> = tallies.map(|(count, reason)| format!("{count} {reason}")).collect();
        match self.total() {
            0 => f.write_str("every sample is in a bin"),
            1 => write!(f, "1 sample is in no bin: {}", reasons.join(", ")),
            total => write!(f, "{total} samples are in no bin: {}", reasons.join(", ")),
        }
    }
}
