//! The images and requests of the tables' rows.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use histoscope::Counted;
use histoscope::decode::ImageFile;
use histoscope::image::{Image, ImageInfo, Mask, Sample, SampleType, View};
use histoscope::request::{Bins, Range, Request};
use rayon::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Noise,
    /// The photograph, with noise of four 8-bit steps that fills the low bits.
    Photo,
    Flat,
}

pub const CONTENTS: [(&str, Content); 3] =
    [("noise", Content::Noise), ("photo", Content::Photo), ("flat", Content::Flat)];

pub struct Photo(Image);

impl Photo {
    pub fn open(path: &Path) -> Result<Self> {
        let image = Image::read(&*ImageFile::open(path)?.page(0)?)?;
        ensure!(
            image.info().sample_type == SampleType::U8 && image.info().channels.len() == 3,
            "the photograph must be 8-bit RGB"
        );
        Ok(Self(image))
    }

    /// `convert` turns a share of the range, from 0 to under 1, into a sample. The fourth channel is opaque.
    pub fn samples<T: Sample>(
        &self,
        content: Content,
        (width, height): (usize, usize),
        channels: usize,
        convert: impl Fn(f32) -> T + Sync,
    ) -> Vec<T> {
        let (photo, mut samples) = (self.0.view(), bytemuck::zeroed_vec(width * height * channels));
        let columns: Vec<_> = (0..width).map(|x| x * photo.width() / width * 3).collect();
        samples.par_chunks_mut(width * channels).enumerate().for_each(|(y, row)| {
            let (mut random, colours) = (
                fastrand::Rng::with_seed(y as u64),
                &photo.samples::<u8>()[photo.index(0, y * photo.height() / height, 0)..],
            );
            for (pixel, column) in row.chunks_exact_mut(channels).zip(&columns) {
                for (channel, sample) in pixel.iter_mut().enumerate() {
                    let noise = (random.u32(..) >> 8) as f32 / 16_777_216.0;
                    *sample = convert(match content {
                        Content::Noise => noise,
                        Content::Flat => 0.7,
                        Content::Photo if channel == 3 && channels == 4 => 0.999,
                        Content::Photo => (f32::from(colours[column + channel % 3]) + 4.0 * noise) / 260.0,
                    });
                }
            }
        });
        samples
    }

    pub fn image<T: Sample>(
        &self,
        content: Content,
        size: (usize, usize),
        channels: usize,
        convert: impl Fn(f32) -> T + Sync,
    ) -> Result<Arc<Image>> {
        let info = ImageInfo::new(size.0, size.1, T::TYPE, channels);
        Ok(Arc::new(Image::interleaved(info, self.samples(content, size, channels, convert))?))
    }
}

/// Integers get a bin for each of `bins` values; floats get `bins` over 0..1.
#[derive(Clone, Copy)]
pub struct Layout {
    pub name: &'static str,
    pub sample_type: SampleType,
    pub channels: usize,
    pub bins: usize,
}

pub const LAYOUTS: [Layout; 9] = {
    use SampleType::*;
    const fn layout(name: &'static str, sample_type: SampleType, channels: usize, bins: usize) -> Layout {
        Layout { name, sample_type, channels, bins }
    }
    [
        layout("gray8", U8, 1, 256),
        layout("rgb8", U8, 3, 256),
        layout("rgba8", U8, 4, 256),
        layout("gray12", U16, 1, 4096),
        layout("gray16", U16, 1, 65_536),
        layout("rgb16", U16, 3, 65_536),
        layout("f32/256", F32, 1, 256),
        layout("f32/4096", F32, 1, 4096),
        layout("f32/uneven", F32, 1, 256),
    ]
};

impl Layout {
    pub fn image(self, photo: &Photo, content: Content, size: (usize, usize)) -> Result<Arc<Image>> {
        let top = self.bins as f32;
        match self.sample_type {
            SampleType::U8 => photo.image(content, size, self.channels, |share| (share * top) as u8),
            SampleType::U16 => photo.image(content, size, self.channels, |share| (share * top) as u16),
            _ => photo.image(content, size, self.channels, |share| share),
        }
    }

    fn is_uneven(self) -> bool {
        self.name.ends_with("uneven")
    }

    fn float_edges(self) -> Vec<f32> {
        (0..=self.bins)
            .map(|index| (index as f32 / self.bins as f32).powi(if self.is_uneven() { 2 } else { 1 }))
            .collect()
    }

    pub fn request(self) -> Request {
        if self.is_uneven() {
            return Request {
                edges: Some(self.float_edges().into_iter().map(Into::into).collect()),
                ..Request::default()
            };
        }
        let high = if self.sample_type.is_float() { 1 } else { self.bins as u32 - 1 };
        Request { ranges: vec![Range::new(0, high)], bins: vec![Bins::Count(self.bins)], ..Request::default() }
    }
}

/// As numpy names it.
pub fn dtype_of(view: View<'_>) -> String {
    format!("{}{}", &view.sample_type().to_string()[..1], view.sample_type().bytes())
}

/// 1 for each pixel that is kept, else 0.
pub fn mask_bytes(mask: &Mask) -> Vec<u8> {
    (0..mask.height()).flat_map(|y| (0..mask.width()).map(move |x| mask.keeps(x, y).into())).collect()
}

pub fn bytes_of(view: View<'_>) -> &[u8] {
    use bytemuck::cast_slice;
    match view.sample_type() {
        SampleType::U8 => view.samples(),
        SampleType::I8 => cast_slice::<i8, _>(view.samples()),
        SampleType::U16 => cast_slice::<u16, _>(view.samples()),
        SampleType::I16 => cast_slice::<i16, _>(view.samples()),
        SampleType::U32 => cast_slice::<u32, _>(view.samples()),
        SampleType::I32 => cast_slice::<i32, _>(view.samples()),
        SampleType::U64 => cast_slice::<u64, _>(view.samples()),
        SampleType::I64 => cast_slice::<i64, _>(view.samples()),
        SampleType::F16 => cast_slice::<half::f16, _>(view.samples()),
        SampleType::F32 => cast_slice::<f32, _>(view.samples()),
        SampleType::F64 => cast_slice::<f64, _>(view.samples()),
    }
}

/// The counts of all channels in a row.
pub fn all_counts(counted: &Counted) -> Vec<u64> {
    counted.channels.iter().flat_map(|channel| channel.counts.clone()).collect()
}
