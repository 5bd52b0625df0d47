//! Writes 8- and 16-bit integer images, in formats that lose nothing.

use std::io::{self, Seek, Write};
use std::path::Path;

use npyz::WriterBuilder;
use tiff::encoder::{TiffEncoder, TiffKind};
use tiff::tags::Tag;

use crate::Result;
use crate::error::refuse;
use crate::image::{Image, ImageInfo, Orientation, Role, SampleType};

/// A format that an image can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// Unsigned gray or RGB, with or without alpha. A smaller depth is scaled up to 8 or 16 bits.
    Png,
    /// Any channels, uncompressed. It keeps the nodata value.
    Tiff,
    /// Unsigned gray or RGB.
    Pnm,
    /// Any channels, as height × width or height × width × channels.
    Npy,
}

impl ImageFormat {
    /// The format that a file's name asks for.
    pub fn of_path(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "png" => Ok(Self::Png),
            "tif" | "tiff" => Ok(Self::Tiff),
            "pgm" | "ppm" | "pnm" => Ok(Self::Pnm),
            "npy" => Ok(Self::Npy),
            _ => refuse!("the name must end in .png, .tif, .pgm, .ppm or .npy, which are the formats that are written"),
        }
    }

    /// Writes an image with interleaved samples. One that this format cannot hold is refused.
    pub fn write(self, out: impl Write + Seek, image: &Image) -> Result<()> {
        let (info, view) = (image.info(), image.view());
        if info.sample_type.is_float() || !info.sample_type.is_narrow() || view.pixel_stride() != view.channels() {
            refuse!("only interleaved 8- and 16-bit integer samples are written, and these are {}", info.sample_type);
        }
        let samples = view.bytes();
        match self {
            Self::Png => write_png(out, info, samples),
            Self::Pnm => write_pnm(out, info, samples),
            Self::Npy => Ok(write_npy(out, info, samples)?),
            Self::Tiff if samples.len() < 4_000_000_000 => {
                tiff_outcome(TiffEncoder::new(out).and_then(|tiff| write_tiff(tiff, info, samples)))
            }
            Self::Tiff => tiff_outcome(TiffEncoder::new_big(out).and_then(|tiff| write_tiff(tiff, info, samples))),
        }
    }
}

/// Whether an image is RGB, and whether it has alpha, for formats that hold only these and gray.
fn plain_colour(info: &ImageInfo, format: &str, holds_alpha: bool) -> Result<(bool, bool)> {
    use Role::*;
    let roles: Vec<_> = info.channels.iter().map(|channel| channel.role).collect();
    match (roles.as_slice(), info.sample_type.is_signed_integer()) {
        ([_], false) => Ok((false, false)),
        ([Red, Green, Blue], false) => Ok((true, false)),
        ([_, Alpha], false) if holds_alpha => Ok((false, true)),
        ([Red, Green, Blue, Alpha], false) if holds_alpha => Ok((true, true)),
        _ => {
            let names: Vec<_> = info.channels.iter().map(|channel| channel.name.as_str()).collect();
            refuse!(
                "{format} cannot hold the channels {} as {}; write a .tif or .npy",
                names.join(","),
                info.sample_type
            )
        }
    }
}

/// Each channel's largest declared value.
fn tops(info: &ImageInfo) -> Vec<u32> {
    let whole = info.sample_type.range_of_bits(16);
    info.channels.iter().map(|channel| *channel.declared.as_ref().unwrap_or(&whole).end() as u32).collect()
}

fn big_endian(samples: &[u8], sample_type: SampleType) -> std::borrow::Cow<'_, [u8]> {
    match sample_type {
        SampleType::U16 => {
            samples.as_chunks().0.iter().flat_map(|&pair| u16::from_ne_bytes(pair).to_be_bytes()).collect()
        }
        _ => samples.into(),
    }
}

/// The EXIF tag that stands the image upright, unless it already is.
fn orientation_tag(info: &ImageInfo) -> Option<u16> {
    (2..=8).find(|&tag| Orientation::from_exif(tag) == info.orientation)
}

fn write_png(out: impl Write, info: &ImageInfo, samples: &[u8]) -> Result<()> {
    let (Ok(width), Ok(height)) = (info.width.try_into(), info.height.try_into()) else {
        refuse!("PNG cannot hold {} × {} pixels; write a .npy", info.width, info.height)
    };
    let mut header = png::Info::with_size(width, height);
    header.color_type = match plain_colour(info, "PNG", true)? {
        (false, false) => png::ColorType::Grayscale,
        (false, true) => png::ColorType::GrayscaleAlpha,
        (true, false) => png::ColorType::Rgb,
        (true, true) => png::ColorType::Rgba,
    };
    header.bit_depth = if info.sample_type == SampleType::U16 { png::BitDepth::Sixteen } else { png::BitDepth::Eight };
    // A big-endian TIFF header, and a directory with only the orientation in it.
    let exif =
        |tag: u16| [b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01".as_slice(), &tag.to_be_bytes(), &[0; 6]].concat();
    header.exif_metadata = orientation_tag(info).map(|tag| exif(tag).into());

    let (mut bytes, tops, full) =
        (big_endian(samples, info.sample_type), tops(info), info.sample_type.max_key() as u32);
    if tops.iter().any(|&top| top != full) {
        for (sample, &top) in bytes.to_mut().chunks_exact_mut(info.sample_type.bytes()).zip(tops.iter().cycle()) {
            let value = sample.iter().fold(0, |value, &byte| value << 8 | u32::from(byte));
            let scaled = (value.min(top) * full + top / 2) / top.max(1);
            sample.copy_from_slice(&scaled.to_be_bytes()[4 - info.sample_type.bytes()..]);
        }
    }
    let written = png::Encoder::with_info(out, header).and_then(|mut encoder| {
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        writer.finish()
    });
    Ok(written.map_err(io::Error::from)?)
}

fn write_pnm(mut out: impl Write, info: &ImageInfo, samples: &[u8]) -> Result<()> {
    let (is_rgb, _) = plain_colour(info, "PNM", false)?;
    // A reader tells two-byte samples from the maximum alone.
    let least = if info.sample_type == SampleType::U16 { 256 } else { 1 };
    let top = tops(info).into_iter().fold(least, u32::max);
    write!(out, "P{}\n{} {}\n{top}\n", if is_rgb { 6 } else { 5 }, info.width, info.height)?;
    Ok(out.write_all(&big_endian(samples, info.sample_type))?)
}

fn write_npy(out: impl Write, info: &ImageInfo, samples: &[u8]) -> io::Result<()> {
    let dtype = match info.sample_type {
        SampleType::U8 => <u8 as npyz::AutoSerialize>::default_dtype(),
        SampleType::I8 => <i8 as npyz::AutoSerialize>::default_dtype(),
        SampleType::U16 => <u16 as npyz::AutoSerialize>::default_dtype(),
        _ => <i16 as npyz::AutoSerialize>::default_dtype(),
    };
    let shape = [info.height, info.width, info.channels.len()].map(|length| length as u64);
    // With many channels, a fourth axis keeps the rows from being read back as pages.
    let shape = match shape[2] {
        1 => shape[..2].to_vec(),
        ..=16 => shape.to_vec(),
        _ => [&[1], shape.as_slice()].concat(),
    };
    npyz::WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(out).write_header_only()?.write_all(samples)
}

fn tiff_outcome(outcome: tiff::TiffResult<()>) -> Result<()> {
    Ok(outcome.map_err(io::Error::other)?)
}

fn write_tiff<K: TiffKind>(
    mut tiff: TiffEncoder<impl Write + Seek, K>,
    info: &ImageInfo,
    samples: &[u8],
) -> tiff::TiffResult<()> {
    const STRIP_BYTES: usize = 1 << 20;
    let (channels, row_bytes) = (info.channels.len(), samples.len() / info.height.max(1));
    let rows_per_strip = STRIP_BYTES.div_ceil(row_bytes.max(1));
    let mut directory = tiff.image_directory()?;
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for strip in samples.chunks((rows_per_strip * row_bytes).max(1)) {
        offsets.push(K::convert_offset(directory.write_data(strip)?)?);
        lengths.push(K::convert_offset(strip.len() as u64)?);
    }
    let names: Vec<_> = info.channels.iter().map(|channel| channel.name.as_str()).collect();
    let (photometric, colours) = match names.as_slice() {
        _ if info.rgb() == Some([0, 1, 2]) => (2u16, 3),
        ["c", "m", "y", "k", ..] => (5, 4),
        _ => (1, 1),
    };
    let extras = info.channels[colours..].iter().map(|channel| if channel.role == Role::Alpha { 2u16 } else { 0 });
    let sample_format = if info.sample_type.is_signed_integer() { 2u16 } else { 1 };
    directory.write_tag(Tag::ImageWidth, u32::try_from(info.width)?)?;
    directory.write_tag(Tag::ImageLength, u32::try_from(info.height)?)?;
    directory.write_tag(Tag::BitsPerSample, &vec![info.sample_type.bits() as u16; channels][..])?;
    directory.write_tag(Tag::SampleFormat, &vec![sample_format; channels][..])?;
    directory.write_tag(Tag::SamplesPerPixel, u16::try_from(channels)?)?;
    directory.write_tag(Tag::Compression, 1u16)?;
    directory.write_tag(Tag::PhotometricInterpretation, photometric)?;
    directory.write_tag(Tag::RowsPerStrip, u32::try_from(rows_per_strip)?)?;
    directory.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    directory.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
    if channels > colours {
        directory.write_tag(Tag::ExtraSamples, &extras.collect::<Vec<_>>()[..])?;
    }
    if let Some(tag) = orientation_tag(info) {
        directory.write_tag(Tag::Orientation, tag)?;
    }
    if let Some(nodata) = info.nodata {
        directory.write_tag(Tag::GdalNodata, nodata.to_string().as_str())?;
    }
    directory.finish()
}
