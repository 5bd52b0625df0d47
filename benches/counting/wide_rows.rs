//! The rows of the `wide` table. The first on each image is its plain count.

use std::sync::Arc;

use anyhow::Result;
use half::f16;
use histoscope::export::{CountFormat, Format, Origin};
use histoscope::image::{Image, ImageInfo, Mask, Rect, SampleType, View};
use histoscope::request::{Bins, Nodata, Outside, Percentile, Range, Request};
use histoscope::{Counted, Engine};

use crate::content::{Content, Photo};
use crate::wide::{Operation, Table, spaced};

fn even(low: f64, high: f64, bins: usize) -> Request {
    Request { ranges: vec![Range::new(low, high)], bins: vec![Bins::Count(bins)], ..Request::default() }
}

fn only(channels: &[&str]) -> Request {
    Request { channels: channels.iter().map(|&name| name.into()).collect(), ..Request::default() }
}

pub fn counts(table: &mut Table<'_>, photo: &Photo, size @ (width, height): (usize, usize)) -> Result<()> {
    let (plain, content) = (Request::default, Content::Photo);
    let region = |x, columns| Request { region: Some(Rect::new(x, 1, columns, height - 2)), ..plain() };
    let ellipse = |x: usize, y: usize| (x as f64 / width as f64 - 0.5).hypot(y as f64 / height as f64 - 0.5) < 0.5;
    let mask = Some(Arc::new(Mask::from_fn(width, height, ellipse)));
    let mut random = fastrand::Rng::with_seed(1);
    let speckle = Some(Arc::new(Mask::from_fn(width, height, |_, _| random.bool())));

    let rgb8 = photo.image(content, size, 3, |share| (share * 256.0) as u8)?;
    table.count("rgb8", &rgb8, plain())?;
    table.count("rgb8, all but the border", &rgb8, region(1, width - 2))?;
    table.count("rgb8, 17 columns", &rgb8, region(101, 17))?;
    table.count("rgb8, elliptic mask", &rgb8, Request { mask: mask.clone(), ..plain() })?;
    table.count("rgb8, speckled mask", &rgb8, Request { mask: speckle, ..plain() })?;
    table.count("rgb8, nodata", &rgb8, Request { nodata: Nodata::Value(9.into()), ..plain() })?;
    table.count("rgb8, green", &rgb8, only(&["g"]))?;
    table.count("rgb8, luma", &rgb8, only(&["luma"]))?;
    table.count("rgb8, luma, elliptic mask", &rgb8, Request { mask: mask.clone(), ..only(&["luma"]) })?;
    table.count("rgb8, saturation", &rgb8, only(&["saturation"]))?;
    table.count("rgb8, hue", &rgb8, only(&["hue"]))?;
    let rgba8 = photo.image(content, size, 4, |share| (share * 256.0) as u8)?;
    table.count("rgba8", &rgba8, plain())?;
    table.count("rgba8, 3 of 4", &rgba8, only(&["r", "g", "b"]))?;
    table.count("rgba8, skip transparent", &rgba8, Request { skip_transparent: true, ..plain() })?;

    let gray16 = photo.image(content, size, 1, |share| (share * 65_536.0) as u16)?;
    table.count("gray16, each value", &gray16, even(0.0, 65_535.0, 65_536))?;
    table.count(
        "gray16, each value, elliptic mask",
        &gray16,
        Request { mask: mask.clone(), ..even(0.0, 65_535.0, 65_536) },
    )?;
    table.count("gray16, automatic range", &gray16, plain())?;
    let with_gaps = photo.image(content, size, 1, |share| if share < 0.1 { 0 } else { (share * 65_536.0) as u16 })?;
    table.count("gray16, 100 bins", &with_gaps, even(0.0, 65_535.0, 100))?;
    table.count(
        "gray16, 100 bins, nodata",
        &with_gaps,
        Request { nodata: Nodata::Value(0.into()), ..even(0.0, 65_535.0, 100) },
    )?;
    let signed = photo.image(content, size, 1, |share| (share * 4096.0 - 1024.0) as i16)?;
    table.count("i16, automatic range", &signed, plain())?;
    let rgb16 = photo.image(content, size, 3, |share| (share * 65_536.0) as u16)?;
    table.count("rgb16, 256 bins", &rgb16, even(0.0, 65_535.0, 256))?;
    table.count(
        "rgb16, 256 bins, luma",
        &rgb16,
        Request { channels: vec!["luma".into()], ..even(0.0, 65_535.0, 256) },
    )?;
    table.count("rgb16, automatic range", &rgb16, plain())?;
    let bands = photo.samples(content, size, 13, |share| (share * 10_000.0) as u16);
    let info = ImageInfo::new(width, height, SampleType::U16, 13);
    table.count(
        "13 bands of u16, 256 bins",
        &Arc::new(Image::interleaved(info.clone(), bands.clone())?),
        even(0.0, 9999.0, 256),
    )?;
    table.count("13 planes of u16, 256 bins", &Arc::new(Image::planar(info, bands)?), even(0.0, 9999.0, 256))?;

    table.count("f16, 256 bins", &photo.image(content, size, 1, f16::from_f32)?, even(0.0, 1.0, 256))?;
    let floats = photo.image(content, size, 1, |share| share)?;
    table.count("f32, 256 bins", &floats, even(0.0, 1.0, 256))?;
    table.count("f32, 256 bins, elliptic mask", &floats, Request { mask, ..even(0.0, 1.0, 256) })?;
    table.count(
        "f32, 256 bins, nodata",
        &floats,
        Request { nodata: Nodata::Value((-9999).into()), ..even(0.0, 1.0, 256) },
    )?;
    table.count("f32, 100 bins, half clamped", &floats, Request { outside: Outside::Clamp, ..even(0.3, 0.7, 100) })?;
    table.count("f32, 256 log bins", &floats, Request { log: true, ..even(1e-4, 1.0, 256) })?;
    table.count("f32, 10^6 bins", &floats, even(0.0, 1.0, 1_000_000))?;
    table.count("f32, automatic range", &floats, plain())?;
    table.count("f32, p1:p99", &floats, Request { ranges: vec!["p1:p99".parse()?], ..plain() })?;
    let rgb_floats = photo.image(content, size, 3, |share| share)?;
    table.count("rgb f32, 256 bins", &rgb_floats, even(0.0, 1.0, 256))?;
    table.count(
        "rgb f32, 256 bins, luma",
        &rgb_floats,
        Request { channels: vec!["luma".into()], ..even(0.0, 1.0, 256) },
    )?;
    table.count("f64, 256 bins", &photo.image(content, size, 1, f64::from)?, even(0.0, 1.0, 256))?;
    table.count(
        "i32, automatic range",
        &photo.image(content, size, 1, |share| (share * 1e6) as i32 - 500)?,
        plain(),
    )?;
    table.count(
        "u64, 1000 bins",
        &photo.image(content, size, 1, |share| (share * 1.8e19) as u64)?,
        even(0.0, 1.8e19, 1000),
    )
}

/// An image that compares by its samples.
struct Gray8(Image);

impl PartialEq for Gray8 {
    fn eq(&self, other: &Self) -> bool {
        self.0.view().samples::<u8>() == other.0.view().samples::<u8>()
    }
}

pub fn operations(table: &mut Table<'_>, photo: &Photo, size: (usize, usize)) -> Result<()> {
    let (plain, content) = (Request::default(), Content::Photo);
    let percentiles = [Percentile::new(1.0)?, Percentile::new(99.0)?];
    let gray16 = photo.image(content, size, 1, |share| (share * 65_536.0) as u16)?;
    let gray8 = photo.image(content, size, 1, |share| (share * 256.0) as u8)?;
    let wide = photo.image(content, size, 1, |share| (share * 4e9) as u32)?;
    for image in [&gray8, &gray16, &photo.image(content, size, 1, |share| share)?, &wide] {
        table.engine.keep(image)?;
        table.other(
            &format!("statistics of {}", image.info().sample_type),
            (Operation::Statistics, image),
            |engine| engine.describe(&**image, &plain, &percentiles),
            |described| {
                let gray = &described.channels[0];
                let numbers =
                    [gray.min, gray.max, gray.percentiles[0].1, gray.median, gray.percentiles[1].1, gray.mode];
                numbers
                    .into_iter()
                    .flatten()
                    .map(|number| number.to_f64())
                    .chain(gray.mean)
                    .chain(gray.stddev)
                    .collect()
            },
        )?;
    }
    table.engine.keep(&gray8)?;
    table.other(
        "equalise gray8",
        (Operation::Equalize, &gray8),
        |engine| engine.equalize(&gray8).map(Gray8),
        |equalized| spaced(equalized.0.view().samples::<u8>()),
    )?;

    let pages = gray8.view().samples::<u8>().chunks_exact(64 * 64).map(|page| View::interleaved(page, 64, 64, 1));
    let pages = pages.collect::<Result<Vec<_>, _>>()?;
    let count_pages = |engine: &mut Engine| {
        let mut in_one_bin = Vec::new();
        let note = |_, page: Counted| {
            in_one_bin.push(page.channels[0].counts[100] as f64);
            Ok(())
        };
        engine.count_each(&pages, &plain, note).map(|()| in_one_bin)
    };
    table.other("gray8 as pages of 64 × 64", (Operation::Pages, &gray8), count_pages, Vec::clone)?;
    table.in_place("counting sort of u16", (Operation::Sort, &gray16), Engine::counting_sort::<u16>)?;
    let values = photo.image(content, size, 1, |share| (share * 256.0) as u64)?;
    table.in_place("prefix sum of u64", (Operation::PrefixSum, &values), Engine::prefix_sum)?;

    let counted = table.engine.count(&*gray16, &even(0.0, 65_535.0, 65_536))?;
    let write_csv = |_: &mut Engine| {
        let (mut text, origin) = (Vec::new(), Origin { file: "photo.png".into(), page: Some(0), pages: 1 });
        CountFormat { format: Format::Csv, cumulative: false }.write_whole(&mut text, &origin, &counted).map(|_| text)
    };
    let bins_in = |text: &Vec<u8>| vec![text.split_inclusive(|&byte| byte == b'\n').count() as f64 - 1.0];
    table.other("CSV of 65,536 bins", (Operation::Csv, &gray16), write_csv, bins_in)
}
