//! The passes that statistics take.

use std::ops::RangeInclusive;

use super::Described;
use super::study::Study;
use crate::Result;
use crate::image::{Sample, with_sample_type};
use crate::request::Percentile;
use crate::stats::{Cell, ModeSearch, Moments, Statistics, entropy_bits, find_mode, otsu_threshold};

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

        let mut described = Vec::new();
        for ((&channel, profile), selection) in batch.iter().zip(&profiles).zip(&selections) {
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
            });
        }
        Ok(described)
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

struct Searcher<'r, 's, 'a> {
    study: &'r mut Study<'s, 'a>,
    channel: usize,
}

impl ModeSearch for Searcher<'_, '_, '_> {
    fn split(&mut self, cell: Cell) -> Result<Vec<Cell>> {
        Ok(self.study.split(&[(&[self.channel], vec![cell])])?.concat())
    }

    fn collect(&mut self, keys: RangeInclusive<u64>) -> Result<Vec<u64>> {
        let value_type = self.study.value_type(self.channel);
        let add = |found: &mut Vec<u64>, bytes: &[u8]| {
            with_sample_type!(value_type, T => {
                found.extend(bytemuck::cast_slice::<u8, T>(bytes).iter().map(|sample| sample.key()).filter(|key| keys.contains(key)));
            });
        };
        let mut found =
            self.study.sweeper().fold(&[self.channel], |_| Vec::new(), add, |all, part| all.extend(part))?;
        Ok(found.pop().unwrap_or_default())
    }
}
