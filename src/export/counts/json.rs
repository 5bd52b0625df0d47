//! Histograms as JSON, and back. Users keep these files, so every version that was written stays readable.

use std::fmt::Display;
use std::io::{self, BufReader, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::binning::Edges;
use crate::engine::{Counted, Shape};
use crate::export::origin::Heading;
use crate::export::text::write_json_line;
use crate::export::{FORMAT_VERSION, Origin, decode_text};
use crate::histogram::Histogram;
use crate::image::{Number, SampleType};
use crate::strategy::Strategy;
use crate::{Device, Error, Result};

/// How to read the text of an edge to get the same number back.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum EdgeType {
    Integer,
    F32,
    F64,
}

impl EdgeType {
    fn of(edges: &Edges) -> Self {
        match edges.first() {
            Number::Int(_) => Self::Integer,
            Number::F32(_) => Self::F32,
            Number::F64(_) => Self::F64,
        }
    }

    fn parse(self, text: &str) -> Option<Number> {
        match self {
            Self::Integer => text.parse().ok().map(Number::Int),
            Self::F32 => text.parse().ok().map(Number::F32),
            Self::F64 => text.parse().ok().map(Number::F64),
        }
    }
}

#[derive(Serialize)]
struct Written<'a> {
    #[serde(flatten)]
    heading: Heading,
    #[serde(flatten)]
    shape: Shape,
    device: Device,
    strategy: Strategy,
    channels: Vec<WrittenChannel<'a>>,
}

#[derive(Serialize)]
struct WrittenChannel<'a> {
    #[serde(flatten)]
    histogram: &'a Histogram,
    edge_type: EdgeType,
    closed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cumulative: Option<Vec<u64>>,
}

pub fn write(out: &mut impl Write, origin: &Origin, counted: &Counted, cumulative: bool) -> io::Result<()> {
    let channels = counted.channels.iter().map(|histogram| WrittenChannel {
        histogram,
        edge_type: EdgeType::of(&histogram.edges),
        closed: histogram.edges.is_closed(),
        cumulative: cumulative.then(|| histogram.cumulative()),
    });
    let Counted { shape, device, strategy, .. } = *counted;
    write_json_line(out, &Written { heading: origin.heading(), shape, device, strategy, channels: channels.collect() })
}

#[derive(Deserialize)]
struct Versioned {
    format_version: u32,
}

#[derive(Deserialize)]
struct Stored<'a> {
    file: String,
    page: Option<usize>,
    pages: usize,
    width: Option<usize>,
    height: Option<usize>,
    sample_type: SampleType,
    pixels: u64,
    device: String,
    strategy: String,
    #[serde(borrow)]
    channels: Vec<StoredChannel<'a>>,
}

#[derive(Deserialize)]
struct StoredChannel<'a> {
    name: String,
    /// As text, since a JSON parser's own numbers hold neither 2^64 nor the nearest `f32`.
    #[serde(borrow)]
    edges: Vec<&'a RawValue>,
    counts: Vec<u64>,
    below: u64,
    above: u64,
    nan: u64,
    excluded: u64,
    edge_type: EdgeType,
    closed: bool,
}

/// Reads back the results of [`Format::Json`](crate::export::Format::Json), one by one, exactly.
pub fn read_counts(bytes: impl Read) -> impl Iterator<Item = Result<(Origin, Counted)>> {
    let objects =
        serde_json::Deserializer::from_reader(BufReader::new(decode_text(bytes))).into_iter::<Box<RawValue>>();
    objects.map(|object| match object {
        Ok(object) => parse(object.get()),
        Err(error) if error.is_io() => Err(io::Error::from(error).into()),
        Err(error) if error.is_eof() => Err(damage("it ends early")),
        Err(error) => Err(not_a_result(error)),
    })
}

fn parse(text: &str) -> Result<(Origin, Counted)> {
    let Versioned { format_version } = serde_json::from_str(text).map_err(not_a_result)?;
    if format_version > FORMAT_VERSION {
        let message =
            format!("the result has format version {format_version}; this release reads up to {FORMAT_VERSION}");
        return Err(Error::Unsupported(message));
    }
    let stored: Stored<'_> = serde_json::from_str(text).map_err(not_a_result)?;
    let Stored { page, pages, width, height, sample_type, pixels, .. } = stored;
    if stored.channels.is_empty() {
        return Err(damage("it has no channels"));
    }
    let counted = Counted {
        shape: Shape { width, height, sample_type, pixels },
        // Where it was counted changes no count, so a name from another release is no reason to refuse.
        device: stored.device.parse().unwrap_or_default(),
        strategy: stored.strategy.parse().unwrap_or_default(),
        channels: stored.channels.into_iter().map(|channel| channel.into_histogram(pixels)).collect::<Result<_>>()?,
    };
    Ok((Origin { file: stored.file.into(), page, pages }, counted))
}

impl StoredChannel<'_> {
    fn into_histogram(self, pixels: u64) -> Result<Histogram> {
        let Self { name, counts, below, above, nan, excluded, .. } = self;
        let numbers: Option<Vec<_>> = self.edges.iter().map(|edge| self.edge_type.parse(edge.get())).collect();
        let edges = numbers.and_then(|numbers| Edges::exactly(&numbers, self.closed));
        let Some(edges) = edges.filter(|edges| edges.bins() == counts.len()) else {
            return Err(damage(format_args!("channel {name} needs ascending edges, one more than its counts")));
        };
        let tally: u128 = counts.iter().chain([&below, &above, &nan, &excluded]).map(|&count| u128::from(count)).sum();
        if tally != pixels.into() {
            return Err(damage(format_args!("channel {name} adds up to {tally}, but there are {pixels} pixels")));
        }
        Ok(Histogram { name, edges, counts, below, above, nan, excluded })
    }
}

fn damage(cause: impl Display) -> Error {
    Error::Damaged { format: "result", cause: cause.to_string() }
}

fn not_a_result(error: serde_json::Error) -> Error {
    Error::Unsupported(format!("not a result of `histoscope count --format json`: {error}"))
}
