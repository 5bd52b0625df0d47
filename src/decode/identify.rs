//! Which format a file is in, judged by its first bytes.

use super::fault::unsupported;
use super::input::Input;
use super::page::Stack;
use super::{bitmaps, fits, gif, jpeg, npy, png, pnm, tiff, webp};
use crate::{Error, Result};

/// How much of a file [`identify`] looks at.
pub const HEAD_BYTES: u64 = 512;

pub const CAMERA_RAW: &str = "camera raw files are not read; develop this one to TIFF first";

/// A format that can be read.
pub struct Format {
    pub name: &'static str,
    pub open: fn(Input) -> Result<Stack>,
}

/// The format of the file that starts with `head`, or a refusal that names it.
pub fn identify(head: &[u8]) -> Result<Format> {
    let has = |offset: usize, magic: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    let starts = |magics: &[&[u8]]| magics.iter().any(|magic| head.starts_with(magic));
    let format = |name, open| Ok(Format { name, open });
    macro_rules! optional {
        ($name:literal, $feature:literal, $module:ident) => {{
            #[cfg(feature = $feature)]
            return format($name, super::$module::open);
            #[cfg(not(feature = $feature))]
            unsupported!("this build reads no {}; build it with the cargo feature \"{}\"", $name, $feature)
        }};
    }

    // DICOM comes first, since the 128 bytes before its mark may hold a TIFF header.
    match () {
        () if has(128, b"DICM") || is_bare_dicom(head) => optional!("DICOM", "dicom", dicom),
        () if has(0, b"\x89PNG\r\n\x1a\n") => format("PNG", png::open),
        () if has(0, b"\xff\xd8\xff\xf7") => unsupported!("JPEG-LS files are not read"),
        () if has(0, b"\xff\xd8\xff") => format("JPEG", jpeg::open),
        () if starts(RAW_MAGICS) || (has(0, b"II*\0") && (has(8, b"CR\x02") || has(8, b"IIII"))) => {
            unsupported!("{CAMERA_RAW}")
        }
        () if starts(&[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"]) => format("TIFF", tiff::open),
        () if has(0, b"\x93NUMPY") => format("npy", npy::open),
        () if has(0, b"SIMPLE  =") => format("FITS", fits::open),
        () if has(0, b"\x1f\x8b") && fits::is_gzipped(head) => format("FITS", fits::open_gzipped),
        () if starts(&[b"GIF87a", b"GIF89a"]) => format("GIF", gif::open),
        () if has(0, b"RIFF") && has(8, b"WEBP") => format("WebP", webp::open),
        () if has(0, b"qoif") => format("QOI", bitmaps::open_qoi),
        () if starts(&[b"#?RADIANCE", b"#?RGBE"]) => format("HDR", bitmaps::open_hdr),
        () if has(0, b"v/1\x01") => optional!("EXR", "exr", exr),
        () if starts(&[b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"]) => optional!("JPEG XL", "jpeg-xl", jpeg_xl),
        () if starts(&[b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  \r\n\x87\n"]) => {
            optional!("JPEG 2000", "jpeg-2000", jpeg_2000)
        }
        () if has_brand(head, &[b"avif", b"avis"]) => optional!("AVIF", "avif", avif),
        () if has_brand(head, &[b"crx "]) => unsupported!("{CAMERA_RAW}"),
        () if has_brand(head, &[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) => {
            unsupported!("HEIC files are not read; convert this one to PNG or TIFF first")
        }
        () if let Some(name) = pnm::format_of(head) => format(name, pnm::open),
        () if bitmaps::is_bmp(head) => format("BMP", bitmaps::open_bmp),
        () if bitmaps::is_tga(head) => format("TGA", bitmaps::open_tga),
        () => match NOT_READ.iter().find(|(magic, _)| head.starts_with(magic)) {
            Some((_, name)) => unsupported!("{name} files are not read; convert this one to PNG or TIFF first"),
            None => Err(Error::NotAnImage),
        },
    }
}

/// Olympus, Panasonic, Fujifilm, early Canon, Sigma and Minolta. The other makers use plain TIFF headers.
const RAW_MAGICS: &[&[u8]] =
    &[b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILMCCD-RAW", b"II\x1a\0\0\0HEAPCCDR", b"FOVb", b"\0MRM"];

const NOT_READ: &[(&[u8], &str)] = &[
    (b"8BPS", "Photoshop"),
    (b"gimp xcf", "GIMP"),
    (b"DDS |", "DDS"),
    (b"\xabKTX ", "KTX"),
    (b"II\xbc", "JPEG XR"),
    (b"SDPX", "DPX"),
    (b"XPDS", "DPX"),
    (b"ZISRAWFILE", "Zeiss CZI"),
    (b"\xda\xce\xbe\x0a", "Nikon ND2"),
];

/// Older archives store a DICOM data set with no header. It opens with group 8, which holds a DICOM identifier.
fn is_bare_dicom(head: &[u8]) -> bool {
    const IDENTIFIER: &[u8] = b"1.2.840.10008.";
    matches!(head, [8, 0, _, 0, ..]) && head.windows(IDENTIFIER.len()).any(|window| window == IDENTIFIER)
}

/// Whether an ISO media file's leading `ftyp` box lists one of `brands`.
fn has_brand(head: &[u8], brands: &[&[u8; 4]]) -> bool {
    let [size, kind, listed @ ..] = head.as_chunks::<4>().0 else { return false };
    let words = (u32::from_be_bytes(*size) as usize / 4).saturating_sub(2);
    kind == b"ftyp" && listed.iter().take(words).any(|brand| brands.contains(&brand))
}
