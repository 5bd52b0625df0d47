//! What a directory's tags say about its samples and channels.

use tiff_reader::Ifd;
use tiff_reader::constants::{TAG_COLOR_MAP, TAG_EXTRA_SAMPLES, TAG_INK_SET, TAG_YCBCR_SUBSAMPLING};

use super::blocks::JPEG;
use super::{explain, metadata, number};
use crate::Result;
use crate::decode::channels::{self, CMYK, YCBCR, float_type, integer_type};
use crate::decode::fault::{damaged, unsupported};
use crate::decode::page::check_size;
use crate::decode::stream::{Packing, Palette};
use crate::image::{ImageInfo, Orientation, Role};

const TAG_ORIENTATION: u16 = 274;
const TAG_IMAGE_DEPTH: u16 = 32997;

const RGB: u16 = 2;
const PALETTE: u16 = 3;
const SEPARATED: u16 = 5;
pub const PHOTOMETRIC_YCBCR: u16 = 6;

/// The page's description, and the packing of its rows once they are decompressed and in native byte order.
pub fn describe(ifd: &Ifd) -> Result<(ImageInfo, Packing)> {
    let (width, height, samples) = (ifd.width() as usize, ifd.height() as usize, usize::from(ifd.samples_per_pixel()));
    check_size(width, height, samples)?;
    if number(ifd, TAG_IMAGE_DEPTH).is_some_and(|depth| depth > 1) {
        unsupported!("TIFF volumes with an ImageDepth tag are not read; save the slices as pages");
    }
    let bits = u32::from(the_same(&ifd.bits_per_sample().map_err(explain)?, samples, "bit depth")?);
    let sample_type = match the_same(&ifd.sample_format().map_err(explain)?, samples, "sample format")? {
        1 | 4 => integer_type(bits, false),
        2 => integer_type(bits, true),
        3 => float_type(bits),
        5 | 6 => unsupported!("TIFF files with complex samples are not read"),
        other => damaged!("it has the unknown sample format {other}"),
    };
    let Some(sample_type) = sample_type else { unsupported!("these {bits}-bit TIFF samples are not read") };

    let mut info = ImageInfo::with_roles(width, height, sample_type, &vec![Role::Other; samples]);
    channels::declare_all(&mut info, bits);
    info.orientation = Orientation::from_exif(number(ifd, TAG_ORIENTATION).unwrap_or(1) as u16);
    let mut packing = Packing { bits, planar: ifd.planar_configuration() == 2 && samples > 1, ..Packing::of(&info) };
    name_channels(ifd, &mut info, packing.planar)?;
    metadata::apply_gdal(ifd, &mut info);

    if ifd.photometric_interpretation() == Some(PALETTE) {
        let colours = ifd.tag(TAG_COLOR_MAP).and_then(|tag| tag.value.as_u16_slice()).unwrap_or_default();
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

/// The value that a tag gives for every channel.
fn the_same(values: &[u16], samples: usize, what: &str) -> Result<u16> {
    match &values[..values.len().min(samples)] {
        [first, rest @ ..] if rest.iter().all(|value| value == first) => Ok(*first),
        [] => damaged!("its {what} is missing"),
        _ => unsupported!("TIFF files whose channels differ in {what} are not read"),
    }
}

fn name_channels(ifd: &Ifd, info: &mut ImageInfo, planar: bool) -> Result<()> {
    let samples = info.channels.len();
    let extras = ifd.tag(TAG_EXTRA_SAMPLES).and_then(|tag| tag.value.as_u16_slice()).unwrap_or_default();
    let as_rgb = |info: &mut ImageInfo| {
        [Role::Red, Role::Green, Role::Blue]
            .into_iter()
            .enumerate()
            .for_each(|(at, role)| channels::assign(info, at, role));
    };
    match (ifd.photometric_interpretation().unwrap_or(1), samples) {
        (RGB, 3..) => as_rgb(info),
        (PHOTOMETRIC_YCBCR, 3) if ifd.compression() == JPEG && !planar => as_rgb(info),
        (PHOTOMETRIC_YCBCR, 3..) => {
            // Without the tag, chroma is halved both ways.
            if ifd.tag(TAG_YCBCR_SUBSAMPLING).and_then(|tag| tag.value.as_u16_slice()) != Some(&[1, 1]) {
                unsupported!("TIFF files with subsampled YCbCr are read only when interleaved and JPEG-compressed");
            }
            channels::name(info, YCBCR);
        }
        (SEPARATED, 4..) if number(ifd, TAG_INK_SET).unwrap_or(1) == 1 => channels::name(info, CMYK),
        (8..=10, 3..) => channels::name(info, &["L*", "a*", "b*"]),
        (_, 1) => channels::assign(info, 0, Role::Gray),
        (_, 2) if matches!(extras, [1 | 2]) => channels::assign(info, 0, Role::Gray),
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
