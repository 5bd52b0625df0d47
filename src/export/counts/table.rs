//! The two CSV layouts. Names are quoted once a histogram, so that a row costs only its numbers.

use std::io::{self, Write};

use crate::Result;
use crate::binning::Edges;
use crate::engine::Counted;
use crate::error::refuse;
use crate::export::text::{csv_row, name_cell, path_cell, write_csv_row};
use crate::export::{Origin, path_text};
use crate::image::Number;

pub fn write_header(out: &mut impl Write, cumulative: bool) -> io::Result<()> {
    writeln!(out, "file,page,channel,bin,lower,upper,count{}", if cumulative { ",cumulative" } else { "" })
}

pub fn write_rows(out: &mut impl Write, origin: &Origin, counted: &Counted, cumulative: bool) -> io::Result<()> {
    let [file, page] = origin.cells();
    for histogram in &counted.channels {
        let names = csv_row([&file, &page, &name_cell(&histogram.name)])?;
        let mut total = 0;
        for_each_bin(&histogram.edges, |bin, edges| {
            out.write_all(&names)?;
            write_count(out, bin as u64)?;
            out.write_all(b",")?;
            out.write_all(edges)?;
            write_count(out, histogram.counts[bin])?;
            if cumulative {
                total += histogram.counts[bin];
                write_count(out, total)?;
            }
            out.write_all(b"\n")
        })?;
    }
    Ok(())
}

pub fn check_shares_edges((origin, counted): &(Origin, Counted), (_, first): &(Origin, Counted)) -> Result<()> {
    let shared = &first.channels[0].edges;
    if let Some(other) = counted.channels.iter().find(|histogram| histogram.edges != *shared) {
        refuse!(
            "a wide table needs shared edges, but channel {} of {} has {}, and the first histogram has {shared}; \
             give one range and bin count for all, or use the csv format",
            other.name,
            path_text(&origin.file),
            other.edges
        );
    }
    Ok(())
}

/// A column is named after its channel, and after its file and page where those differ.
pub fn write_wide(out: &mut impl Write, pages: &mut [(Origin, Counted)], cumulative: bool) -> io::Result<()> {
    if cumulative {
        let histograms = pages.iter_mut().flat_map(|(_, counted)| &mut counted.channels);
        histograms.for_each(|histogram| histogram.counts = histogram.cumulative());
    }
    let Some((first, counted)) = pages.first() else { return Ok(()) };
    let files_differ = pages.iter().any(|(origin, _)| origin.file != first.file);
    let pages_differ = pages.iter().any(|(origin, _)| origin.page != first.page);
    let (mut names, mut columns) = (vec!["lower".to_owned(), "upper".to_owned()], Vec::new());
    for (origin, counted) in pages.iter() {
        let file = files_differ.then(|| path_cell(&origin.file));
        let page = origin.page.filter(|_| pages_differ).map(|page| format!("page {page}"));
        let prefix: String = [file, page].into_iter().flatten().map(|part| part + ":").collect();
        for histogram in &counted.channels {
            names.push(name_cell(&format!(
                "{prefix}{}{}",
                histogram.name,
                if cumulative { " cumulative" } else { "" }
            )));
            columns.push(&histogram.counts);
        }
    }
    write_csv_row(out, names)?;
    for_each_bin(&counted.channels[0].edges, |bin, edges| {
        out.write_all(edges)?;
        columns.iter().try_for_each(|counts| write_count(out, counts[bin]))?;
        out.write_all(b"\n")
    })
}

/// Hands `write` each bin's number and the text `lower,upper`. Each edge is formatted once.
fn for_each_bin(edges: &Edges, mut write: impl FnMut(usize, &[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut text = Vec::new();
    push_number(&mut text, edges.first());
    for (bin, upper) in edges.iter().skip(1).enumerate() {
        text.push(b',');
        let lower_length = text.len();
        push_number(&mut text, upper);
        write(bin, &text)?;
        text.drain(..lower_length);
    }
    Ok(())
}

/// The same text as `Number`'s `Display`, without a formatter's cost.
fn push_number(text: &mut Vec<u8>, number: Number) {
    match number.printable() {
        Number::Int(value) => match i64::try_from(value) {
            Ok(value) => text.extend(itoa::Buffer::new().format(value).as_bytes()),
            Err(_) => text.extend(itoa::Buffer::new().format(value).as_bytes()),
        },
        Number::F32(value) => text.extend(zmij::Buffer::new().format(value).as_bytes()),
        Number::F64(value) => text.extend(zmij::Buffer::new().format(value).as_bytes()),
    }
}

#[inline]
fn write_count(out: &mut impl Write, count: u64) -> io::Result<()> {
    out.write_all(b",")?;
    out.write_all(itoa::Buffer::new().format(count).as_bytes())
}
