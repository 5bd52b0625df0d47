//! The one list of counting strategies, which feeds the menu, the command line, the race and the tests.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A family of devices that share their strategies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// The processor.
    Cpu,
    /// NVIDIA GPUs.
    Cuda,
    /// Any GPU, through Vulkan, Metal or DirectX 12.
    Wgpu,
}

/// A way to count. All give the same counts; [`Strategy::idea`] says how each goes about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`idea` describes each, for users as well")]
pub enum Strategy {
    #[default]
    Auto,
    Reference,
    Striped,
    Vector,
    Global,
    Cached,
    Shared,
    PerThread,
    RunLength,
    Warp,
    Banked,
    Sliced,
    Packed,
}

impl Strategy {
    /// Every strategy, in menu order.
    pub const ALL: [Self; 13] = {
        use Strategy::*;
        [Auto, Reference, Striped, Vector, Global, Cached, Shared, PerThread, RunLength, Warp, Banked, Sliced, Packed]
    };

    /// The strategies that run on `backend`, `auto` first.
    pub fn on(backend: Backend) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |strategy| strategy.runs_on(backend))
    }

    /// Whether `backend` has this strategy.
    pub fn runs_on(self, backend: Backend) -> bool {
        match self {
            Self::Auto => true,
            Self::Reference | Self::Striped | Self::Vector => backend == Backend::Cpu,
            Self::Global | Self::Cached | Self::Shared | Self::Banked | Self::Sliced => backend != Backend::Cpu,
            _ => backend == Backend::Cuda,
        }
    }

    /// The name that `--strategy` takes.
    pub fn name(self) -> &'static str {
        self.text().0
    }

    /// How it counts, in a sentence.
    pub fn idea(self) -> &'static str {
        self.text().1
    }

    fn text(self) -> (&'static str, &'static str) {
        match self {
            Self::Auto => ("auto", "The fastest strategy for this request on this device."),
            Self::Reference => ("reference", "One thread, one sample at a time, with a binary search of the edges."),
            Self::Striped => ("striped", "Every core, each with several tables, so that equal neighbours never wait."),
            Self::Vector => ("vector", "Every core, counting 64 bytes at once by AVX-512 positional popcount."),
            Self::Global => ("global", "One atomic add in global memory for each sample."),
            Self::Cached => ("cached", "Global atomics behind a small cache in shared memory that absorbs busy bins."),
            Self::Shared => ("shared", "A histogram for each block in shared memory, merged at the end."),
            Self::PerThread => ("per-thread", "A histogram of 8-bit counters for each thread, with no atomics."),
            Self::RunLength => ("run-length", "A shared histogram, with equal neighbours merged in the thread first."),
            Self::Warp => ("warp", "A shared histogram, with equal values merged across the warp first."),
            Self::Banked => ("banked", "A copy of each counter for each shared-memory bank, so that none conflict."),
            Self::Sliced => {
                ("sliced", "Neighbouring blocks read the same samples, and each keeps a slice of the bins.")
            }
            Self::Packed => ("packed", "8-bit shared counters, four to a word, that spill as they overflow."),
        }
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|strategy| strategy.name().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            Error::Request(format!(
                "there is no strategy \"{text}\"; choose from {}",
                Self::ALL.map(Self::name).join(", ")
            ))
        })
    }
}

impl serde::Serialize for Strategy {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
