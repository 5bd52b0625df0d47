//! Statistics of the samples themselves, never of display bins.
//!
//! All are exact or rounded once at the end, so no device, thread count or order of chunks changes them.

mod cells;
pub(crate) mod findings;
mod mode;
mod moments;
mod outliers;
mod outline;
mod select;

pub(crate) use cells::{Cell, entropy_bits, otsu_threshold};
pub use findings::Finding;
pub(crate) use mode::{Collected, ModeSearch, find_mode};
pub(crate) use moments::Moments;
pub use outliers::{Flag, Norm, NormSample, Traits};
pub use outline::Outline;
pub(crate) use select::{Selection, split_evenly};

use crate::image::Number;
use crate::request::Percentile;

/// One channel's statistics, over its finite samples that are not excluded. What is undefined is `None`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Statistics {
    /// The channel's name.
    pub name: String,
    /// The finite samples that are not excluded.
    pub count: u64,
    /// The lowest.
    pub min: Option<Number>,
    /// The highest.
    pub max: Option<Number>,
    /// The mean.
    pub mean: Option<f64>,
    /// The standard deviation, divided by `count − 1`.
    pub stddev: Option<f64>,
    /// The 50th percentile.
    pub median: Option<Number>,
    /// For integers, the commonest value; the lowest on a tie.
    pub mode: Option<Number>,
    /// The percentiles that were asked for, interpolated linearly between samples as numpy does.
    #[serde(serialize_with = "as_map")]
    pub percentiles: Vec<(Percentile, Option<Number>)>,
    /// Shannon entropy in bits.
    pub entropy: Option<f64>,
    /// The highest value of the darker of the two classes that Otsu's method finds.
    pub otsu: Option<Number>,
    /// Samples that are not a number.
    pub nan: u64,
    /// Samples that are +∞ or −∞.
    pub infinite: u64,
    /// Pixels that the mask, the nodata value or transparency took out.
    pub excluded: u64,
    /// What the values show about their history.
    pub findings: Vec<Finding>,
    /// A small histogram.
    #[serde(skip)]
    pub outline: Outline,
}

fn as_map<S: serde::Serializer>(pairs: &[(Percentile, Option<Number>)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(percentile, value)| (percentile.to_string(), value)))
}
