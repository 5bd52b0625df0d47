//! Images that take many chunks arrive whole, and huge ones in little memory.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU64, Ordering};

use histoscope::Error;
use histoscope::decode::ImageFile;
use histoscope::image::{Number, Rect};
use sirocco::Format::Zlib;
use sirocco::deflate::{Level, Writer};

use crate::formats::assert_area_matches;

/// A little-endian TIFF directory whose tags each hold one number.
pub struct Tiff(BTreeMap<u16, u32>);

impl Tiff {
    /// An 8-bit gray image in one uncompressed strip.
    pub fn gray(width: u32, height: u32) -> Self {
        Self([(256, width), (257, height), (258, 8), (262, 1)].into())
    }

    pub fn with(mut self, tag: u16, value: u32) -> Self {
        self.0.insert(tag, value);
        self
    }

    pub fn to_bytes(&self, strip: &[u8]) -> Vec<u8> {
        self.with_strips(&[strip])
    }

    pub fn with_strips(&self, strips: &[impl AsRef<[u8]>]) -> Vec<u8> {
        let (mut bytes, mut offsets, mut lengths) = (b"II*\0\0\0\0\0".to_vec(), Vec::new(), Vec::new());
        for strip in strips {
            offsets.extend((bytes.len() as u32).to_le_bytes());
            lengths.extend((strip.as_ref().len() as u32).to_le_bytes());
            bytes.extend(strip.as_ref());
        }
        let mut tags: BTreeMap<_, _> = self.0.iter().map(|(&tag, value)| (tag, value.to_le_bytes().to_vec())).collect();
        tags.extend([(273, offsets), (279, lengths)]);
        let mut directory = (tags.len() as u16).to_le_bytes().to_vec();
        for (tag, values) in tags {
            let (count, offset) = (values.len() as u32 / 4, (bytes.len() as u32).to_le_bytes());
            directory.extend([&tag.to_le_bytes()[..], b"\x04\0", &count.to_le_bytes()].concat());
            directory.extend(if count == 1 { &values[..] } else { &offset });
            bytes.extend(values);
        }
        let start = (bytes.len() as u32).to_le_bytes();
        bytes[4..8].copy_from_slice(&start);
        [bytes, directory, vec![0; 4]].concat()
    }
}

/// A deflated TIFF of `value` with a strip for each of its `bands`.
fn planar_tiff(width: usize, height: usize, bands: usize) -> Vec<u8> {
    let strip = |band| deflate((0..height).map(|y| (0..width).map(|x| value(x, y, band)).collect::<Vec<_>>()));
    let tiff = Tiff::gray(width as u32, height as u32).with(259, 8).with(277, bands as u32).with(284, 2);
    tiff.with_strips(&(0..bands).map(strip).collect::<Vec<_>>())
}

pub fn npy_header(dtype: &str, fortran: bool, shape: &str) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let text = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x01\0", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat()
}

/// Runs the program on the CPU with its writable memory capped, and stops it if it hangs.
pub fn run_within(megabytes: u32, arguments: &[&str], paths: &[PathBuf]) -> Output {
    run_on_threads(4, megabytes, arguments, paths)
}

fn run_on_threads(threads: u32, megabytes: u32, arguments: &[&str], paths: &[PathBuf]) -> Output {
    let script = format!("ulimit -d {} && ulimit -t 300 && exec \"$@\"", megabytes * 1000);
    let mut command = Command::new("sh");
    command.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_histoscope")]).args(arguments).args(["--device", "cpu"]);
    // The cap counts each thread's whole stack, used or not.
    command.args(paths).env("RAYON_NUM_THREADS", threads.to_string()).output().unwrap()
}

fn deflate(mut rows: impl Iterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut writer = Writer::new(Zlib, Level::FASTEST, Vec::new());
    rows.try_for_each(|row| writer.write_all(row.as_ref())).unwrap();
    writer.finish().unwrap()
}

fn value(x: usize, y: usize, channel: usize) -> u8 {
    ((x * 31 + y * 17 + channel * 101 + x * y / 7) % 251) as u8
}

/// An interlaced 8-bit gray PNG, which the `png` crate cannot write by itself.
fn interlaced_png(width: usize, height: usize, value: impl Fn(usize, usize) -> u8 + Copy) -> Vec<u8> {
    let passes = [[0, 0, 8, 8], [4, 0, 8, 8], [0, 4, 4, 8], [2, 0, 4, 4], [0, 2, 2, 4], [1, 0, 2, 2], [0, 1, 1, 2]];
    let rows = passes.into_iter().flat_map(|[left, top, across, down]| {
        let row =
            move |y| [0].into_iter().chain((left..width).step_by(across).map(|x| value(x, y))).collect::<Vec<u8>>();
        (top..height).step_by(down).map(row)
    });
    let (mut bytes, mut info) = (Vec::new(), png::Info::with_size(width as u32, height as u32));
    info.interlaced = true;
    let mut writer = png::Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap();
    deflate(rows).chunks(10_000).for_each(|part| writer.write_chunk(png::chunk::IDAT, part).unwrap());
    drop(writer);
    bytes
}

/// Files of `value`, each several chunks large.
fn several_chunks() -> Vec<Vec<u8>> {
    let (width, height) = (1203, 1301);
    let interleaved = |channels: usize| -> Vec<u8> {
        (0..width * height * channels)
            .map(|at| value(at / channels % width, at / channels / width, at % channels))
            .collect()
    };
    let png = |colour: png::ColorType, filter| {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
        encoder.set_color(colour);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_filter(filter);
        encoder.write_header().unwrap().write_image_data(&interleaved(colour.samples())).unwrap();
        bytes
    };
    let gray = interleaved(1);
    let tiff = || Tiff::gray(width as u32, height as u32);
    let lzw = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(&gray).unwrap();
    let columns = (0..2 * width * height).map(|at| value(at / height % width, at % height, at / height / width));
    vec![
        png(png::ColorType::Rgb, png::Filter::Paeth),
        png(png::ColorType::Rgba, png::Filter::Adaptive),
        png(png::ColorType::GrayscaleAlpha, png::Filter::Avg),
        png(png::ColorType::Grayscale, png::Filter::Sub),
        interlaced_png(width, height, |x, y| value(x, y, 0)),
        tiff().to_bytes(&gray),
        tiff().with(259, 5).to_bytes(&lzw),
        tiff().with(259, 8).to_bytes(&deflate([&gray].into_iter())),
        planar_tiff(width, height, 2),
        planar_tiff(70, 90, 300),
        npy_header("|u1", true, &format!("({height}, {width}, 2)")).into_iter().chain(columns).collect(),
        npy_header("|u1", false, "(2, 1500001)")
            .into_iter()
            .chain((0..3_000_002).map(|at| value(at % 1_500_001, at / 1_500_001, 0)))
            .collect(),
    ]
}

#[test]
fn images_of_many_chunks_arrive_whole_and_can_be_cancelled() {
    for bytes in several_chunks() {
        let file = ImageFile::from_bytes(bytes).unwrap();
        let page = file.page(0).unwrap();
        let Rect { width, height, .. } = page.info().bounds();
        assert!(page.is_streamed());
        for area in [page.info().bounds(), Rect::new(width / 2, height / 2, width / 3, height / 2)] {
            assert_area_matches(&*page, area, |x, y, channel| Number::from(value(x, y, channel)));
        }
        let delivered = AtomicU64::new(0);
        let outcome = page.read(page.info().bounds(), &|chunk| {
            delivered.fetch_max(chunk.area().pixels(), Ordering::Relaxed);
            Err(Error::Cancelled)
        });
        assert!(matches!(outcome, Err(Error::Cancelled)));
        assert!(delivered.into_inner() < page.info().bounds().pixels(), "{} came as one chunk", file.format());
    }
}

#[cfg(target_os = "linux")]
mod within_256_mb {
    use super::*;

    /// Counts a file of zeros that has `hole` more bytes after `start`, which take no room on disk.
    fn count_zeros(start: &[u8], hole: u64) -> u64 {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(start).unwrap();
        file.as_file().set_len(start.len() as u64 + hole).unwrap();
        let output = run_within(256, &["count", "--format", "json"], &[file.path().into()]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let page: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        page["channels"][0]["counts"][0].as_u64().unwrap()
    }

    const SIDE: usize = 17_000;
    const PIXELS: u64 = (SIDE * SIDE) as u64;

    #[test]
    fn one_bin_holds_more_than_32_bits() {
        assert_eq!(count_zeros(b"P4 65537 65537\n", 8193 * 65537), 4_295_098_369);
    }

    #[test]
    fn one_compressed_strip() {
        let strip = deflate(std::iter::repeat_n(vec![0; SIDE], SIDE));
        assert_eq!(count_zeros(&Tiff::gray(SIDE as u32, SIDE as u32).with(259, 8).to_bytes(&strip), 0), PIXELS);
    }

    #[test]
    fn thousands_of_planes() {
        let strip = deflate([vec![0; 64 * 64]].into_iter());
        let tiff = Tiff::gray(64, 64).with(259, 8).with(277, 2000).with(284, 2);
        assert_eq!(count_zeros(&tiff.with_strips(&vec![strip; 2000]), 0), 64 * 64);
    }

    #[test]
    fn one_fax_strip() {
        // Each set bit says that a row is like the white one above it.
        let tiff = Tiff::gray(48_000, 48_000).with(258, 1).with(259, 4);
        assert_eq!(count_zeros(&tiff.to_bytes(&[0xff; 6000]), 0), 48_000 * 48_000);
    }

    #[test]
    fn an_interlaced_png() {
        assert_eq!(count_zeros(&interlaced_png(SIDE, SIDE, |_, _| 0), 0), PIXELS);
    }

    #[test]
    fn statistics_of_a_stack_on_many_threads() {
        let (mut file, mut random) = (tempfile::NamedTempFile::new().unwrap(), fastrand::Rng::with_seed(1));
        let mut page = vec![0; 256 * 256 * 16 * 2];
        random.fill(&mut page);
        file.write_all(&[npy_header("<u2", false, "(16, 256, 256, 16)"), page.repeat(16)].concat()).unwrap();
        let output = run_on_threads(16, 256, &["stats", "--format", "json"], &[file.path().into()]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(output.stdout.iter().filter(|&&byte| byte == b'\n').count(), 16);
    }

    #[test]
    fn arrays_in_fortran_order_and_of_one_row() {
        assert_eq!(count_zeros(&npy_header("|u1", true, &format!("({SIDE}, {SIDE})")), PIXELS), PIXELS);
        assert_eq!(count_zeros(&npy_header("|u1", false, &format!("({PIXELS},)")), PIXELS), PIXELS);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_is_read_like_a_file() {
    use std::os::fd::AsRawFd;
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"P5 2 1 255\n\x07\x09").unwrap();
    drop(writer);
    let file = ImageFile::open(format!("/dev/fd/{}", reader.as_raw_fd())).unwrap();
    assert_area_matches(&*file.page(0).unwrap(), Rect::new(0, 0, 2, 1), |x, _, _| Number::from([7, 9][x]));
    assert!(matches!(ImageFile::open("/dev/zero"), Err(Error::NotAnImage)));
}
