//! What an engine answers with.

use super::Device;
use crate::histogram::Histogram;
use crate::image::SampleType;
use crate::stats::{Statistics, Traits};
use crate::strategy::Strategy;

/// What was counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Shape {
    /// The whole image's columns; `None` for a pool of different widths.
    pub width: Option<usize>,
    /// The whole image's rows; `None` for a pool of different heights.
    pub height: Option<usize>,
    /// The stored type.
    pub sample_type: SampleType,
    /// The size of the region, summed over a pool.
    pub pixels: u64,
}

impl Shape {
    /// The shape of this and another of the same sample type, pooled.
    pub fn pooled_with(self, other: Self) -> Self {
        Self {
            width: self.width.filter(|_| self.width == other.width),
            height: self.height.filter(|_| self.height == other.height),
            sample_type: self.sample_type,
            pixels: self.pixels + other.pixels,
        }
    }
}

/// The histograms of one image or pool.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Counted {
    /// What was counted.
    #[serde(flatten)]
    pub shape: Shape,
    /// Where it was counted.
    pub device: Device,
    /// The strategy that ran. Under `auto` it is the one chosen, for the first channel.
    pub strategy: Strategy,
    /// One for each channel of the request, in its order.
    pub channels: Vec<Histogram>,
}

/// The statistics of one image or pool.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Described {
    /// What was described.
    #[serde(flatten)]
    pub shape: Shape,
    /// One for each channel of the request, in its order.
    pub channels: Vec<Statistics>,
}

impl Described {
    /// What the image is judged by, among others.
    pub fn traits(&self) -> Traits {
        let Shape { width, height, sample_type, .. } = self.shape;
        Traits::new(width.zip(height).map(Into::into), sample_type, &self.channels)
    }
}
