//! The passes that look again at a few cells of a profile, until each percentile is one value.

use std::sync::Arc;

use super::Device;
use super::study::{Profile, Study};
use crate::binning::EdgeTable;
use crate::request::Percentile;
use crate::stats::{Cell, Selection, split_evenly};
use crate::{Error, Result, cpu};

/// On the CPU, picking out and sorting so few samples of so few cells is quicker than counting all samples.
const MOST_PICKED_SAMPLES: u64 = 1 << 19;
const MOST_PICKED_CELLS: usize = 12;

/// A group of channels, and the cells to look into.
type Work<'a> = (&'a [usize], Vec<Cell>);

impl Study<'_, '_> {
    /// Counts each group again, more finely inside the given cells.
    pub fn split(&mut self, work: &[Work<'_>]) -> Result<Vec<Vec<Cell>>> {
        let table = |(group, cells): &Work<'_>| {
            let starts = split_evenly(cells, self.known.shape.pixels / work.len().div_ceil(16) as u64);
            Arc::new(EdgeTable::new(starts, cells[cells.len() - 1].last, self.value_type(group[0])))
        };
        let tables: Vec<_> = work.iter().map(|job| (job.0, table(job))).collect();
        Ok(self.tally_groups(&tables, self.helper_strategy())?.into_iter().map(|profile| profile.cells).collect())
    }

    /// Settles `percentiles` for each group. All groups share their passes.
    pub fn select(
        &mut self,
        groups: &[&[usize]],
        profiles: &[Profile],
        percentiles: &[Percentile],
    ) -> Result<Vec<Selection>> {
        let start = |(group, profile): (&&[usize], &Profile)| {
            Selection::new(&profile.cells, self.value_type(group[0]), percentiles.iter().copied())
        };
        let mut selections: Vec<_> = groups.iter().zip(profiles).map(start).collect();
        loop {
            let pending = selections.iter_mut().zip(groups).filter_map(|(selection, &group)| {
                let cells = selection.unsettled();
                (!cells.is_empty()).then_some((selection, (group, cells)))
            });
            let (pending, work): (Vec<_>, Vec<_>) = pending.unzip();
            if pending.is_empty() {
                return Ok(selections);
            }
            let finer = if self.suits_picking(&work) { self.pick(&work)? } else { self.split(&work)? };
            if !pending.into_iter().zip(finer).all(|(selection, finer)| selection.narrow(&finer)) {
                return Err(Error::Io(std::io::Error::other("the samples changed while they were being read")));
            }
        }
    }

    fn suits_picking(&self, work: &[Work<'_>]) -> bool {
        let samples: u64 = work.iter().flat_map(|(_, cells)| cells).map(|cell| cell.count).sum();
        self.known.device == Device::Cpu
            && samples <= MOST_PICKED_SAMPLES.min(self.known.shape.pixels / 8 * work.len() as u64)
            && work.iter().all(|(_, cells)| cells.len() <= MOST_PICKED_CELLS)
    }

    /// As [`Study::split`], but all the way to single values.
    fn pick(&mut self, work: &[Work<'_>]) -> Result<Vec<Vec<Cell>>> {
        let mut searches = vec![None; self.known.channels.len()];
        for (group, cells) in work {
            let windows: Vec<_> = cells.iter().map(|cell| cell.first..=cell.last).collect();
            group.iter().for_each(|&channel| searches[channel] = Some((self.value_type(channel), windows.clone())));
        }
        let channels: Vec<_> = work.iter().flat_map(|(group, _)| group.iter().copied()).collect();
        let add = |(channel, found): &mut (usize, Vec<u64>), bytes: &[u8]| {
            if let Some((value_type, windows)) = &searches[*channel] {
                cpu::find_keys(bytes, *value_type, windows, &mut |keys| found.extend(keys));
            }
        };
        let start = |channel| (channel, Vec::new());
        let mut found = self.sweeper().fold(&channels, start, add, |all, part| all.1.extend(part.1))?.into_iter();
        let values = |(group, _): &Work<'_>| {
            let mut keys: Vec<_> = found.by_ref().take(group.len()).flat_map(|(_, keys)| keys).collect();
            keys.sort_unstable();
            let cell = |run: &[u64]| Cell { first: run[0], last: run[0], count: run.len() as u64 };
            keys.chunk_by(|a, b| a == b).map(cell).collect()
        };
        Ok(work.iter().map(values).collect())
    }
}
