//! Damaged and foreign files get an error that names the cause: never a panic, a hang or part of an image.

use histoscope::Error;
use histoscope::export::{Merged, read_counts};

use crate::formats::{decode, fixture, readable_fixtures};
use crate::streaming::{Tiff, npy_header, run_within};

fn refusal(bytes: &[u8]) -> String {
    decode(bytes).expect_err("the file was read").to_string()
}

#[test]
fn a_truncated_file_is_refused_unless_all_its_pixels_are_there() {
    for (name, bytes) in readable_fixtures() {
        let whole = decode(&bytes).unwrap();
        for length in (0..bytes.len()).rev().step_by(bytes.len() / 400 + 1) {
            match decode(&bytes[..length]) {
                Ok(pages) => assert!(pages == whole, "{name} cut to {length} bytes gave other pixels"),
                Err(error) => assert!(!matches!(error, Error::Io(_) | Error::Request(_)), "{name}: {error:?}"),
            }
        }
    }
}

#[test]
fn a_jpeg_that_was_cut_and_given_a_new_end_is_not_padded() {
    for (name, bytes) in readable_fixtures().filter(|(name, _)| name.ends_with(".jpg")) {
        for missing in [6, 12, 30] {
            let cut = [&bytes[..bytes.len() - missing], b"\xff\xd9"].concat();
            assert!(refusal(&cut).starts_with("damaged JPEG file"), "{name} less {missing} bytes");
        }
    }
}

#[test]
fn checksums_are_checked() {
    let mut png = std::fs::read(fixture("rgba16.png")).unwrap();
    let in_last_crc = png.len() - 13;
    png[in_last_crc] ^= 1;
    assert_eq!(refusal(&png), "damaged PNG file: a chunk of image data fails its CRC");

    let mut strip = sirocco::compress(sirocco::Format::Zlib, sirocco::deflate::Level::DEFAULT, &[7; 16]);
    *strip.last_mut().unwrap() ^= 1;
    assert!(refusal(&Tiff::gray(4, 4).with(259, 8).to_bytes(&strip)).starts_with("damaged TIFF file"));
}

#[test]
fn a_broken_tiff_tag_matters_only_if_it_is_needed() {
    let with_value_outside = |tag: u16| {
        let mut bytes = Tiff::gray(1, 1).with(tag, u32::MAX).to_bytes(&[7]);
        let last_count = bytes.len() - 12;
        bytes[last_count] = 9;
        bytes
    };
    let (photoshop_layers, nodata) = (37724, 42113);
    assert_eq!(decode(&with_value_outside(photoshop_layers)).unwrap(), [[7.0]]);
    assert_eq!(refusal(&with_value_outside(nodata)), "damaged TIFF file: it ends early");
}

#[test]
fn tiff_directories_that_form_a_loop_are_refused() {
    let mut bytes = Tiff::gray(1, 1).to_bytes(&[7]);
    let next = bytes.len() - 4;
    bytes.copy_within(4..8, next);
    assert_eq!(refusal(&bytes), "damaged TIFF file: its directories form a loop");
}

#[test]
fn kinds_that_are_not_read_are_named() {
    let thumbnail = || Tiff::gray(1, 1);
    let kinds: [(&[u8], &str); 9] = [
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        (b"\0\0\0\x18ftypcrx \0\0\0\x01crx isom", "camera raw"),
        (b"II*\0\x10\0\0\0CR\x02\0", "camera raw"),
        (b"FUJIFILMCCD-RAW 0201", "camera raw"),
        (&thumbnail().with(50706, 0x0401).to_bytes(&[0]), "camera raw"),
        (&thumbnail().with(254, 1).with(330, 8).to_bytes(&[0]), "camera raw"),
        (&thumbnail().with(259, 6).to_bytes(&[0]), "old-style JPEG"),
        (b"8BPS\0\x01", "Photoshop"),
        (&npy_header("<c8", false, "(1, 1)"), "'<c8'"),
    ];
    for (bytes, name) in kinds {
        assert!(matches!(decode(bytes), Err(Error::Unsupported(message)) if message.contains(name)), "{name}");
    }
}

#[test]
fn other_files_are_not_images() {
    let others: [&[u8]; 6] = [
        b"",
        b"P1 is the first priority",
        b"BMW service notes, 2024",
        b"%PDF-1.7\n",
        &[0; 600],
        b"\0\0\0\x10ftypisom\0\0\0\0",
    ];
    for bytes in others {
        assert!(matches!(decode(bytes), Err(Error::NotAnImage)), "{bytes:?}");
    }
}

#[test]
fn absurd_headers_are_refused_by_name() {
    let fits = |cards: &[&str]| format!("{:2880}", cards.iter().map(|card| format!("{card:80}")).collect::<String>());
    let huge =
        fits(&["SIMPLE  = T", "BITPIX  = 64", "NAXIS   = 2", "NAXIS1  = 9999999999", "NAXIS2  = 9999999999", "END"]);
    let headers: [(&[u8], &str); 8] = [
        (&Tiff::gray(u32::MAX, u32::MAX).to_bytes(&[0]), "it claims 4294967295 × 4294967295 pixels"),
        (&Tiff::gray(100_000, 100_000).to_bytes(&[0]), "it ends early"),
        (&Tiff::gray(1, 1).with(277, 5000).to_bytes(&[0]), "the limit is 4096"),
        (&npy_header("<f8", false, "(1000000, 1000000)"), "it ends early"),
        (&npy_header("<f8", false, &"(".repeat(5000)), "not read"),
        (b"P5 4000000000 4000000000 255\n", "it claims"),
        (b"qoif\0\0\x40\0\0\0\x40\0\x03\0", "too short for 16384 × 16384 pixels"),
        (huge.as_bytes(), "it claims axes"),
    ];
    for (bytes, cause) in headers {
        assert!(refusal(bytes).contains(cause), "{:?} does not say {cause:?}", refusal(bytes));
    }
}

/// Overwrites a few bytes, most often in the header, with values that tend to be absurd as sizes.
fn mutate(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let patches: [&[u8]; 7] =
        [b"\0", b"\x7f", b"\xff", b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\x7f", b"999999999"];
    let mut mutant = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let reach = random.choice([64, 400, usize::MAX]).unwrap().min(bytes.len());
        let (at, any) = (random.usize(..reach), [random.u8(..)]);
        let patch = if random.bool() { &any } else { random.choice(patches).unwrap() };
        mutant[at..].iter_mut().zip(patch).for_each(|(byte, &new)| *byte = new);
    }
    mutant
}

/// Set `MUTANTS` to try more than the usual 40 of each fixture.
#[cfg(target_os = "linux")]
#[test]
fn mutated_files_never_crash_the_program_under_a_memory_cap() {
    let count = std::env::var("MUTANTS").map_or(40, |count| count.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(4);
    for (name, bytes) in readable_fixtures() {
        let folder = tempfile::tempdir().unwrap();
        let paths: Vec<_> = (0..count).map(|number| folder.path().join(format!("{number}-{name}"))).collect();
        paths.iter().for_each(|path| std::fs::write(path, mutate(&bytes, &mut random)).unwrap());
        let output = run_within(1024, &["count", "--bins", "1"], &paths);
        let messages = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 1)), "{name}: {}: {messages}", output.status);
        assert!(!messages.contains("panicked"), "{name}: {messages}");
        // A crate's panic is caught and reported. The parsers of this project must not need that.
        for format in ["TIFF", "FITS", "PNM", "PFM", "PNG", "npy"] {
            assert!(!messages.contains(&format!("{format} file: the decoder gave up")), "{name}: {messages}");
        }
    }
}

#[test]
fn a_mutated_result_is_refused_or_still_adds_up() {
    let (sound, mut random) = (std::fs::read(fixture("counts-version-1.json")).unwrap(), fastrand::Rng::with_seed(7));
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut merged = Merged::default();
        for (origin, counted) in read_counts(&mutate(&sound, &mut random)[..]).map_while(Result::ok) {
            accepted += usize::from(merged.add(origin, counted).is_ok());
        }
        let Some((_, sum)) = merged.into_sum() else { continue };
        for channel in &sum.channels {
            let outside = channel.below + channel.above + channel.nan + channel.excluded;
            assert_eq!(channel.counts.iter().sum::<u64>() + outside, sum.shape.pixels);
        }
    }
    assert!(accepted > 0);
}
