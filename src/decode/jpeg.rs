//! JPEG, by itself and inside TIFF.

use std::sync::Arc;

use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus, ScanlineStatus};

use super::channels::{self, CMYK, exif_orientation};
use super::fault::{damage, damaged, unsupported};
use super::input::Input;
use super::page::{Page, Stack};
use super::stream::{Delivery, Packing, Rows};
use crate::image::{ImageInfo, SampleType, ensure_fits_in_memory};
use crate::{Error, Result};

pub fn open(input: Input) -> Result<Stack> {
    let bytes = Shared(Arc::new(input.to_vec()?));
    let jpeg = Jpeg::new(bytes.clone(), true)?;
    let (mut info, header) = (jpeg.info.clone(), jpeg.header);
    info.orientation = exif_orientation(header.exif_data.as_deref());
    Stack::new(1, move |_| {
        let (bytes, packing, bounds) = (bytes.clone(), Packing::of(&info), info.bounds());
        if header.sof.is_lossless() && header.pixel_density != 8 {
            return Page::held(info.clone(), packing, move || decode_lossless(bytes.as_ref()));
        }
        Page::streamed(info.clone(), move |area, sink| {
            let mut jpeg = Jpeg::new(bytes.clone(), true)?;
            Delivery::new(&packing, area, sink).overlapped(bounds, |band| jpeg.fill(band))?;
            jpeg.finish(0)
        })
    })
}

#[derive(Clone)]
struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A decoder of rows of 8-bit samples, which refuses to make up those that are missing.
pub struct Jpeg<B> {
    decoder: JpegDecoder<ZCursor<B>>,
    header: zune_jpeg::ImageInfo,
    pub info: ImageInfo,
}

impl<B: AsRef<[u8]>> Jpeg<B> {
    /// Reads the headers. Without `to_rgb` the components stay as they are, whatever the headers call them.
    pub fn new(bytes: B, to_rgb: bool) -> Result<Self> {
        let stored_bits = bytes.as_ref().len().saturating_mul(8);
        let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
        // Stray bytes between headers are common and harmless, so strictness starts after them.
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
        decoder.decode_headers().map_err(explain)?;
        let (Some(header), Some(stored)) = (decoder.info(), decoder.input_colorspace()) else {
            damaged!("it has no frame header")
        };
        let output = match stored {
            ColorSpace::YCbCr if to_rgb => ColorSpace::RGB,
            ColorSpace::YCCK if to_rgb => ColorSpace::CMYK,
            stored => stored,
        };
        decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(output));

        // The crate keeps the sample precision under this name.
        let bits = u32::from(header.pixel_density);
        if bits != 8 && !header.sof.is_lossless() {
            unsupported!("lossy JPEG with {bits} bits a sample is not read");
        }
        let sample_type = if bits > 8 { SampleType::U16 } else { SampleType::U8 };
        let mut info = ImageInfo::new(header.width.into(), header.height.into(), sample_type, output.num_components());
        channels::declare_all(&mut info, bits);
        if info.channels.len() == CMYK.len() {
            channels::name(&mut info, CMYK);
        }
        // With Huffman codes a block of 64 pixels takes at least a bit. Arithmetic codes have no such bound.
        if info.width * info.height / 64 > stored_bits.max(1 << 20) {
            damaged!("it is too short for {} × {} pixels", info.width, info.height);
        }
        if decoder.buffers_all_coefficients() == Some(true) {
            ensure_fits_in_memory(info.bytes() * 2)?;
        }
        Ok(Self { decoder, header, info })
    }
}

impl<B: AsRef<[u8]>> Rows for Jpeg<B> {
    fn fill(&mut self, mut rows: &mut [u8]) -> Result<()> {
        let row_bytes = self.info.width * self.info.channels.len();
        let mut session = self.decoder.scanline_output();
        while !rows.is_empty() {
            match session.read_scanlines(rows, row_bytes).map_err(explain)? {
                ScanlineReadStatus::RowsProcessed { rows: done @ 1.. } => rows = &mut rows[done * row_bytes..],
                _ => damaged!("it ends early"),
            }
        }
        Ok(())
    }

    fn finish(&mut self, _padding: u64) -> Result<()> {
        match self.decoder.scanline_output().finish().map_err(explain)? {
            ScanlineStatus::Complete => Ok(()),
            _ => damaged!("it ends early"),
        }
    }
}

/// Lossless JPEG of other than 8 bits, as in DICOM. zune-jpeg does not decode it.
fn decode_lossless(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut decoder = jpeg_decoder::Decoder::new(bytes);
    decoder.decode().map_err(|error| match error {
        jpeg_decoder::Error::Io(error) => Error::Io(error),
        jpeg_decoder::Error::Unsupported(_) => Error::Unsupported(format!("this lossless JPEG is not read: {error}")),
        _ => damage(error),
    })
}

fn explain(error: DecodeErrors) -> Error {
    match error {
        DecodeErrors::Unsupported(_) => Error::Unsupported(format!("this kind of JPEG is not read: {error}")),
        _ if error.is_recoverable_eof() => damage("it ends early"),
        DecodeErrors::Format(cause) => damage(cause),
        DecodeErrors::FormatStatic(cause) => damage(cause),
        _ => damage(error),
    }
}
