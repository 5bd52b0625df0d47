//! Statistics as CSV and JSON.
//!
//! A row's flags depend on all the other rows. So rows wait, as text, in a temporary file, which is read
//! once to learn what is usual and once more to write them. Memory does not grow with their number.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::origin::Heading;
use super::text::{cell, name_cell};
use super::{Format, Origin, in_temporary_folder};
use crate::Result;
use crate::engine::{Described, Shape};
use crate::image::Number;
use crate::stats::{Norm, NormSample, Statistics, Traits};

const MOST_HELD_BYTES: usize = 256 << 10;

/// How to write statistics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatsFormat {
    /// The layout.
    pub format: Format,
}

impl StatsFormat {
    /// Writes one result as a whole document.
    pub fn write_whole(self, out: impl Write, origin: &Origin, described: &Described) -> Result<()> {
        let mut rows = StatsRows::new(self);
        rows.add(origin, described)?;
        rows.write(out, None)
    }
}

/// The statistics of many pages, waiting to be written. All have the same percentiles.
#[derive(Debug)]
pub struct StatsRows {
    format: Format,
    /// The names of a channel's cells.
    statistics: Vec<String>,
    /// Each [`Row`], after its length.
    rows: SpooledTempFile,
}

#[derive(Serialize, Deserialize)]
struct Row {
    traits: Traits,
    text: Text,
}

#[derive(Serialize, Deserialize)]
enum Text {
    /// The object without its closing brace.
    Json(String),
    Cells {
        origin: [String; 2],
        shape: [String; 4],
        channels: Vec<(String, Vec<String>)>,
    },
}

const ORIGIN_COLUMNS: [&str; 2] = ["file", "page"];
const SHAPE_COLUMNS: [&str; 4] = ["width", "height", "sample_type", "pixels"];

impl StatsRows {
    /// No rows yet.
    pub fn new(format: StatsFormat) -> Self {
        Self { format: format.format, statistics: Vec::new(), rows: SpooledTempFile::new(MOST_HELD_BYTES) }
    }

    /// Adds the next page.
    pub fn add(&mut self, origin: &Origin, described: &Described) -> Result<()> {
        if let Some(first) = described.channels.first().filter(|_| self.statistics.is_empty()) {
            self.statistics = statistic_names(first);
        }
        let text = if self.format == Format::Json { json_text(origin, described)? } else { cells(origin, described) };
        let row = postcard::to_allocvec(&Row { traits: described.traits(), text }).map_err(io::Error::other)?;
        Ok(self.rows.write_all(&[&row.len().to_ne_bytes(), row.as_slice()].concat()).map_err(in_temporary_folder)?)
    }

    /// Adds the rows of `other` after these.
    pub fn append(&mut self, mut other: Self) -> Result<()> {
        if self.statistics.is_empty() {
            self.statistics = other.statistics;
        }
        other.rows.rewind()?;
        Ok(io::copy(&mut other.rows, &mut self.rows).map(drop).map_err(in_temporary_folder)?)
    }

    /// Writes the document. Rows are flagged against `norm` or, with none, against one another.
    pub fn write(mut self, out: impl Write, norm: Option<&Norm>) -> Result<()> {
        let (mut sample, mut columns) = (NormSample::default(), Columns::default());
        for_each_row(&mut self.rows, |row| {
            if let (Format::Wide, Text::Cells { channels, .. }) = (self.format, &row.text) {
                columns.places_of(channels);
            }
            sample.add(&row.traits);
            Ok(())
        })?;
        let own_norm = sample.norm();
        let flags = |traits: &Traits| {
            norm.unwrap_or(&own_norm).flags(traits).iter().map(ToString::to_string).collect::<Vec<_>>()
        };
        let mut out = BufWriter::with_capacity(64 << 10, out);
        if self.format == Format::Json {
            for_each_row(&mut self.rows, |row| match row.text {
                Text::Json(text) => writeln!(out, "{text},\"flags\":{}}}", serde_json::to_string(&flags(&row.traits))?),
                Text::Cells { .. } => Ok(()),
            })?;
        } else if !self.statistics.is_empty() {
            self.write_table(&mut csv::Writer::from_writer(&mut out), columns, |traits| flags(traits).join("; "))?;
        }
        Ok(out.flush()?)
    }

    fn write_table(
        &mut self,
        table: &mut csv::Writer<impl Write>,
        mut columns: Columns,
        flags: impl Fn(&Traits) -> String,
    ) -> io::Result<()> {
        let (is_wide, statistics) = (self.format == Format::Wide, &self.statistics);
        let header: Vec<String> = if is_wide {
            let names =
                columns.names.iter().flat_map(|channel| statistics.iter().map(move |name| format!("{channel}_{name}")));
            ORIGIN_COLUMNS.into_iter().chain(SHAPE_COLUMNS).chain(["flags"]).map(String::from).chain(names).collect()
        } else {
            let names = ORIGIN_COLUMNS.into_iter().chain(["channel"]).chain(SHAPE_COLUMNS);
            names.chain(statistics.iter().map(String::as_str)).chain(["flags"]).map(String::from).collect()
        };
        table.write_record(header).map_err(io_error)?;
        let absent = vec![String::new(); statistics.len()];
        for_each_row(&mut self.rows, |row| {
            let Text::Cells { origin, shape, channels } = &row.text else { return Ok(()) };
            let flags = flags(&row.traits);
            let written = if is_wide {
                let mut placed = vec![&absent; columns.names.len()];
                columns
                    .places_of(channels)
                    .into_iter()
                    .zip(channels)
                    .for_each(|(place, (_, cells))| placed[place] = cells);
                table.write_record(origin.iter().chain(shape).chain([&flags]).chain(placed.into_iter().flatten()))
            } else {
                channels.iter().try_for_each(|(name, cells)| {
                    table.write_record(origin.iter().chain([name]).chain(shape).chain(cells).chain([&flags]))
                })
            };
            written.map_err(io_error)
        })?;
        table.flush()
    }
}

/// The channels of a wide table: every name that any row has, as often as one row has it.
#[derive(Default)]
struct Columns {
    names: Vec<String>,
    places: HashMap<(String, usize), usize>,
}

impl Columns {
    fn places_of(&mut self, channels: &[(String, Vec<String>)]) -> Vec<usize> {
        let mut seen = HashMap::<&str, usize>::new();
        let places = channels.iter().map(|(name, _)| {
            let repeat = *seen.entry(name).and_modify(|repeat| *repeat += 1).or_default();
            *self.places.entry((name.clone(), repeat)).or_insert_with(|| {
                self.names.push(name.clone());
                self.names.len() - 1
            })
        });
        places.collect()
    }
}

/// The csv crate's own conversion would hide a closed pipe behind another kind of error.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

fn for_each_row(rows: &mut SpooledTempFile, mut consume: impl FnMut(Row) -> io::Result<()>) -> io::Result<()> {
    rows.rewind()?;
    let (mut rows, mut length, mut bytes) = (BufReader::new(rows), [0; size_of::<usize>()], Vec::new());
    while !rows.fill_buf()?.is_empty() {
        rows.read_exact(&mut length)?;
        bytes.resize(usize::from_ne_bytes(length), 0);
        rows.read_exact(&mut bytes)?;
        consume(postcard::from_bytes(&bytes).map_err(io::Error::other)?)?;
    }
    Ok(())
}

fn json_text(origin: &Origin, described: &Described) -> io::Result<Text> {
    #[derive(Serialize)]
    struct Object<'a> {
        #[serde(flatten)]
        heading: Heading,
        #[serde(flatten)]
        described: &'a Described,
    }
    let mut text = serde_json::to_string(&Object { heading: origin.heading(), described })?;
    text.pop();
    Ok(Text::Json(text))
}

fn cells(origin: &Origin, described: &Described) -> Text {
    let Shape { width, height, sample_type, pixels } = described.shape;
    Text::Cells {
        origin: origin.cells(),
        shape: [cell(width), cell(height), sample_type.to_string(), pixels.to_string()],
        channels: described
            .channels
            .iter()
            .map(|channel| (name_cell(&channel.name), statistic_cells(channel)))
            .collect(),
    }
}

fn statistic_names(channel: &Statistics) -> Vec<String> {
    let before = ["count", "min", "max", "mean", "stddev", "median", "mode"].map(String::from);
    let percentiles = channel.percentiles.iter().map(|(percentile, _)| format!("p{percentile}"));
    let after = ["entropy", "otsu", "nan", "infinite", "excluded", "findings"].map(String::from);
    before.into_iter().chain(percentiles).chain(after).collect()
}

fn statistic_cells(channel: &Statistics) -> Vec<String> {
    let (float, tally) = (|value: Option<f64>| value.map(Number::F64), |count: u64| Some(Number::from(count)));
    let Statistics { count, min, max, mean, stddev, median, mode, entropy, otsu, nan, infinite, excluded, .. } =
        *channel;
    let before = [tally(count), min, max, float(mean), float(stddev), median, mode];
    let percentiles = channel.percentiles.iter().map(|&(_, value)| value);
    let after = [float(entropy), otsu, tally(nan), tally(infinite), tally(excluded)];
    let findings: Vec<_> = channel.findings.iter().map(ToString::to_string).collect();
    before.into_iter().chain(percentiles).chain(after).map(cell).chain([findings.join("; ")]).collect()
}
