//! What a directory's tags say about its samples and channels.

use super::blocks::JPEG;
use super::directory::{Directory, Tag};
use super::metadata;
use crate::Result;
use crate::decode::channels::{self, CMYK, YCBCR, float_type, integer_type};
use crate::decode::fault::{damaged, unsupported};
use crate::decode::page::check_size;
use crate::decode::stream::{Packing, Palette};
use crate::image::{ImageInfo, Orientation, Role};

/// The tags that [`describe`] reads.
pub const TAGS: &[Tag] = {
    use Tag::*;
    &[
        Width,
        Height,
        ImageDepth,
        Orientation,
        SamplesPerPixel,
        BitsPerSample,
        SampleFormat,
        PlanarConfiguration,
        Compression,
        Photometric,
        ColourMap,
        ExtraSamples,
        InkSet,
        YcbcrSubsampling,
        GdalMetadata,
        GdalNodata,
    ]
};

const RGB: u64 = 2;
const PALETTE: u64 = 3;
const SEPARATED: u64 = 5;
pub const PHOTOMETRIC_YCBCR: u64 = 6;

/// The page's description, and the packing of its rows once they are decompressed and in native byte order.
pub fn describe(directory: &Directory) -> Result<(ImageInfo, Packing)> {
    let (width, height, samples) =
        (directory.size(Tag::Width), directory.size(Tag::Height), directory.samples_per_pixel());
    check_size(width, height, samples)?;
    if directory.size(Tag::ImageDepth) > 1 {
        unsupported!("TIFF volumes with an ImageDepth tag are not read; save the slices as pages");
    }
    let bits = u32::try_from(the_same(directory, Tag::BitsPerSample, "bit depth")?).unwrap_or(0);
    let sample_type = match the_same(directory, Tag::SampleFormat, "sample format")? {
        1 | 4 => integer_type(bits, false),
        2 => integer_type(bits, true),
        3 => float_type(bits),
        5 | 6 => unsupported!("TIFF files with complex samples are not read"),
        other => damaged!("it has the unknown sample format {other}"),
    };
    let Some(sample_type) = sample_type else { unsupported!("these {bits}-bit TIFF samples are not read") };

    let mut info = ImageInfo::with_roles(width, height, sample_type, &vec![Role::Other; samples]);
    channels::declare_all(&mut info, bits);
    info.orientation = Orientation::from_exif(directory.size(Tag::Orientation) as u16);
    let mut packing =
        Packing { bits, planar: directory.size(Tag::PlanarConfiguration) == 2 && samples > 1, ..Packing::of(&info) };
    name_channels(directory, &mut info, packing.planar)?;
    metadata::apply_gdal(directory, &mut info);

    if directory.number(Tag::Photometric) == Some(PALETTE) {
        let colours: Vec<u16> = directory.numbers(Tag::ColourMap).take(3 << 16).map(|value| value as u16).collect();
        if colours.len() < 3 || bits > 16 || sample_type.is_float() {
            damaged!("its palette is missing, or does not suit its samples");
        }
        let tables = colours.chunks_exact(colours.len() / 3).take(3).map(<[u16]>::to_vec).collect();
        packing = Palette(tables).apply(&mut info, packing);
        // The value names an index, which a colour's component may equal by chance.
        info.nodata = None;
    }
    Ok((info, packing))
}

/// The value that a tag gives for every channel, or 1 if it is missing.
fn the_same(directory: &Directory, tag: Tag, what: &str) -> Result<u64> {
    let first = directory.number(tag).unwrap_or(1);
    if directory.numbers(tag).take(directory.samples_per_pixel()).any(|value| value != first) {
        unsupported!("TIFF files whose channels differ in {what} are not read");
    }
    Ok(first)
}

fn name_channels(directory: &Directory, info: &mut ImageInfo, planar: bool) -> Result<()> {
    let samples = info.channels.len();
    let extras: Vec<u64> = directory.numbers(Tag::ExtraSamples).take(samples).collect();
    let as_rgb = |info: &mut ImageInfo| {
        [Role::Red, Role::Green, Role::Blue]
            .into_iter()
            .enumerate()
            .for_each(|(at, role)| channels::assign(info, at, role));
    };
    match (directory.number(Tag::Photometric).unwrap_or(1), samples) {
        (RGB, 3..) => as_rgb(info),
        (PHOTOMETRIC_YCBCR, 3) if directory.compression() == JPEG && !planar => as_rgb(info),
        (PHOTOMETRIC_YCBCR, 3..) => {
            // Without the tag, chroma is halved both ways.
            if !directory.numbers(Tag::YcbcrSubsampling).eq([1, 1]) {
                unsupported!("TIFF files with subsampled YCbCr are read only when interleaved and JPEG-compressed");
            }
            channels::name(info, YCBCR);
        }
        (SEPARATED, 4..) if directory.number(Tag::InkSet).unwrap_or(1) == 1 => channels::name(info, CMYK),
        (8..=10, 3..) => channels::name(info, &["L*", "a*", "b*"]),
        (_, 1) => channels::assign(info, 0, Role::Gray),
        (_, 2) if matches!(extras[..], [1 | 2]) => channels::assign(info, 0, Role::Gray),
        _ => {}
    }
    // The extra samples come last. 1 and 2 are alpha, premultiplied and not.
    if let Some(alpha) = extras.iter().position(|kind| matches!(kind, 1 | 2))
        && extras.len() < samples
    {
        channels::assign(info, samples - extras.len() + alpha, Role::Alpha);
    }
    Ok(())
}
