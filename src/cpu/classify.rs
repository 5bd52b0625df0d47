//! Finds the run of every sample of a block, in loops that the compiler turns into vector code.

use super::isa::{Isa, Upcoming};
use super::word::{Keying, Word, with_word};
use crate::binning::{EdgeTable, Even, Guess};
use crate::image::{Sample, SampleType};

const GROUP: usize = 64;

/// How many samples were below, above and NaN.
pub(super) type Outside = [u64; 3];

/// Writes each sample's run to `runs`. A sample outside the table gets run 0, and is tallied in `outside`.
pub(super) fn classify(
    isa: Isa,
    table: &EdgeTable,
    bytes: &[u8],
    upcoming: Upcoming,
    runs: &mut [u32],
    outside: &mut Outside,
) {
    let block = Classifier { isa, table, bytes, upcoming, runs, outside };
    match (&table.guess, table.sample_type) {
        (&Guess::Scaled { multiplier }, _) => block.scaled(multiplier),
        (&Guess::Even(even), SampleType::F32) => block.even::<u32, f32>(even),
        (&Guess::Even(even), SampleType::F64) => block.even::<u64, f64>(even),
        (&Guess::Even(even), SampleType::U32 | SampleType::I32) => block.even::<u32, u32>(even),
        (&Guess::Even(even), _) => block.even::<u64, u64>(even),
        (Guess::Guided(guide), sample_type) => with_word!(sample_type, W => {
            block.each::<W>(#[inline(always)] |_, key| (guide.run_of(key.to_raw(), &table.starts), false), |_, _| 0);
        }),
    }
}

struct Classifier<'a> {
    isa: Isa,
    table: &'a EdgeTable,
    bytes: &'a [u8],
    upcoming: Upcoming,
    runs: &'a mut [u32],
    outside: &'a mut Outside,
}

impl Classifier<'_> {
    fn scaled(self, multiplier: u32) {
        let first = self.table.starts[0] as u16;
        let run = move |key: u16| {
            ((u64::from(key.wrapping_sub(first)) * u64::from(multiplier)) >> Guess::SCALED_SHIFT) as u32
        };
        self.each::<u16>(
            #[inline(always)]
            |_, key| (run(key), false),
            |_, _| 0,
        );
    }

    /// `T` is the type in which distances are measured.
    fn even<W: Word, T: Sample>(self, even: Even) {
        // Adding 2^23 rounds to a whole number, and leaves it in the low bits.
        const ROUNDER: f32 = 8_388_608.0;
        let starts = self.table.starts.as_slice();
        let first = T::from_raw(self.table.sample_type.bits_of_key(starts[0]));
        let last_run = (starts.len() - 1) as f32;
        let nearest_edge = move |word: W| {
            let position = even.position(T::from_raw(word.to_raw()), first);
            let rounded = if position < last_run { position } else { last_run } + ROUNDER;
            (rounded.to_bits() & 0x7f_ffff, position - (rounded - ROUNDER))
        };
        self.each::<W>(
            #[inline(always)]
            |word, _| {
                let (edge, past) = nearest_edge(word);
                let is_clear = past.abs() > even.margin;
                (edge.wrapping_sub(u32::from(past < 0.0)), !is_clear)
            },
            #[inline(always)]
            |word, key| {
                let edge = (nearest_edge(word).0 as usize).min(starts.len() - 1);
                (edge as u32).wrapping_sub(u32::from(key.to_raw() < starts[edge]))
            },
        );
    }

    /// `guess` gives a sample's run and whether it is in doubt; `settle` gives the run for certain.
    /// Both take the word and its key, and may return anything for a sample outside the table.
    #[inline(always)]
    fn each<W: Word>(self, guess: impl Fn(W, W) -> (u32, bool), settle: impl Fn(W, W) -> u32) {
        let Self { isa, table, bytes, upcoming, runs, outside } = self;
        let keying = Keying::<W>::of(table.sample_type);
        let (first, last) = (W::from_raw(table.starts[0]), W::from_raw(table.last));
        let is_inside = move |key: W| key.wrapping_sub(&first) <= last - first;
        let (lowest, highest) = table.sample_type.number_keys().into_inner();
        let (lowest, highest) = (W::from_raw(lowest), W::from_raw(highest));
        let samples: &[W] = bytemuck::cast_slice(bytes);
        isa.run(
            #[inline(always)]
            || {
                for (index, (group, runs)) in samples.chunks(GROUP).zip(runs.chunks_mut(GROUP)).enumerate() {
                    (0..size_of::<W>()).for_each(|line| upcoming.fetch((index * size_of::<W>() + line) * 64));
                    let (mut any_in_doubt, mut any_outside) = (false, false);
                    for (run, &word) in runs.iter_mut().zip(group) {
                        let key = keying.key(word);
                        let (guessed, in_doubt) = guess(word, key);
                        *run = guessed;
                        any_in_doubt |= in_doubt;
                        any_outside |= !is_inside(key);
                    }
                    if any_in_doubt {
                        runs.iter_mut().zip(group).for_each(|(run, &word)| *run = settle(word, keying.key(word)));
                    }
                    if any_outside {
                        let (mut below, mut above, mut nan) = (0u32, 0u32, 0u32);
                        for (run, &word) in runs.iter_mut().zip(group) {
                            let key = keying.key(word);
                            below += u32::from((key < first) & (key >= lowest));
                            above += u32::from((key > last) & (key <= highest));
                            nan += u32::from((key < lowest) | (key > highest));
                            *run = if is_inside(key) { *run } else { 0 };
                        }
                        crate::histogram::add_counts(outside, &[below, above, nan]);
                    }
                }
            },
        );
    }
}
