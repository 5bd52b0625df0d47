//! One pass on a GPU: which lanes can share a launch, and where each one's counters lie.

use crate::Strategy;
use crate::binning::{Lane, Table};
use crate::request::{Filter, Signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    Count(Strategy),
    /// Each table has one run. Its four counters become two 64-bit numbers, low word first: the
    /// complement of the lowest key inside the run, and the highest.
    Extent,
}

pub(crate) struct Tally<'a> {
    pub work: Work,
    pub filter: &'a Filter,
    pub groups: Vec<Group<'a>>,
    /// For each lane, its first counter within a page.
    pub offsets: Vec<usize>,
    pub page_slots: usize,
    pub pages: usize,
    pub is_timed: bool,
}

/// One derived signal, or stored channels that share a table.
pub(crate) struct Group<'a> {
    pub lane: &'a Lane,
    /// Ascending, and at most [`Group::MOST_SPAN`] from first to last. Empty for a derived signal.
    pub channels: Vec<usize>,
    /// The channels that have counters. Where there is room that is all of a pixel's, since counting them
    /// costs less than telling them apart.
    pub with_counters: Vec<usize>,
    /// The first counter within a page. Each channel's follow those of the one before.
    pub offset: usize,
}

impl Group<'_> {
    const MOST_SPAN: usize = 64;

    /// The most channels, and slots of them all, that are counted whether they are wanted or not.
    const MOST_UNASKED: (usize, usize) = (4, 4400);

    pub fn table(&self) -> &Table {
        &self.lane.table
    }

    pub fn offset_of(&self, channel: usize) -> usize {
        self.offset + self.with_counters.partition_point(|&other| other < channel) * self.table().slots()
    }
}

impl<'a> Tally<'a> {
    /// For `pages` images with `channels` each.
    pub fn new(work: Work, filter: &'a Filter, lanes: &[&'a Lane], channels: usize, pages: usize) -> Self {
        let stored = |lane: &Lane| if let Signal::Stored(channel) = lane.signal { Some(channel) } else { None };
        let (mut groups, mut offsets, mut page_slots) = (Vec::new(), vec![0; lanes.len()], 0);
        let mut numbered: Vec<(usize, &Lane)> = lanes.iter().copied().enumerate().collect();
        for mut alike in numbered.chunk_by_mut(|a, b| a.1.table.is(&b.1.table)) {
            alike.sort_by_key(|(_, lane)| stored(lane));
            while let Some(&(_, lane)) = alike.first() {
                let is_near = |other: &Lane| {
                    stored(lane).zip(stored(other)).is_some_and(|(first, other)| other - first < Group::MOST_SPAN)
                };
                let length = alike.iter().take_while(|(_, other)| is_near(other)).count().max(1);
                let members;
                (members, alike) = alike.split_at_mut(length);
                let mut wanted: Vec<_> = members.iter().filter_map(|(_, lane)| stored(lane)).collect();
                wanted.dedup();
                let (most_channels, most_slots) = Group::MOST_UNASKED;
                let takes_all =
                    !wanted.is_empty() && channels <= most_channels && channels * lane.table.slots() <= most_slots;
                let with_counters = if takes_all { (0..channels).collect() } else { wanted.clone() };
                let group = Group { lane, channels: wanted, with_counters, offset: page_slots };
                members.iter().for_each(|(index, lane)| offsets[*index] = group.offset_of(stored(lane).unwrap_or(0)));
                page_slots += group.with_counters.len().max(1) * lane.table.slots();
                groups.push(group);
            }
        }
        Self { work, filter, groups, offsets, page_slots, pages, is_timed: false }
    }

    pub fn slots(&self) -> usize {
        self.page_slots * self.pages
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Request;
    use crate::image::{ImageInfo, SampleType};
    use crate::request::Derived;

    #[test]
    fn channels_share_a_launch_in_stored_order_and_one_named_twice_is_counted_once() {
        let filter = Filter::new(&Request::default(), &ImageInfo::new(1, 1, SampleType::U8, 99)).unwrap();
        let luma = Signal::Derived(Derived::Luma, [0, 1, 2]);
        let signals = [Signal::Stored(2), luma, Signal::Stored(0), Signal::Stored(2), Signal::Stored(64)];
        let lanes = signals.map(|signal| Lane { signal, table: Table::Values(SampleType::U8) });
        let tally = Tally::new(Work::Count(Strategy::Auto), &filter, &lanes.each_ref(), 99, 1);
        let groups: Vec<_> = tally.groups.iter().map(|group| (group.channels.clone(), group.offset)).collect();
        assert_eq!(groups, [(vec![], 0), (vec![0, 2], 256), (vec![64], 768)]);
        assert_eq!((tally.offsets, tally.page_slots), (vec![512, 0, 256, 512, 768], 1024));
    }
}
