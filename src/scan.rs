//! Prefix sums on the CPU: the twin of `kernels/scan.cu`.

use rayon::prelude::*;

/// Under this many values, one thread is done before others wake.
const PARALLEL_FROM: usize = 1 << 20;
const TILE: usize = 1 << 16;

/// Replaces each value by the sum of it and all before it, wrapping at 2^64.
pub(crate) fn inclusive(values: &mut [u64]) {
    if values.len() < PARALLEL_FROM {
        return continue_from(0, values);
    }
    let sum = |tile: &[u64]| tile.iter().fold(0u64, |sum, &value| sum.wrapping_add(value));
    let mut starts = vec![0];
    starts.par_extend(values.par_chunks(TILE).map(sum));
    continue_from(0, &mut starts);
    values.par_chunks_mut(TILE).zip(starts).for_each(|(tile, start)| continue_from(start, tile));
}

fn continue_from(mut total: u64, values: &mut [u64]) {
    for value in values {
        total = total.wrapping_add(*value);
        *value = total;
    }
}
