//! The plainest count there can be, against which every other strategy is checked.

use std::sync::{Mutex, PoisonError};

use super::derive::derive;
use crate::Result;
use crate::binning::Lane;
use crate::image::{Chunk, Sample, Source, with_sample_type};
use crate::request::{Filter, Signal};

pub(super) fn tally(source: &dyn Source, filter: &Filter, lanes: &[Lane]) -> Result<Vec<Vec<u64>>> {
    let totals = Mutex::new(lanes.iter().map(|lane| vec![0; lane.table.slots()]).collect::<Vec<_>>());
    source.read(filter.area, &|chunk| {
        if let Some(chunk) = chunk.crop(filter.area) {
            let mut totals = totals.lock().unwrap_or_else(PoisonError::into_inner);
            for (lane, totals) in lanes.iter().zip(totals.iter_mut()) {
                with_sample_type!(chunk.view.sample_type(), T => count::<T>(chunk, filter, lane, totals));
            }
        }
        Ok(())
    })?;
    Ok(totals.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn count<T: Sample>(chunk: Chunk<'_>, filter: &Filter, lane: &Lane, totals: &mut [u64]) {
    let (view, samples) = (chunk.view, chunk.view.samples::<T>());
    for y in 0..view.height() {
        for x in 0..view.width() {
            let sample = |channel: usize| samples[view.index(x, y, channel)];
            let is_excluded = filter.mask.as_ref().is_some_and(|mask| !mask.keeps(chunk.x + x, chunk.y + y))
                || filter.alpha.is_some_and(|alpha| sample(alpha) == T::zeroed())
                || filter.nodata.is_some_and(|nodata| {
                    lane.signal.sources().iter().any(|&channel| nodata.holds(sample(channel).key(), T::TYPE))
                });
            if is_excluded {
                continue;
            }
            let key = match lane.signal {
                Signal::Stored(channel) => sample(channel).key(),
                Signal::Derived(derived, rgb) => lane.table.sample_type().key_of_bits(derive(derived, rgb.map(sample))),
            };
            totals[lane.table.slot_of(key)] += 1;
        }
    }
}
