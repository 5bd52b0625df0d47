//! Turns a request's ranges into edges, looking at the samples where a range depends on them.

use super::study::{MOST_16_BIT_TABLES, Study};
use crate::Result;
use crate::binning::{Bounds, Edges, Origin};
use crate::error::refuse;
use crate::image::Number;
use crate::request::{Channel, End, Range, Request};

/// The range that a channel gets, once the default is decided.
fn range_of(request: &Request, index: usize, channel: &Channel) -> Range {
    request.range_of(index).unwrap_or(if channel.defaults_to_declared_range() { Range::Full } else { Range::Auto })
}

/// Whether a channel's edges can be made only by looking at its samples.
pub(super) fn depends_on_samples(request: &Request, index: usize, channel: &Channel) -> bool {
    request.edges.is_none()
        && !matches!(range_of(request, index, channel), Range::Full | Range::Between(End::Value(_), End::Value(_)))
}

impl Study<'_, '_> {
    pub fn edges(&mut self, request: &Request) -> Result<Vec<Edges>> {
        let bounds = if request.edges.is_some() { Vec::new() } else { self.bounds(request)? };
        let mut all: Vec<Edges> = Vec::new();
        for (index, channel) in self.known.channels.iter().enumerate() {
            let recipe = |index: usize| (bounds.get(index), request.bins_of(index), self.value_type(index));
            let (bins, value_type) = (request.bins_of(index), channel.value_type);
            all.push(match &request.edges {
                _ if index > 0 && recipe(index) == recipe(index - 1) => all[index - 1].clone(),
                Some(list) => Edges::listed(list, request.open_end, value_type)?,
                None if request.log => Edges::logarithmic(bounds[index], bins, value_type)?,
                None => Edges::even(bounds[index], bins, value_type)?,
            });
        }
        Ok(all)
    }

    fn bounds(&mut self, request: &Request) -> Result<Vec<Bounds>> {
        let channels = self.known.channels.clone();
        let range = |index: usize| range_of(request, index, &channels[index]);
        let open: Vec<usize> =
            (0..channels.len()).filter(|&index| depends_on_samples(request, index, &channels[index])).collect();
        let fits = |index: usize| open.len() <= MOST_16_BIT_TABLES || self.value_type(index).bytes() == 1;
        let by_value: Vec<_> =
            open.iter().copied().filter(|&index| fits(index) && self.suits_counting_by_value(index)).collect();
        let is_the_count = by_value.iter().all(|&index| self.value_type(index).bytes() == 1);
        self.tabulate(by_value.into_iter(), if is_the_count { self.strategy() } else { self.helper_strategy() })?;

        // One range for all is found over all; of a list, each is found for its own channel.
        let share = |a: usize, b: usize| {
            a == b || request.ranges.len() <= 1 && !channels[a].has_own_scale() && !channels[b].has_own_scale()
        };
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for &index in &open {
            match groups
                .iter_mut()
                .find(|group| share(group[0], index) && self.value_type(group[0]) == self.value_type(index))
            {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        let found = self.find_ends(&groups, range, request.log)?;

        let bounds = |(index, channel): (usize, &Channel)| {
            let is_float = channel.value_type.is_float();
            let shared =
                groups.iter().zip(&found).filter(|(group, _)| share(group[0], index)).filter_map(|(_, ends)| *ends);
            let found =
                shared.reduce(|(a, b), (low, high)| (if low < a { low } else { a }, if high > b { high } else { b }));
            // With nothing to count, any range gives the right counts: zeros.
            let start = i128::from(request.log);
            let (low, high) = found.unwrap_or((start.into(), (start + i128::from(is_float)).into()));
            let (low, high, origin, open_end) = match range(index) {
                Range::Auto => (low, high, Origin::Extremes, false),
                Range::Full if request.log => {
                    let smallest = channel.value_type.first_key_from(0f64.next_up().into()) as u64;
                    (channel.value_type.value_of_key(smallest), *channel.declared.end(), Origin::Given, false)
                }
                Range::Full => (*channel.declared.start(), *channel.declared.end(), Origin::Given, false),
                Range::Between(End::Value(low), End::Value(high)) => (low, high, Origin::Given, request.open_end),
                Range::Between(End::Value(given), _) if found.is_none() => (given, given, Origin::Percentiles, false),
                Range::Between(_, End::Value(given)) if found.is_none() => (given, given, Origin::Percentiles, false),
                asked @ Range::Between(..) if low > high => {
                    refuse!("the range {asked} comes to {low}:{high} for channel {}, which is reversed", channel.name)
                }
                Range::Between(..) => (low, high, Origin::Percentiles, request.open_end),
            };
            Ok(Bounds { low, high, origin, open_end })
        };
        channels.iter().enumerate().map(bounds).collect()
    }

    /// The two ends of each group's range, or `None` for a group with nothing to count.
    fn find_ends(
        &mut self,
        groups: &[Vec<usize>],
        range: impl Fn(usize) -> Range,
        log: bool,
    ) -> Result<Vec<Option<(Number, Number)>>> {
        let (automatic, by_percentile): (Vec<&[usize]>, Vec<&[usize]>) =
            groups.iter().map(Vec::as_slice).partition(|group| range(group[0]) == Range::Auto);
        let ends = |group: &[usize]| match range(group[0]) {
            Range::Between(low, high) => vec![low, high],
            _ => Vec::new(),
        };
        let percentiles = by_percentile.iter().flat_map(|group| ends(group)).filter_map(|end| match end {
            End::Percentile(percentile) => Some(percentile),
            End::Value(_) => None,
        });
        let profiles = self.profiles(&by_percentile, self.helper_strategy())?;
        let mut selections = self.select(&by_percentile, &profiles, &percentiles.collect::<Vec<_>>())?.into_iter();
        let mut extents = self.extents(&automatic, log)?.into_iter();
        let found = groups.iter().map(|group| {
            let Range::Between(low, high) = range(group[0]) else {
                let (low, high) = extents.next()??.into_inner();
                return Some((
                    self.value_type(group[0]).value_of_key(low),
                    self.value_type(group[0]).value_of_key(high),
                ));
            };
            let selection = selections.next()?;
            let value = |end| match end {
                End::Value(value) => Some(value),
                End::Percentile(percentile) => selection.value(percentile),
            };
            value(low).zip(value(high))
        });
        Ok(found.collect())
    }
}
