//! FITS. Every plane of every image unit is a page.
//!
//! The format is read here because `fitsrs` decodes only some of the compressed tiles that are in use:
//! it ignores BYTEPIX, and the smaller tiles at an image's edges.

mod header;
mod rice;
mod tiles;

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use self::header::{BLOCK_BYTES, Header};
use self::tiles::Tiles;
use super::channels::{float_type, integer_type};
use super::codecs::read_array;
use super::fault::{damage, damaged};
use super::input::Input;
use super::page::{Page, Stack, check_size};
use super::stream::{ByteOrder, Packing};
use crate::Result;
use crate::image::{ImageInfo, Number, Sample, SampleType, with_sample_type};

fn gunzip(stored: impl BufRead) -> impl Read {
    sirocco::inflate::Reader::new(sirocco::Format::Gzip, stored)
}

/// Whether the start of a gzip file unpacks to the start of a FITS file.
pub fn is_gzipped(head: &[u8]) -> bool {
    read_array(&mut gunzip(head)).is_ok_and(|start| &start == b"SIMPLE  =")
}

pub fn open_gzipped(input: Input) -> Result<Stack> {
    let mut stored = input.reader();
    open(Input::spool(|file| {
        // Parallel compressors write many members, one after the other.
        while stored.fill_buf()?.starts_with(b"\x1f") {
            io::copy(&mut gunzip(&mut stored), file)?;
        }
        Ok(())
    })?)
}

/// A header and data that hold an image of one or more planes.
struct Unit {
    header: Header,
    data: Input,
    /// Width, height, and then the axes that count planes.
    axes: Vec<usize>,
    is_compressed: bool,
    first_page: usize,
}

pub fn open(input: Input) -> Result<Stack> {
    let (mut units, mut pages, mut offset) = (Vec::new(), 0usize, 0);
    // Anything else that follows the last unit is allowed, and ignored.
    while offset == 0
        || input.part(offset, 8).to_vec().map(|next| !next.is_empty() && b"XTENSION".starts_with(&next))?
    {
        let (header, start) = Header::read(&input, offset)?;
        let data = input.whole_part(start, data_bytes(&header)?)?;
        offset = start + data.len().next_multiple_of(BLOCK_BYTES);
        let is_compressed = header.text("ZIMAGE") == Some("T");
        let mut axes = match header.text("XTENSION") {
            Some("BINTABLE") if is_compressed => header.axes("ZNAXIS")?,
            None | Some("IMAGE" | "IUEIMAGE") if !is_compressed => header.axes("NAXIS")?,
            _ => continue,
        };
        if axes.is_empty() || axes.contains(&0) {
            continue;
        }
        axes.resize(axes.len().max(2), 1);
        let planes = product(&axes[2..])?;
        if is_compressed && planes as u64 > data.len() {
            damaged!("it is too short for {planes} planes");
        }
        units.push(Arc::new(Unit { header, data, axes, is_compressed, first_page: pages }));
        pages += planes;
    }
    Stack::new(pages, move |index| {
        let unit = &units[units.partition_point(|unit| unit.first_page <= index) - 1];
        unit.page(index - unit.first_page)
    })
}

fn product(lengths: &[usize]) -> Result<usize> {
    let product = lengths.iter().try_fold(1usize, |product, &length| product.checked_mul(length));
    product.ok_or_else(|| damage(format_args!("it claims axes of {lengths:?}")))
}

fn data_bytes(header: &Header) -> Result<u64> {
    let samples = match &header.axes("NAXIS")?[..] {
        [] => 0,
        [0, random_groups @ ..] if header.text("GROUPS") == Some("T") => product(random_groups)?,
        axes => product(axes)?,
    };
    let group = samples.saturating_add(header.optional("PCOUNT")?.unwrap_or(0));
    Ok(product(&[group, header.optional("GCOUNT")?.unwrap_or(1), sample_type(header, "BITPIX")?.bytes()])? as u64)
}

fn sample_type(header: &Header, keyword: &str) -> Result<SampleType> {
    let bits: i32 = header.required(keyword)?;
    match bits {
        8 | 16 | 32 | 64 => integer_type(bits.unsigned_abs(), bits > 8),
        -32 | -64 => float_type(bits.unsigned_abs()),
        _ => None,
    }
    .ok_or_else(|| damage(format_args!("its {keyword} is {bits}")))
}

impl Unit {
    fn page(self: &Arc<Self>, plane: usize) -> Result<Page> {
        let (width, height) = (self.axes[0], self.axes[1]);
        check_size(width, height, 1)?;
        let stored = sample_type(&self.header, if self.is_compressed { "ZBITPIX" } else { "BITPIX" })?;
        let mut info = ImageInfo::new(width, height, stored, 1);
        // The first row is the bottom of the picture.
        info.orientation.flip_y = true;
        let offset = info.bytes().saturating_mul(plane as u64);
        let packing = self.scale(&mut info)?;
        if !self.is_compressed {
            return Page::plain(info, packing, &self.data, offset);
        }
        let tiles = Tiles::new(self.clone(), packing, plane)?;
        Page::streamed(info, move |area, sink| tiles.read(area, sink))
    }

    /// Applies BSCALE, BZERO and BLANK to the description of the stored samples, and returns their packing.
    fn scale(&self, info: &mut ImageInfo) -> Result<Packing> {
        let stored = info.sample_type;
        let packing = Packing { order: ByteOrder::Big, ..Packing::of(info) };
        let scale: f64 = self.header.optional("BSCALE")?.unwrap_or(1.0);
        let zero: f64 = self.header.optional("BZERO")?.unwrap_or(0.0);
        let blank = match stored.is_float() {
            true => None,
            false => self.header.optional::<i64>("BLANK")?.or(self.header.optional("ZBLANK")?),
        };
        let other_sign = integer_type(stored.bits(), !stored.is_signed_integer()).filter(|_| !stored.is_float());
        let shift = other_sign.map_or(0, |other| other.range_of_bits(64).start() - stored.range_of_bits(64).start());
        if scale == 1.0 && (zero == 0.0 || zero == shift as f64) {
            info.nodata = blank.map(|blank| Number::Int(i128::from(blank) + zero as i128));
            let Some(other) = other_sign.filter(|_| zero != 0.0) else { return Ok(packing) };
            // This offset is how the standard stores the type of the other sign: it flips the top bit.
            info.sample_type = other;
            return Ok(with_sample_type!(other, T => {
                packing.mapping(|sample: T| T::from_raw(sample.to_raw() ^ 1 << (T::TYPE.bits() - 1)))
            }));
        }
        let blank = blank.map_or(f64::NAN, |blank| blank as f64);
        let physical = move |sample: f64| if sample == blank { f64::NAN } else { sample * scale + zero };
        info.sample_type =
            if stored.is_narrow() || stored == SampleType::F32 { SampleType::F32 } else { SampleType::F64 };
        Ok(with_sample_type!(stored, T => match info.sample_type {
            SampleType::F32 => packing.mapping(move |sample: T| physical(Sample::to_f64(sample)) as f32),
            _ => packing.mapping(move |sample: T| physical(Sample::to_f64(sample))),
        }))
    }
}
