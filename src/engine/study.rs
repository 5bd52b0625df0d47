//! What one request has learnt about its channels so far, and the passes that learn more.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::sweep::{Sweeper, union};
use super::{Device, Shape};
use crate::Result;
use crate::binning::{Bounds, EdgeTable, Edges, Origin, Table};
use crate::histogram::{ValueCounts, add_counts};
use crate::image::SampleType;
use crate::request::{Bins, Channel};
use crate::stats::Cell;
use crate::strategy::Strategy;

/// The slots that one pass may have, so that hundreds of 16-bit bands cost passes rather than memory.
const MOST_SLOTS_IN_A_PASS: usize = 1 << 22;

/// Each takes half a megabyte until the range is known. More bands than this take a second pass instead.
pub(super) const MOST_16_BIT_TABLES: usize = 64;

/// The bins in which floats, and integers that span more than 65,536 values, are first counted.
const PROFILE_BINS: usize = 4096;

pub(super) struct Study<'s, 'a> {
    /// `None` when every channel's values are already counted.
    pub sweeper: Option<&'s mut Sweeper<'a>>,
    pub known: Known,
}

#[derive(Clone, Debug)]
pub(super) struct Known {
    pub channels: Vec<Channel>,
    pub shape: Shape,
    pub device: Device,
    /// The strategy of the latest pass.
    pub ran: Strategy,
    /// For each channel that has been counted by value.
    pub values: Vec<Option<Arc<ValueCounts>>>,
}

/// A fine histogram of one or more channels of the same type, together.
#[derive(Default)]
pub(super) struct Profile {
    /// The finite samples. The first cell starts at the lowest, and the last ends at the highest.
    pub cells: Vec<Cell>,
    pub infinite: u64,
    pub nan: u64,
}

impl<'s, 'a> Study<'s, 'a> {
    pub fn new(sweeper: &'s mut Sweeper<'a>) -> Self {
        let (channels, shape, device) = (sweeper.channels.clone(), sweeper.shape, sweeper.device());
        let values = vec![None; channels.len()];
        Self { known: Known { channels, shape, device, ran: sweeper.strategy, values }, sweeper: Some(sweeper) }
    }

    pub fn sweeper(&mut self) -> &mut Sweeper<'a> {
        self.sweeper.as_mut().expect("only a channel with no counted values needs a pass")
    }

    pub fn value_type(&self, channel: usize) -> SampleType {
        self.known.channels[channel].value_type
    }

    pub fn strategy(&self) -> Strategy {
        self.sweeper.as_ref().map_or(Strategy::Auto, |sweeper| sweeper.strategy)
    }

    /// A named GPU kernel holds only so many slots, so it is given the request's own table and no other.
    pub fn is_named_kernel(&self) -> bool {
        self.known.device != Device::Cpu && self.strategy() != Strategy::Auto
    }

    /// The strategy of the passes that only prepare for the count, or refine it.
    pub fn helper_strategy(&self) -> Strategy {
        if self.is_named_kernel() { Strategy::Auto } else { self.strategy() }
    }

    /// Whether a channel whose range is not yet known is best counted by value.
    pub fn suits_counting_by_value(&self, channel: usize) -> bool {
        match self.value_type(channel) {
            SampleType::U16 | SampleType::I16 => {
                !self.is_named_kernel() && !self.sweeper.as_ref().is_some_and(|sweeper| sweeper.has_cheap_passes())
            }
            other => other.is_narrow(),
        }
    }

    /// Hands `consume` the index and slots of each table, in as few passes as memory allows.
    pub fn tally(
        &mut self,
        tables: &[(usize, Table)],
        strategy: Strategy,
        mut consume: impl FnMut(usize, u64, Vec<u64>),
    ) -> Result<()> {
        let mut done = 0;
        while done < tables.len() {
            let mut slots = 0;
            let fitting = tables[done..].iter().take_while(|(_, table)| {
                slots += table.slots();
                slots <= MOST_SLOTS_IN_A_PASS
            });
            let pass = &tables[done..done + fitting.count().max(1)];
            let (counts, ran) = self.sweeper().tally(pass, strategy)?;
            (self.known.ran, self.known.shape) = (ran, self.sweeper().shape);
            (done..).zip(counts).for_each(|(index, counts)| consume(index, self.known.shape.pixels, counts));
            done += pass.len();
        }
        Ok(())
    }

    /// Counts by value those of `channels` that have not been yet. They must have at most 16 bits.
    pub fn tabulate(&mut self, channels: impl Iterator<Item = usize>, strategy: Strategy) -> Result<()> {
        let missing = channels.filter(|&channel| self.known.values[channel].is_none());
        let tables: Vec<_> = missing.map(|channel| (channel, Table::Values(self.value_type(channel)))).collect();
        let mut values = self.known.values.clone();
        self.tally(&tables, strategy, |index, _, slots| {
            let (channel, table) = &tables[index];
            values[*channel] = Some(Arc::new(ValueCounts::new(table.sample_type(), slots)));
        })?;
        self.known.values = values;
        Ok(())
    }

    /// For each group of channels, their lowest and highest finite key; with `positive`, of those above 0.
    pub fn extents(&mut self, groups: &[&[usize]], positive: bool) -> Result<Vec<Option<RangeInclusive<u64>>>> {
        let window = |sample_type: SampleType| {
            let (lowest, highest) = sample_type.finite_keys().into_inner();
            if positive { sample_type.first_key_from(0f64.next_up().into()) as u64..=highest } else { lowest..=highest }
        };
        let mut extents = vec![None; self.known.channels.len()];
        let mut unknown = Vec::new();
        for &channel in groups.iter().copied().flatten() {
            match &self.known.values[channel] {
                Some(values) => extents[channel] = values.extent(&window(self.value_type(channel))),
                None => unknown.push((channel, window(self.value_type(channel)))),
            }
        }
        if !unknown.is_empty() {
            self.sweeper().expect_several_passes()?;
            let found = self.sweeper().extents(&unknown)?;
            unknown.iter().zip(found).for_each(|((channel, _), extent)| extents[*channel] = extent);
        }
        Ok(groups.iter().map(|group| union(group.iter().filter_map(|&channel| extents[channel].clone()))).collect())
    }

    /// The profile of each group. A group's channels are all counted by value, or none is.
    pub fn profiles(&mut self, groups: &[&[usize]], strategy: Strategy) -> Result<Vec<Profile>> {
        let by_passes: Vec<_> = groups.iter().copied().filter(|group| self.known.values[group[0]].is_none()).collect();
        let (mut tables, mut by_value) = (Vec::new(), Vec::new());
        let may_tabulate = !self.is_named_kernel() && by_passes.concat().len() <= MOST_16_BIT_TABLES;
        for (&group, extent) in by_passes.iter().zip(self.extents(&by_passes, false)?) {
            let (extent, value_type) = (extent.unwrap_or_else(|| self.zero_key(group[0])), self.value_type(group[0]));
            // Making an edge for each of so many values takes longer than counting all 65,536 does.
            if may_tabulate && value_type.is_narrow() && extent.end() - extent.start() > PROFILE_BINS as u64 {
                by_value.extend(group);
            } else {
                tables.push((group, profile_table(extent, value_type)?));
            }
        }
        self.tabulate(by_value.into_iter(), strategy)?;
        let mut counted = self.tally_groups(&tables, strategy)?.into_iter();
        let profile = |group: &&[usize]| match self.known.values[group[0]] {
            Some(_) => self.profile_of_values(group),
            None => counted.next().unwrap_or_default(),
        };
        Ok(groups.iter().map(profile).collect())
    }

    fn zero_key(&self, channel: usize) -> RangeInclusive<u64> {
        let zero = self.value_type(channel).key_of_bits(0);
        zero..=zero
    }

    fn profile_of_values(&self, group: &[usize]) -> Profile {
        let sample_type = self.value_type(group[0]);
        let mut counted: Vec<_> =
            group.iter().flat_map(|&channel| &self.known.values[channel]).flat_map(|values| values.iter()).collect();
        counted.sort_by_key(|&(key, _)| key);
        let mut profile = Profile::default();
        for equal in counted.chunk_by(|a, b| a.0 == b.0) {
            let (key, count) = (equal[0].0, equal.iter().map(|(_, count)| count).sum());
            match key {
                _ if sample_type.finite_keys().contains(&key) => {
                    profile.cells.push(Cell { first: key, last: key, count });
                }
                _ if sample_type.is_nan_key(key) => profile.nan += count,
                _ => profile.infinite += count,
            }
        }
        profile
    }

    /// Counts each group's channels against the group's table, and adds them up.
    pub fn tally_groups(&mut self, tables: &[(&[usize], Arc<EdgeTable>)], strategy: Strategy) -> Result<Vec<Profile>> {
        let members = || {
            tables.iter().enumerate().flat_map(|(index, (group, _))| group.iter().map(move |&channel| (index, channel)))
        };
        let lanes: Vec<_> =
            members().map(|(index, channel)| (channel, Table::Edges(tables[index].1.clone()))).collect();
        let group_of: Vec<_> = members().map(|(index, _)| index).collect();
        let mut sums: Vec<_> = tables.iter().map(|(_, table)| vec![0; table.slots()]).collect();
        self.tally(&lanes, strategy, |lane, _, slots| add_counts(&mut sums[group_of[lane]], &slots))?;
        let profile = |((_, table), slots): (&(_, Arc<EdgeTable>), Vec<u64>)| {
            let runs = table.starts.len();
            let cells = (0..runs).filter(|run| slots[run + 1] > 0).map(|run| {
                let (first, last) = table.run(run).into_inner();
                Cell { first, last, count: slots[run + 1] }
            });
            Profile { cells: cells.collect(), infinite: slots[0] + slots[runs + 1], nan: slots[runs + 2] }
        };
        Ok(tables.iter().zip(sums).map(profile).collect())
    }
}

fn profile_table(extent: RangeInclusive<u64>, sample_type: SampleType) -> Result<Arc<EdgeTable>> {
    let (low, high) = (sample_type.value_of_key(*extent.start()), sample_type.value_of_key(*extent.end()));
    let each_value = !sample_type.is_float() && extent.end() - extent.start() < 1 << 16;
    let bins = if each_value { Bins::Each } else { Bins::Count(PROFILE_BINS) };
    let edges = Edges::even(Bounds { low, high, origin: Origin::Given, open_end: false }, bins, sample_type)?;
    Ok(Arc::new(EdgeTable::for_edges(&edges, sample_type)))
}
