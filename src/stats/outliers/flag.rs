//! Why an image stands out.

use std::fmt;

use crate::stats::Finding;

/// One reason. It prints as its [`Flag::name`], a colon and the evidence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`own` is this image's value, and `usual` that of the set")]
pub enum Flag {
    /// No channel has two different values.
    Blank,
    /// Samples are piled up at an end: [`Finding::AtMinimum`] or [`Finding::AtMaximum`].
    Clipped(Finding),
    /// The mean is unusually low.
    Dark { own: f64, usual: f64 },
    /// The mean is unusually high.
    Bright { own: f64, usual: f64 },
    /// This many samples are not a number.
    Nan(u64),
    /// This many samples are infinite.
    Infinite(u64),
    /// Most images have another width and height.
    Size { own: [usize; 2], usual: [usize; 2] },
    /// Most images have another sample type or bit depth.
    Depth { own: String, usual: String },
    /// Most images have other channels.
    Channels { own: String, usual: String },
    /// The histogram is far from the set's median one, by the earth mover's distance.
    Far { own: f64, usual: f64 },
}

impl Flag {
    /// One word to filter by.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Blank => "blank",
            Self::Clipped(_) => "clipped",
            Self::Dark { .. } => "dark",
            Self::Bright { .. } => "bright",
            Self::Nan(_) => "nan",
            Self::Infinite(_) => "infinite",
            Self::Size { .. } => "size",
            Self::Depth { .. } => "depth",
            Self::Channels { .. } => "channels",
            Self::Far { .. } => "far",
        }
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.name())?;
        match self {
            Self::Blank => f.write_str("no channel varies"),
            Self::Clipped(finding) => finding.fmt(f),
            Self::Dark { own, usual } | Self::Bright { own, usual } => {
                write!(f, "mean {} against a usual {}", rounded(*own), rounded(*usual))
            }
            Self::Nan(count) => write!(f, "{count} NaN among the samples"),
            Self::Infinite(count) => write!(f, "{count} infinite among the samples"),
            Self::Size { own, usual } => write!(f, "{}x{} where most are {}x{}", own[0], own[1], usual[0], usual[1]),
            Self::Depth { own, usual } => write!(f, "{own} where most are {usual}"),
            Self::Channels { own, usual } => write!(f, "{own} where most have {usual}"),
            Self::Far { own, usual } => {
                write!(f, "histogram {} from the median one against a usual {}", rounded(*own), rounded(*usual))
            }
        }
    }
}

/// To four significant digits.
fn rounded(value: f64) -> String {
    let value = format!("{value:.3e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}
