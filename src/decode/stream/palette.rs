//! Palette images: their colours are the channels, and their indices follow as the last.

use super::{Buffer, Packing};
use crate::Result;
use crate::decode::channels;
use crate::decode::fault::damaged;
use crate::image::{ChannelInfo, ImageInfo, Role, Sample, SampleType, View};

/// One table of values for each of red, green, blue and perhaps alpha, all of one length.
#[derive(Clone)]
pub struct Palette<T>(pub Vec<Vec<T>>);

impl Palette<u8> {
    /// From RGB triples. Where `alpha` is shorter than they are, the rest are opaque.
    pub fn from_rgb(rgb: &[u8], alpha: Option<&[u8]>) -> Self {
        let entries = rgb.as_chunks::<3>().0;
        let colours = (0..3).map(|channel| entries.iter().map(|entry| entry[channel]).collect());
        let alpha = alpha.map(|alpha| (0..entries.len()).map(|at| *alpha.get(at).unwrap_or(&u8::MAX)).collect());
        Self(colours.chain(alpha).collect())
    }
}

impl<T: Sample> Palette<T> {
    /// Turns the description of an image whose first channel holds indices, of `u8` or `u16`, into
    /// that of its colours. Any further stored channels stay, between the colours and the indices.
    pub fn apply(self, info: &mut ImageInfo, packing: Packing) -> Packing {
        for channel in &mut info.channels {
            channel.declared.get_or_insert(info.sample_type.range_of_bits(64));
        }
        channels::assign(info, 0, Role::PaletteIndex);
        info.channels.rotate_left(1);
        let roles = [Role::Red, Role::Green, Role::Blue, Role::Alpha].into_iter().take(self.0.len());
        info.channels.splice(..0, roles.map(|role| ChannelInfo::new(role, 0)));
        info.sample_type = T::TYPE;
        packing.converting(move |view, buffer| match view.sample_type() {
            SampleType::U8 => self.expand::<u8>(view, buffer),
            _ => self.expand::<u16>(view, buffer),
        })
    }

    fn expand<'a, I: Sample>(&self, view: View<'_>, buffer: &'a mut Buffer) -> Result<View<'a>> {
        let (pixels, channels) = (view.width() * view.height(), self.0.len() + view.channels());
        let planes = buffer.take::<T>(pixels * channels)?;
        let (colours, copies) = planes.split_at_mut(pixels * self.0.len());
        for (plane, channel) in copies.chunks_exact_mut(pixels).zip((1..view.channels()).chain([0])) {
            let stored = &view.samples::<I>()[view.index(0, 0, channel)..];
            let copy = |(target, sample): (&mut T, &I)| *target = T::from_raw(sample.to_raw());
            match view.pixel_stride() {
                1 => plane.iter_mut().zip(stored).for_each(copy),
                stride => plane.iter_mut().zip(stored.iter().step_by(stride)).for_each(copy),
            }
        }
        let indices = &copies[copies.len() - pixels..];
        let (highest, entries) =
            (indices.iter().fold(0, |highest, index| highest.max(index.to_raw() as u16)), self.0[0].len());
        if usize::from(highest) >= entries {
            damaged!("a pixel has index {highest}, but the palette has {entries} colours");
        }
        for (plane, table) in colours.chunks_exact_mut(pixels).zip(&self.0) {
            // A table that is known to hold every byte needs no check of the index.
            let of_bytes: [T; 256] = std::array::from_fn(|index| table[index.min(entries - 1)]);
            let pairs = plane.iter_mut().zip(indices);
            match size_of::<I>() {
                1 => pairs.for_each(|(target, index)| *target = of_bytes[usize::from(index.to_raw() as u8)]),
                _ => pairs.for_each(|(target, index)| *target = table[index.to_raw() as usize]),
            }
        }
        View::planar(planes, view.width(), view.height(), channels)
    }
}
