//! Puts one request to every strategy of a device.

use histoscope::image::{Number, SampleType, Source};
use histoscope::request::{Bins, Range, Request};
use histoscope::{Backend, Counted, Device, Engine, Error, GpuLimits, Strategy};

use super::oracle::{self, Expected};
use super::picture::Picture;

pub struct Rig {
    pub engine: Engine,
}

impl Rig {
    pub fn new(device: Device, limits: Option<GpuLimits>) -> Self {
        let mut engine = Engine::new(device).unwrap();
        limits.into_iter().for_each(|limits| engine.restrict_gpu(limits));
        Self { engine }
    }

    /// Calls `work` under each strategy, and returns those that served. Only one that keeps its counters
    /// in shared memory may refuse, and `vector` on a processor without it.
    pub fn for_each_strategy(
        &mut self,
        mut work: impl FnMut(&mut Engine, Strategy) -> histoscope::Result<()>,
    ) -> Vec<Strategy> {
        let served = Strategy::on(self.engine.backend()).filter(|&strategy| {
            let is_unbounded = [Strategy::Auto, Strategy::Global, Strategy::Cached].contains(&strategy);
            match self.engine.set_strategy(strategy).and_then(|()| work(&mut self.engine, strategy)) {
                Ok(()) => true,
                Err(Error::Request(why)) if !is_unbounded && (why.contains(" holds ") || why.contains("AVX-512")) => {
                    false
                }
                Err(why) => panic!("{strategy}: {why}"),
            }
        });
        let served = served.collect();
        self.engine.set_strategy(Strategy::Auto).unwrap();
        served
    }

    pub fn check_source(
        &mut self,
        source: &dyn Source,
        request: &Request,
        expected: &[Expected],
        case: &str,
    ) -> Vec<Strategy> {
        self.for_each_strategy(|engine, strategy| {
            let counted = engine.count(source, request)?;
            assert_eq!(counted.device, engine.device());
            assert_counts(&counted, expected, &format!("{strategy} ({}) on {case}", counted.strategy));
            Ok(())
        })
    }

    /// Checks the view as it lies and, on a GPU, a resident copy.
    pub fn check_against(&mut self, picture: &Picture, request: &Request, expected: &[Expected]) -> Vec<Strategy> {
        let brief = Request {
            edges: request.edges.as_ref().map(|edges| edges.iter().copied().take(3).collect()),
            ..request.clone()
        };
        let case = format!("{:?}, {brief:?}", picture.spec);
        if self.engine.backend() != Backend::Cpu {
            let image = picture.image();
            self.engine.keep(&image).unwrap();
            self.check_source(&*image, request, expected, &format!("resident {case}"));
        }
        self.check_source(&picture.view(), request, expected, &case)
    }

    pub fn check(&mut self, picture: &Picture, request: &Request) -> Vec<Strategy> {
        self.check_against(picture, request, &oracle::count(picture.view(), request))
    }
}

pub fn assert_counts(counted: &Counted, expected: &[Expected], case: &str) {
    assert_eq!(counted.channels.len(), expected.len(), "{case}");
    for (channel, expected) in counted.channels.iter().zip(expected) {
        let name = &channel.name;
        assert!(channel.edges.iter().eq(expected.edges.iter().copied()), "the edges of {name} differ: {case}");
        let mut pairs = channel.counts.iter().zip(&expected.counts).enumerate();
        assert_eq!(pairs.find(|(_, (made, expected))| made != expected), None, "a bin of {name}: {case}");
        assert_eq!(
            [channel.below, channel.above, channel.nan, channel.excluded],
            expected.tally,
            "the tally of {name}: {case}"
        );
        assert_eq!(channel.pixels(), counted.shape.pixels, "{case}");
    }
}

/// A range that leaves some of [`Content::Uniform`](super::picture::Content) on each side.
pub fn inner_range(sample_type: SampleType) -> (Number, Number) {
    if sample_type.is_float() {
        return (0.0.into(), 1.0.into());
    }
    let (low, high) = sample_type.range_of_bits(64).into_inner();
    (Number::Int(low + (high - low) / 9), Number::Int(high - (high - low) / 7))
}

pub fn even(channels: &[&str], (low, high): (Number, Number), bins: usize) -> Request {
    let channels = channels.iter().map(|&name| name.into()).collect();
    Request { channels, ranges: vec![Range::new(low, high)], bins: vec![Bins::Count(bins)], ..Request::default() }
}

/// Edges that lie ever further apart.
pub fn uneven(channels: &[&str], range: (Number, Number), bins: usize) -> Request {
    let (low, length) = (range.0.to_f64(), range.1.to_f64() - range.0.to_f64());
    let edges = (0..=bins).map(|index| (low + length * (index as f64 / bins as f64).powi(2)).into());
    Request { edges: Some(edges.collect()), ranges: Vec::new(), bins: Vec::new(), ..even(channels, range, bins) }
}
