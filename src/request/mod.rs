//! What to count: which channels and pixels, in which bins.

mod channel;
mod filter;
mod options;

use std::sync::Arc;

pub use channel::{Channel, Derived, Signal};
pub(crate) use filter::{Filter, KeySpan};
pub use options::{Bins, End, MAX_BINS, Nodata, Outside, Percentile, Range, parse_edge_list};

use crate::Result;
use crate::error::refuse;
use crate::image::{ImageInfo, Mask, Number, Rect};

/// A histogram request. The default counts every stored channel of the whole image in automatic bins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// Channels by name, in any letter case, or by position. Empty for every stored channel.
    pub channels: Vec<String>,
    /// One entry for all channels or one for each. Empty for automatic bins.
    pub bins: Vec<Bins>,
    /// One entry that the channels share, or one for each. Empty for the default range.
    pub ranges: Vec<Range>,
    /// Explicit edges in ascending order, instead of `bins` and `ranges`.
    pub edges: Option<Vec<Number>>,
    /// Spaces the edges evenly in the logarithm.
    pub log: bool,
    /// Puts a given upper end above the range, not in the last bin.
    pub open_end: bool,
    /// What becomes of samples outside the range.
    pub outside: Outside,
    /// Counts only this rectangle.
    pub region: Option<Rect>,
    /// Counts only the pixels that this keeps. It has the size of the whole image.
    pub mask: Option<Arc<Mask>>,
    /// The value that stands for a missing sample.
    pub nodata: Nodata,
    /// Leaves out pixels whose alpha is 0.
    pub skip_transparent: bool,
}

impl Request {
    /// Refuses what is wrong for any image.
    pub fn validate(&self) -> Result<()> {
        self.bins.iter().try_for_each(|bins| bins.validate())?;
        self.ranges.iter().try_for_each(|range| range.validate())?;
        if self.log && self.bins.contains(&Bins::Each) {
            refuse!("a bin for each value cannot be logarithmic; give a number of bins");
        }
        let Some(edges) = &self.edges else { return Ok(()) };
        if !self.bins.is_empty() || !self.ranges.is_empty() || self.log {
            refuse!("explicit edges already set the bins; give them without a bin count, a range or log spacing");
        }
        options::validate_edges(edges)
    }

    /// The channels that this request counts in an image, in order.
    pub fn channels_of(&self, info: &ImageInfo) -> Result<Vec<Channel>> {
        let channels = match self.channels.as_slice() {
            [] => Channel::defaults(info),
            names => names.iter().map(|name| Channel::find(name, info)).collect::<Result<_>>()?,
        };
        self.check_lists_fit(channels.len()).map(|()| channels)
    }

    pub(crate) fn check_lists_fit(&self, channels: usize) -> Result<()> {
        for (what, given) in [("bin counts", self.bins.len()), ("ranges", self.ranges.len())] {
            if given > 1 && given != channels {
                refuse!(
                    "there are {given} {what}, and the channels number {channels}; give one for all, or one for each"
                );
            }
        }
        Ok(())
    }

    pub(crate) fn bins_of(&self, channel: usize) -> Bins {
        self.bins.get(channel).or(self.bins.first()).copied().unwrap_or_default()
    }

    pub(crate) fn range_of(&self, channel: usize) -> Option<Range> {
        self.ranges.get(channel).or(self.ranges.first()).copied()
    }
}
