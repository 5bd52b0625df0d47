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
    /// The first counter within a page. Each channel's follow those of the one before.
    pub offset: usize,
}

impl Group<'_> {
    const MOST_SPAN: usize = 64;

    pub fn table(&self) -> &Table {
        &self.lane.table
    }
}

impl<'a> Tally<'a> {
    pub fn new(work: Work, filter: &'a Filter, lanes: &[&'a Lane], pages: usize) -> Self {
        let (mut groups, mut offsets, mut page_slots) = (Vec::<Group<'_>>::new(), vec![0; lanes.len()], 0);
        let mut first = 0;
        for alike in lanes.chunk_by(|a, b| a.table.is(&b.table)) {
            let stored = |lane: &Lane| if let Signal::Stored(channel) = lane.signal { Some(channel) } else { None };
            let mut order: Vec<_> = (first..).zip(alike).collect();
            order.sort_by_key(|(_, lane)| stored(lane));
            let first_group = groups.len();
            for (index, &lane) in order {
                let open = groups[first_group..].last_mut().map(|group| &mut group.channels).zip(stored(lane));
                match open.filter(|(channels, channel)| {
                    channels.first().is_some_and(|first| channel - first < Group::MOST_SPAN)
                }) {
                    Some((channels, channel)) if channels.last() == Some(&channel) => page_slots -= lane.table.slots(),
                    Some((channels, channel)) => channels.push(channel),
                    None => groups.push(Group { lane, channels: Vec::from_iter(stored(lane)), offset: page_slots }),
                }
                offsets[index] = page_slots;
                page_slots += lane.table.slots();
            }
            first += alike.len();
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
        let tally = Tally::new(Work::Count(Strategy::Auto), &filter, &lanes.each_ref(), 1);
        let groups: Vec<_> = tally.groups.iter().map(|group| (group.channels.clone(), group.offset)).collect();
        assert_eq!(groups, [(vec![], 0), (vec![0, 2], 256), (vec![64], 768)]);
        assert_eq!((tally.offsets, tally.page_slots), (vec![512, 0, 256, 512, 768], 1024));
    }
}
