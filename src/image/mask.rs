//! Which pixels to keep, at one bit each.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{Rect, Role, Sample, Source, Stack, ensure_fits_in_memory, with_sample_type};
use crate::Result;
use crate::error::refuse;

/// A yes or no for each pixel of an image.
#[derive(Clone, PartialEq, Eq)]
pub struct Mask {
    width: usize,
    height: usize,
    /// Pixel `y * width + x` is that bit. One spare word lets any 64 bits be read as two words.
    words: Vec<u64>,
}

impl Mask {
    /// A mask that keeps no pixel yet.
    pub fn empty(width: usize, height: usize) -> Self {
        Self { width, height, words: vec![0; (width * height).div_ceil(64) + 1] }
    }

    /// A mask that keeps the pixels for which `keep(x, y)` holds.
    pub fn from_fn(width: usize, height: usize, mut keep: impl FnMut(usize, usize) -> bool) -> Self {
        let mut mask = Self::empty(width, height);
        for y in 0..height {
            for x in 0..width {
                let pixel = y * width + x;
                mask.words[pixel / 64] |= u64::from(keep(x, y)) << (pixel % 64);
            }
        }
        mask
    }

    /// A mask that keeps the pixels where an image is not zero: in its palette index if it has one,
    /// else in any channel but alpha. A wholly transparent pixel is never kept.
    pub fn from_source(source: &dyn Source) -> Result<Self> {
        let info = source.info();
        ensure_fits_in_memory((info.width as u64).saturating_mul(info.height as u64) / 8)?;
        let index = info.position_of(Role::PaletteIndex);
        let alpha = info.position_of(Role::Alpha).filter(|_| index.is_none() && info.channels.len() > 1);
        let deciding: Vec<usize> = match index {
            Some(index) => vec![index],
            None => (0..info.channels.len()).filter(|&channel| Some(channel) != alpha).collect(),
        };
        let words: Vec<AtomicU64> =
            Self::empty(info.width, info.height).words.into_iter().map(AtomicU64::new).collect();
        source.read(info.bounds(), &|chunk| {
            let Some(chunk) = chunk.crop(info.bounds()) else { return Ok(()) };
            let view = chunk.view;
            for (y, x) in (0..view.height()).flat_map(|y| (0..view.width()).step_by(64).map(move |x| (y, x))) {
                let length = 64.min(view.width() - x);
                let not_zero = |channel| {
                    with_sample_type!(view.sample_type(), T => {
                        not_zero_bits(&view.samples::<T>()[view.index(x, y, channel)..], view.pixel_stride(), length)
                    })
                };
                let bits = deciding.iter().fold(0, |bits, &channel| bits | not_zero(channel));
                let pixel = (chunk.y + y) * info.width + chunk.x + x;
                let shifted = u128::from(bits & alpha.map_or(u64::MAX, not_zero)) << (pixel % 64);
                words[pixel / 64].fetch_or(shifted as u64, Ordering::Relaxed);
                words[pixel / 64 + 1].fetch_or((shifted >> 64) as u64, Ordering::Relaxed);
            }
            Ok(())
        })?;
        Ok(Self {
            width: info.width,
            height: info.height,
            words: words.into_iter().map(AtomicU64::into_inner).collect(),
        })
    }

    /// As [`Mask::from_source`], for a file that must have just one page.
    pub fn from_stack(stack: &dyn Stack) -> Result<Self> {
        if stack.pages() > 1 {
            refuse!("it has {} pages; a mask has one, which applies to every page", stack.pages());
        }
        Self::from_source(&*stack.page(0)?)
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Also keeps `columns` of row `y`. What lies outside the mask is ignored.
    pub fn keep_span(&mut self, y: usize, columns: std::ops::Range<usize>) {
        if y >= self.height {
            return;
        }
        let (mut pixel, end) = (y * self.width + columns.start, y * self.width + columns.end.min(self.width));
        while pixel < end {
            let length = (64 - pixel % 64).min(end - pixel);
            self.words[pixel / 64] |= u64::MAX >> (64 - length) << (pixel % 64);
            pixel += length;
        }
    }

    /// Whether the pixel is kept. None outside the mask is.
    pub fn keeps(&self, x: usize, y: usize) -> bool {
        x < self.width && y < self.height && self.bits_from(y * self.width + x) & 1 == 1
    }

    /// Writes the bits of `area`, row after row with no gaps, into zeroed words.
    pub(crate) fn copy_bits(&self, area: Rect, words: &mut [u64]) {
        let (rows, length) =
            if area.width == self.width { (1, area.pixels() as usize) } else { (area.height, area.width) };
        let low_bits = |pixel: usize, count: usize| self.bits_from(pixel) & !(u64::MAX << count);
        for row in 0..rows {
            let (from, to) = ((area.y + row) * self.width + area.x, row * length);
            let head = (to.next_multiple_of(64) - to).min(length);
            words[to / 64] |= low_bits(from, head) << (to % 64);
            let (from, rest) = (from + head, length - head);
            let (whole, tail) = words[(to + head) / 64..].split_at_mut(rest / 64);
            for (word, pair) in whole.iter_mut().zip(self.words[from / 64..].windows(2)) {
                *word = straddling(pair, from % 64);
            }
            if rest % 64 > 0 {
                tail[0] = low_bits(from + 64 * whole.len(), rest % 64);
            }
        }
    }

    /// The bits of 64 pixels in reading order, that of `pixel` lowest.
    #[inline]
    fn bits_from(&self, pixel: usize) -> u64 {
        straddling(&self.words[pixel / 64..], pixel % 64)
    }
}

/// The 64 bits from `bit` of the first word on.
#[inline(always)]
fn straddling(words: &[u64], bit: usize) -> u64 {
    words[0] >> bit | words[1] << 1 << (63 - bit)
}

/// A bit for each of at most 64 samples.
#[inline(always)]
pub(crate) fn bits_where<T: Copy>(group: &[T], is_set: impl Fn(T) -> bool) -> u64 {
    let mut flags = [0i8; 64];
    flags.iter_mut().zip(group).for_each(|(flag, &sample)| *flag = -i8::from(is_set(sample)));
    let signs = |sixteen| u64::from(wide::i8x16::from_array(sixteen).to_bitmask());
    flags.as_chunks().0.iter().rev().fold(0, |bits, &sixteen| bits << 16 | signs(sixteen))
}

fn not_zero_bits<T: Sample>(samples: &[T], stride: usize, length: usize) -> u64 {
    if let (1, Some(group)) = (stride, samples[..length].first_chunk::<64>()) {
        return bits_where(group, |sample| sample != T::zeroed());
    }
    (0..length).fold(0, |bits, at| bits | u64::from(samples[at * stride] != T::zeroed()) << at)
}

impl std::fmt::Debug for Mask {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Mask({} × {})", self.width, self.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::View;

    #[test]
    fn spans_and_images_set_the_same_bits_as_a_function() {
        let (width, height) = (131, 5);
        let inside = |x: usize, y: usize| (y * 7..width - y).contains(&x);
        let wanted = Mask::from_fn(width, height, inside);

        let mut spans = Mask::empty(width, height);
        (0..height).for_each(|y| spans.keep_span(y, y * 7..width - y));
        assert_eq!(spans, wanted);

        let samples: Vec<f32> =
            (0..width * height).map(|i| if inside(i % width, i / width) { 0.1 } else { -0.0 }).collect();
        assert_eq!(Mask::from_source(&View::interleaved(&samples, width, height, 1).unwrap()).unwrap(), wanted);
    }

    #[test]
    fn any_area_s_bits_are_copied_with_no_gaps() {
        let mut random = fastrand::Rng::with_seed(1);
        for (width, height) in [(1, 64), (64, 2), (131, 5), (256, 2)] {
            let mask = Mask::from_fn(width, height, |_, _| random.bool());
            let ends = |length| (0..length).flat_map(move |start| (start + 1..=length).map(move |end| start..end));
            for (across, down) in ends(width).flat_map(|across| ends(height).map(move |down| (across.clone(), down))) {
                let area = Rect::new(across.start, down.start, across.len(), down.len());
                let expected = Mask::from_fn(area.width, area.height, |x, y| mask.keeps(area.x + x, area.y + y));
                let mut words = vec![0; (area.pixels() as usize).div_ceil(64)];
                mask.copy_bits(area, &mut words);
                assert_eq!(words, expected.words[..words.len()], "{area:?}");
            }
        }
    }

    #[test]
    fn a_painted_rgba_mask_keeps_neither_opaque_black_nor_transparent_white() {
        let samples: [u8; 12] = [0, 0, 0, 255, 255, 255, 255, 0, 0, 9, 0, 255];
        let mask = Mask::from_source(&View::interleaved(&samples, 3, 1, 4).unwrap()).unwrap();
        assert_eq!([0, 1, 2].map(|x| mask.keeps(x, 0)), [false, false, true]);
    }
}
