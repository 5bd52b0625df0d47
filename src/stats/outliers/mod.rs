//! The odd ones out in a set of images: each is reduced to its [`Traits`], the set to a [`Norm`], and
//! what departs from that gets a [`Flag`] with the reason. `docs/survey.md` states the thresholds.

mod flag;
mod norm;

pub use flag::Flag;
pub use norm::{Norm, NormSample};

use super::outline::QUANTILES;
use super::{Finding, Statistics};
use crate::image::{Role, SampleType};

/// The distributions of a hyperspectral image are compared in this many of its bands, evenly spaced.
const MOST_COMPARED_CHANNELS: usize = 16;

/// What one image is judged by. Alpha plays no part, unless it is all there is.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Traits {
    size: Option<[usize; 2]>,
    kind: Kind,
    is_blank: bool,
    nan: u64,
    infinite: u64,
    /// The largest share that is piled up at any channel's minimum, and at any channel's maximum.
    piled: [f64; 2],
    /// `None` if a channel has nothing to count.
    levels: Option<Levels>,
}

/// Values compare only between images of one kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
struct Kind {
    depth: String,
    channels: String,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Levels {
    /// The channels' means, averaged.
    mean: f64,
    /// The channels' standard deviations, averaged.
    contrast: f64,
    quantiles: Vec<[f64; QUANTILES]>,
}

impl Traits {
    pub(crate) fn new(size: Option<[usize; 2]>, sample_type: SampleType, all: &[Statistics]) -> Self {
        let judged: Vec<_> =
            all.iter().filter(|channel| channel.outline.role != Role::Alpha || all.len() == 1).collect();
        let mut piled = [0f64; 2];
        for finding in judged.iter().flat_map(|channel| &channel.findings) {
            match *finding {
                Finding::AtMinimum(share) => piled[0] = piled[0].max(share),
                Finding::AtMaximum(share) => piled[1] = piled[1].max(share),
                _ => {}
            }
        }
        Self {
            size,
            kind: Kind::new(sample_type, all),
            is_blank: judged.iter().all(|channel| channel.min == channel.max),
            // A gray pixel's hue is NaN by definition, which says nothing about the file.
            nan: if sample_type.is_float() { judged.iter().map(|channel| channel.nan).sum() } else { 0 },
            infinite: judged.iter().map(|channel| channel.infinite).sum(),
            piled,
            levels: Levels::new(&judged),
        }
    }
}

impl Kind {
    fn new(sample_type: SampleType, channels: &[Statistics]) -> Self {
        let stored = channels.iter().map(|channel| channel.outline.bits).filter(|&bits| bits <= sample_type.bits());
        let depth = match stored.max() {
            Some(bits) if bits < sample_type.bits() => format!("{bits} bits in {sample_type}"),
            _ => sample_type.to_string(),
        };
        // Files name the same channel in different ways, so only roles are compared.
        let roles: Option<Vec<_>> = channels.iter().map(|channel| channel.outline.role.name()).collect();
        Self { depth, channels: roles.map_or_else(|| channels.len().to_string(), |roles| roles.join(",")) }
    }
}

impl Levels {
    fn new(channels: &[&Statistics]) -> Option<Self> {
        let average = |value: fn(&Statistics) -> Option<f64>| {
            channels.iter().map(|channel| Some(value(channel)? / channels.len() as f64)).sum::<Option<f64>>()
        };
        let compared = channels.iter().step_by(channels.len().div_ceil(MOST_COMPARED_CHANNELS).max(1));
        Some(Self {
            mean: average(|channel| channel.mean)?,
            contrast: average(|channel| channel.stddev).unwrap_or(0.0),
            quantiles: compared.map(|channel| channel.outline.quantiles).collect(),
        })
    }

    /// The earth mover's distance to `usual`, in the channel where it is largest.
    fn distance_to(&self, usual: &[[f64; QUANTILES]]) -> f64 {
        let distance = |(own, usual): (&[f64; QUANTILES], &[f64; QUANTILES])| {
            own.iter().zip(usual).map(|(own, usual)| (own - usual).abs() / QUANTILES as f64).sum()
        };
        self.quantiles.iter().zip(usual).map(distance).fold(0.0, f64::max)
    }
}
