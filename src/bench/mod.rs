//! The strategy race: each strategy counts the same resident image many times, and is checked.

mod scene;
mod sweeps;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use scene::sample_image;
pub use sweeps::{Sweep, time_cpu_reading_us};

use crate::engine::{Counted, Engine};
use crate::image::Image;
use crate::request::Request;
use crate::{Device, Result, Strategy};

const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 31;

/// One request on one image, with the answer that every entrant must give.
#[derive(Clone, Debug)]
pub struct Race {
    image: Arc<Image>,
    request: Request,
    expected: Counted,
    /// Each entrant stops repeating after about this long. It always runs at least three times.
    pub patience: Duration,
}

/// One strategy's times, in microseconds. The CPU moves nothing, so its upload and download are 0.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Entry {
    /// Where it ran.
    pub device: Device,
    /// The strategy that was asked for.
    pub strategy: Strategy,
    /// The one upload of the image.
    pub upload_us: f64,
    /// The median time of counting, clearing and merging of counters included.
    pub count_us: f64,
    /// The median time of fetching the counters.
    pub download_us: f64,
    /// The stored bytes read, over `count_us`.
    pub gb_per_s: f64,
    /// Whether every run gave the expected histograms.
    pub matches: bool,
    /// The strategy that ran, which differs under `auto`.
    pub ran: Strategy,
    /// The fastest count.
    pub fastest_us: f64,
    /// The slowest count.
    pub slowest_us: f64,
    /// The timed runs, which follow one that warms up.
    pub runs: usize,
    /// How many channels this GPU cannot count exactly. The CPU's time for them is part of `count_us`.
    pub left_to_cpu: usize,
}

impl Entry {
    /// Upload, count and download together: the cost of an image that is counted only once.
    pub fn total_us(&self) -> f64 {
        self.upload_us + self.count_us + self.download_us
    }
}

impl Race {
    /// A race that is checked against the CPU's `reference` strategy, which runs now.
    pub fn new(image: Arc<Image>, request: Request) -> Result<Self> {
        let expected = Engine::with_strategy(Device::Cpu, Strategy::Reference)?.count(&*image, &request)?;
        Ok(Self::against(image, request, expected))
    }

    /// A race that is checked against `expected`, an earlier answer to the same request.
    pub fn against(image: Arc<Image>, request: Request, expected: Counted) -> Self {
        Self { image, request, expected, patience: Duration::from_millis(300) }
    }

    /// The answer that entrants are checked against.
    pub fn expected(&self) -> &Counted {
        &self.expected
    }

    /// Times `strategy` on `engine`, which keeps the image from now on. A strategy that cannot serve the
    /// request is an [`Error::Request`](crate::Error::Request) that says why.
    pub fn run(&self, engine: &mut Engine, strategy: Strategy) -> Result<Entry> {
        engine.keep(&self.image)?;
        let job = engine.prepare(strategy, &self.image, &self.request, &self.expected)?;
        let (first, ran, _) = engine.run_timed(&job)?;
        let (start, mut runs, mut repeats) = (Instant::now(), Vec::new(), true);
        while runs.len() < FEWEST_RUNS || runs.len() < MOST_RUNS && start.elapsed() < self.patience {
            let (slots, _, timings) = engine.run_timed(&job)?;
            repeats &= slots == first;
            runs.push(timings);
        }
        let counts = sorted(runs.iter().map(|run| run.count_us));
        let middle = runs.len() / 2;
        Ok(Entry {
            device: engine.device(),
            strategy,
            upload_us: sorted(runs.iter().map(|run| run.upload_us))[middle],
            count_us: counts[middle],
            download_us: sorted(runs.iter().map(|run| run.download_us))[middle],
            gb_per_s: if job.bytes() == 0 { 0.0 } else { job.bytes() as f64 / counts[middle] / 1e3 },
            matches: repeats && job.histograms(first) == self.expected.channels,
            ran,
            fastest_us: counts[0],
            slowest_us: counts[runs.len() - 1],
            runs: runs.len(),
            left_to_cpu: job.left_to_cpu,
        })
    }
}

/// In whole nanoseconds, since further digits come from conversions and not from a clock.
fn sorted(times_us: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut times: Vec<_> = times_us.map(|us| (us * 1e3).round() / 1e3).collect();
    times.sort_by(f64::total_cmp);
    times
}
