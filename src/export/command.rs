//! A request as the command line that makes it.

use std::path::Path;

use clap::ValueEnum;

use super::text::csv_row;
use super::{CountFormat, Format};
use crate::error::refuse;
use crate::image::Number;
use crate::request::{Bins, End, Nodata, Outside, Range, Request};
use crate::strategy::Strategy;
use crate::{Device, Error, Result};

/// All that a `histoscope count` line says.
#[derive(Clone, Copy, Debug)]
pub struct CountCommand<'a> {
    /// The image or folder.
    pub path: &'a Path,
    /// What to count.
    pub request: &'a Request,
    /// The file that the request's mask came from.
    pub mask_path: Option<&'a Path>,
    /// The one page to count.
    pub page: Option<usize>,
    /// Whether all pages count as one.
    pub pool: bool,
    /// Where to count.
    pub device: Device,
    /// How to count.
    pub strategy: Strategy,
    /// How to write the result.
    pub format: CountFormat,
}

impl<'a> CountCommand<'a> {
    /// The command for every page of `path`, with all else at its default.
    pub fn new(path: &'a Path, request: &'a Request) -> Self {
        let (device, strategy, format) = Default::default();
        Self { path, request, mask_path: None, page: None, pool: false, device, strategy, format }
    }

    /// The line, quoted for a POSIX shell and with no option that is at its default.
    /// A mask that is in no file cannot be put on a command line, and is an error.
    pub fn line(&self) -> Result<String> {
        let Request { channels, bins, ranges, edges, log, open_end, outside, region, mask, nodata, skip_transparent } =
            self.request;
        if mask.is_some() && self.mask_path.is_none() {
            refuse!("a command can only name a mask that is in a file; save this one first");
        }
        let channels = (!channels.is_empty()).then(|| csv_row(channels)).transpose()?;
        let end = |end| if let End::Value(value) = end { End::Value(widened(value)) } else { end };
        let range =
            |&range| if let Range::Between(low, high) = range { Range::Between(end(low), end(high)) } else { range };
        let ranges: Vec<_> = ranges.iter().map(range).collect();
        let nodata = if let Nodata::Value(value) = *nodata { Nodata::Value(widened(value)) } else { *nodata };
        let options = [
            ("--channels", channels),
            ("--bins", bins.iter().any(|&bins| bins != Bins::Auto).then(|| list(bins))),
            ("--range", (!ranges.is_empty()).then(|| list(&ranges))),
            ("--edges", edges.as_ref().map(|edges| list(&edges.iter().map(|&edge| widened(edge)).collect::<Vec<_>>()))),
            ("--outside", (*outside != Outside::default()).then(|| choice(outside))),
            ("--region", region.map(|region| list(&[region]))),
            ("--mask", self.mask_path.filter(|_| mask.is_some()).map(path_word)),
            ("--nodata", (nodata != Nodata::FromFile).then(|| list(&[nodata]))),
            ("--page", self.page.map(|page| list(&[page]))),
            ("--device", (self.device != Device::Auto).then(|| list(&[self.device]))),
            ("--strategy", (self.strategy != Strategy::Auto).then(|| list(&[self.strategy]))),
            ("--format", (self.format.format != Format::default()).then(|| choice(&self.format.format))),
        ];
        let switches = [
            ("--log", *log),
            ("--open-end", *open_end),
            ("--skip-transparent", *skip_transparent),
            ("--pool", self.pool),
            ("--cumulative", self.format.cumulative),
        ];
        let mut line = format!("histoscope count {}", quote(&path_word(self.path))?);
        for (option, value) in options.into_iter().filter_map(|(option, value)| Some((option, value?))) {
            line += &format!(" {option} {}", quote(&value)?);
        }
        switches.into_iter().filter(|&(_, is_on)| is_on).for_each(|(switch, _)| line += &format!(" {switch}"));
        Ok(line)
    }
}

/// Reads channel names as one CSV row, so that a name with a comma can be given in double quotes.
pub fn parse_channel_list(text: &str) -> Result<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    match reader.deserialize().collect::<Result<Vec<Vec<String>>, _>>().map(|rows| rows.concat()) {
        Ok(names) if !names.is_empty() => Ok(names),
        _ => refuse!("\"{text}\" is not a list of channels; give names or positions, such as r,g,b or 0,2"),
    }
}

/// The command line reads an `f64`, which the shortest text of an `f32` would not give exactly.
fn widened(number: Number) -> Number {
    if let Number::F32(value) = number { Number::F64(value.into()) } else { number }
}

fn list(values: &[impl ToString]) -> Vec<u8> {
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",").into()
}

fn choice(value: &impl ValueEnum) -> Vec<u8> {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

/// A path that starts with a hyphen would be read as an option.
fn path_word(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if bytes.starts_with(b"-") { [b"./", bytes].concat() } else { bytes.into() }
}

/// A clipboard holds only text, so the shell is left to make the bytes that are not UTF-8.
fn quote(word: &[u8]) -> Result<String> {
    if word.iter().all(|byte| byte.is_ascii_alphanumeric() || b",-.:".contains(byte)) && !word.is_empty() {
        return Ok(String::from_utf8_lossy(word).into());
    }
    let mut quoted = String::new();
    for chunk in word.utf8_chunks() {
        quoted += &shlex::try_quote(chunk.valid()).map_err(|error| Error::Request(error.to_string()))?;
        chunk.invalid().iter().for_each(|byte| quoted += &format!("\"$(printf '\\{byte:o}')\""));
    }
    Ok(quoted)
}
