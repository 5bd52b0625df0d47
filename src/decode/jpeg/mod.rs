//! JPEG, by itself and inside TIFF.

mod progressive;
mod restarts;
mod segments;

use std::sync::Arc;

use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus, ScanlineStatus};

use self::restarts::{Restarts, Slice};
use super::channels::{self, CMYK, YCBCR, exif_orientation};
use super::fault::{damage, damaged, unsupported};
use super::input::Input;
use super::page::{Page, Stack};
use super::stream::{Delivery, Packing, Rows, ensure_room, in_parallel};
use crate::image::{ImageInfo, Rect, SampleType, Sink};
use crate::{Error, Result, parallel};

/// A slice of fewer pixels does not pay for its thread and its tables.
const LEAST_SLICE_PIXELS: u64 = 1 << 19;

pub fn open(input: Input) -> Result<Stack> {
    let mut bytes = input.to_vec()?;
    let jpeg = Jpeg::new(&bytes, true)?;
    let (has_rows, Jpeg { mut info, header, coefficient_bytes, .. }) = (jpeg.has_rows(), jpeg);
    info.orientation = exif_orientation(header.exif_data.as_deref());
    if header.sof.is_progressive() {
        progressive::demand_all_scans(&mut bytes, header.components.into())?;
    }
    let bytes = Arc::new(bytes);
    Stack::new(1, move |_| {
        let (bytes, packing, bounds) = (bytes.clone(), Packing::of(&info), info.bounds());
        if !has_rows {
            return Page::held(info.clone(), packing, move || decode_whole(&bytes));
        }
        let page = Page::streamed(info.clone(), move |area, sink| read(&bytes, &packing, bounds, area, sink))?;
        Ok(page.taking(coefficient_bytes))
    })
}

fn read(bytes: &[u8], packing: &Packing, bounds: Rect, area: Rect, sink: &Sink<'_>) -> Result<()> {
    let by_size = (bounds.pixels() / LEAST_SLICE_PIXELS) as usize;
    // Slices overlap, which is wasted work when other files already keep the cores busy.
    let wanted = if by_size < 2 || parallel::is_worker() { 1 } else { by_size.min(rayon::current_num_threads()) };
    let restarts = (wanted > 1).then(|| Restarts::find(bytes)).flatten();
    let Some(restarts) = restarts.filter(|restarts| restarts.most_slices() > 1) else {
        let mut jpeg = Jpeg::new(bytes, true)?;
        Delivery::new(packing, area, sink).overlapped(bounds, |band| jpeg.fill(band))?;
        return jpeg.finish(0);
    };
    let slices = wanted.min(restarts.most_slices());
    in_parallel(slices, Delivery::new(packing, area, sink).band_bytes(bounds.width), |index| {
        let Slice { bytes, held, exact } = restarts.slice(index, slices);
        let [held, exact] = [held, exact].map(|rows| Rect::new(0, rows.start, bounds.width, rows.len()));
        let Some(area) = area.intersect(exact) else { return Ok(()) };
        let mut jpeg = Jpeg::new(bytes, true)?;
        Delivery::new(packing, area, sink).bands(held, |band| jpeg.fill(band))?;
        jpeg.finish(0)
    })
}

/// A decoder of rows of 8-bit samples, which refuses to make up those that are missing.
pub struct Jpeg<B> {
    decoder: JpegDecoder<ZCursor<B>>,
    header: zune_jpeg::ImageInfo,
    pub info: ImageInfo,
    /// What the decoder holds of an image that comes in several scans.
    coefficient_bytes: u64,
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
        let sample_type = if bits > 8 { SampleType::U16 } else { SampleType::U8 };
        let mut info = ImageInfo::new(header.width.into(), header.height.into(), sample_type, output.num_components());
        channels::declare_all(&mut info, bits);
        if info.channels.len() == CMYK.len() {
            channels::name(&mut info, CMYK);
        }
        if header.sof.is_lossless() && stored == ColorSpace::YCbCr {
            channels::name(&mut info, YCBCR);
        }
        // A Huffman code takes at least a bit, and stands for a block of 64 pixels or, if lossless, for one.
        let codes = info.width * info.height / if header.sof.is_lossless() { 1 } else { 64 };
        if codes > stored_bits.max(1 << 20) {
            damaged!("it is too short for {} × {} pixels", info.width, info.height);
        }
        let coefficient_bytes = if decoder.buffers_all_coefficients() == Some(true) { info.bytes() * 2 } else { 0 };
        ensure_room(coefficient_bytes)?;
        Ok(Self { decoder, header, info, coefficient_bytes })
    }

    /// Whether this is the usual lossy 8-bit kind, the only one that [`Rows`] can read.
    pub fn has_rows(&self) -> bool {
        !self.header.sof.is_lossless() && self.info.sample_type == SampleType::U8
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

/// Lossless and 12-bit JPEG, which zune-jpeg does not decode row by row, or not at all.
#[cfg(feature = "dicom")]
fn decode_whole(bytes: &[u8]) -> Result<Vec<u8>> {
    use libjpeg_turbo_rs::{JpegError, precision};
    let Jpeg { header, info, .. } = Jpeg::new(bytes, true)?;
    if header.sof.is_lossless() && header.sample_ratio != zune_jpeg::SampleRatios::None && header.components > 1 {
        unsupported!("lossless JPEG with subsampled colour is not read");
    }
    // The decoder's planes, their upsampled copies and the result, at 16 bits.
    ensure_room(info.bounds().pixels() * u64::from(header.components) * 8)?;
    let samples = match header.sof.is_lossless() {
        true => precision::decompress_lossless_arbitrary(bytes).map(|image| image.data),
        false => precision::decompress_12bit(bytes).map(|image| bytemuck::cast_vec(image.data)),
    };
    let samples: Vec<u16> = samples.map_err(|error| match error {
        JpegError::Unsupported(what) => Error::Unsupported(format!("this kind of JPEG is not read: {what}")),
        JpegError::UnexpectedEof => damage("it ends early"),
        _ => damage(error),
    })?;
    Ok(match info.sample_type {
        SampleType::U8 => samples.into_iter().map(|sample| sample as u8).collect(),
        _ => bytemuck::cast_slice(&samples).to_vec(),
    })
}

#[cfg(not(feature = "dicom"))]
fn decode_whole(_bytes: &[u8]) -> Result<Vec<u8>> {
    unsupported!("this build reads no lossless or 12-bit JPEG; build it with the cargo feature \"dicom\"")
}

/// Marks a JPEG stream as having no colour transform, for a container that says so. Without any
/// marker it would be taken for YCbCr; markers of its own override this one.
pub fn mark_untransformed(bytes: &mut Vec<u8>) {
    if bytes.starts_with(b"\xff\xd8") {
        bytes.splice(2..2, *b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0");
    }
}

fn explain(error: DecodeErrors) -> Error {
    match error {
        DecodeErrors::Unsupported(_) => Error::Unsupported(format!("this kind of JPEG is not read: {error}")),
        _ if error.to_string().contains("not a power of two") => {
            Error::Unsupported("JPEG files whose colour is subsampled by 3 are not read".into())
        }
        _ if error.is_recoverable_eof() => damage("it ends early"),
        DecodeErrors::Format(cause) => damage(cause),
        DecodeErrors::FormatStatic(cause) => damage(cause),
        _ => damage(error),
    }
}
