//! Sample types × sizes × channels × bins × kinds of edges, with layout and content drawn for each.

use histoscope::bench::Race;
use histoscope::image::{Number, SampleType};
use histoscope::request::{Bins, Outside, Request};
use histoscope::{Backend, Strategy};

use super::picture::{Content, Picture, Spec};
use super::rig::{Rig, even, inner_range, uneven};

const POSITIONS: [&str; 4] = ["0", "1", "2", "3"];

/// Runs every `stride`-th combination. A stride with no factor in common with the lists' lengths
/// still takes each entry of each list.
fn run(rig: &mut Rig, sizes: &[(usize, usize)], stride: usize) {
    let mut cases = Vec::new();
    for sample_type in SampleType::ALL {
        for &size in sizes {
            for channels in [(1, 1), (3, 3), (3, 4), (4, 4)] {
                cases.extend(
                    [256, 8192, 65_536]
                        .into_iter()
                        .flat_map(|bins| [false, true].map(|listed| (sample_type, size, channels, bins, listed))),
                );
            }
        }
    }
    for (seed, (sample_type, (width, height), (chosen, stored), bins, listed)) in (0..).zip(cases).step_by(stride) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (padding, start, planar) = (13 * random.usize(..2), random.usize(..4), random.u8(..4) == 0);
        let content = [Content::Zero, Content::Uniform, Content::Uniform, Content::LowEntropy][random.usize(..4)];
        let picture =
            Spec { padding, start, planar, ..Spec::new(sample_type, width, height, stored) }.filled(content, seed);
        let (channels, range) = (&POSITIONS[..chosen], inner_range(sample_type));
        let halving = (0..chosen).map(|channel| Bins::Count(bins >> channel)).collect();
        let request = match (listed, random.bool()) {
            (true, _) => uneven(channels, range, bins),
            (false, true) => even(channels, range, bins),
            (false, false) => Request { bins: halving, ..even(channels, range, bins) },
        };
        let outside = if random.u8(..4) == 0 { Outside::Clamp } else { Outside::Drop };
        rig.check(&picture, &Request { open_end: random.bool(), outside, ..request });
    }
}

pub fn small_and_empty_images(rig: &mut Rig) {
    run(rig, &[(0, 0), (1920, 0), (1, 1), (15, 1), (1, 1000), (1000, 1), (131, 67)], 5);
}

pub fn full_hd_images(rig: &mut Rig) {
    run(rig, &[(1920, 1080)], 23);
}

/// Every kernel of every strategy has to run here: none may refuse so few bins.
pub fn every_strategy_serves_a_photo_like_image(rig: &mut Rig) {
    for sample_type in SampleType::ALL.into_iter().filter(|&sample_type| sample_type != SampleType::I64) {
        let (low, high) = inner_range(sample_type);
        let mut random = fastrand::Rng::with_seed(3);
        let picture = Spec::new(sample_type, 401, 203, 3).with(|index| {
            let share = 0.5 + 0.55 * ((index / 3) as f64 / 9e3 + (index % 3) as f64).sin() + random.f64() / 50.0;
            (low.to_f64() + share * (high.to_f64() - low.to_f64())).into()
        });
        let race = Race::new(picture.image(), even(&POSITIONS[..3], (low, high), 64)).unwrap();
        let entry = race.run(&mut rig.engine, Strategy::Auto).unwrap();
        assert!(entry.matches && entry.count_us > 0.0, "{entry:?}");
        for request in [even(&POSITIONS[..3], (low, high), 64), uneven(&POSITIONS[..3], (low, high), 64)] {
            let served = rig.check(&picture, &request);
            let all = Strategy::on(rig.engine.backend()).filter(|&strategy| strategy != Strategy::Vector);
            assert!(all.into_iter().all(|strategy| served.contains(&strategy)), "only {served:?} served {sample_type}");
        }
    }
    if rig.engine.backend() != Backend::Cpu {
        let picture = Spec::new(SampleType::U16, 1001, 503, 3).filled(Content::Uniform, 1);
        let served = rig.check(&picture, &even(&POSITIONS[..3], (0.into(), 65_535.into()), 65_536));
        assert!(served.contains(&Strategy::Sliced));
    }
}

pub fn floats_on_and_beside_each_edge(rig: &mut Rig) {
    let ranges = [
        (0.0, 1.0),
        (-0.1, 0.7),
        (1e6, 1e6 + 3.0),
        (1e3, 1e3 + 7.0),
        (-2e-36, 1e-35),
        (-1e-40, 1e-39),
        (-3e38, 3e38),
        (1e-3, 6e4),
        (5.0, 5.0),
    ];
    for sample_type in [SampleType::F16, SampleType::F32, SampleType::F64] {
        for ((low, high), bins) in ranges.into_iter().flat_map(|range| [1, 10, 256, 5000].map(|bins| (range, bins))) {
            let request = even(&["0"], (low.into(), high.into()), bins);
            let picture = on_and_beside_each_edge(sample_type, &request);
            rig.check(&picture, &request);
            rig.check(&picture, &Request { open_end: low < high, ..request });
        }
    }
}

/// With this many bins, the rounding of an `f32` position comes closest to choosing the wrong edge.
pub fn singles_beside_a_million_edges(rig: &mut Rig) {
    let request = even(&["0"], (0.0.into(), 0.7.into()), (1 << 20) - 3);
    rig.check(&on_and_beside_each_edge(SampleType::F32, &request), &request);
}

fn on_and_beside_each_edge(sample_type: SampleType, request: &Request) -> Picture {
    let nothing = Spec::new(sample_type, 0, 0, 1).filled(Content::Zero, 0);
    let edges = super::oracle::count(nothing.view(), request).remove(0).edges;
    Spec::new(sample_type, 3, edges.len(), 1).with(|index| match edges[index / 3] {
        Number::F32(edge) => [edge.next_down(), edge, edge.next_up()][index % 3].into(),
        edge => [edge.to_f64().next_down(), edge.to_f64(), edge.to_f64().next_up()][index % 3].into(),
    })
}

pub fn extreme_64_bit_ranges(rig: &mut Rig) {
    for sample_type in [SampleType::U32, SampleType::I32, SampleType::U64, SampleType::I64] {
        let (min, max) = sample_type.range_of_bits(64).into_inner();
        for (low, high, bins) in
            [(min, max, 3), (min, max, 1000), (max - 999, max, 7), (min, min + 6, 20), (min - 5, max + 9, 256)]
        {
            let request = even(&["0"], (Number::Int(low), Number::Int(high)), bins);
            let edges = super::oracle::count(Spec::new(sample_type, 0, 0, 1).filled(Content::Zero, 0).view(), &request)
                .remove(0)
                .edges;
            let beside_edge =
                |index: usize| Number::Int((edges[index / 3].floor() + index as i128 % 3 - 1).clamp(min, max));
            rig.check(&Spec::new(sample_type, 3, bins + 1, 1).with(beside_edge), &request);
        }
    }
}

pub fn many_channels(rig: &mut Rig) {
    let cases = [
        (SampleType::U8, 2),
        (SampleType::U16, 13),
        (SampleType::F32, 5),
        (SampleType::I16, 70),
        (SampleType::U8, 4095),
    ];
    for ((sample_type, channels), planar) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let picture =
            Spec { planar, ..Spec::new(sample_type, 4100 / channels + 20, 5, channels) }.filled(Content::Uniform, 2);
        let all: Vec<_> = (0..channels.min(200)).map(|channel| channel.to_string()).collect();
        let last = (channels - 1).to_string();
        for chosen in [all.iter().map(String::as_str).collect(), vec![&*last, "0", &last, "1"]] {
            rig.check(&picture, &even(&chosen, inner_range(sample_type), 100));
        }
    }
}

/// Stretches of one colour begin and end anywhere, and the next colour may differ in one channel alone.
pub fn three_bytes_in_any_order(rig: &mut Rig) {
    for (stored, planar, padding) in [(3, false, 0), (3, false, 7), (3, true, 0), (4, false, 0), (4, true, 0)] {
        let spec = Spec { planar, padding, ..Spec::new(SampleType::U8, 701, 40, stored) };
        let picture = spec.with(|index| Number::Int((index / stored / [97, 211, 64, 5][index % stored] % 256) as i128));
        for chosen in [["2", "0", "1"], ["1", "1", "0"], [POSITIONS[stored - 1], "1", "0"]] {
            rig.check(&picture, &even(&chosen, (0.into(), 255.into()), 256));
        }
    }
}
