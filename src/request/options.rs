//! The values that a request's options take. Each reads and prints as it is typed on the command line.

use std::fmt;
use std::str::FromStr;

use crate::error::refuse;
use crate::image::Number;
use crate::{Error, Result};

/// The most bins that one histogram may have.
pub const MAX_BINS: usize = 1 << 24;

/// How many bins to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bins {
    /// 256 for floats; for integers, the smallest whole width that gives at most 256.
    #[default]
    Auto,
    /// Exactly this many.
    Count(usize),
    /// One for each integer of the range.
    Each,
}

impl Bins {
    pub(super) fn validate(self) -> Result<()> {
        match self {
            Self::Count(count) if !(1..=MAX_BINS).contains(&count) => {
                refuse!("cannot make {count} bins; the limit is 1 to {MAX_BINS} (2^24)")
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for Bins {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bins = match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Self::Auto,
            "each" => Self::Each,
            count => match count.parse() {
                Ok(count) => Self::Count(count),
                Err(_) => {
                    refuse!("\"{text}\" is not a bin count; give a whole number from 1 to {MAX_BINS}, each or auto")
                }
            },
        };
        bins.validate().map(|()| bins)
    }
}

impl fmt::Display for Bins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Count(count) => write!(f, "{count}"),
            Self::Each => f.write_str("each"),
        }
    }
}

/// A percentage from 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Percentile(f64);

impl Percentile {
    /// The 50th percentile.
    pub const MEDIAN: Self = Self(50.0);

    /// Refuses a value outside 0 to 100.
    pub fn new(percent: f64) -> Result<Self> {
        if !(0.0..=100.0).contains(&percent) {
            refuse!("there is no percentile {percent}; give 0 to 100");
        }
        Ok(Self(percent.abs()))
    }

    /// From 0 to 100.
    pub fn percent(self) -> f64 {
        self.0
    }
}

impl FromStr for Percentile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text.parse::<Number>()?.to_f64())
    }
}

impl fmt::Display for Percentile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

/// One end of a range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// This value.
    Value(Number),
    /// This percentile of the samples.
    Percentile(Percentile),
}

impl FromStr for End {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().strip_prefix(['p', 'P']) {
            Some(percent) => percent.parse().map(Self::Percentile),
            None => text.parse().map(Self::Value),
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "{value}"),
            Self::Percentile(percentile) => write!(f, "p{percentile}"),
        }
    }
}

/// The values that the bins cover.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// From the lowest finite sample to the highest.
    Auto,
    /// All that the file's bit depth or sample type allows.
    Full,
    /// From one end to the other.
    Between(End, End),
}

impl Range {
    /// From `low` to `high`.
    pub fn new(low: impl Into<Number>, high: impl Into<Number>) -> Self {
        Self::Between(End::Value(low.into()), End::Value(high.into()))
    }

    pub(super) fn validate(self) -> Result<()> {
        let Self::Between(low, high) = self else { return Ok(()) };
        if [low, high].iter().any(|end| matches!(end, End::Value(value) if !value.to_f64().is_finite())) {
            refuse!("the range {self} has an end that is not finite; infinite samples are tallied as below or above");
        }
        let reversed = match (low, high) {
            (End::Value(low), End::Value(high)) => low > high,
            (End::Percentile(low), End::Percentile(high)) => low > high,
            _ => false,
        };
        if reversed {
            refuse!("the range {self} is reversed; give the lower end first, as in {high}:{low}");
        }
        Ok(())
    }
}

impl FromStr for Range {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let range = match (text.trim().to_ascii_lowercase().as_str(), text.split_once(':')) {
            ("auto", _) => Self::Auto,
            ("full", _) => Self::Full,
            (_, Some((low, high))) => Self::Between(low.parse()?, high.parse()?),
            _ => refuse!("\"{text}\" is not a range; give LO:HI, percentiles such as p1:p99, auto or full"),
        };
        range.validate().map(|()| range)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Full => f.write_str("full"),
            Self::Between(low, high) => write!(f, "{low}:{high}"),
        }
    }
}

/// What becomes of samples outside the range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Outside {
    /// Tally them as below and above.
    #[default]
    Drop,
    /// Add them to the first and last bin.
    Clamp,
}

/// The value that stands for a missing sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Nodata {
    /// The file's own, if it has one.
    #[default]
    FromFile,
    /// None, whatever the file says.
    None,
    /// This value, which may be NaN.
    Value(Number),
}

impl FromStr for Nodata {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "file" => Ok(Self::FromFile),
            "none" => Ok(Self::None),
            _ => text.parse().map(Self::Value).map_err(|_| {
                Error::Request(format!("\"{text}\" is not a nodata value; give a number, nan, none or file"))
            }),
        }
    }
}

impl fmt::Display for Nodata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FromFile => f.write_str("file"),
            Self::None => f.write_str("none"),
            Self::Value(value) => write!(f, "{value}"),
        }
    }
}

/// Reads ascending edges that are separated by commas, spaces or line breaks.
pub fn parse_edge_list(text: &str) -> Result<Vec<Number>> {
    let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    let edges = words.map(str::parse).collect::<Result<Vec<Number>>>()?;
    validate_edges(&edges).map(|()| edges)
}

pub(super) fn validate_edges(edges: &[Number]) -> Result<()> {
    if edges.len() < 2 {
        refuse!("a bin needs two edges; give at least two, in ascending order");
    }
    Bins::Count(edges.len() - 1).validate()?;
    if let Some(edge) = edges.iter().find(|edge| !edge.to_f64().is_finite()) {
        refuse!("the edge {edge} is not finite; samples outside the edges are tallied as below or above");
    }
    if let Some([before, after]) = edges.array_windows().find(|[before, after]| before > after) {
        refuse!("the edge {after} follows {before}; give the edges in ascending order");
    }
    Ok(())
}
