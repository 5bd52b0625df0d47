//! Undoes PNG's row filters, which store each byte as its difference from a prediction.

use crate::Result;
use crate::decode::fault::damaged;

/// Restores `rows`, each by its own filter. `above` is the restored row before them, or zeros.
pub fn unfilter(filters: &[u8], pixel_bytes: usize, above: &[u8], rows: &mut [u8]) -> Result<()> {
    if let Some(filter) = filters.iter().find(|&&filter| filter > 4) {
        damaged!("a row has the unknown filter {filter}");
    }
    match pixel_bytes {
        1 => restore::<1>(filters, above, rows),
        2 => restore::<2>(filters, above, rows),
        3 => restore::<3>(filters, above, rows),
        4 => restore::<4>(filters, above, rows),
        6 => restore::<6>(filters, above, rows),
        _ => restore::<8>(filters, above, rows),
    }
    Ok(())
}

fn restore<'a, const N: usize>(filters: &[u8], mut above: &'a [u8], rows: &'a mut [u8]) {
    for (row, filter) in rows.chunks_exact_mut(above.len()).zip(filters) {
        match filter {
            0 => {}
            1 => add::<N>(above, row, |left, _, _| left),
            2 => row.iter_mut().zip(above).for_each(|(byte, &up)| *byte = byte.wrapping_add(up)),
            3 => add::<N>(above, row, |left, up, _| left.midpoint(up)),
            _ => add::<N>(above, row, paeth),
        }
        above = row;
    }
}

/// Adds to each byte the prediction from its neighbours to the left, above, and above to the left.
#[inline(always)]
fn add<const N: usize>(above: &[u8], row: &mut [u8], predict: impl Fn(u8, u8, u8) -> u8) {
    let (mut left, mut corner) = ([0; N], [0; N]);
    for (pixel, up) in row.as_chunks_mut::<N>().0.iter_mut().zip(above.as_chunks::<N>().0) {
        left = std::array::from_fn(|at| pixel[at].wrapping_add(predict(left[at], up[at], corner[at])));
        (*pixel, corner) = (left, *up);
    }
}

/// Whichever neighbour is nearest to `left + up - corner`, in the branch-free form from stb_image.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let [left, up, corner] = [left, up, corner].map(i32::from);
    let (low, high, threshold) = (left.min(up), left.max(up), 3 * corner - up - left);
    let lower = std::hint::select_unpredictable(high <= threshold, low, corner);
    std::hint::select_unpredictable(threshold <= low, high, lower) as u8
}
