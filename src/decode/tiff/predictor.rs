//! Undoes horizontal differencing, which stores each sample as its difference from the one to its left.

use bytemuck::Pod;
use num_traits::WrappingAdd;

/// Restores a row of native-endian integers of `size` bytes, `samples` of them to a pixel.
pub fn accumulate(row: &mut [u8], size: usize, samples: usize) {
    match size {
        1 => accumulate_as::<u8>(row, samples),
        2 => accumulate_as::<u16>(bytemuck::cast_slice_mut(row), samples),
        4 => accumulate_as::<u32>(bytemuck::cast_slice_mut(row), samples),
        _ => accumulate_as::<u64>(bytemuck::cast_slice_mut(row), samples),
    }
}

/// Restores a row of floats, which is stored as all their highest bytes, then all the next, as differences.
pub fn restore_floats(row: &mut [u8], size: usize, samples: usize, scratch: &mut Vec<u8>) {
    row.clone_into(scratch);
    accumulate(scratch, 1, samples);
    match size {
        2 => interleave::<2>(scratch, row),
        4 => interleave::<4>(scratch, row),
        _ => interleave::<8>(scratch, row),
    }
}

fn interleave<const N: usize>(planes: &[u8], row: &mut [u8]) {
    let floats = row.as_chunks_mut::<N>().0;
    let planes: [&[u8]; N] = std::array::from_fn(|byte| {
        let rank = if cfg!(target_endian = "big") { byte } else { N - 1 - byte };
        &planes[rank * floats.len()..][..floats.len()]
    });
    floats.iter_mut().enumerate().for_each(|(at, float)| *float = std::array::from_fn(|byte| planes[byte][at]));
}

fn accumulate_as<T: Pod + WrappingAdd>(row: &mut [T], samples: usize) {
    match samples {
        1 => accumulate_pixels::<T, 1>(row),
        2 => accumulate_pixels::<T, 2>(row),
        3 => accumulate_pixels::<T, 3>(row),
        4 => accumulate_pixels::<T, 4>(row),
        _ => (samples..row.len()).for_each(|at| row[at] = row[at].wrapping_add(&row[at - samples])),
    }
}

/// With the pixel's size known, the running sums stay in registers.
fn accumulate_pixels<T: Pod + WrappingAdd, const N: usize>(row: &mut [T]) {
    let mut sums = [T::zeroed(); N];
    for pixel in row.as_chunks_mut::<N>().0 {
        for (sum, sample) in sums.iter_mut().zip(pixel) {
            *sum = sum.wrapping_add(sample);
            *sample = *sum;
        }
    }
}
