//! The passes that statistics take.

use std::ops::RangeInclusive;

use super::Described;
use super::study::{Profile, Study};
use crate::request::Percentile;
use crate::stats::{
    Cell, Collected, ModeSearch, Moments, Outline, Statistics, entropy_bits, find_mode, findings, otsu_threshold,
};
use crate::{Result, cpu};

/// The profiles of this many 16-bit channels are all that is held at once.
const CHANNELS_AT_ONCE: usize = 32;

impl Study<'_, '_> {
    pub fn describe(&mut self, percentiles: &[Percentile]) -> Result<Described> {
        let all: Vec<usize> = (0..self.known.channels.len()).collect();
        let mut channels = Vec::new();
        for batch in all.chunks(CHANNELS_AT_ONCE) {
            channels.extend(self.describe_channels(batch, percentiles)?);
            batch.iter().for_each(|&channel| self.known.values[channel] = None);
        }
        Ok(Described { shape: self.known.shape, channels })
    }

    fn describe_channels(&mut self, batch: &[usize], percentiles: &[Percentile]) -> Result<Vec<Statistics>> {
        let by_value: Vec<_> = batch.iter().copied().filter(|&channel| self.suits_counting_by_value(channel)).collect();
        self.tabulate(by_value.into_iter(), self.strategy())?;
        let groups: Vec<&[usize]> = batch.chunks(1).collect();
        let profiles = self.profiles(&groups, self.strategy())?;
        let selections = self.select(&groups, &profiles, &[&[Percentile::MEDIAN], percentiles].concat())?;
        let summed: Vec<_> = batch.iter().copied().filter(|&channel| !self.value_type(channel).is_narrow()).collect();
        let mut sums = self.sum_samples(&summed)?.into_iter();
        let ends = self.count_ends(&groups, &profiles)?;

        let mut described = Vec::new();
        for (((&channel, profile), selection), ends) in batch.iter().zip(&profiles).zip(&selections).zip(ends) {
            let (value_type, cells) = (self.value_type(channel), profile.cells.as_slice());
            let count = cells.iter().map(|cell| cell.count).sum();
            // A narrow channel's cells are single values.
            let moments = sums.by_ref().take(usize::from(!value_type.is_narrow())).next().unwrap_or_else(|| {
                let mut moments = Moments::new(value_type);
                cells.iter().for_each(|cell| moments.add_value(cell.first, cell.count));
                moments
            });
            let (mean, stddev) = moments.mean_and_stddev(count);
            let mode =
                if value_type.is_float() { None } else { find_mode(cells, &mut Searcher { study: self, channel })? };
            let value = |key| value_type.value_of_key(key).without_negative_zero();
            described.push(Statistics {
                name: self.known.channels[channel].name.clone(),
                count,
                min: cells.first().map(|cell| value(cell.first)),
                max: cells.last().map(|cell| value(cell.last)),
                mean,
                stddev,
                median: selection.value(Percentile::MEDIAN),
                mode: mode.map(value),
                percentiles: percentiles.iter().map(|&percentile| (percentile, selection.value(percentile))).collect(),
                entropy: entropy_bits(cells),
                otsu: otsu_threshold(cells, value_type),
                nan: profile.nan,
                infinite: profile.infinite,
                excluded: self.known.shape.pixels.saturating_sub(count + profile.nan + profile.infinite),
                findings: findings::find(cells, ends, &self.known.channels[channel]),
                outline: Outline::new(cells, &self.known.channels[channel]),
            });
        }
        Ok(described)
    }

    /// The samples that equal each channel's minimum and maximum. Where a cell holds several values that
    /// takes a pass, which is spent only if samples may be piled up there; otherwise they are given as 0.
    fn count_ends(&mut self, groups: &[&[usize]], profiles: &[Profile]) -> Result<Vec<[u64; 2]>> {
        let (mut all, mut work, mut pending) = (vec![[0; 2]; groups.len()], Vec::new(), Vec::new());
        for (index, Profile { cells, .. }) in profiles.iter().enumerate() {
            let [first, .., last] = cells[..] else { continue };
            let value_type = self.value_type(groups[index][0]);
            // A float zero has two keys.
            let ends = [first.first, last.last]
                .map(|key| value_type.keys_equal_to(value_type.value_of_key(key)).unwrap_or(key..=key));
            if cells.iter().all(|cell| cell.first == cell.last) {
                all[index] = count_within(cells, &ends);
            } else if findings::piled_up(cells, [first.count, last.count]).contains(&true) {
                let cell = |keys: &RangeInclusive<u64>| Cell { first: *keys.start(), last: *keys.end(), count: 1 };
                work.push((groups[index], ends.iter().map(cell).collect()));
                pending.push((index, ends));
            }
        }
        for ((index, ends), cells) in pending.into_iter().zip(self.split(&work)?) {
            all[index] = count_within(&cells, &ends);
        }
        Ok(all)
    }

    fn sum_samples(&mut self, channels: &[usize]) -> Result<Vec<Moments>> {
        if channels.is_empty() {
            return Ok(Vec::new());
        }
        let types: Vec<_> = self.known.channels.iter().map(|channel| channel.value_type).collect();
        self.sweeper().fold(
            channels,
            |channel| Moments::new(types[channel]),
            Moments::add_samples,
            |all, part| all.merge(&part),
        )
    }
}

fn count_within(cells: &[Cell], ends: &[RangeInclusive<u64>; 2]) -> [u64; 2] {
    ends.each_ref().map(|keys| cells.iter().filter(|cell| keys.contains(&cell.first)).map(|cell| cell.count).sum())
}

struct Searcher<'r, 's, 'a> {
    study: &'r mut Study<'s, 'a>,
    channel: usize,
}

impl ModeSearch for Searcher<'_, '_, '_> {
    fn split(&mut self, cell: Cell) -> Result<Vec<Cell>> {
        Ok(self.study.split(&[(&[self.channel], vec![cell])])?.concat())
    }

    fn collect(&mut self, keys: RangeInclusive<u64>) -> Result<Collected> {
        let value_type = self.study.value_type(self.channel);
        let add = |found: &mut Collected, bytes: &[u8]| {
            cpu::find_keys(bytes, value_type, std::slice::from_ref(&keys), &mut |keys| found.add(keys));
        };
        let start = |_| Collected::new(keys.clone());
        Ok(self.study.sweeper().fold(&[self.channel], start, add, Collected::merge)?.remove(0))
    }
}
