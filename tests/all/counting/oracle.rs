//! The rules of `docs/counting.md`, written again from their words: on values, with no keys or tables.

use histoscope::Histogram;
use histoscope::image::{Number, Rect, SampleType, View};
use histoscope::request::{Bins, End, Nodata, Outside, Range, Request};

#[derive(Debug, Default, PartialEq)]
pub struct Expected {
    pub edges: Vec<Number>,
    pub counts: Vec<u64>,
    /// Below, above, NaN and excluded.
    pub tally: [u64; 4],
}

impl From<&Histogram> for Expected {
    fn from(made: &Histogram) -> Self {
        let tally = [made.below, made.above, made.nan, made.excluded];
        Self { edges: made.edges.iter().collect(), counts: made.counts.clone(), tally }
    }
}

/// For a request that names its channels by position or as luma or value, and gives edges or ranges.
pub fn count(view: View<'_>, request: &Request) -> Vec<Expected> {
    let histogram = |(index, name): (usize, &String)| {
        let edges = edges(request, index, view.sample_type());
        let bins = edges.len() - 1;
        let mut expected = Expected { counts: vec![0; bins], edges, ..Expected::default() };
        let holds_end = view.sample_type().is_float() && !request.open_end;
        for value in values(view, request, name) {
            let place = value.map(|value| (value, expected.edges.partition_point(|&edge| edge <= value)));
            let counter = match (place, request.outside) {
                (None, _) => &mut expected.tally[3],
                (Some((value, _)), _) if value.to_f64().is_nan() => &mut expected.tally[2],
                (Some((value, _)), _) if holds_end && value == expected.edges[bins] => &mut expected.counts[bins - 1],
                (Some((_, passed)), Outside::Clamp) => &mut expected.counts[passed.clamp(1, bins) - 1],
                (Some((_, 0)), _) => &mut expected.tally[0],
                (Some((_, passed)), _) => expected.counts.get_mut(passed - 1).unwrap_or(&mut expected.tally[1]),
            };
            *counter += 1;
        }
        expected
    };
    request.channels.iter().enumerate().map(histogram).collect()
}

/// The channel's value in each pixel of the region, or `None` where it is excluded.
pub fn values<'a>(view: View<'a>, request: &'a Request, name: &'a str) -> impl Iterator<Item = Option<Number>> + 'a {
    let area = request.region.unwrap_or(Rect::new(0, 0, view.width(), view.height()));
    let stored = name.parse().ok();
    let is_nodata = move |value: Number| match request.nodata {
        Nodata::Value(nodata) => value == nodata || value.to_f64().is_nan() && nodata.to_f64().is_nan(),
        _ => false,
    };
    (area.y..area.y + area.height).flat_map(move |y| (area.x..area.x + area.width).map(move |x| (x, y))).map(
        move |(x, y)| {
            let sample = |channel| view.get(x, y, channel).unwrap();
            let is_transparent = request.skip_transparent && view.channels() == 4 && sample(3) == Number::Int(0);
            if is_transparent || request.mask.as_ref().is_some_and(|mask| !mask.keeps(x, y)) {
                return None;
            }
            match stored {
                Some(channel) => Some(sample(channel)).filter(|&value| !is_nodata(value)),
                None => Some([0, 1, 2].map(sample))
                    .filter(|rgb| !rgb.iter().copied().any(is_nodata))
                    .map(|rgb| derive(name, rgb)),
            }
        },
    )
}

fn derive(name: &str, rgb: [Number; 3]) -> Number {
    match (name, rgb) {
        ("luma", [Number::Int(r), Number::Int(g), Number::Int(b)]) => {
            Number::Int((2126 * r + 7152 * g + 722 * b + 5000).div_euclid(10_000))
        }
        ("luma", [Number::F32(r), Number::F32(g), Number::F32(b)]) => {
            Number::F32((0.2126 * r + 0.7152 * g) + 0.0722 * b)
        }
        ("luma", [Number::F64(r), Number::F64(g), Number::F64(b)]) => {
            Number::F64((0.2126 * r + 0.7152 * g) + 0.0722 * b)
        }
        ("value", _) => rgb.into_iter().reduce(|a, b| if a.to_f64().is_nan() || a > b { a } else { b }).unwrap(),
        _ => panic!("the oracle has no {name}"),
    }
}

fn edges(request: &Request, index: usize, sample_type: SampleType) -> Vec<Number> {
    let rounded = |edge: f64| if sample_type == SampleType::F64 { Number::F64(edge) } else { Number::F32(edge as f32) };
    let end = |high: Number| if request.open_end { high.ceil() } else { high.floor() + 1 };
    if let Some((last, others)) = request.edges.as_ref().and_then(|edges| edges.split_last()) {
        return match sample_type.is_float() {
            true => others.iter().chain([last]).map(|edge| rounded(edge.to_f64())).collect(),
            false => others.iter().map(|edge| edge.ceil()).chain([end(*last)]).map(Number::Int).collect(),
        };
    }
    let range = request.ranges[index.min(request.ranges.len() - 1)];
    let (Range::Between(End::Value(low), End::Value(high)), Bins::Count(bins)) =
        (range, request.bins[index.min(request.bins.len() - 1)])
    else {
        panic!("the oracle needs a given range and bin count")
    };
    if sample_type.is_float() {
        let (low, high) = (low.to_f64(), high.to_f64());
        return (0..bins).map(|i| i as f64 * ((high - low) / bins as f64) + low).chain([high]).map(rounded).collect();
    }
    let (low, values) = (low.ceil(), (end(high) - low.ceil()) as u128);
    (0..=bins as u128).map(|i| Number::Int(low + (i * values).div_ceil(bins as u128) as i128)).collect()
}
