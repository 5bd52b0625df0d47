//! PNG and animated PNG.
//!
//! The `png` crate reads the headers and animations. A still image's rows are inflated and unfiltered
//! here, since the crate does both on one thread, and cannot deliver an interlaced image in bounded memory.

mod animated;
mod image_data;
mod interlace;
mod unfilter;

use png::{ColorType, DecodingError};

use self::image_data::Scanlines;
use super::channels::{declare_all, exif_orientation, picture};
use super::fault::{damage, damaged};
use super::input::{Input, Reader};
use super::page::{Page, Stack};
use super::stream::{ByteOrder, Delivery, Packing, Palette, Rows};
use crate::image::{ImageInfo, SampleType};
use crate::{Error, Result};

pub fn open(input: Input) -> Result<Stack> {
    let reader = read_headers(&input)?;
    let header = reader.info();
    let (info, packing) = describe(header)?;
    if header.animation_control.is_some() {
        return animated::open(input, header, info, packing);
    }
    // Deflate shrinks nothing by more than this.
    if (packing.row_bytes(info.width) as u64).saturating_mul(info.height as u64) / 1032 > input.len() {
        damaged!("it is too short for {} × {} pixels", info.width, info.height);
    }
    let interlaced = header.interlaced;
    Stack::new(1, move |_| {
        let (input, packing, bounds) = (input.clone(), packing.clone(), info.bounds());
        Page::streamed(info.clone(), move |area, sink| {
            let mut rows: Box<dyn Rows> = match interlaced {
                true => Box::new(interlace::Passes::new(&input, &packing, bounds)?),
                false => Box::new(Scanlines::new(&input, &packing, bounds, 0)?),
            };
            Delivery::new(&packing, area, sink).overlapped(bounds, |band| rows.fill(band))?;
            rows.finish(0)
        })
    })
}

fn read_headers(input: &Input) -> Result<png::Reader<Reader>> {
    let mut decoder = png::Decoder::new_with_limits(input.reader(), png::Limits { bytes: usize::MAX });
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.read_info().map_err(explain)
}

fn describe(header: &png::Info<'_>) -> Result<(ImageInfo, Packing)> {
    let bits = header.bit_depth as u32;
    let sample_type = if bits > 8 { SampleType::U16 } else { SampleType::U8 };
    let mut info = picture(header.width as usize, header.height as usize, sample_type, header.color_type.samples());
    declare_all(&mut info, bits);
    info.orientation = exif_orientation(header.exif_metadata.as_deref());
    let mut packing = Packing { bits, order: ByteOrder::Big, ..Packing::of(&info) };
    if header.color_type == ColorType::Indexed {
        let colours = header.palette.as_deref().ok_or_else(|| damage("its palette is missing"))?;
        packing = Palette::from_rgb(colours, header.trns.as_deref()).apply(&mut info, packing);
    }
    Ok((info, packing))
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => Error::Io(error),
        _ => damage(error),
    }
}
