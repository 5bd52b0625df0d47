//! One worker's count of one lane, by the cheapest route that its table allows.

use super::blocks::{Block, Buffer};
use super::byte_counter::ByteCounter;
use super::classify::{GROUP, Outside, classify};
use super::isa::Isa;
use super::shades::Shades;
use super::slot_counter::SlotCounter;
use crate::binning::{EdgeTable, Guess, Table};
use crate::histogram::{ValueCounts, add_counts};

/// From here on, a 16-bit lane is cheaper to count by value and sort into its runs afterwards.
const BY_VALUE_FROM_PIXELS: u64 = 1 << 18;

/// Buffers that a worker's lanes take turns to use.
#[derive(Default)]
pub(super) struct Scratch {
    runs: Buffer,
    narrow_runs: Buffer,
    queues: Buffer,
}

pub(super) enum LaneCounter<'a> {
    ByteValues(ByteCounter),
    WordValues(SlotCounter),
    Shades(Shades, SlotCounter),
    FewRuns(Isa, &'a EdgeTable, Outside, ByteCounter),
    ManyRuns(Isa, &'a EdgeTable, Outside, SlotCounter),
}

impl<'a> LaneCounter<'a> {
    /// With `is_roomy` it may keep four more bytes for each slot of a 16-bit type.
    pub fn new(table: &'a Table, shades: Option<Shades>, pixels: u64, is_roomy: bool, isa: Isa) -> Self {
        if let Some(shades) = shades {
            return Self::Shades(shades, SlotCounter::new(shades.count(), is_roomy));
        }
        let Table::Edges(table) = table else {
            return match table.sample_type().bytes() {
                1 => Self::ByteValues(ByteCounter::new(isa, is_roomy)),
                _ => Self::WordValues(SlotCounter::new(1 << 16, is_roomy)),
            };
        };
        let has_few_runs = table.starts.len() <= 256;
        let needs_no_stores = has_few_runs && isa.is_avx512() && matches!(table.guess, Guess::Scaled { .. });
        if table.sample_type.bytes() == 2 && pixels >= BY_VALUE_FROM_PIXELS && !needs_no_stores {
            Self::WordValues(SlotCounter::new(1 << 16, is_roomy))
        } else if has_few_runs {
            Self::FewRuns(isa, table, [0; 3], ByteCounter::new(isa, is_roomy))
        } else {
            Self::ManyRuns(isa, table, [0; 3], SlotCounter::new(table.starts.len(), is_roomy))
        }
    }

    pub fn add(&mut self, block: Block<'_>, scratch: &mut Scratch) {
        match self {
            Self::ByteValues(counter) => counter.add(block, &mut scratch.queues),
            Self::WordValues(counter) => counter.add::<u16>(bytemuck::cast_slice(block.bytes), block.upcoming),
            Self::Shades(_, counter) => counter.add::<u32>(bytemuck::cast_slice(block.bytes), block.upcoming),
            Self::FewRuns(isa, table, outside, counter) => {
                let runs = runs_of(*isa, table, block, outside, &mut scratch.runs);
                let bytes = &mut scratch.narrow_runs.room(runs.len())[..runs.len()];
                isa.run(
                    #[inline(always)]
                    || bytes.iter_mut().zip(runs).for_each(|(byte, &run)| *byte = run as u8),
                );
                counter.add(Block { bytes, ..block }, &mut scratch.queues);
            }
            Self::ManyRuns(isa, table, outside, counter) => {
                counter.add(runs_of(*isa, table, block, outside, &mut scratch.runs), block.upcoming);
            }
        }
    }
}

fn runs_of<'a>(
    isa: Isa,
    table: &EdgeTable,
    block: Block<'_>,
    outside: &mut Outside,
    buffer: &'a mut Buffer,
) -> &'a [u32] {
    let samples = block.bytes.len() / table.sample_type.bytes();
    let room = 4 * samples.next_multiple_of(GROUP);
    let groups = bytemuck::cast_slice_mut(&mut buffer.room(room)[..room]);
    classify(isa, table, block.bytes, block.upcoming, groups, outside);
    &groups.as_flattened()[..samples]
}

/// Adds all workers' counts of one lane to the totals of its table's slots.
pub(super) fn drain<'a>(table: &Table, counters: impl Iterator<Item = LaneCounter<'a>>, totals: &mut [u64]) {
    let (mut by_byte, mut by_value, mut by_run, mut all_outside) = (Vec::new(), Vec::new(), Vec::new(), [0; 3]);
    let (mut by_shade, mut kind_of_shades) = (Vec::new(), None);
    for counter in counters {
        match counter {
            LaneCounter::ByteValues(counter) => by_byte.push(counter),
            LaneCounter::WordValues(counter) => by_value.push(counter),
            LaneCounter::Shades(shades, counter) => {
                by_shade.push(counter);
                kind_of_shades = Some(shades);
            }
            LaneCounter::FewRuns(_, _, outside, counter) => {
                by_byte.push(counter);
                add_counts(&mut all_outside, &outside);
            }
            LaneCounter::ManyRuns(_, _, outside, counter) => {
                by_run.push(counter);
                add_counts(&mut all_outside, &outside);
            }
        }
    }
    if let Some(shades) = kind_of_shades {
        return shades.drain(&by_shade, table, totals);
    }
    let Table::Edges(table) = table else {
        add_counts(totals, &ByteCounter::sum(by_byte));
        return SlotCounter::add_all(&by_value, totals);
    };
    add_counts(&mut totals[1..=table.starts.len()], &ByteCounter::sum(by_byte));
    SlotCounter::add_all(&by_run, &mut totals[1..=table.starts.len()]);
    move_outside(all_outside, totals);
    if !by_value.is_empty() {
        let mut values = vec![0; 1 << 16];
        SlotCounter::add_all(&by_value, &mut values);
        let (values, numbers) = (ValueCounts::new(table.sample_type, values), table.sample_type.number_keys());
        let ends = [table.last + 1, numbers.end() + 1];
        let bounds = || [numbers.start()].into_iter().chain(&table.starts).chain(&ends);
        let runs = bounds().zip(bounds().skip(1)).map(|(&start, &end)| values.sum(start..end));
        let nan = values.sum(0..*numbers.start()) + values.sum(ends[1]..u64::MAX);
        totals.iter_mut().zip(runs.chain([nan])).for_each(|(total, count)| *total += count);
    }
}

/// Samples outside the table were counted in its first run.
fn move_outside([below, above, nan]: Outside, totals: &mut [u64]) {
    let end = totals.len();
    totals[1] -= below + above + nan;
    totals[0] += below;
    totals[end - 2] += above;
    totals[end - 1] += nan;
}
