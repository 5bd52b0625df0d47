//! How samples lie in stored rows, and the way from there to a view.

use std::sync::Arc;

use super::Buffer;
use crate::Result;
use crate::image::{ImageInfo, Layout, Sample, SampleType, View, with_sample_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// The unsigned integer that up to 8 bytes stand for.
    pub fn integer(self, bytes: &[u8]) -> u64 {
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match self {
            Self::Little => bytes.iter().rfold(0, append),
            Self::Big => bytes.iter().fold(0, append),
        }
    }
}

type Convert = dyn for<'a> Fn(View<'a>, &'a mut Buffer) -> Result<View<'a>> + Send + Sync;

/// The form of stored rows. Each row starts on a byte.
#[derive(Clone)]
pub struct Packing {
    pub sample_type: SampleType,
    pub channels: usize,
    /// The bits that a sample takes. Fewer than its type has are packed with the highest bit first.
    pub bits: u32,
    pub order: ByteOrder,
    /// Whether all rows of one channel come before those of the next.
    pub planar: bool,
    /// Turns stored samples into the page's, where those differ.
    pub convert: Option<Arc<Convert>>,
}

/// Stored rows, and the room to unpack them.
#[derive(Default)]
pub struct Band {
    pub stored: Buffer,
    widened: Buffer,
    converted: Buffer,
}

impl Packing {
    /// Interleaved samples, as this machine holds them.
    pub fn native(sample_type: SampleType, channels: usize) -> Self {
        Self { sample_type, channels, bits: sample_type.bits(), order: ByteOrder::NATIVE, planar: false, convert: None }
    }

    /// [`Packing::native`] with the type and channels of `info`.
    pub fn of(info: &ImageInfo) -> Self {
        Self::native(info.sample_type, info.channels.len())
    }

    /// Adds the step from stored samples to the page's. It writes them to the buffer that it is given.
    pub fn converting(
        self,
        convert: impl for<'a> Fn(View<'a>, &'a mut Buffer) -> Result<View<'a>> + Send + Sync + 'static,
    ) -> Self {
        Self { convert: Some(Arc::new(convert)), ..self }
    }

    /// [`Packing::converting`] with a function of each sample alone.
    pub fn mapping<S: Sample, T: Sample>(self, map: impl Fn(S) -> T + Send + Sync + 'static) -> Self {
        self.converting(move |view, buffer| {
            let stored = view.samples::<S>();
            let mapped = buffer.take::<T>(stored.len())?;
            mapped.iter_mut().zip(stored).for_each(|(target, &sample)| *target = map(sample));
            View::new(mapped, view.width(), view.height(), view.channels(), view.layout())
        })
    }

    pub fn planes(&self) -> usize {
        if self.planar { self.channels } else { 1 }
    }

    /// The samples that one pixel has in one plane.
    pub fn pixel_samples(&self) -> usize {
        if self.planar { 1 } else { self.channels }
    }

    /// The size of one row of one plane.
    pub fn row_bytes(&self, width: usize) -> usize {
        (width * self.pixel_samples() * self.bits as usize).div_ceil(8)
    }

    /// The size of `height` rows of every plane.
    pub fn stored_bytes(&self, width: usize, height: usize) -> usize {
        self.row_bytes(width) * height * self.planes()
    }

    /// The size of a pixel once it is unpacked.
    pub fn pixel_bytes(&self) -> usize {
        self.channels * self.sample_type.bytes()
    }

    /// The samples of the rows in `band`, which this uses up.
    pub fn unpack<'a>(&self, band: &'a mut Band, width: usize, height: usize) -> Result<View<'a>> {
        let row_samples = width * self.pixel_samples();
        let stored = band.stored.take(self.stored_bytes(width, height))?;
        let bytes: &[u8] = if self.bits == self.sample_type.bits() {
            to_native(stored, self.sample_type.bytes(), self.order);
            stored
        } else {
            with_sample_type!(self.sample_type, T => {
                let widened = band.widened.take::<T>(row_samples * height * self.planes())?;
                let rows = stored.chunks_exact(self.row_bytes(width)).zip(widened.chunks_exact_mut(row_samples));
                rows.for_each(|(packed, samples)| widen(packed, self.bits, samples));
                bytemuck::cast_slice(widened)
            })
        };
        let layout = match self.planar {
            true => Layout::Planar { row_stride: width, plane_stride: width * height },
            false => Layout::Interleaved { row_stride: row_samples },
        };
        let view = View::from_bytes(bytes, self.sample_type, width, height, self.channels, layout)?;
        match &self.convert {
            Some(convert) => convert(view, &mut band.converted),
            None => Ok(view),
        }
    }
}

/// Puts samples of `size` bytes each into this machine's byte order.
pub fn to_native(bytes: &mut [u8], size: usize, order: ByteOrder) {
    // As integers, the swaps become vector instructions.
    macro_rules! swap {
        ($integer:ty) => {
            for sample in bytes.as_chunks_mut().0 {
                *sample = <$integer>::from_ne_bytes(*sample).swap_bytes().to_ne_bytes();
            }
        };
    }
    match size {
        _ if order == ByteOrder::NATIVE || size == 1 => {}
        2 => swap!(u16),
        4 => swap!(u32),
        8 => swap!(u64),
        _ => bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse),
    }
}

/// Unpacks a row of samples of `bits` bits each, extending the sign of signed ones.
fn widen<T: Sample>(packed: &[u8], bits: u32, samples: &mut [T]) {
    let from_top = |word: u64| match T::TYPE.is_signed_integer() {
        true => T::from_raw((word as i64 >> (64 - bits)) as u64),
        false => T::from_raw(word >> (64 - bits)),
    };
    if bits == 1 && T::TYPE == SampleType::U8 {
        let (eights, rest) = bytemuck::cast_slice_mut::<T, u8>(samples).as_chunks_mut::<8>();
        // The product holds a copy of the byte at every ninth bit, so each of its bytes ends in another bit.
        let spread =
            |byte: u8| ((u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7) & (u64::MAX / 255)).to_le_bytes();
        eights.iter_mut().zip(packed).for_each(|(eight, &byte)| *eight = spread(byte));
        rest.copy_from_slice(&spread(packed[packed.len() - 1])[..rest.len()]);
        return;
    }
    let window_at = |byte: usize| {
        let rest = &packed[byte..];
        let padded = || std::array::from_fn(|at| *rest.get(at).unwrap_or(&0));
        u128::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded))
    };
    // Eight samples fill whole bytes, and one window holds them if they are narrow.
    let together = if bits <= 16 { 8 } else { 1 };
    for (group, samples) in samples.chunks_mut(together).enumerate() {
        let bit = group * together * bits as usize;
        let mut window = window_at(bit / 8) << (bit % 8);
        for sample in samples {
            *sample = from_top((window >> 64) as u64);
            window <<= bits % 64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits_of(packed: &[u8], bits: usize, count: usize) -> Vec<u64> {
        let bit = |at: usize| u64::from(packed[at / 8] >> (7 - at % 8) & 1);
        (0..count).map(|n| (0..bits).fold(0, |value, at| value << 1 | bit(n * bits + at))).collect()
    }

    #[test]
    fn widening_matches_reading_bit_by_bit() {
        let mut random = fastrand::Rng::with_seed(1);
        for (bits, count) in (1..64).flat_map(|bits| [1, 8, 21].map(|count| (bits, count))) {
            let packed: Vec<u8> = (0..usize::div_ceil(bits * count, 8)).map(|_| random.u8(..)).collect();
            let wanted = bits_of(&packed, bits, count);
            let (mut wide, mut signed, mut narrow) = (vec![0u64; count], vec![0i64; count], vec![0u8; count]);
            widen(&packed, bits as u32, &mut wide);
            assert_eq!(wide, wanted);
            widen(&packed, bits as u32, &mut signed);
            assert!(signed.iter().zip(&wanted).all(|(&got, &raw)| got == (raw << (64 - bits)) as i64 >> (64 - bits)));
            widen(&packed, bits as u32, &mut narrow);
            assert!(narrow.iter().zip(&wanted).all(|(&got, &raw)| got == raw as u8));
        }
    }
}
