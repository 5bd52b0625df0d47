//! Series of races in which one thing changes: the bin count, the image's size or its content.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::Race;
use crate::Result;
use crate::error::refuse;
use crate::image::{Image, ImageInfo, Sample, with_sample_type};
use crate::request::{Bins, Request};

/// The sides of the square images of a sweep over sizes.
const SIDES: [usize; 5] = [128, 512, 1024, 2048, 4096];

/// No image that a sweep makes is larger, whatever the channels and sample type.
const MOST_BYTES: usize = 128 << 20;

/// What changes from one race to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sweep {
    /// The number of bins, in powers of four.
    #[default]
    Bins,
    /// The number of pixels. The image is cropped or repeated.
    Size,
    /// The arrangement of the image's own values: all equal, in runs, as they are, and shuffled.
    Content,
}

impl Sweep {
    /// Every sweep.
    pub const ALL: [Self; 3] = [Self::Bins, Self::Size, Self::Content];

    /// What changes, in a word or two.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bins => "bins",
            Self::Size => "size",
            Self::Content => "content",
        }
    }

    /// Hands `run` each point's name and race in turn. The images are made from `image` one at a time,
    /// and all of each is counted: the region and mask of `request` play no part.
    pub fn for_each(
        self,
        image: &Image,
        request: &Request,
        mut run: impl FnMut(String, Race) -> Result<()>,
    ) -> Result<()> {
        let info = image.info();
        if info.bounds().pixels() == 0 {
            refuse!("an empty image cannot be swept");
        }
        let whole = Request { region: None, mask: None, ..request.clone() };
        let longest_side = (MOST_BYTES / (info.channels.len() * info.sample_type.bytes())).isqrt();
        let (width, height) = (info.width.min(4096).min(longest_side), info.height.min(4096).min(longest_side));
        match self {
            Self::Bins => {
                let part = rearranged(image, width, height, |x, y| (x, y))?;
                let most = if info.sample_type.bytes() == 1 { 4 } else { 8 };
                (1..=most).map(|power| 4usize.pow(power)).try_for_each(|bins| {
                    let request = Request { bins: vec![Bins::Count(bins)], edges: None, ..whole.clone() };
                    run(bins.to_string(), Race::new(part.clone(), request)?)
                })
            }
            Self::Size => SIDES.into_iter().filter(|&side| side <= longest_side).try_for_each(|side| {
                let tiled = rearranged(image, side, side, |x, y| (x % info.width, y % info.height))?;
                run(format!("{side} × {side}"), Race::new(tiled, whole.clone())?)
            }),
            Self::Content => {
                let mut point = |name: &str, place: &(dyn Fn(usize, usize) -> (usize, usize) + Sync)| {
                    run(name.into(), Race::new(rearranged(image, width, height, place)?, whole.clone())?)
                };
                point("flat", &|_, _| (width / 2, height / 2))?;
                point("runs of 64", &|x, y| (x / 64 * 64, y))?;
                point("this image", &|x, y| (x, y))?;
                point("shuffled", &|x, y| {
                    let scattered = ((y * width + x) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
                    (scattered as usize % width, scattered as usize / width % height)
                })
            }
        }
    }
}

/// An image whose pixel at `x`, `y` is the one of `image` at `place(x, y)`.
fn rearranged(
    image: &Image,
    width: usize,
    height: usize,
    place: impl Fn(usize, usize) -> (usize, usize) + Sync,
) -> Result<Arc<Image>> {
    let (view, info) = (image.view(), ImageInfo { width, height, ..image.info().clone() });
    with_sample_type!(info.sample_type, T => {
        let (stored, channels) = (view.samples::<T>(), view.channels());
        let mut samples = vec![T::from_raw(0); width * height * channels];
        samples.par_chunks_mut(channels).enumerate().for_each(|(index, pixel)| {
            let (x, y) = place(index % width, index / width);
            pixel.iter_mut().enumerate().for_each(|(channel, sample)| *sample = stored[view.index(x, y, channel)]);
        });
        Image::interleaved(info, samples).map(Arc::new)
    })
}

/// The median time that all cores take only to read `image`: the floor for any CPU strategy.
pub fn time_cpu_reading_us(image: &Image) -> f64 {
    let bytes = image.view().bytes();
    let fold = |part: &[u8]| part.iter().fold(0, |all, byte| all ^ byte);
    let time = |_| {
        let start = Instant::now();
        black_box(black_box(bytes).par_chunks(1 << 18).map(fold).reduce(|| 0, |a, b| a ^ b));
        start.elapsed().as_secs_f64() * 1e6
    };
    super::sorted((0..7).map(time))[3]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::SampleType;

    fn points<T>(sweep: Sweep, look: impl Fn(&crate::engine::Counted) -> T) -> Vec<T> {
        let image = Image::interleaved(
            ImageInfo::new(256, 2, SampleType::U8, 1),
            [0..=255u8, 0..=255].into_iter().flatten().collect(),
        );
        let mut seen = Vec::new();
        let visit = |_, race: Race| {
            seen.push(look(race.expected()));
            Ok(())
        };
        sweep.for_each(&image.unwrap(), &Request::default(), visit).unwrap();
        seen
    }

    #[test]
    fn each_sweep_changes_what_it_names() {
        assert_eq!(points(Sweep::Bins, |counted| counted.channels[0].counts.len()), [4, 16, 64, 256]);
        assert_eq!(points(Sweep::Size, |counted| counted.shape.pixels), SIDES.map(|side| (side * side) as u64));
        let distinct = points(Sweep::Content, |counted| counted.channels[0].counts.iter().filter(|&&n| n > 0).count());
        assert_eq!(distinct[..3], [1, 4, 256]);
    }
}
