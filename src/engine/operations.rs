//! What stands on a histogram and its prefix sum: counting sort and equalisation.

use rayon::prelude::*;

use super::Engine;
use crate::error::refuse;
use crate::image::{Image, Role, Sample, SampleType, View, with_sample_type};
use crate::request::{Bins, Channel, KeySpan, Nodata, Range, Request, Signal};
use crate::{Result, scan};

/// The samples that one thread fills or maps at a time.
const PART: usize = 1 << 18;

impl Engine {
    /// Replaces each value by the sum of it and all before it, wrapping at 2^64.
    pub fn prefix_sum(&mut self, values: &mut [u64]) -> Result<()> {
        let (mut done, mut total) = (0, 0u64);
        while done < values.len() {
            // A part is replaced whole or not at all, so the CPU can carry on from where a GPU failed.
            let rest = std::sync::Mutex::new(&mut values[done..]);
            done += self.or_on_cpu(|engine| {
                let rest = &mut **rest.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
                let Some(gpu) = &mut engine.gpu else {
                    rest[0] = rest[0].wrapping_add(total);
                    scan::inclusive(rest);
                    return Ok(rest.len());
                };
                gpu.counter.scan_start(rest, total)
            })?;
            total = values[done - 1];
        }
        Ok(())
    }

    /// Sorts 8- or 16-bit integers: counts each value, sums the counts to find where it ends, and fills.
    pub fn counting_sort<T: Sample>(&mut self, samples: &mut [T]) -> Result<()> {
        check_narrow_integers(T::TYPE, "counting sort")?;
        let request = Request { bins: vec![Bins::Each], ranges: vec![Range::Full], ..Request::default() };
        let mut ends =
            self.count(&View::interleaved(samples, samples.len(), 1, 1)?, &request)?.channels.remove(0).counts;
        self.prefix_sum(&mut ends)?;
        samples.par_chunks_mut(PART).enumerate().for_each(|(index, part)| {
            let offset = (index * PART) as u64;
            let (mut start, mut key) = (0, ends.partition_point(|&end| end <= offset));
            while start < part.len() {
                let (end, value) = (part.len().min((ends[key] - offset) as usize), T::from_key(key as u64));
                // Short runs are all written at one length, which saves a branch. Later ones cover the excess.
                match part[start..].first_chunk_mut::<32>() {
                    Some(short) if end - start <= short.len() => short.fill(value),
                    _ => part[start..end].fill(value),
                }
                (start, key) = (end, key + 1);
            }
        });
        Ok(())
    }

    /// Spreads each channel's values over its declared range, so that their cumulative histogram is as
    /// straight as it can be. On 8-bit gray it equals OpenCV's `equalizeHist`.
    ///
    /// Alpha and nodata samples stay as they are, and a palette's indices are dropped.
    pub fn equalize(&mut self, image: &Image) -> Result<Image> {
        let mut info = image.info().clone();
        check_narrow_integers(info.sample_type, "equalisation")?;
        info.channels.retain(|channel| channel.role != Role::PaletteIndex);
        let maps = self.equalizing_maps(image)?;
        info.channels.iter_mut().for_each(|channel| channel.calibration = None);
        with_sample_type!(info.sample_type, T => {
            let samples = map_samples::<T>(image.view(), &maps);
            Image::interleaved(info, samples)
        })
    }

    /// For each channel but a palette's indices: its position, and the key that each key becomes.
    fn equalizing_maps(&mut self, image: &Image) -> Result<Vec<(usize, Vec<u16>)>> {
        let (info, sample_type) = (image.info(), image.info().sample_type);
        let all = sample_type.range_of_bits(sample_type.bits());
        let ranges = vec![Range::new(*all.start(), *all.end())];
        let request = Request { bins: vec![Bins::Each], ranges, nodata: Nodata::FromFile, ..Request::default() };
        let nodata = info.nodata.and_then(|value| KeySpan::equal_to(value, sample_type)).map(|span| span.first as u16);
        let histograms = self.count(image, &request)?.channels;
        let map = |(channel, histogram): (Channel, crate::Histogram)| {
            let (Signal::Stored(position), mut sums) = (channel.signal, histogram.counts) else {
                unreachable!("the default channels are stored")
            };
            self.prefix_sum(&mut sums)?;
            let [low, high] =
                [channel.declared.start(), channel.declared.end()].map(|&end| sample_type.first_key_from(end) as u16);
            let map = if channel.role == Role::Alpha { None } else { equalizing_map(&sums, low, high, nodata) };
            Ok((position, map.unwrap_or_else(|| (0..=sample_type.max_key() as u16).collect())))
        };
        request.channels_of(info)?.into_iter().zip(histograms).map(map).collect()
    }
}

fn check_narrow_integers(sample_type: SampleType, work: &str) -> Result<()> {
    if !sample_type.is_narrow() || sample_type.is_float() {
        refuse!("{work} needs 8- or 16-bit integer samples, and these are {sample_type}");
    }
    Ok(())
}

/// `None` where there are not two values to spread.
fn equalizing_map(sums: &[u64], low: u16, high: u16, nodata: Option<u16>) -> Option<Vec<u16>> {
    let lowest_count = *sums.iter().find(|&&sum| sum > 0)?;
    let spread = Some(sums[sums.len() - 1] - lowest_count).filter(|&spread| spread > 0)?;
    let level = |sum: u64| match (sum.saturating_sub(lowest_count), high - low) {
        // OpenCV works in single precision, and an exact quotient would round otherwise now and then.
        (above, top @ ..=255) => (above as f32 * (f32::from(top) / spread as f32)).round_ties_even() as u16,
        (above, top) => (above as f64 * f64::from(top) / spread as f64).round_ties_even() as u16,
    };
    let mapped = |(key, &sum): (usize, &u64)| match low + level(sum) {
        _ if nodata == Some(key as u16) => key as u16,
        // A real sample must not turn into a missing one.
        new if nodata == Some(new) && new == high => new - 1,
        new if nodata == Some(new) => new + 1,
        new => new,
    };
    Some(sums.iter().enumerate().map(mapped).collect())
}

fn map_samples<T: Sample>(view: View<'_>, maps: &[(usize, Vec<u16>)]) -> Vec<T> {
    let (samples, row_length) = (view.samples::<T>(), (view.width() * maps.len()).max(1));
    let mut mapped: Vec<T> = bytemuck::zeroed_vec(view.width() * maps.len() * view.height());
    mapped.par_chunks_mut(row_length).with_min_len(PART / row_length).enumerate().for_each(|(y, row)| {
        for (index, (channel, map)) in maps.iter().enumerate() {
            let (stored, map) = (&samples[view.index(0, y, *channel)..], &map[..=T::TYPE.max_key() as usize]);
            let apply = |(out, sample): (&mut T, &T)| *out = T::from_key(map[sample.key() as usize].into());
            match (maps.len(), view.pixel_stride()) {
                (1, 1) => row.iter_mut().zip(stored).for_each(apply),
                (step, stride) => {
                    row[index..].iter_mut().step_by(step).zip(stored.iter().step_by(stride)).for_each(apply);
                }
            }
        }
    });
    mapped
}
