//! Counts and tables that are too large for some counter on the way.

use std::borrow::Cow;

use histoscope::image::{Chunk, ImageInfo, Layout, Number, Rect, SampleType, Sink, Source, View};
use histoscope::request::{MAX_BINS, Nodata, Request};
use histoscope::{Device, Engine, Error, GpuLimits, Strategy};

use super::picture::{Content, Spec};
use super::rig::{Rig, even, uneven};

/// With one block, every thread meets far more than 255 equal samples, and the block far more than 65,535.
pub fn small_counters_overflow_into_the_totals(rig: &mut Rig) {
    for multiprocessors in [usize::MAX, 9, 1] {
        rig.engine.restrict_gpu(GpuLimits { multiprocessors, shared_bytes: usize::MAX, memory_bytes: u64::MAX });
        for (sample_type, chosen) in
            [(SampleType::U8, &["0"][..]), (SampleType::U16, &["0"]), (SampleType::U16, &["0", "1", "2"])]
        {
            let (spec, top) =
                (Spec::new(sample_type, 1001, 900 / chosen.len(), chosen.len()), (1 << sample_type.bits()) - 1);
            let mut random = fastrand::Rng::with_seed(1);
            // Values 31 apart share a word of packed counters, so their carries meet. Those of 1 and 0 reach no slot.
            let mut meeting = |_| Number::Int([96, 65, 34, 3, 32, 1, 0][random.usize(0..7)]);
            for picture in [spec.with(|_| Number::Int(top)), spec.with(&mut meeting)] {
                rig.check(&picture, &even(chosen, (0.into(), Number::Int(top)), top as usize + 1));
            }
        }
    }
}

pub fn more_than_2_to_the_32_in_one_bin(rig: &mut Rig) {
    const SIDE: usize = 65_537;
    let mut row = vec![7u8; SIDE];
    row[SIDE - 1] = 200;
    // Every row is the same memory.
    let view = View::new(&row, SIDE, SIDE, 1, Layout::Interleaved { row_stride: 0 }).unwrap();
    let gray = rig.engine.count(&view, &Request::default()).unwrap().channels.remove(0);
    assert_eq!((gray.counts[7], gray.counts[200], gray.pixels()), (4_295_032_832, 65_537, 4_295_098_369));
}

pub fn millions_of_bins(rig: &mut Rig) {
    let floats = Spec::new(SampleType::F32, 500, 300, 1).filled(Content::Uniform, 1);
    for make in [even, uneven] {
        rig.check(&floats, &make(&["0"], (0.0.into(), 1.0.into()), 300_000));
    }
    let picture = Spec::new(SampleType::U32, 1000, 100, 1).with(|index| Number::Int(index as i128 % 50_000 * 400));
    let counted = rig
        .engine
        .count(&picture.view(), &even(&["0"], (0.into(), Number::Int(MAX_BINS as i128 - 1)), MAX_BINS))
        .unwrap();
    let gray = &counted.channels[0];
    assert!(gray.counts.iter().enumerate().all(|(value, &count)| count == if value % 400 == 0 { 2 } else { 0 }));
    assert_eq!(gray.above, 2 * (50_000 - MAX_BINS.div_ceil(400) as u64));
}

pub fn a_failed_count_leaves_nothing_behind(rig: &mut Rig) {
    struct Broken<'a>(View<'a>);

    impl Source for Broken<'_> {
        fn info(&self) -> Cow<'_, ImageInfo> {
            self.0.info()
        }

        fn read(&self, _area: Rect, sink: &Sink<'_>) -> histoscope::Result<()> {
            sink(Chunk { x: 0, y: 0, view: self.0.crop(Rect::new(0, 0, 90, 20)) }).and(Err(Error::Cancelled))
        }
    }

    let picture = Spec::new(SampleType::U8, 90, 70, 1).filled(Content::Uniform, 1);
    let request = even(&["0"], (0.into(), 255.into()), 256);
    for failures in 1..4 {
        for _ in 0..failures {
            assert!(matches!(rig.engine.count(&Broken(picture.view()), &request), Err(Error::Cancelled)));
        }
        assert!(rig.check(&picture, &request).contains(&Strategy::Auto));
    }
}

/// With so many pixels for a thread, the CPU counts shades in place of values.
#[test]
fn hue_and_saturation_of_a_large_image() {
    let picture = Spec::new(SampleType::U8, 2600, 2500, 4).filled(Content::Uniform, 4);
    let request = even(&["hue", "saturation"], (0.25.into(), 300.into()), 1000);
    let request = Request { nodata: Nodata::Value(7.into()), skip_transparent: true, ..request };
    let count = |strategy| Engine::with_strategy(Device::Cpu, strategy)?.count(&picture.view(), &request);
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let counted = one_thread.install(|| count(Strategy::Striped)).unwrap();
    assert_eq!(counted.channels, count(Strategy::Reference).unwrap().channels);
}
