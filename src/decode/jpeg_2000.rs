//! JPEG 2000, as a JP2 file or a bare codestream.

use std::collections::HashSet;
use std::sync::Arc;

use hayro_jpeg2000::{ColorSpace, DecodeError, DecodeSettings, DecoderContext, Image};

use super::channels::{self, CMYK, integer_type, picture};
use super::fault::{damage, damaged, unsupported};
use super::input::Input;
use super::page::{Page, Stack, float_decoder_bytes};
use super::stream::{ByteOrder, Packing, ensure_room, zeroed};
use crate::image::{ImageInfo, Role, Sample, with_sample_type};
use crate::{Error, Result};

/// The decoder works in `f32`.
const MOST_EXACT_BITS: u32 = 24;

/// The bit depth and sign of a channel.
#[derive(Clone, Copy)]
struct Depth {
    bits: u32,
    signed: bool,
}

impl Depth {
    fn from_byte(byte: u8) -> Self {
        Self { bits: u32::from(byte & 0x7f) + 1, signed: byte >= 0x80 }
    }
}

pub fn open(input: Input) -> Result<Stack> {
    let mut bytes = input.to_vec()?;
    let (codestream, depths) = depths(&bytes).ok_or_else(|| damage("its size marker is missing"))?;
    if !has_every_tile(&bytes[codestream..]).unwrap_or(false) {
        damaged!("it ends early, or lacks some of its tiles");
    }
    // Bit 14 of the capabilities, which open the size marker.
    if bytes[codestream + 6] & 0x40 != 0 {
        unsupported!("high-throughput JPEG 2000 is not read");
    }
    // The crate insists on a colour space, which multispectral bands do not have.
    if depths.len() > CMYK.len() + 1 {
        bytes.drain(..codestream);
    }
    let bytes = Arc::new(bytes);
    let image = parse(&bytes)?;
    let (bits, signed) =
        (depths.iter().map(|depth| depth.bits).max().unwrap_or(0), depths.iter().any(|depth| depth.signed));
    let mixed_signs = signed && depths.iter().any(|depth| !depth.signed);
    let Some(sample_type) = integer_type(bits + u32::from(mixed_signs), signed).filter(|_| bits <= MOST_EXACT_BITS)
    else {
        unsupported!("JPEG 2000 files with {bits} bits a sample are not read")
    };
    let mut info = picture(image.width() as usize, image.height() as usize, sample_type, depths.len());
    // A bare codestream does not say what its components are, and the crate takes four for CMYK.
    if matches!(image.color_space(), ColorSpace::CMYK) && bytes.starts_with(b"\0") {
        channels::name(&mut info, CMYK);
    }
    if image.has_alpha() {
        channels::assign(&mut info, depths.len() - 1, Role::Alpha);
    }
    for (channel, depth) in info.channels.iter_mut().zip(&depths) {
        channels::declare(channel, sample_type, depth.bits + u32::from(signed && !depth.signed));
    }
    drop(image);
    Stack::new(1, move |_| {
        let (bytes, depths, described) = (bytes.clone(), depths.clone(), info.clone());
        let packing = Packing { planar: true, ..Packing::of(&info) };
        let page = Page::held(info.clone(), packing, move || decode(&bytes, &described, &depths))?;
        Ok(page.taking(float_decoder_bytes(&info)))
    })
}

fn parse(bytes: &[u8]) -> Result<Image<'_>> {
    Image::new(bytes, &DecodeSettings { strict: true, ..DecodeSettings::default() }).map_err(explain)
}

/// Where the codestream starts, and the depths of the palette's columns or else of the components.
/// The crate does not tell their signs.
fn depths(bytes: &[u8]) -> Option<(usize, Vec<Depth>)> {
    let find = |within: &[u8], marker: &[u8]| within.windows(marker.len()).position(|window| window == marker);
    let start = if bytes.starts_with(b"\0") { find(bytes, b"jp2c\xff\x4f\xff\x51").map(|at| at + 4) } else { Some(0) };
    let (boxes, codestream) = bytes.split_at(start.or_else(|| find(bytes, b"\xff\x4f\xff\x51"))?);
    let depths: Vec<&u8> = match find(boxes, b"pclr").filter(|_| find(boxes, b"cmap").is_some()) {
        Some(at) => boxes.get(at + 7..)?.iter().take((*boxes.get(at + 6)?).into()).collect(),
        None => {
            let components = u16::from_be_bytes(*codestream.get(40..)?.first_chunk()?);
            codestream[42..].iter().step_by(3).take(components.into()).collect()
        }
    };
    Some((boxes.len(), depths.into_iter().copied().map(Depth::from_byte).collect()))
}

/// Whether a codestream has a part of each tile, and its end marker. The decoder leaves missing tiles blank.
fn has_every_tile(codestream: &[u8]) -> Option<bool> {
    const START_OF_TILE: usize = 0xff90;
    const END: usize = 0xffd9;
    let field = |at: usize, size: usize| Some(ByteOrder::Big.integer(codestream.get(at..at + size)?) as usize);
    let tiles_along = |axis: usize| {
        let length = field(8 + axis, 4)?.checked_sub(field(32 + axis, 4)?)?;
        Some(length.div_ceil(field(24 + axis, 4)?.max(1)))
    };
    let (mut at, mut tiles) = (2, HashSet::new());
    loop {
        match field(at, 2)? {
            END => break,
            START_OF_TILE => {
                tiles.insert(field(at + 4, 2)?);
                at += match field(at + 6, 4)? {
                    // The last part may leave out its length. Coded data never holds the end marker's bytes.
                    0 => codestream[at..].windows(2).rposition(|pair| pair == b"\xff\xd9")?,
                    length => length,
                };
            }
            _ => at += 2 + field(at + 2, 2)?,
        }
    }
    Some(tiles.len() == tiles_along(0)?.checked_mul(tiles_along(4)?)?)
}

fn decode(bytes: &[u8], info: &ImageInfo, depths: &[Depth]) -> Result<Vec<u8>> {
    let pixels = info.width * info.height;
    ensure_room(float_decoder_bytes(info))?;
    let (image, mut context) = (parse(bytes)?, DecoderContext::default());
    let decoded = image.decode(&mut context).map_err(explain)?;
    let components = decoded.components();
    let matches = |at: usize| {
        components[at].samples().len() == pixels && u32::from(components[at].bit_depth()) == depths[at].bits
    };
    if components.len() != depths.len() || !(0..depths.len()).all(matches) {
        damaged!("its components differ from what its header says");
    }
    let mut planes = zeroed(info.bytes())?;
    for ((plane, component), depth) in
        planes.chunks_exact_mut(pixels * info.sample_type.bytes()).zip(components).zip(depths)
    {
        // The decoder shifts signed components up as if they were unsigned.
        let (top, shift) = ((1i64 << depth.bits) - 1, i64::from(depth.signed) << (depth.bits - 1));
        with_sample_type!(info.sample_type, T => {
            for (target, &sample) in plane.chunks_exact_mut(size_of::<T>()).zip(component.samples()) {
                let value = ((f64::from(sample) + 0.5) as i64).clamp(0, top) - shift;
                target.copy_from_slice(bytemuck::bytes_of(&T::from_raw(value as u64)));
            }
        });
    }
    Ok(planes)
}

fn explain(error: DecodeError) -> Error {
    match error.to_string() {
        cause if cause.contains("unsupported") => {
            Error::Unsupported(format!("this kind of JPEG 2000 is not read: {cause}"))
        }
        cause => damage(cause),
    }
}
