//! Samples to look at: all of an image, or every n-th pixel of a part of it.

use std::sync::{Arc, Mutex, PoisonError};

use crate::Result;
use crate::engine::{Row, RowReader};
use crate::image::{Image, ImageInfo, Number, Rect, Sample, Source, with_sample_type};
use crate::request::{Filter, Signal};

/// A patch of an image that is too large to hold takes no more than this.
const MOST_BYTES: u64 = 32 << 20;

#[derive(Clone)]
pub struct Patch {
    pub image: Arc<Image>,
    /// The part of the whole image that it stands for.
    pub area: Rect,
    /// The whole image's pixels from one of its own to the next.
    pub spacing: usize,
}

impl Patch {
    pub fn whole(image: Arc<Image>) -> Self {
        Self { area: image.info().bounds(), image, spacing: 1 }
    }

    /// Every `spacing`-th pixel of `area`, or fewer if those would take too much memory.
    pub fn read(source: &dyn Source, area: Rect, spacing: usize) -> Result<Self> {
        let whole = source.info();
        let channels = whole.channels.len();
        let bytes = area.pixels() as f64 * (channels * whole.sample_type.bytes()) as f64;
        let spacing = spacing.max((bytes / MOST_BYTES as f64).sqrt().ceil() as usize);
        let (width, height) = (area.width.div_ceil(spacing), area.height.div_ceil(spacing));
        let image = with_sample_type!(whole.sample_type, T => {
            let samples = Mutex::new(vec![T::from_raw(0); width * height * channels]);
            source.read(area, &|chunk| {
                let Some(chunk) = chunk.crop(area) else { return Ok(()) };
                let (view, mut samples) = (chunk.view, samples.lock().unwrap_or_else(PoisonError::into_inner));
                let (left, top, stored) = (chunk.x - area.x, chunk.y - area.y, view.samples::<T>());
                for row in top.div_ceil(spacing)..(top + view.height()).div_ceil(spacing) {
                    for column in left.div_ceil(spacing)..(left + view.width()).div_ceil(spacing) {
                        let pixel = &mut samples[(row * width + column) * channels..][..channels];
                        for (channel, sample) in pixel.iter_mut().enumerate() {
                            *sample = stored[view.index(column * spacing - left, row * spacing - top, channel)];
                        }
                    }
                }
                Ok(())
            })?;
            let info = ImageInfo { width, height, ..whole.clone().into_owned() };
            Image::interleaved(info, samples.into_inner().unwrap_or_else(PoisonError::into_inner))?
        });
        Ok(Self { image: image.into(), area, spacing })
    }

    /// The first row of the patch's pixels that lie in `area` of the whole image, with all of them as its view.
    pub(super) fn rows_in(&self, area: Rect) -> Option<Row<'_>> {
        let inside = area.intersect(self.area)?.within(self.area);
        let (x, y) = (inside.x / self.spacing, inside.y / self.spacing);
        let [right, bottom] = [inside.x + inside.width, inside.y + inside.height].map(|end| end.div_ceil(self.spacing));
        let view = self.image.view().crop(Rect::new(x, y, right - x, bottom - y));
        let origin = [self.area.x + x * self.spacing, self.area.y + y * self.spacing];
        Some(Row { view, y: 0, every: 1, origin, spacing: self.spacing })
    }

    /// One pixel's value, if the patch has that very pixel.
    pub fn value(&self, [x, y]: [usize; 2], signal: Signal) -> Option<Number> {
        let row = self.rows_in(Rect::new(x, y, 1, 1)).filter(|row| row.origin == [x, y])?;
        let everything = Filter { area: self.area, mask: None, alpha: None, nodata: None };
        let key = RowReader::default().read(row, signal, &everything).0[0];
        Some(signal.value_type(row.view.sample_type()).value_of_key(key))
    }
}
