//! BMP, TGA, QOI and Radiance HDR, through the `image` crate.
//!
//! That crate resolves palettes and stretches narrow channels to 8 bits. Both are undone here.

use std::io::Cursor;

use image::codecs::bmp::BmpDecoder;
use image::codecs::hdr::HdrDecoder;
use image::codecs::qoi::QoiDecoder;
use image::codecs::tga::TgaDecoder;
use image::{ExtendedColorType, ImageDecoder, ImageError, ImageResult};

use super::channels::{declare, declare_all, picture};
use super::fault::{damage, damaged, unsupported};
use super::input::Input;
use super::page::{Page, Stack};
use super::stream::{ByteOrder, Packing, Palette, zeroed};
use crate::image::{ImageInfo, SampleType, View};
use crate::{Error, Result};

type Start = fn(&Input) -> ImageResult<Box<dyn ImageDecoder>>;

/// A file that one of the crate's decoders reads, and what its output stands for.
struct Bitmap {
    input: Input,
    start: Start,
    info: ImageInfo,
    packing: Packing,
}

impl Bitmap {
    /// No file of the format is more than `best_ratio` times smaller than its pixels.
    fn new(input: Input, best_ratio: u64, start: Start) -> Result<Self> {
        let decoder = start(&input).map_err(explain)?;
        let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
        let sample_type =
            if colour.bytes_per_pixel() > colour.channel_count() { SampleType::F32 } else { SampleType::U8 };
        let info = picture(width as usize, height as usize, sample_type, colour.channel_count().into());
        if info.bounds().pixels() / best_ratio > input.len() {
            damaged!("it is too short for {width} × {height} pixels");
        }
        Ok(Self { input, start, packing: Packing::of(&info), info })
    }

    /// Takes the channels back to the `bits` that each had before it was stretched.
    fn narrowed(mut self, bits: [u32; 4]) -> Self {
        self.info.channels.iter_mut().zip(bits).for_each(|(channel, bits)| declare(channel, SampleType::U8, bits));
        self.packing = self.packing.converting(move |view, buffer| {
            let narrow = buffer.take::<u8>(view.samples::<u8>().len())?;
            let stretched = view.samples::<u8>().iter().zip(bits[..view.channels()].iter().cycle());
            narrow.iter_mut().zip(stretched).for_each(|(target, (sample, bits))| *target = sample >> (8 - bits));
            View::interleaved(narrow, view.width(), view.height(), view.channels())
        });
        self
    }

    /// Takes the first channel that the decoder gives as indices, of `bits` bits, into `palette`.
    fn indexed(mut self, palette: Palette<u8>, bits: u32) -> Self {
        self.info = ImageInfo::new(self.info.width, self.info.height, SampleType::U8, 1);
        declare_all(&mut self.info, bits);
        self.packing = palette.apply(&mut self.info, Packing::native(SampleType::U8, 1));
        self
    }

    fn into_stack(self) -> Result<Stack> {
        Stack::new(1, move |_| {
            let (input, start, channels) = (self.input.clone(), self.start, self.packing.channels);
            Page::held(self.info.clone(), self.packing.clone(), move || {
                let decoder = start(&input).map_err(explain)?;
                let decoded = usize::from(decoder.color_type().channel_count());
                let mut samples = zeroed(decoder.total_bytes())?;
                decoder.read_image_boxed(&mut samples).map_err(explain)?;
                Ok(if decoded > channels { samples.into_iter().step_by(decoded).collect() } else { samples })
            })
        })
    }
}

pub fn open_qoi(input: Input) -> Result<Stack> {
    Bitmap::new(input, 62, |input| Ok(Box::new(QoiDecoder::new(input.reader())?)))?.into_stack()
}

pub fn open_hdr(input: Input) -> Result<Stack> {
    Bitmap::new(input, 1 << 14, |input| Ok(Box::new(HdrDecoder::new_nonstrict(input.reader())?)))?.into_stack()
}

/// A little-endian field of a header, or 0 past its end.
fn field(bytes: &[u8], offset: usize, size: usize) -> usize {
    bytes.get(offset..offset + size).map_or(0, |field| ByteOrder::Little.integer(field) as usize)
}

pub fn is_bmp(head: &[u8]) -> bool {
    head.starts_with(b"BM") && matches!(field(head, 14, 4), 12 | 16 | 40 | 52 | 56 | 64 | 108 | 124)
}

pub fn open_bmp(input: Input) -> Result<Stack> {
    const CORE_HEADER: usize = 12;
    // Run lengths can skip any number of pixels, so this only rules out the absurd.
    let open = |input| Bitmap::new(input, 1 << 16, |input| Ok(Box::new(BmpDecoder::new(input.reader())?)));
    let head = input.part(0, 70).to_vec()?;
    let header_size = field(&head, 14, 4);
    let bits = field(&head, if header_size == CORE_HEADER { 24 } else { 28 }, 2) as u32;
    let has_masks = header_size > CORE_HEADER && matches!(field(&head, 30, 4), 3 | 6);
    if bits > 8 {
        let bitmap = open(input)?;
        let widths = match has_masks {
            true => [54, 58, 62, 66].map(|offset| field(&head, offset, 4).count_ones()),
            false => [if bits == 16 { 5 } else { 8 }; 4],
        };
        return match &widths[..bitmap.packing.channels] {
            used if used.iter().all(|&width| width == 8) => bitmap.into_stack(),
            used if used.iter().all(|width| (1..=8).contains(width)) => bitmap.narrowed(widths).into_stack(),
            used => unsupported!("BMP files with channels of {used:?} bits are not read"),
        };
    }
    let mut bytes = input.to_vec()?;
    let decoder = BmpDecoder::new(Cursor::new(&bytes)).map_err(explain)?;
    let palette = Palette::from_rgb(decoder.get_palette().unwrap_or_default().as_flattened(), None);
    // With a gray ramp for a palette, the colours that come out are the indices.
    let (start, end) = (14 + header_size, field(&head, 10, 4).min(bytes.len()));
    let entries = bytes.get_mut(start..end).ok_or_else(|| damage("its pixels start inside its header"))?;
    let entries = entries.chunks_exact_mut(if header_size == CORE_HEADER { 3 } else { 4 });
    entries.zip(0..=u8::MAX).for_each(|(entry, index)| entry.fill(index));
    open(bytes.into())?.indexed(palette, bits).into_stack()
}

const TGA_HEADER_BYTES: usize = 18;

/// TGA has no signature, so every field of the header has to make sense.
pub fn is_tga(head: &[u8]) -> bool {
    let Some(&[_, has_map, kind, _, _, _, _, entry_bits, .., bits, flags]) = head.first_chunk::<TGA_HEADER_BYTES>()
    else {
        return false;
    };
    let map_suits = (has_map == 0 && kind & 7 != 1) || (has_map == 1 && matches!(entry_bits, 15 | 16 | 24 | 32));
    let bits_suit = matches!((kind & !8, bits), (1 | 3, 8 | 16) | (2, 15 | 16 | 24 | 32));
    map_suits && bits_suit && field(head, 12, 2) > 0 && field(head, 14, 2) > 0 && flags < 0x40 && flags & 15 <= 8
}

pub fn open_tga(input: Input) -> Result<Stack> {
    const COLOUR_MAPPED: u8 = 1;
    const GRAY: u8 = 3;
    let open = |input| Bitmap::new(input, 64, |input| Ok(Box::new(TgaDecoder::new(input.reader())?)));
    let head = input.part(0, TGA_HEADER_BYTES as u64).to_vec()?;
    if head[2] & 7 != COLOUR_MAPPED {
        let stored = TgaDecoder::new(input.reader()).map_err(explain)?.original_color_type();
        let bitmap = open(input)?;
        return if stored == ExtendedColorType::Rgb5x1 { bitmap.narrowed([5; 4]) } else { bitmap }.into_stack();
    }
    if head[16] != 8 {
        unsupported!("TGA files with 16-bit palette indices are not read");
    }
    let (first, count, entry_bytes) = (field(&head, 3, 2), field(&head, 5, 2), usize::from(head[7]).div_ceil(8));
    let entries =
        input.whole_part(TGA_HEADER_BYTES as u64 + u64::from(head[0]), (count * entry_bytes) as u64)?.to_vec()?;
    let mut tables = vec![vec![0; first]; entry_bytes.max(3)];
    for entry in entries.chunks_exact(entry_bytes) {
        let colour = match *entry {
            [b, g, r, a] => [r, g, b, a],
            [b, g, r] => [r, g, b, 0],
            _ => [10, 5, 0, 0].map(|shift| (field(entry, 0, 2) >> shift & 31) as u8),
        };
        tables.iter_mut().zip(colour).for_each(|(table, value)| table.push(value));
    }
    // As a gray image with no alpha bits, it gives its indices.
    let mut bytes = input.to_vec()?;
    (bytes[2], bytes[17]) = (bytes[2] | GRAY, bytes[17] & 0xf0);
    let mut bitmap = open(bytes.into())?.indexed(Palette(tables), 8);
    if entry_bytes == 2 {
        bitmap.info.channels[..3].iter_mut().for_each(|channel| declare(channel, SampleType::U8, 5));
    }
    bitmap.into_stack()
}

fn explain(error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) => Error::Io(error),
        ImageError::Unsupported(error) => Error::Unsupported(error.to_string()),
        ImageError::Limits(error) => Error::Limit(error.to_string()),
        _ => damage(std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)),
    }
}
