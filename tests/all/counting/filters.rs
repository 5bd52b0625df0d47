//! Which pixels count, derived channels, ranges that come from the samples, and stacks.

use std::sync::Arc;

use histoscope::bench::Race;
use histoscope::image::{Mask, Number, Rect, SampleType};
use histoscope::request::{Bins, Nodata, Range, Request};
use histoscope::{Backend, Device, Engine, Strategy};

use super::oracle::{self, Expected};
use super::picture::{Content, Picture, Spec};
use super::rig::{Rig, assert_counts, even, inner_range, uneven};

/// A random choice among region, mask, nodata and transparency.
pub fn filtered(request: Request, picture: &Picture, random: &mut fastrand::Rng) -> Request {
    let Spec { width, height, .. } = picture.spec;
    let (x, y) = (random.usize(..width) * random.usize(..2), random.usize(..height));
    let columns = if x == 0 && random.bool() { width } else { random.usize(1..=width - x) };
    let region = random.bool().then(|| Rect::new(x, y, columns, random.usize(1..=height - y)));
    let mask = random
        .bool()
        .then(|| Arc::new(Mask::from_fn(width, height, |x, y| (x / 40 + y) % 3 == 0 || x > 60 && random.bool())));
    let nodata = match random.u8(..4) {
        0 => Nodata::Value(picture.view().get(0, 0, 0).unwrap()),
        1 => Nodata::Value(if random.bool() { 0.into() } else { f64::NAN.into() }),
        _ => Nodata::None,
    };
    Request { region, mask, nodata, skip_transparent: random.bool(), ..request }
}

pub fn random_picture(seed: u64, channels: usize, random: &mut fastrand::Rng) -> Picture {
    let spec = Spec::new(SampleType::ALL[seed as usize % 11], random.usize(1..300), random.usize(1..120), channels);
    let content = if random.bool() { Content::Uniform } else { Content::LowEntropy };
    Spec { planar: random.u8(..3) == 0, padding: 13 * random.usize(..2), ..spec }.filled(content, seed)
}

pub fn regions_masks_nodata_and_transparency(rig: &mut Rig) {
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (stored, chosen) =
            [(1, &["0"][..]), (3, &["0", "1", "2"]), (4, &["2", "0"]), (4, &["0", "1", "2", "3"]), (7, &["5", "6"])]
                [seed as usize % 5];
        let picture = random_picture(seed, stored, &mut random);
        let make = if random.bool() { even } else { uneven };
        let request = make(chosen, inner_range(picture.spec.sample_type), [50, 50, 3000, 60_000][random.usize(..4)]);
        rig.check(&picture, &filtered(request, &picture, &mut random));
    }
}

pub fn speckled_masks_over_any_number_of_channels(rig: &mut Rig) {
    let mut random = fastrand::Rng::with_seed(1);
    let mask = Some(Arc::new(Mask::from_fn(67, 9, |_, _| random.bool())));
    for (channels, sample_type) in (1..20).chain([37]).flat_map(|n| [(n, SampleType::U8), (n, SampleType::U16)]) {
        let picture = Spec::new(sample_type, 67, 9, channels).filled(Content::Uniform, 1);
        let all: Vec<_> = (0..channels).map(|channel| channel.to_string()).collect();
        let request = even(&all.iter().map(String::as_str).collect::<Vec<_>>(), inner_range(sample_type), 20);
        rig.check(&picture, &Request { mask: mask.clone(), ..request });
    }
}

pub fn derived_channels(rig: &mut Rig) {
    let mut reference = Engine::with_strategy(Device::Cpu, Strategy::Reference).unwrap();
    for seed in 0..66 {
        let mut random = fastrand::Rng::with_seed(seed);
        let picture = random_picture(seed, 3 + seed as usize % 2, &mut random);
        let request =
            even(&["luma", "1", "value"], inner_range(picture.spec.sample_type), [200, 5000][random.usize(..2)]);
        rig.check(&picture, &filtered(request, &picture, &mut random));

        let colour = Request {
            channels: vec!["hue".into(), "saturation".into()],
            bins: vec![Bins::Count(3600)],
            ..Request::default()
        };
        let colour = filtered(colour, &picture, &mut random);
        let expected: Vec<Expected> =
            reference.count(&picture.view(), &colour).unwrap().channels.iter().map(Into::into).collect();
        rig.check_against(&picture, &colour, &expected);
    }
    let swatches = [[255, 0, 0], [200, 200, 100], [0, 9, 9], [40, 0, 80], [7, 7, 7], [0, 0, 0]];
    let picture = Spec::new(SampleType::U8, 6, 1, 3).with(|index| Number::Int(swatches[index / 3][index % 3]));
    let request = Request {
        channels: vec!["hue".into(), "saturation".into()],
        bins: vec![Bins::Count(12), Bins::Count(4)],
        ..Request::default()
    };
    let [hue, saturation] = &rig.engine.count(&picture.view(), &request).unwrap().channels[..] else { panic!() };
    assert_eq!((&hue.counts[..], hue.nan), (&[1, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0][..], 2));
    assert_eq!(saturation.counts, [2, 0, 1, 3]);

    let entry = Race::new(picture.image(), request).unwrap().run(&mut rig.engine, Strategy::Auto).unwrap();
    let left_to_cpu = if rig.engine.backend() == Backend::Wgpu { 2 } else { 0 };
    assert!(entry.matches && entry.count_us > 0.0 && entry.left_to_cpu == left_to_cpu, "{entry:?}");
}

/// A GPU derives the channels of these types as it counts, with a kernel for each layout and walk.
pub fn derived_channels_of_common_images(rig: &mut Rig) {
    let mut reference = Engine::with_strategy(Device::Cpu, Strategy::Reference).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let layouts = [(3, false), (4, false), (3, true), (4, true)];
    let types = [SampleType::U8, SampleType::U16, SampleType::F32];
    for (sample_type, (channels, planar)) in types.into_iter().flat_map(|kind| layouts.map(|layout| (kind, layout))) {
        let spec = Spec { planar, ..Spec::new(sample_type, 251, 83, channels) };
        for content in [Content::Uniform, Content::LowEntropy] {
            let picture = spec.filled(content, 1);
            let lightness = even(&["luma", "value"], inner_range(sample_type), 100);
            let colours = [(&["hue"], 20.0, 340.0), (&["saturation"], 0.0, 1.0)];
            let colours = colours.map(|(name, low, high)| even(name, (Number::F64(low), Number::F64(high)), 160));
            for request in [lightness].into_iter().chain(colours) {
                for request in [request.clone(), filtered(request, &picture, &mut random)] {
                    let expected = reference.count(&picture.view(), &request).unwrap();
                    let expected: Vec<Expected> = expected.channels.iter().map(Into::into).collect();
                    rig.check_against(&picture, &request, &expected);
                }
            }
        }
    }
}

/// Many of these lie exactly on an edge, where the last bit of a quotient decides the bin.
pub fn every_hue_and_saturation_of_8_bits(rig: &mut Rig) {
    let colour = |pixel: usize, channel: usize| [pixel % 256, pixel / 256 % 256, 0][(channel + pixel / 65_536) % 3];
    let picture = Spec::new(SampleType::U8, 256, 3 * 256, 3).with(|at| Number::Int(colour(at / 3, at % 3) as i128));
    let paler = Spec::new(SampleType::U8, 256, 256, 3).with(|at| Number::Int(colour(at / 3, at % 3 / 2) as i128));
    let mut reference = Engine::with_strategy(Device::Cpu, Strategy::Reference).unwrap();
    for (picture, name) in [(picture, "hue"), (paler, "saturation")] {
        for bins in [256, 360, 1530, 5040] {
            let request = Request { channels: vec![name.into()], bins: vec![Bins::Count(bins)], ..Request::default() };
            let expected = Expected::from(&reference.count(&picture.view(), &request).unwrap().channels[0]);
            rig.check_against(&picture, &request, &[expected]);
        }
    }
}

pub fn automatic_and_percentile_ranges(rig: &mut Rig) {
    for seed in 0..66 {
        let mut random = fastrand::Rng::with_seed(seed);
        let picture = random_picture(seed, 3, &mut random);
        let channels: &[&str] = if random.bool() { &["0", "2"] } else { &["luma"] };
        let request = filtered(even(channels, (0.into(), 1.into()), 77), &picture, &mut random);
        let all = channels.iter().flat_map(|name| oracle::values(picture.view(), &request, name)).flatten();
        let mut sorted: Vec<_> = all.filter(|value| value.to_f64().is_finite()).collect();
        sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let Some((&low, &high)) = sorted.first().zip(sorted.last()).filter(|(low, high)| low < high) else { continue };
        let expected =
            oracle::count(picture.view(), &Request { ranges: vec![Range::new(low, high)], ..request.clone() });
        for range in ["auto", "p0:p100"] {
            rig.check_against(
                &picture,
                &Request { ranges: vec![range.parse().unwrap()], ..request.clone() },
                &expected,
            );
        }
    }
}

pub fn stacks_of_small_pages(rig: &mut Rig) {
    for seed in 0..33 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (stored, chosen) = [(1, &["0"][..]), (3, &["0", "1", "2"]), (4, &["luma", "3"])][seed as usize % 3];
        let spec = Spec::new(SampleType::ALL[seed as usize % 11], random.usize(1..70), random.usize(1..50), stored);
        let pictures: Vec<_> = (0..random.u64(2..12)).map(|page| spec.filled(Content::Uniform, page)).collect();
        let request = even(chosen, inner_range(spec.sample_type), [40, 40, 60_000][random.usize(..3)]);
        let request = filtered(request, &pictures[0], &mut random);
        let stack: Vec<_> = pictures.iter().map(Picture::view).collect();
        let expected: Vec<_> = stack.iter().map(|&page| oracle::count(page, &request)).collect();
        rig.for_each_strategy(|engine, strategy| {
            let mut seen = 0;
            engine.count_each(&stack, &request, |page, counted| {
                assert_counts(&counted, &expected[page], &format!("{strategy}, page {page} of {spec:?}"));
                seen += 1;
                Ok(())
            })?;
            assert_eq!(seen, stack.len());
            Ok(())
        });
        let pooled = rig.engine.count_pooled(&stack, &request).unwrap();
        assert_eq!(pooled.channels[0].counted(), expected.iter().flat_map(|page| &page[0].counts).sum::<u64>());
    }
}
