//! Seeded test images of any sample type, and their samples as plain numbers.

use std::sync::Arc;

use half::f16;
use histoscope::image::{Image, ImageInfo, Layout, Number, SampleType, View};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Zero,
    /// Any bits for integers; for floats −0.25 to 1.25, with a few that are not finite.
    Uniform,
    /// Long runs of a few values.
    LowEntropy,
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub sample_type: SampleType,
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub planar: bool,
    /// Samples after each row, and before the first.
    pub padding: usize,
    pub start: usize,
}

impl Spec {
    pub fn new(sample_type: SampleType, width: usize, height: usize, channels: usize) -> Self {
        Self { sample_type, width, height, channels, planar: false, padding: 0, start: 0 }
    }

    fn layout(self) -> (Layout, usize) {
        let row_stride = self.width * if self.planar { 1 } else { self.channels } + self.padding;
        let plane_stride = row_stride * self.height;
        match self.planar {
            true => (Layout::Planar { row_stride, plane_stride }, plane_stride * self.channels),
            false => (Layout::Interleaved { row_stride }, plane_stride),
        }
    }

    pub fn filled(self, content: Content, seed: u64) -> Picture {
        let mut random = fastrand::Rng::with_seed(seed);
        let uniform = |random: &mut fastrand::Rng| match (self.sample_type.is_float(), random.u8(..)) {
            (false, _) => Number::Int(random.u64(..).into()),
            (true, special @ 0..5) => {
                [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0][usize::from(special)].into()
            }
            (true, _) => (random.f64() * 1.5 - 0.25).into(),
        };
        let few = [Number::Int(0), uniform(&mut random), uniform(&mut random), uniform(&mut random)];
        let mut current = few[1];
        self.with(|_| match content {
            Content::Zero => few[0],
            Content::Uniform => uniform(&mut random),
            Content::LowEntropy => {
                current = few.get(random.usize(..150)).copied().unwrap_or(current);
                current
            }
        })
    }

    /// Stores `value(index)` in every sample, padding included. Integers wrap.
    pub fn with(self, mut value: impl FnMut(usize) -> Number) -> Picture {
        let (size, samples) = (self.sample_type.bytes(), self.layout().1);
        let mut words = vec![0u64; ((self.start + samples) * size).div_ceil(8)];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        for (index, sample) in bytes.chunks_mut(size).skip(self.start).take(samples).enumerate() {
            let bits = match (self.sample_type, value(index)) {
                (SampleType::F16, value) => f16::from_f64(value.to_f64()).to_bits().into(),
                (SampleType::F32, value) => (value.to_f64() as f32).to_bits().into(),
                (SampleType::F64, value) => value.to_f64().to_bits(),
                (_, value) => value.floor() as u64,
            };
            sample.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        Picture { spec: self, words }
    }
}

pub struct Picture {
    pub spec: Spec,
    words: Vec<u64>,
}

impl Picture {
    pub fn view(&self) -> View<'_> {
        let Spec { sample_type, width, height, channels, start, .. } = self.spec;
        let bytes = &bytemuck::cast_slice(&self.words)[start * sample_type.bytes()..];
        View::from_bytes(bytes, sample_type, width, height, channels, self.spec.layout().0).unwrap()
    }

    /// A copy that an engine can keep. An unpadded planar picture of `u16` stays planar.
    pub fn image(&self) -> Arc<Image> {
        let Spec { sample_type, width, height, channels, planar, padding, .. } = self.spec;
        if planar && padding == 0 && sample_type == SampleType::U16 {
            let info = ImageInfo::new(width, height, sample_type, channels);
            return Arc::new(Image::planar(info, self.view().samples::<u16>().to_vec()).unwrap());
        }
        Arc::new(Image::read(&self.view()).unwrap())
    }
}
