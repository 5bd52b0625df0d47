//! Every format gives back what an independent writer stored, pixel for pixel.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use histoscope::Error;
use histoscope::decode::ImageFile;
use histoscope::image::SampleType::*;
use histoscope::image::{Calibration, Image, ImageInfo, Number, Orientation, Rect, Role, SampleType, Source};

use self::Content::*;

/// What tests/fixtures/make.py put into a file.
#[derive(Clone, Copy)]
enum Content {
    /// Scattered values of this many bits.
    Pattern(u32),
    /// The 8-bit pattern, as whole numbers in a float type.
    WholePattern,
    /// The pattern in the first 16 × 16 tile, and this value in those that were left out.
    FirstTile(f64),
    /// The opaque pattern in the first 16 × 16 pixels, and transparent black around them.
    CutOut,
    /// A smooth picture that was stored with some loss.
    Ramp,
    /// The colours of the 4-bit pattern, then the pattern.
    Paletted,
}

/// Each file's name, format, sample type, channel names, pages and content.
const FIXTURES: &[(&str, &str, SampleType, &str, usize, Content)] = &[
    ("rgba16.png", "PNG", U16, "r,g,b,a", 1, Pattern(16)),
    ("gray2-interlaced.png", "PNG", U8, "gray", 1, Pattern(2)),
    ("palette.png", "PNG", U8, "r,g,b,index", 1, Paletted),
    ("animated.png", "PNG", U8, "r,g,b", 3, Pattern(8)),
    ("animated.gif", "GIF", U8, "r,g,b,index", 3, Paletted),
    ("palette.bmp", "BMP", U8, "r,g,b,index", 1, Paletted),
    ("rgb.bmp", "BMP", U8, "r,g,b", 1, Pattern(8)),
    ("palette.tga", "TGA", U8, "r,g,b,index", 1, Paletted),
    ("rgba-rle.tga", "TGA", U8, "r,g,b,a", 1, Pattern(8)),
    ("rgba.qoi", "QOI", U8, "r,g,b,a", 1, Pattern(8)),
    ("lossless.webp", "WebP", U8, "r,g,b", 1, Pattern(8)),
    ("lossy.webp", "WebP", U8, "r,g,b", 1, Ramp),
    ("animated.webp", "WebP", U8, "r,g,b", 3, Pattern(8)),
    ("rgb.hdr", "HDR", F32, "r,g,b", 1, WholePattern),
    ("rgb.pfm", "PFM", F32, "r,g,b", 1, Pattern(8)),
    ("rgb16.ppm", "PNM", U16, "r,g,b", 1, Pattern(16)),
    ("rgba16.pam", "PNM", U16, "r,g,b,a", 1, Pattern(16)),
    ("text.pgm", "PNM", U8, "gray", 1, Pattern(8)),
    ("bilevel.pbm", "PNM", U8, "gray", 1, Pattern(1)),
    ("fortran-stack.npy", "npy", I16, "0,1", 3, Pattern(16)),
    ("turned.jpg", "JPEG", U8, "r,g,b", 1, Ramp),
    ("progressive.jpg", "JPEG", U8, "gray", 1, Ramp),
    ("cmyk.jpg", "JPEG", U8, "c,m,y,k", 1, Ramp),
    ("lossy12.jpg", "JPEG", U16, "r,g,b", 1, Ramp),
    ("lossless8.jpg", "JPEG", U8, "r,g,b", 1, Pattern(8)),
    ("lossless12.jpg", "JPEG", U16, "gray", 1, Pattern(12)),
    ("planar-lzw.tif", "TIFF", U16, "r,g,b", 1, Pattern(16)),
    ("float-deflate.tif", "TIFF", F32, "gray", 1, Pattern(8)),
    ("bands-zstd.tif", "TIFF", I16, "0,1,2,3,4", 1, Pattern(16)),
    ("lzma.tif", "TIFF", U32, "gray", 1, Pattern(32)),
    ("lerc.tif", "TIFF", I16, "gray", 1, Pattern(16)),
    ("lerc-alpha.tif", "TIFF", U8, "r,g,b,a", 1, CutOut),
    ("two-descriptions.tif", "TIFF", F16, "r,g,b", 1, Pattern(8)),
    ("aperio.svs", "TIFF", U8, "gray", 1, Pattern(8)),
    ("webp.tif", "TIFF", U8, "r,g,b", 1, Pattern(8)),
    ("jpeg.tif", "TIFF", U8, "r,g,b", 1, Ramp),
    ("white-packbits.tif", "TIFF", U8, "gray", 1, Pattern(8)),
    ("packed12.tif", "TIFF", U16, "gray", 1, Pattern(12)),
    ("rgb-nir.tif", "TIFF", U8, "r,g,b,3", 1, Pattern(8)),
    ("imagej-one-directory.tif", "TIFF", U8, "gray", 3, Pattern(8)),
    ("channels.ome.tif", "TIFF", U8, "DAPI", 3, Pattern(8)),
    ("pyramid.tif", "TIFF", U8, "gray", 1, Pattern(8)),
    ("palette.tif", "TIFF", U16, "r,g,b,index", 1, Paletted),
    ("group4.tif", "TIFF", U8, "gray", 1, Pattern(1)),
    ("group3-2d.tif", "TIFF", U8, "gray", 1, Pattern(1)),
    ("sparse-geo.tif", "TIFF", I16, "height & depth", 1, FirstTile(-9999.0)),
    ("unsigned-cube.fits", "FITS", U16, "gray", 3, Pattern(16)),
    ("scaled.fits.gz", "FITS", F32, "gray", 1, Pattern(8)),
    ("rice.fits", "FITS", I16, "gray", 3, Pattern(16)),
    ("dithered.fits", "FITS", F32, "gray", 1, Ramp),
    ("rgbz.exr", "EXR", F32, "R,G,B,Z", 1, Pattern(8)),
    ("ct.dcm", "DICOM", I16, "gray", 3, Pattern(12)),
    ("ct-rle.dcm", "DICOM", I16, "gray", 3, Pattern(12)),
    ("signed12.j2k", "JPEG 2000", I16, "gray", 1, Pattern(12)),
    ("rgb.jp2", "JPEG 2000", U8, "r,g,b", 1, Pattern(8)),
    ("rgb16.jxl", "JPEG XL", U16, "r,g,b", 1, Pattern(16)),
    ("lossy.jxl", "JPEG XL", U8, "r,g,b", 1, Ramp),
    ("rgba10.avif", "AVIF", U16, "r,g,b,a", 1, Pattern(10)),
    ("turned.avif", "AVIF", U8, "r,g,b", 1, Ramp),
];

/// The formats that a build may leave out: each one's feature, and whether this build has it.
const OPTIONAL: [(&str, &str, bool); 5] = [
    ("AVIF", "avif", cfg!(feature = "avif")),
    ("DICOM", "dicom", cfg!(feature = "dicom")),
    ("EXR", "exr", cfg!(feature = "exr")),
    ("JPEG 2000", "jpeg-2000", cfg!(feature = "jpeg-2000")),
    ("JPEG XL", "jpeg-xl", cfg!(feature = "jpeg-xl")),
];

fn missing_feature(name: &str, format: &str) -> Option<&'static str> {
    // These kinds of JPEG come with DICOM.
    let format = if matches!(name, "lossy12.jpg" | "lossless8.jpg" | "lossless12.jpg") { "DICOM" } else { format };
    OPTIONAL.iter().find(|&&(optional, _, built)| optional == format && !built).map(|&(_, feature, _)| feature)
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// The name and bytes of each fixture that this build reads.
pub fn readable_fixtures() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let readable = FIXTURES.iter().filter(|(name, format, ..)| missing_feature(name, format).is_none());
    readable.map(|&(name, ..)| (name, std::fs::read(fixture(name)).unwrap()))
}

pub fn read_pages(file: &ImageFile) -> histoscope::Result<Vec<Image>> {
    (0..file.pages()).map(|page| Image::read(&*file.page(page)?)).collect()
}

/// Every sample in reading order, as the nearest `f64`.
pub fn samples(image: &Image) -> Vec<f64> {
    let view = image.view();
    let pixels = (0..view.height()).flat_map(|y| (0..view.width()).map(move |x| (x, y)));
    pixels.flat_map(|(x, y)| (0..view.channels()).map(move |c| view.get(x, y, c).unwrap().to_f64())).collect()
}

fn info_of(name: &str, page: usize) -> ImageInfo {
    ImageFile::open(fixture(name)).unwrap().page(page).unwrap().info().into_owned()
}

impl Content {
    fn value(self, sample_type: SampleType, [x, y, channel, page]: [usize; 4]) -> f64 {
        let scattered = |channel: usize, bits: u32| {
            ((x * 7 + y * 13 + x * y + channel * 59 + page * 31) as u64 * 2_654_435_761 % (1 << bits)) as f64
        };
        match self {
            Pattern(bits) if sample_type.is_float() => (scattered(channel, bits) - 128.0) / 4.0,
            Pattern(bits) => scattered(channel, bits) + *sample_type.range_of_bits(bits).start() as f64,
            WholePattern => scattered(channel, 8),
            FirstTile(rest) if x >= 16 || y >= 16 => rest,
            FirstTile(_) => Pattern(sample_type.bits()).value(sample_type, [x, y, channel, page]),
            CutOut if channel == 3 && x < 16 && y < 16 => 255.0,
            CutOut => FirstTile(0.0).value(sample_type, [x, y, channel, page]),
            Ramp => (40 + 3 * x + 2 * y + 30 * channel) as f64,
            Paletted => {
                let index = scattered(0, 4);
                [16.0 * index, 255.0 - index, 3.0 * index, index][channel]
            }
        }
    }
}

#[test]
fn every_fixture_holds_what_was_written() {
    for &(name, format, sample_type, channels, pages, content) in FIXTURES {
        let file = ImageFile::open(fixture(name));
        if let Some(feature) = missing_feature(name, format) {
            let refusal = file.and_then(|file| read_pages(&file)).unwrap_err();
            assert!(refusal.to_string().contains(&format!("feature \"{feature}\"")), "{name}");
            continue;
        }
        let file = file.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!((file.format(), file.pages()), (format, pages), "{name}");
        // Backwards, so that an animation has to start over for each frame.
        for page in (0..pages).rev() {
            let image = Image::read(&*file.page(page).unwrap()).unwrap_or_else(|error| panic!("{name}: {error}"));
            let info = image.info();
            assert_eq!((info.width, info.height, info.sample_type), (21, 18, sample_type), "{name}");
            let names: Vec<_> = info.channels.iter().map(|channel| channel.name.as_str()).collect();
            assert!(page > 0 || names.join(",") == channels, "{name} has the channels {names:?}");
            if let Pattern(bits) = content {
                let declared =
                    (bits < sample_type.bits() && !sample_type.is_float()).then(|| sample_type.range_of_bits(bits));
                assert_eq!(info.channels[0].declared, declared, "{name}");
            }
            let tolerance = match (content, sample_type) {
                (Ramp, U8 | U16) => 5.0,
                // Half a step of the quantisation, which only the right dither achieves.
                (Ramp, _) => 0.2501,
                _ => 0.0,
            };
            for (at, got) in samples(&image).into_iter().enumerate() {
                let place = [at / names.len() % 21, at / names.len() / 21, at % names.len(), page];
                let wanted = content.value(sample_type, place);
                assert!((got - wanted).abs() <= tolerance, "{name} has {got} at {place:?}, not {wanted}");
            }
        }
    }
}

/// Reads `area`, and checks that each of its pixels arrives once, with the values that it has in `whole`.
pub fn assert_area_matches(page: &dyn Source, area: Rect, whole: impl Fn(usize, usize, usize) -> Number + Sync) {
    let arrivals = Mutex::new(vec![0u8; area.pixels() as usize]);
    let sink = |chunk: histoscope::image::Chunk<'_>| {
        let Some(chunk) = chunk.crop(area) else { return Ok(()) };
        let mut arrivals = arrivals.lock().unwrap();
        for (x, y) in (0..chunk.view.height()).flat_map(|y| (0..chunk.view.width()).map(move |x| (x, y))) {
            arrivals[(chunk.y + y - area.y) * area.width + chunk.x + x - area.x] += 1;
            for channel in 0..chunk.view.channels() {
                assert_eq!(chunk.view.get(x, y, channel), Some(whole(chunk.x + x, chunk.y + y, channel)));
            }
        }
        Ok(())
    };
    page.read(area, &sink).unwrap();
    assert!(arrivals.into_inner().unwrap().iter().all(|&count| count == 1), "{area}");
}

#[test]
fn any_area_can_be_read_any_number_of_times() {
    for (_, bytes) in readable_fixtures() {
        let file = ImageFile::from_bytes(bytes).unwrap();
        let page = file.page(file.pages() - 1).unwrap();
        let whole = Image::read(&*page).unwrap();
        for area in [Rect::new(0, 0, 1, 1), Rect::new(3, 5, 15, 12), Rect::new(17, 16, 4, 2)] {
            assert_area_matches(&*page, area, |x, y, channel| whole.view().get(x, y, channel).unwrap());
        }
    }
}

#[test]
fn an_error_from_the_sink_comes_back_unchanged() {
    for (name, bytes) in readable_fixtures() {
        let file = ImageFile::from_bytes(bytes).unwrap();
        let page = file.page(0).unwrap();
        let outcome = page.read(page.info().bounds(), &|_| Err(std::io::Error::other("the sink's own").into()));
        assert_eq!(outcome.unwrap_err().to_string(), "the sink's own", "{name}");
    }
}

#[test]
fn what_the_file_says_reaches_the_caller() {
    let geo = info_of("sparse-geo.tif", 0);
    assert_eq!(geo.nodata, Some(Number::Int(-9999)));
    assert_eq!(geo.channels[0].calibration, Some(Calibration { scale: 0.5, offset: 3.0, unit: Some("m".into()) }));
    assert_eq!(info_of("channels.ome.tif", 2).channels[0].name, "RFP");
    assert_eq!(info_of("rgb-nir.tif", 0).position_of(Role::Alpha), None);
    assert_eq!(info_of("palette.png", 0).position_of(Role::PaletteIndex), Some(3));
    assert_eq!(info_of("turned.jpg", 0).orientation, Orientation::from_exif(6));
    if cfg!(feature = "avif") {
        assert_eq!(info_of("turned.avif", 0).orientation, Orientation::from_exif(6));
    }
    if cfg!(feature = "dicom") {
        let hounsfield = Calibration { scale: 2.0, offset: -1024.0, unit: Some("HU".into()) };
        assert_eq!(info_of("ct.dcm", 1).channels[0].calibration, Some(hounsfield));
    }
}

#[test]
fn netpbm_images_keep_their_maxval_and_may_follow_one_another() {
    let file = ImageFile::from_bytes(b"P5 2 1 # note\n100\n\x07\x64P5\n1 1\n1023\n\x03\xff\n".to_vec()).unwrap();
    let pages = read_pages(&file).unwrap();
    assert_eq!(pages.iter().map(samples).collect::<Vec<_>>(), [vec![7.0, 100.0], vec![1023.0]]);
    assert_eq!(pages[0].info().channels[0].declared, Some(0..=100));

    // With no line break at the end, 12 may be the start of 123, but 34 is whole.
    let last = |text: &str| read_pages(&ImageFile::from_bytes(text.into())?).map(|pages| samples(&pages[0])[0]);
    assert_eq!(last("P2 1 1 255 34").unwrap(), 34.0);
    assert!(matches!(last("P2 1 1 255 12"), Err(Error::Damaged { .. })));
}

pub fn decode(bytes: &[u8]) -> histoscope::Result<Vec<Vec<f64>>> {
    Ok(read_pages(&ImageFile::from_bytes(bytes.to_vec())?)?.iter().map(samples).collect())
}

#[test]
fn netpbm_files_may_come_from_any_editor() {
    let files: [&[u8]; 6] = [
        b"P5\r\n2 1\r\n255\r\n\x0a\x07",
        b"P5 2 1 255\r\n\x0a\x07",
        b"P5 2 1 255\r\x0a\x07",
        b"P5#note\n2 1 255\n\x0a\x07",
        b"P2\r# note\r2 1\r255\r10 7\r",
        b"\xef\xbb\xbfP2\r\n2 1\r\n255\r\n10 7\r\n",
    ];
    for bytes in files {
        assert_eq!(decode(bytes).unwrap(), [[10.0, 7.0]], "{}", bytes.escape_ascii());
    }
    assert!(matches!(decode(b"P5\r\n2 1\r\n255\r\n\x0a"), Err(Error::Damaged { .. })));
}

#[test]
fn a_jpeg_may_have_stray_bytes_and_a_trailer() {
    let jpeg = std::fs::read(fixture("turned.jpg")).unwrap();
    let (start, rest) = jpeg.split_at(20);
    assert_eq!(decode(&[start, &[0; 3], rest, b"a phone's video"].concat()).unwrap(), decode(&jpeg).unwrap());
}

#[test]
fn a_gzip_file_may_have_many_members() {
    let fits = std::fs::read(fixture("unsigned-cube.fits")).unwrap();
    let gzip = |part| sirocco::compress(sirocco::Format::Gzip, sirocco::deflate::Level::DEFAULT, part);
    assert_eq!(decode(&fits.chunks(2880).flat_map(gzip).collect::<Vec<_>>()).unwrap(), decode(&fits).unwrap());
}

#[cfg(feature = "dicom")]
#[test]
fn a_dicom_file_needs_no_header() {
    let dicom = std::fs::read(fixture("ct.dcm")).unwrap();
    let header_bytes = 144 + u32::from_le_bytes(dicom[140..144].try_into().unwrap()) as usize;
    assert_eq!(decode(&dicom[header_bytes..]).unwrap(), decode(&dicom).unwrap());
}

#[test]
fn an_animation_blends_a_frame_over_the_last_and_then_clears_it() {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2, 1);
    encoder.set_color(png::ColorType::GrayscaleAlpha);
    encoder.set_animated(3, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&[100, 255, 100, 255]).unwrap();
    writer.set_frame_dimension(1, 1).unwrap();
    writer.set_blend_op(png::BlendOp::Over).unwrap();
    writer.set_dispose_op(png::DisposeOp::Background).unwrap();
    writer.write_image_data(&[200, 51]).unwrap();
    writer.set_frame_position(1, 0).unwrap();
    writer.write_image_data(&[9, 0]).unwrap();
    writer.finish().unwrap();

    let pages = read_pages(&ImageFile::from_bytes(bytes).unwrap()).unwrap();
    assert_eq!(samples(&pages[1]), [120.0, 255.0, 100.0, 255.0]);
    assert_eq!(samples(&pages[2]), [0.0, 0.0, 100.0, 255.0]);
}

#[test]
fn a_page_out_of_range_names_those_that_exist() {
    let file = ImageFile::open(fixture("animated.gif")).unwrap();
    let Err(Error::Request(message)) = file.page(3) else { panic!("page 3 was not refused as a request") };
    assert_eq!(message, "there is no page 3; the file has pages 0 to 2");
}

#[test]
#[cfg(feature = "jpeg-xl")]
fn half_floats_in_jpeg_xl_keep_their_zeros_subnormals_and_nans() {
    let found = decode(&std::fs::read(fixture("special-f16.jxl")).unwrap()).unwrap().remove(0);
    let wanted = [0.0, -6e-8, 3e-5, 6.2e-5, 65504.0, f64::NEG_INFINITY].map(half::f16::from_f64);
    assert!(found[..6] == wanted.map(f64::from) && found[6].is_nan(), "{found:?}");
}

#[test]
fn a_page_tells_what_its_decoder_holds_so_that_a_survey_can_budget_for_it() {
    let wanted = [("turned.jpg", 0), ("rgba16.png", 0), ("progressive.jpg", 2), ("lossy.webp", 4), ("lossy.jxl", 13)];
    for (name, copies) in wanted.into_iter().filter(|(name, _)| readable_fixtures().any(|(read, _)| read == *name)) {
        let file = ImageFile::open(fixture(name)).unwrap();
        let page = file.page(0).unwrap();
        assert_eq!(page.decoder_bytes(), copies * page.info().bytes(), "{name}");
    }
}
