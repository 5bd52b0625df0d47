//! The sum of results that were counted apart.

use crate::engine::Counted;
use crate::export::Origin;
use crate::strategy::Strategy;
use crate::{Device, Error, Result};

/// Results added up, exactly as if they had been pooled in one run.
#[derive(Debug, Default)]
pub struct Merged(Option<(Origin, Counted)>);

impl Merged {
    /// Adds a result. One with another sample type, other channels or other edges is refused.
    pub fn add(&mut self, origin: Origin, counted: Counted) -> Result<()> {
        let pages = if origin.page.is_some() { 1 } else { origin.pages };
        let Some((whole, sum)) = &mut self.0 else {
            self.0 = Some((Origin { page: None, pages, ..origin }, counted));
            return Ok(());
        };
        check_alike(&counted, sum).map_err(|why| Error::Unsupported(format!("cannot be merged: {why}")))?;
        sum.channels.iter_mut().zip(&counted.channels).try_for_each(|(sum, histogram)| sum.merge(histogram))?;
        sum.shape = sum.shape.pooled_with(counted.shape);
        if (sum.device, sum.strategy) != (counted.device, counted.strategy) {
            (sum.device, sum.strategy) = (Device::Auto, Strategy::Auto);
        }
        whole.pages = whole.pages.saturating_add(pages);
        if whole.file != origin.file {
            *whole = Origin::pooled(whole.pages);
        }
        Ok(())
    }

    /// The sum, if anything was added.
    pub fn into_sum(self) -> Option<(Origin, Counted)> {
        self.0
    }
}

fn check_alike(counted: &Counted, sum: &Counted) -> Result<(), String> {
    let kind = |counted: &Counted| {
        let names: Vec<_> = counted.channels.iter().map(|histogram| histogram.name.to_lowercase()).collect();
        (names, counted.shape.sample_type)
    };
    let (own, wanted) = (kind(counted), kind(sum));
    if own != wanted {
        let [own, wanted] = [own, wanted].map(|(names, sample_type)| format!("{} as {sample_type}", names.join(",")));
        return Err(format!("it has {own}, and the results before it have {wanted}"));
    }
    if let Some((own, wanted)) =
        counted.channels.iter().zip(&sum.channels).find(|(own, wanted)| own.edges != wanted.edges)
    {
        return Err(format!(
            "channel {} has other edges ({}) than the results before it ({}); count all with the same --range and --bins",
            own.name, own.edges, wanted.edges
        ));
    }
    // Every count is part of `pixels`, so none can overflow if that does not.
    sum.shape.pixels.checked_add(counted.shape.pixels).map(drop).ok_or("the limit is 2^64 − 1 pixels in all".into())
}
