//! A part of an image as it lies on a GPU: rows with no gaps, and each plane or page padded at its end.

use std::sync::{Arc, Weak};

use super::Memory;
use crate::Result;
use crate::image::{Mask, Rect, SampleType, View};
use crate::request::Filter;

/// A plane is a whole number of these, so that kernels load whole vectors and whole words of a mask.
const PLANE_UNIT_PIXELS: usize = 128;

pub(crate) struct Piece {
    pub geometry: Geometry,
    pub memory: Box<Memory>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    /// The pixels of the image that it holds.
    pub area: Rect,
    pub sample_type: SampleType,
    pub channels: usize,
    /// Samples from one pixel to the next: 1 if planar, else the number of channels.
    pub pixel_stride: usize,
    /// More than one only if interleaved.
    pub pages: usize,
}

impl Geometry {
    /// Of `view`, which shows `area` of an image.
    pub fn of(view: View<'_>, area: Rect) -> Self {
        let (sample_type, channels, pixel_stride) = (view.sample_type(), view.channels(), view.pixel_stride());
        Self { area, sample_type, channels, pixel_stride, pages: 1 }
    }

    /// From one plane or page to the next.
    pub fn plane_pixels(&self) -> usize {
        (self.area.pixels() as usize).next_multiple_of(PLANE_UNIT_PIXELS)
    }

    /// The most pixels that, once padded, are no more than `pixels`; or the fewest that a plane takes.
    pub fn whole_units_in(pixels: usize) -> usize {
        (pixels / PLANE_UNIT_PIXELS).max(1) * PLANE_UNIT_PIXELS
    }

    pub fn bytes(&self) -> usize {
        self.plane_pixels() * self.pages * self.channels * self.sample_type.bytes()
    }

    pub fn is_planar(&self) -> bool {
        self.pixel_stride < self.channels
    }

    /// The index of a channel's first sample.
    pub fn first_sample(&self, channel: usize) -> usize {
        if self.is_planar() { channel * self.plane_pixels() } else { channel }
    }

    /// A bit of `mask` for each pixel, in the order of the piece's planes or pages.
    fn mask_words(&self, mask: &Mask) -> Vec<u64> {
        let mut words = vec![0; self.plane_pixels() / 64];
        mask.copy_bits(self.area, &mut words);
        words.repeat(self.pages)
    }

    /// `area` as runs of pixels, counted from the piece's first: the first pixel, a run's length, and the
    /// number of runs, which are the piece's width apart.
    pub fn runs_of(&self, area: Rect) -> (usize, usize, usize) {
        let Rect { x, y, width, height } = area.within(self.area);
        let first = y * self.area.width + x;
        if width == self.area.width { (first, width * height, 1) } else { (first, width, height) }
    }
}

pub(crate) fn packed_bytes(view: View<'_>) -> usize {
    Geometry::of(view, Rect::new(0, 0, view.width(), view.height())).bytes()
}

/// The samples in `length` bytes of `view`'s packed form from `offset` on, as runs, each with its place in
/// those bytes. Padding is passed over.
pub(crate) fn packed_runs(view: View<'_>, offset: usize, length: usize) -> impl Iterator<Item = (usize, &[u8])> {
    let (size, planes) = (view.sample_type().bytes(), view.channels() / view.pixel_stride());
    let (runs, run_pixels) = view.runs();
    let (run_bytes, plane_bytes) = (run_pixels * view.pixel_stride() * size, packed_bytes(view) / planes);
    let mut done = 0;
    std::iter::from_fn(move || {
        while done < length {
            let (plane, in_plane) = ((offset + done) / plane_bytes, (offset + done) % plane_bytes);
            let (at, run, in_run) = (done, in_plane / run_bytes, in_plane % run_bytes);
            done = length.min(done + if run < runs { run_bytes - in_run } else { plane_bytes - in_plane });
            if run < runs {
                return Some((at, &view.bytes()[view.index(0, run, plane) * size + in_run..][..done - at]));
            }
        }
        None
    })
}

/// Which mask's bits are on the device, and for which piece.
#[derive(Default)]
pub(crate) struct HeldMask(Option<(Weak<Mask>, Geometry)>);

impl HeldMask {
    /// Has `upload` send the bits of `filter`'s mask, unless there is none or they are there already.
    pub fn update(
        &mut self,
        filter: &Filter,
        geometry: Geometry,
        upload: impl FnOnce(&[u64]) -> Result<()>,
    ) -> Result<()> {
        let Some(mask) = &filter.mask else { return Ok(()) };
        if !self.0.as_ref().is_some_and(|held| held.0.as_ptr() == Arc::as_ptr(mask) && held.1 == geometry) {
            self.0 = None;
            upload(&geometry.mask_words(mask))?;
            self.0 = Some((Arc::downgrade(mask), geometry));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Layout;

    #[test]
    fn packing_in_blocks_of_any_size_puts_each_sample_where_the_geometry_says() {
        let samples: Vec<u16> = (0..2000).collect();
        let layouts = [
            Layout::Interleaved { row_stride: 39 },
            Layout::Interleaved { row_stride: 50 },
            Layout::Planar { row_stride: 13, plane_stride: 300 },
            Layout::Planar { row_stride: 17, plane_stride: 500 },
        ];
        for (layout, block) in layouts.into_iter().flat_map(|layout| [1, 7, 256, 9999].map(|block| (layout, block))) {
            let view = View::new(&samples, 13, 11, 3, layout).unwrap();
            let geometry = Geometry::of(view, Rect::new(0, 0, 13, 11));
            let mut packed = vec![0u16; geometry.bytes() / 2];
            for (index, out) in bytemuck::cast_slice_mut::<_, u8>(&mut packed).chunks_mut(block).enumerate() {
                packed_runs(view, index * block, out.len())
                    .for_each(|(at, run)| out[at..][..run.len()].copy_from_slice(run));
            }
            for (pixel, channel) in (0..13 * 11).flat_map(|pixel| (0..3).map(move |channel| (pixel, channel))) {
                let found = packed[geometry.first_sample(channel) + pixel * geometry.pixel_stride];
                assert_eq!(found, samples[view.index(pixel % 13, pixel / 13, channel)]);
            }
        }
    }
}
