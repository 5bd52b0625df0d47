//! Counting on the processor.
//!
//! Workers take parts of the image. Each cuts its part into blocks that fit the nearest cache, and for
//! each lane gathers or derives the block's samples, drops the excluded ones, and counts the rest.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod blocks;
mod byte_counter;
mod classify;
mod derive;
mod isa;
mod keys;
mod lane;
#[cfg(target_arch = "x86_64")]
mod popcount;
mod reference;
mod rgb;
mod select;
mod shades;
mod slot_counter;
mod stripes;
mod word;
mod workers;

use std::ops::RangeInclusive;

use blocks::{BlockReader, Reading};
pub(crate) use derive::derive;
use isa::Isa;
use keys::extent;
pub(crate) use keys::find_keys;
use lane::{LaneCounter, Scratch};
use rgb::RgbCounter;
use shades::Shades;
use word::with_word;

use crate::Result;
use crate::binning::Lane;
use crate::error::refuse;
use crate::image::Source;
use crate::request::{Filter, Signal};
use crate::strategy::Strategy;

/// All workers' counters together stay under this, so that many bins cost threads rather than memory.
const COUNTER_BUDGET_BYTES: usize = 64 << 20;

/// The strategy that really runs when `strategy` is asked for, or why it cannot.
pub(crate) fn resolve(strategy: Strategy) -> Result<Strategy> {
    match strategy {
        Strategy::Auto if Isa::widest().is_avx512() => Ok(Strategy::Vector),
        Strategy::Auto => Ok(Strategy::Striped),
        Strategy::Vector if !Isa::widest().is_avx512() => {
            refuse!("vector needs a processor with AVX-512 (VBMI2, BITALG and GFNI); use striped or auto")
        }
        Strategy::Reference | Strategy::Striped | Strategy::Vector => Ok(strategy),
        _ => refuse!("{strategy} is a GPU strategy; the CPU has reference, striped, vector and auto"),
    }
}

/// The threads and instructions that counting can use.
pub(crate) fn describe() -> String {
    format!("{} threads, {}", rayon::current_num_threads(), Isa::widest().name())
}

/// Counts each lane's slots. `strategy` is one that [`resolve`] gave.
pub(crate) fn tally(source: &dyn Source, filter: &Filter, lanes: &[Lane], strategy: Strategy) -> Result<Vec<Vec<u64>>> {
    let isa = match strategy {
        Strategy::Reference => return reference::tally(source, filter, lanes),
        Strategy::Vector => Isa::widest(),
        _ => Isa::portable(),
    };
    let pixels = filter.area.pixels();
    let reading = |lane: &Lane| Reading {
        signal: lane.signal,
        drops_nodata: lane.nodata_to_drop(filter).is_some(),
        shades: Shades::of(lane.signal, source.info().sample_type, pixels),
    };
    let readings: Vec<_> = lanes.iter().map(reading).collect();
    let is_roomy = lanes.len() <= 4 && pixels >= 1 << 20;
    let counter_bytes = |lane: &Lane| lane.table.slots().max(1 << 16) + if is_roomy { 4 << 16 } else { 0 };
    let wide_lanes = lanes.iter().filter(|lane| is_roomy || lane.table.sample_type().bytes() > 1);
    let most_workers =
        COUNTER_BUDGET_BYTES / (wide_lanes.map(counter_bytes).sum::<usize>() + 8192 * lanes.len()).max(1);
    let start = || {
        let counter = |(table, reading): (_, &Reading)| LaneCounter::new(table, reading.shades, pixels, is_roomy, isa);
        let counters: Vec<_> = lanes.iter().map(|lane| &lane.table).zip(&readings).map(counter).collect();
        let rgb = if isa.is_avx512() { None } else { RgbCounter::new(filter, lanes) };
        (BlockReader::new(isa), Scratch::default(), counters, rgb)
    };
    let workers = workers::fold(source, filter.area, most_workers, start, |(reader, scratch, counters, rgb), part| {
        if !rgb.as_mut().is_some_and(|rgb| rgb.try_add(part.view)) {
            reader.read(part, filter, &readings, &mut |lane, block| counters[lane].add(block, scratch));
        }
    })?;
    let mut totals: Vec<_> = lanes.iter().map(|lane| vec![0; lane.table.slots()]).collect();
    let (mut counters, rgb): (Vec<_>, Vec<_>) =
        workers.into_iter().map(|(_, _, counters, rgb)| (counters.into_iter(), rgb)).unzip();
    rgb.into_iter().flatten().for_each(|rgb| rgb.add_to(&mut totals));
    for (lane, totals) in lanes.iter().zip(&mut totals) {
        lane::drain(&lane.table, counters.iter_mut().filter_map(Iterator::next), totals);
    }
    Ok(totals)
}

/// Folds the samples that `filter` leaves in into one state for each signal and worker.
/// `add` gets a block of samples of the signal's value type, as bytes.
pub(crate) fn fold<S: Send>(
    source: &dyn Source,
    filter: &Filter,
    signals: &[Signal],
    start: impl Fn(usize) -> S + Sync,
    add: impl Fn(&mut S, &[u8]) + Sync,
) -> Result<Vec<Vec<S>>> {
    let readings: Vec<_> = signals.iter().map(|&signal| Reading { signal, drops_nodata: true, shades: None }).collect();
    let start = || (BlockReader::new(Isa::widest()), (0..signals.len()).map(&start).collect::<Vec<S>>());
    let workers = workers::fold(source, filter.area, usize::MAX, start, |(reader, states), part| {
        reader.read(part, filter, &readings, &mut |signal, block| add(&mut states[signal], block.bytes));
    })?;
    Ok(workers.into_iter().map(|(_, states)| states).collect())
}

/// For each signal, the lowest and highest key that occur inside its window.
pub(crate) fn extents(
    source: &dyn Source,
    filter: &Filter,
    windows: &[(Signal, RangeInclusive<u64>)],
) -> Result<Vec<Option<RangeInclusive<u64>>>> {
    let stored = source.info().sample_type;
    let signals: Vec<_> = windows.iter().map(|(signal, _)| *signal).collect();
    let start = |index: usize| (index, u64::MAX, 0);
    let workers = fold(source, filter, &signals, start, |(index, lowest, highest), bytes| {
        let (signal, window) = &windows[*index];
        let sample_type = signal.value_type(stored);
        let found = with_word!(sample_type, W => extent::<W>(bytemuck::cast_slice(bytes), sample_type, window));
        if let Some((low, high)) = found {
            (*lowest, *highest) = (low.min(*lowest), high.max(*highest));
        }
    })?;
    let extent = |index: usize| {
        let lowest = workers.iter().map(|states| states[index].1).min()?;
        let highest = workers.iter().map(|states| states[index].2).max()?;
        (lowest <= highest).then_some(lowest..=highest)
    };
    Ok((0..windows.len()).map(extent).collect())
}
