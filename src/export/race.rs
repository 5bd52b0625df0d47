//! The results of a strategy race, as CSV, JSON or a table to read.

use std::io::{self, BufWriter, Write};

use super::FORMAT_VERSION;
use super::text::write_json_line;
use crate::Result;
use crate::bench::Entry;

/// How to write race entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum RaceFormat {
    /// Aligned columns, the fastest first.
    #[value(alias = "wide")]
    Table,
    /// A row for each strategy.
    Csv,
    /// One JSON object a line, for each strategy.
    Json,
}

impl RaceFormat {
    /// Writes `entries` as a whole document.
    pub fn write_whole(self, out: impl Write, entries: &[Entry]) -> Result<()> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Table => write_table(&mut out, entries)?,
            Self::Csv => out.write_all(&csv_text(entries)?)?,
            Self::Json => entries.iter().try_for_each(|entry| write_json(&mut out, entry))?,
        }
        Ok(out.flush()?)
    }
}

fn csv_text(entries: &[Entry]) -> io::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    entries.iter().try_for_each(|entry| table.serialize(entry))?;
    table.into_inner().map_err(|error| error.into_error())
}

fn write_json(out: &mut impl Write, entry: &Entry) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Object<'a> {
        format_version: u32,
        #[serde(flatten)]
        entry: &'a Entry,
    }
    write_json_line(out, &Object { format_version: FORMAT_VERSION, entry })
}

fn write_table(out: &mut impl Write, entries: &[Entry]) -> io::Result<()> {
    const NAME_COLUMNS: usize = 2;
    let header = ["device", "strategy", "count µs", "fastest", "slowest", "GB/s", "upload µs", "download µs", "counts"];
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by(|a, b| a.count_us.total_cmp(&b.count_us));
    let rows: Vec<_> = [header.map(String::from)].into_iter().chain(sorted.into_iter().map(table_row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for row in &rows {
        let padded = row.iter().enumerate().map(|(column, text)| match width(column) {
            width if column < NAME_COLUMNS => format!("{text:<width$}"),
            width => format!("{text:>width$}"),
        });
        writeln!(out, "{}", padded.collect::<Vec<_>>().join("  "))?;
    }
    Ok(())
}

fn table_row(entry: &Entry) -> [String; 9] {
    let Entry { strategy, ran, .. } = *entry;
    let figure = |value: f64| format!("{value:.1}");
    [
        entry.device.to_string(),
        if ran == strategy { strategy.to_string() } else { format!("{strategy} ({ran})") },
        figure(entry.count_us),
        figure(entry.fastest_us),
        figure(entry.slowest_us),
        figure(entry.gb_per_s),
        figure(entry.upload_us),
        figure(entry.download_us),
        if entry.matches { "match" } else { "DIFFER" }.into(),
    ]
}
