//! An 8- or 16-bit image reduced to the count of each value.

use super::study::{Known, Study};
use super::{Counted, Described};
use crate::Result;
use crate::request::{Percentile, Request};

/// How often each value occurs in the channels and pixels of one request. Any bins and all statistics
/// follow from it in at most 65,536 steps a channel, whatever the image's size.
#[derive(Clone, Debug)]
pub struct Tabulated(pub(super) Known);

impl Tabulated {
    /// Histograms with the bins and ranges of `request`. Its channels and filters play no part: they
    /// stay those that were tabulated.
    pub fn count(&self, request: &Request) -> Result<Counted> {
        request.validate()?;
        request.check_lists_fit(self.0.channels.len())?;
        Study { sweeper: None, known: self.0.clone() }.count(request)
    }

    /// The statistics of each channel.
    pub fn describe(&self, percentiles: &[Percentile]) -> Result<Described> {
        Study { sweeper: None, known: self.0.clone() }.describe(percentiles)
    }
}

impl Study<'_, '_> {
    pub fn tabulate_all(&mut self) -> Result<Option<Tabulated>> {
        if !self.known.channels.iter().all(|channel| channel.value_type.is_narrow()) {
            return Ok(None);
        }
        self.tabulate(0..self.known.channels.len(), self.helper_strategy())?;
        Ok(Some(Tabulated(self.known.clone())))
    }
}
