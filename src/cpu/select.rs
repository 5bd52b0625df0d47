//! Picks samples out of a block: one channel from among several, and the kept from among the excluded.

use std::ops::Range;

use super::blocks::{Buffer, MOST_BLOCK_PIXELS};
use super::isa::Isa;
use super::word::{Keying, Word, set_bits, with_word};
use crate::image::{Mask, Rect, Sample, SampleType, View, bits_where};
use crate::request::KeySpan;

/// Whether each channel is a plain run as it lies.
pub(super) fn has_planes(view: View<'_>) -> bool {
    view.pixel_stride() == 1 && view.runs().0 == 1
}

/// One channel of a view that [`has_planes`].
pub(super) fn plane(view: View<'_>, channel: usize) -> &[u8] {
    let size = view.sample_type().bytes();
    &view.bytes()[view.index(0, 0, channel) * size..][..view.width() * view.height() * size]
}

/// One channel of `view` as a plain run. Samples that already are one are not copied.
pub(super) fn gather<'a>(isa: Isa, view: View<'a>, channel: usize, buffer: &'a mut Buffer) -> &'a [u8] {
    if has_planes(view) {
        return plane(view, channel);
    }
    let (size, stride) = (view.sample_type().bytes(), view.pixel_stride());
    let (runs, run_pixels) = view.runs();
    let run = |y| &view.bytes()[view.index(0, y, channel) * size..][..((run_pixels - 1) * stride + 1) * size];
    let out = buffer.room(runs * run_pixels * size);
    #[cfg(target_arch = "x86_64")]
    if let Some(picker) = super::avx512::Picker::new(isa, size, stride) {
        (0..runs).for_each(|y| picker.pick(run(y), &mut out[y * run_pixels * size..]));
        return &out[..runs * run_pixels * size];
    }
    for (y, out) in out.chunks_exact_mut(run_pixels * size).take(runs).enumerate() {
        with_word!(view.sample_type(), W => pick::<W>(isa, bytemuck::cast_slice(run(y)), stride, bytemuck::cast_slice_mut(out)));
    }
    &out[..runs * run_pixels * size]
}

/// Copies every `stride`-th sample; `samples` ends with the last of them.
fn pick<W: Word>(isa: Isa, samples: &[W], stride: usize, out: &mut [W]) {
    #[inline(always)]
    fn every<W: Word>(samples: &[W], stride: usize, out: &mut [W]) {
        out.iter_mut().zip(samples.chunks_exact(stride)).for_each(|(out, pixel)| *out = pixel[0]);
        out[out.len() - 1] = samples[samples.len() - 1];
    }
    #[cfg(target_arch = "x86_64")]
    let (samples, out) = {
        let (bytes, size) = (bytemuck::cast_slice(samples), size_of::<W>());
        let done = super::avx2::pick(isa, bytes, size, stride, bytemuck::cast_slice_mut(out));
        (&samples[done * stride..], &mut out[done..])
    };
    // On Arm, a stride that the compiler knows turns into interleaved loads.
    isa.run(
        #[inline(always)]
        || match stride {
            1 => out.copy_from_slice(samples),
            2 => every(samples, 2, out),
            3 => every(samples, 3, out),
            4 => every(samples, 4, out),
            _ => every(samples, stride, out),
        },
    );
}

/// A bit for each pixel of a block, set while the pixel is kept.
#[derive(Clone)]
pub(super) struct Keep([u64; MOST_BLOCK_PIXELS / 64 + 1]);

impl Keep {
    pub fn all(pixels: usize) -> Self {
        let mut keep = Self([0; _]);
        keep.0[..pixels / 64].fill(u64::MAX);
        keep.0[pixels / 64] = (1 << (pixels % 64)) - 1;
        keep
    }

    pub fn from_mask(mask: &Mask, area: Rect) -> Self {
        let mut keep = Self([0; _]);
        mask.copy_bits(area, &mut keep.0);
        keep
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// The kept pixels, if no other lies between them.
    #[inline(always)]
    fn only_run(&self) -> Option<Range<usize>> {
        let count: usize = self.0.iter().map(|word| word.count_ones() as usize).sum();
        let first = self.0.iter().position(|&word| word != 0).unwrap_or(0);
        let last = self.0.iter().rposition(|&word| word != 0).unwrap_or(0);
        let start = 64 * first + self.0[first].trailing_zeros() as usize % 64;
        let end = 64 * (last + 1) - self.0[last].leading_zeros() as usize;
        (end - start == count).then_some(start..end)
    }

    /// Stops keeping the pixels whose sample is in `span`.
    pub fn drop_where(&mut self, isa: Isa, bytes: &[u8], sample_type: SampleType, span: KeySpan) {
        with_word!(sample_type, W => {
            let keying = Keying::<W>::of(sample_type);
            let (first, extra) = (W::from_raw(span.first), W::from_raw(span.extra));
            let samples: &[W] = bytemuck::cast_slice(bytes);
            self.drop_words(isa, samples, #[inline(always)] |word| keying.key(word).wrapping_sub(first) <= extra);
        });
    }

    fn drop_words<W: Word>(&mut self, isa: Isa, samples: &[W], is_dropped: impl Fn(W) -> bool) {
        isa.run(
            #[inline(always)]
            || {
                let (groups, rest) = samples.as_chunks::<64>();
                for (word, group) in self.0.iter_mut().zip(groups) {
                    *word &= !bits_where(group, &is_dropped);
                }
                self.0[groups.len()] &= !bits_where(rest, &is_dropped);
            },
        );
    }

    /// The samples of the kept pixels. Those that already are one run are not copied.
    pub fn compact<'a>(&self, isa: Isa, bytes: &'a [u8], sample_type: SampleType, buffer: &'a mut Buffer) -> &'a [u8] {
        let size = sample_type.bytes();
        isa.run(
            #[inline(always)]
            || {
                if let Some(run) = self.only_run() {
                    return &bytes[run.start * size..run.end * size];
                }
                let out = buffer.room(bytes.len());
                let kept = with_word!(sample_type, W => self.compact_words::<W>(isa, bytemuck::cast_slice(bytes), bytemuck::cast_slice_mut(out)));
                &out[..kept * size]
            },
        )
    }

    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    fn compact_words<W: Word>(&self, isa: Isa, samples: &[W], out: &mut [W]) -> usize {
        let one_by_one = |group: &[W], bits, out: &mut [W]| {
            set_bits(bits).zip(out).for_each(|(place, out)| *out = group[place]);
        };
        let ((groups, rest), mut kept) = (samples.as_chunks::<64>(), 0);
        for (group, &bits) in groups.iter().zip(&self.0) {
            let out = &mut out[kept..];
            match bits {
                0 => {}
                u64::MAX => out[..64].copy_from_slice(group),
                #[cfg(target_arch = "x86_64")]
                _ if super::avx512::try_compress(isa, group, bits, out) => {}
                #[cfg(target_arch = "x86_64")]
                _ if super::avx2::try_compress(isa, group, bits, out) => {}
                _ => one_by_one(group, bits, out),
            }
            kept += bits.count_ones() as usize;
        }
        one_by_one(rest, self.0[groups.len()], &mut out[kept..]);
        kept + self.0[groups.len()].count_ones() as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compacting_leaves_the_kept_samples_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let samples: Vec<u64> = (0..MOST_BLOCK_PIXELS).map(|_| random.u64(..)).collect();
        let types = [SampleType::U8, SampleType::U16, SampleType::U32, SampleType::U64];
        for (isa, sample_type) in [Isa::portable(), Isa::widest()].into_iter().flat_map(|isa| types.map(|t| (isa, t))) {
            for pixels in [1, 63, 64, 65, 1000, MOST_BLOCK_PIXELS] {
                let bytes = &bytemuck::cast_slice::<u64, u8>(&samples)[..pixels * sample_type.bytes()];
                let (run, speckle) = (pixels / 5..pixels * 7 / 8, |x: usize| samples[x] >> 63 == 1);
                let shapes: [&dyn Fn(usize) -> bool; 5] =
                    [&|_| false, &|_| true, &|x| run.contains(&x), &|x| !run.contains(&x), &speckle];
                for keeps in shapes {
                    let keep = Keep::from_mask(&Mask::from_fn(pixels, 1, |x, _| keeps(x)), Rect::new(0, 0, pixels, 1));
                    let kept = bytes.chunks(sample_type.bytes()).enumerate().filter(|&(x, _)| keeps(x));
                    let expected: Vec<_> = kept.flat_map(|(_, sample)| sample.to_vec()).collect();
                    assert_eq!(keep.compact(isa, bytes, sample_type, &mut Buffer::default()), expected);
                }
            }
        }
    }
}
