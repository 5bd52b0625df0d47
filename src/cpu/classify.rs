//! Finds the run of every sample of a block, in loops that the compiler turns into vector code.

use super::isa::{Isa, Upcoming};
use super::word::{Keying, Word, set_bits, with_word};
use crate::binning::{EdgeTable, Even, Guess, Guide};
use crate::image::{Sample, SampleType, bits_where};

pub(super) const GROUP: usize = 64;

/// Marks a run that was guessed in doubt. No table has so many.
const IN_DOUBT: u32 = u32::MAX;

/// With more of a group in doubt, settling all of it in vectors is quicker.
const MOST_SETTLED_ALONE: u32 = 12;

/// How many samples were below, above and NaN.
pub(super) type Outside = [u64; 3];

/// Writes each sample's run to `runs`, which has just enough groups. A sample outside the table gets run 0,
/// and is tallied in `outside`.
pub(super) fn classify(
    isa: Isa,
    table: &EdgeTable,
    bytes: &[u8],
    upcoming: Upcoming,
    runs: &mut [[u32; GROUP]],
    outside: &mut Outside,
) {
    let block = Classifier { isa, table, bytes, upcoming, runs, outside };
    match (&table.guess, table.sample_type) {
        (&Guess::Scaled { multiplier }, _) => block.scaled(multiplier),
        (&Guess::Even(even), SampleType::F32) => block.even::<u32, f32>(even),
        (&Guess::Even(even), SampleType::F64) => block.even::<u64, f64>(even),
        (&Guess::Even(even), SampleType::U32 | SampleType::I32) => block.even::<u32, u32>(even),
        (&Guess::Even(even), _) => block.even::<u64, u64>(even),
        (Guess::Guided(guide), sample_type) => with_word!(sample_type, W => block.guided::<W>(guide)),
    }
}

struct Classifier<'a> {
    isa: Isa,
    table: &'a EdgeTable,
    bytes: &'a [u8],
    upcoming: Upcoming,
    runs: &'a mut [[u32; GROUP]],
    outside: &'a mut Outside,
}

impl Classifier<'_> {
    fn scaled(self, multiplier: u32) {
        let first = self.table.starts[0] as u16;
        let run = move |key: u16| {
            ((u64::from(key.wrapping_sub(first)) * u64::from(multiplier)) >> Guess::SCALED_SHIFT) as u32
        };
        self.each::<u16, _>(
            needs_nothing,
            #[inline(always)]
            move |_, key, ()| (run(key), false),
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
        self.each::<W, _>(
            needs_nothing,
            #[inline(always)]
            move |word, _, ()| {
                let (edge, past) = nearest_edge(word);
                let is_clear = past.abs() > even.margin;
                (edge.wrapping_sub(u32::from(past < 0.0)), !is_clear)
            },
            #[inline(always)]
            move |word, key| {
                let edge = (nearest_edge(word).0 as usize).min(starts.len() - 1);
                (edge as u32).wrapping_sub(u32::from(key.to_raw() < starts[edge]))
            },
        );
    }

    fn guided<W: Word>(self, guide: &Guide) {
        let (starts, keying) = (self.table.starts.as_slice(), Keying::<W>::of(self.table.sample_type));
        let (low, high, shift, cells) =
            (W::from_raw(guide.low), W::from_raw(guide.high), guide.shift, &guide.cells[..]);
        let offset_of = move |key: W| key.max(low).min(high) - low;
        self.each::<W, _>(
            #[inline(always)]
            move |group| {
                let (mut indices, mut found) = ([W::zero(); GROUP], [0; GROUP]);
                indices
                    .iter_mut()
                    .zip(group)
                    .for_each(|(index, &word)| *index = offset_of(keying.key(word)).unsigned_shr(shift));
                found.iter_mut().zip(&indices).for_each(|(cell, index)| *cell = cells[index.to_raw() as usize]);
                found
            },
            #[inline(always)]
            move |_, key, cell| Guide::run_in(cell, offset_of(key).to_raw(), shift),
            #[inline(always)]
            move |_, key| guide.run_of(offset_of(key).to_raw(), starts),
        );
    }

    /// `guess` gives a sample's run and whether it is in doubt; `settle` gives the run for certain.
    /// Both take the word and its key, and may return anything for a sample outside the table.
    /// What `guess` needs from memory comes from `fetch`, so that its own loop stays one of vectors.
    #[inline(always)]
    fn each<W: Word, Fetched: Copy>(
        self,
        fetch: impl Fn(&[W; GROUP]) -> [Fetched; GROUP],
        guess: impl Fn(W, W, Fetched) -> (u32, bool),
        settle: impl Fn(W, W) -> u32,
    ) {
        let Self { isa, table, bytes, upcoming, runs, outside } = self;
        let keying = Keying::<W>::of(table.sample_type);
        let (first, last) = (W::from_raw(table.starts[0]), W::from_raw(table.last));

        let (lowest, highest) = table.sample_type.number_keys().into_inner();
        let (lowest, highest) = (W::from_raw(lowest), W::from_raw(highest));
        // Whole groups in arrays of their own leave the compiler no doubt about lengths or overlaps.
        let (groups, rest) = bytemuck::cast_slice::<u8, W>(bytes).as_chunks::<GROUP>();
        let mut padded = [W::from_raw(table.sample_type.bits_of_key(table.starts[0])); GROUP];
        padded[..rest.len()].copy_from_slice(rest);
        isa.run(
            #[inline(always)]
            move || {
                for (index, out) in runs.iter_mut().enumerate() {
                    (0..size_of::<W>()).for_each(|line| upcoming.fetch((index * size_of::<W>() + line) * 64));
                    let (group, mut runs) = (groups.get(index).unwrap_or(&padded), [0; GROUP]);
                    let (mut in_doubt, mut furthest) = (0, W::zero());
                    for ((run, &word), &fetched) in runs.iter_mut().zip(group).zip(&fetch(group)) {
                        let key = keying.key(word);
                        let (guessed, is_in_doubt) = guess(word, key, fetched);
                        let mark = if is_in_doubt { IN_DOUBT } else { 0 };
                        *run = guessed | mark;
                        in_doubt |= mark;
                        furthest = furthest.max(key.wrapping_sub(&first));
                    }
                    if in_doubt != 0 {
                        let (marked, settle) =
                            (bits_where(&runs, |run| run == IN_DOUBT), |word| settle(word, keying.key(word)));
                        if marked.count_ones() > MOST_SETTLED_ALONE {
                            runs.iter_mut().zip(group).for_each(|(run, &word)| *run = settle(word));
                        } else {
                            set_bits(marked).for_each(|place| runs[place] = settle(group[place]));
                        }
                    }
                    if furthest > last - first {
                        let mut tally = 0u32;
                        for (run, &word) in runs.iter_mut().zip(group) {
                            let key = keying.key(word);
                            // Each of the three tallies has a byte.
                            let kind = if (key < lowest) | (key > highest) {
                                1 << 16
                            } else if key > last {
                                1 << 8
                            } else {
                                u32::from(key < first)
                            };
                            tally += kind;
                            *run = if kind == 0 { *run } else { 0 };
                        }
                        outside.iter_mut().zip(tally.to_le_bytes()).for_each(|(all, some)| *all += u64::from(some));
                    }
                    *out = runs;
                }
            },
        );
    }
}

#[inline(always)]
fn needs_nothing<W>(_: &[W; GROUP]) -> [(); GROUP] {
    [(); GROUP]
}
