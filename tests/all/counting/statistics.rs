//! Statistics, against a sorted copy of the samples.

use histoscope::Engine;
use histoscope::image::{Number, SampleType, View};
use histoscope::request::{Percentile, Request};
use histoscope::stats::Statistics;

use super::filters::{filtered, random_picture};
use super::oracle;
use super::rig::Rig;

pub fn statistics_equal_those_of_a_sorted_copy(rig: &mut Rig) {
    let percentiles = [0.0, 0.1, 25.0, 99.9, 100.0].map(|percent| Percentile::new(percent).unwrap());
    for seed in 0..66 {
        let mut random = fastrand::Rng::with_seed(seed);
        let picture = random_picture(seed, 4, &mut random);
        let request = Request { channels: vec!["1".into(), "luma".into()], ..Request::default() };
        let request = filtered(request, &picture, &mut random);
        let described = rig.engine.describe(&picture.view(), &request, &percentiles).unwrap();
        for (name, made) in request.channels.iter().zip(&described.channels) {
            let values = oracle::values(picture.view(), &request, name).collect();
            check(made, values, picture.spec.sample_type, &format!("{name} of seed {seed}: {made:?}"));
        }
    }
}

fn check(made: &Statistics, values: Vec<Option<Number>>, sample_type: SampleType, case: &str) {
    let how_many = |test: fn(f64) -> bool| values.iter().flatten().filter(|value| test(value.to_f64())).count() as u64;
    assert_eq!(
        (made.count, made.nan, made.infinite),
        (how_many(f64::is_finite), how_many(f64::is_nan), how_many(f64::is_infinite)),
        "{case}"
    );
    assert_eq!(made.excluded, values.iter().filter(|value| value.is_none()).count() as u64, "{case}");
    let mut sorted: Vec<_> = values.into_iter().flatten().filter(|value| value.to_f64().is_finite()).collect();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert_eq!((made.min, made.max), (sorted.first().copied(), sorted.last().copied()), "{case}");
    let commonest = sorted.chunk_by(|a, b| a == b).rev().max_by_key(|equal| equal.len()).map(|equal| equal[0]);
    assert_eq!(made.mode, commonest.filter(|_| !sample_type.is_float()), "{case}");

    let floats: Vec<_> = sorted.iter().map(|value| value.to_f64()).collect();
    let (count, scale) = (floats.len() as f64, floats.iter().fold(0.0, |scale, value| value.abs().max(scale)));
    let assert_close = |made: Option<f64>, expected: Option<f64>| match (made, expected) {
        (Some(made), Some(expected)) => {
            assert!((made - expected).abs() <= 1e-11 * scale, "{made} is not {expected} in {case}");
        }
        _ => assert_eq!(made, expected, "{case}"),
    };
    let mean = floats.iter().sum::<f64>() / count;
    assert_close(made.mean, (count > 0.0).then_some(mean));
    assert_close(
        made.stddev,
        (count > 1.0).then(|| (floats.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()),
    );
    for &(percentile, value) in made.percentiles.iter().chain([&(Percentile::MEDIAN, made.median)]) {
        let rank = percentile.percent() / 100.0 * (count - 1.0);
        let between = || floats[rank as usize] + rank.fract() * (floats[rank.ceil() as usize] - floats[rank as usize]);
        assert_close(value.map(Number::to_f64), (count > 0.0).then(between));
    }
}

#[test]
fn entropy_and_otsu_of_two_clusters() {
    let samples = [10u8, 10, 12, 12, 200, 200, 210, 210];
    let view = View::interleaved(&samples, 8, 1, 1).unwrap();
    let gray = Engine::cpu().describe(&view, &Request::default(), &[]).unwrap().channels.remove(0);
    assert_eq!((gray.entropy, gray.otsu), (Some(2.0), Some(Number::Int(12))));
}

#[test]
fn a_large_offset_costs_the_deviation_no_digits() {
    let samples = [u64::MAX - 2, u64::MAX - 1, u64::MAX];
    let view = View::interleaved(&samples, 3, 1, 1).unwrap();
    let gray = Engine::cpu().describe(&view, &Request::default(), &[]).unwrap().channels.remove(0);
    assert_eq!((gray.stddev, gray.median), (Some(1.0), Some((u64::MAX - 1).into())));
}
