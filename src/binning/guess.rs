//! Fast ways to a key's run in an edge table, each proved against that table before it is used.
//!
//! Every formula here never decreases as the key grows. So it is right for all keys once it is right
//! on both sides of every edge, and that is what `fit` checks. `kernels/classify.cuh` does the same
//! arithmetic, operation for operation.

use crate::image::{Sample, SampleType};

#[derive(Debug, PartialEq)]
pub(crate) enum Guess {
    /// For 16-bit integers: the run is exactly `(key − starts[0]) * multiplier >> 30`.
    Scaled {
        multiplier: u32,
    },
    Even(Even),
    Guided(Guide),
}

impl Guess {
    pub const SCALED_SHIFT: u32 = 30;

    pub(super) fn fit(starts: &[u64], last: u64, sample_type: SampleType) -> Self {
        let formula = match sample_type {
            SampleType::U16 | SampleType::I16 => fit_scaled(starts, last).map(|multiplier| Self::Scaled { multiplier }),
            _ if sample_type.is_narrow() => None,
            _ => Even::fit(starts, sample_type).map(Self::Even),
        };
        formula.unwrap_or_else(|| Self::Guided(Guide::new(starts)))
    }
}

fn fit_scaled(starts: &[u64], last: u64) -> Option<u32> {
    let offsets = || (0u64..).zip(starts.iter().map(|start| start - starts[0])).skip(1);
    let multiplier = offsets().map(|(run, offset)| (run << Guess::SCALED_SHIFT).div_ceil(offset)).max().unwrap_or(0);
    let run_of = |offset: u64| (offset * multiplier) >> Guess::SCALED_SHIFT;
    let fits = offsets().all(|(run, offset)| run_of(offset - 1) == run - 1 && run_of(offset) == run)
        && run_of(last - starts[0]) == starts.len() as u64 - 1;
    fits.then_some(multiplier as u32)
}

/// For evenly spaced runs: run `j` starts where a sample's position is `j`, give or take `margin`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Even {
    pub scale: f32,
    /// Only a position this close to a whole number needs the table to settle it.
    pub margin: f32,
}

impl Even {
    /// Past this many runs an `f32` position has no fraction to speak of.
    const MOST_RUNS: usize = 1 << 20;

    /// How far `sample` is past `first`, in runs.
    #[inline(always)]
    pub fn position<T: Sample>(self, sample: T, first: T) -> f32 {
        let distance = match T::TYPE {
            SampleType::F32 => f32::from_raw(sample.to_raw()) - f32::from_raw(first.to_raw()),
            SampleType::F64 => (sample.to_f64() - first.to_f64()) as f32,
            // The half keeps whole-numbered samples off the edges.
            _ if size_of::<T>() <= 4 => sample.to_raw().wrapping_sub(first.to_raw()) as u32 as f32 + 0.5,
            _ => sample.to_raw().wrapping_sub(first.to_raw()) as f32 + 0.5,
        };
        distance * self.scale
    }

    fn fit(starts: &[u64], sample_type: SampleType) -> Option<Self> {
        match sample_type {
            _ if starts.len() > Self::MOST_RUNS => None,
            SampleType::F32 => Self::fit_as::<f32>(starts),
            SampleType::F64 => Self::fit_as::<f64>(starts),
            // Integers' keys lie as far apart as their values do.
            _ if sample_type.bytes() == 4 => Self::fit_as::<u32>(starts),
            _ => Self::fit_as::<u64>(starts),
        }
    }

    fn fit_as<T: Sample>(starts: &[u64]) -> Option<Self> {
        let (first, last_run) = (T::from_key(starts[0]), starts.len() - 1);
        let half = if T::TYPE.is_float() { 0.0 } else { 0.5 };
        let length = Self { scale: 1.0, margin: 0.0 }.position(T::from_key(starts[last_run]), first) - half;
        let mut even = Self { scale: if last_run == 0 { 0.0 } else { last_run as f32 / length }, margin: 0.0 };
        if !even.scale.is_finite() {
            return None;
        }
        let mut is_near = true;
        for (run, &start) in (1i32..).zip(&starts[1..]) {
            let late = run as f32 - even.position(T::from_key(start), first);
            let early = even.position(T::from_key(start - 1), first) - run as f32;
            is_near &= (late < 0.25) & (early < 0.25);
            let off = if late > early { late } else { early };
            even.margin = if off > even.margin { off } else { even.margin };
        }
        is_near.then_some(even)
    }
}

/// For any runs: the keys are cut into equal cells, and each cell lists the runs that it touches.
#[derive(Debug, PartialEq)]
pub(crate) struct Guide {
    /// Keys are first clamped to `low..=high`, so that a long first or last run takes no cells.
    pub low: u64,
    pub high: u64,
    pub shift: u32,
    /// A cell's first run, shifted left by `shift`. If one more run starts inside, what the cell has left
    /// from there is added, so that adding a key's place in the cell carries into the run. If more start,
    /// the cell is [`Guide::CROWDED`], and the next one's run bounds a search; so one spare cell follows.
    pub cells: Vec<u64>,
}

impl Guide {
    /// The top bit of a key's width is free too, since there are at least twice as many cells as runs.
    pub const CROWDED: u64 = 1 << 63;

    fn new(starts: &[u64]) -> Self {
        let last_run = starts.len() - 1;
        let (low, high) = (starts.get(1).map_or(starts[0], |second| second - 1), starts[last_run]);
        // Few enough cells to stay in fast memory while there are few runs, else about two for each run.
        let cell_bits = starts.len().next_power_of_two().ilog2();
        let cell_bits = (cell_bits + 5).min(13).max(cell_bits + 1);
        let shift = (u64::BITS - (high - low).leading_zeros()).saturating_sub(cell_bits);
        let mut run = 0;
        let mut run_of = |key: u64| {
            while run < last_run && starts[run + 1] <= key {
                run += 1;
            }
            run
        };
        let cell = |index: u64| {
            let first_key = low + (index << shift);
            let first = run_of(first_key);
            (first as u64) << shift
                | match run_of(first_key.saturating_add((1 << shift) - 1)) - first {
                    0 => 0,
                    1 => (1 << shift) - (starts[first + 1] - first_key),
                    _ => Self::CROWDED,
                }
        };
        let cells = (0..=(high - low) >> shift).map(cell).chain([(last_run as u64) << shift]).collect();
        Self { low, high, shift, cells }
    }

    /// The run of the key in `cell` that lies `offset` past `low` once it is clamped, and whether that is in doubt.
    #[inline(always)]
    pub fn run_in(cell: u64, offset: u64, shift: u32) -> (u32, bool) {
        (((cell + (offset & !(u64::MAX << shift))) >> shift) as u32, cell & Self::CROWDED != 0)
    }

    /// That run for certain.
    #[inline(always)]
    pub fn run_of(&self, offset: u64, starts: &[u64]) -> u32 {
        let index = (offset >> self.shift) as usize;
        if let (run, false) = Self::run_in(self.cells[index], offset, self.shift) {
            return run;
        }
        let [first, last] =
            [index, index + 1].map(|index| ((self.cells[index] & !Self::CROWDED) >> self.shift) as usize);
        (first + starts[first + 1..=last].partition_point(|&start| start <= self.low + offset)) as u32
    }

    /// The cells for keys of at most 32 bits, crowded ones marked in the top bit.
    pub fn narrow_cells(&self) -> impl Iterator<Item = u32> {
        self.cells.iter().map(|&cell| (cell | (cell & Self::CROWDED) >> 32) as u32)
    }
}
