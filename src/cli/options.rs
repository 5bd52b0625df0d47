//! The groups of options that commands share.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use histoscope::decode::ImageFile;
use histoscope::export::{Format, decode_text, parse_channel_list, path_text};
use histoscope::image::{Mask, Number, Rect};
use histoscope::request::{Bins, Nodata, Outside, Percentile, Range, parse_edge_list};
use histoscope::{Backend, Device, Engine, Request, Strategy};

/// One argument that holds a whole list. Under its own name, clap would take it for many arguments.
type List<T> = Vec<T>;

#[derive(Args)]
#[command(next_help_heading = "Samples")]
pub struct Samples {
    /// By name or position: r,g,b,a, luma, value, saturation, hue, index, 0,1,… [default: all stored]
    #[arg(long, value_name = "LIST", value_parser = parse_channel_list, allow_hyphen_values = true)]
    channels: Vec<List<String>>,
    /// Only this rectangle of the stored pixel grid, from the top left
    #[arg(long, value_name = "X,Y,W,H", allow_hyphen_values = true)]
    region: Option<Rect>,
    /// Only the pixels where this image is not zero
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub mask: Option<PathBuf>,
    /// The value that stands for a missing sample, or none [default: the file's own]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    nodata: Option<Nodata>,
    /// Leave out pixels whose alpha is 0
    #[arg(long)]
    skip_transparent: bool,
    /// Only this page of a stack, from 0
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_page)]
    pub page: Option<usize>,
}

impl Samples {
    /// A request with automatic bins. It reads the mask.
    pub fn request(&self) -> Result<Request> {
        let read = |path: &Path| read_mask(path).with_context(|| format!("the mask {}", path_text(path)));
        Ok(Request {
            channels: self.channels.concat(),
            region: self.region,
            mask: self.mask.as_deref().map(read).transpose()?.map(Arc::new),
            nodata: self.nodata.unwrap_or_default(),
            skip_transparent: self.skip_transparent,
            ..Request::default()
        })
    }
}

pub fn parse_page(text: &str) -> Result<usize, &'static str> {
    text.parse().map_err(|_| "give a whole number; the first page is 0")
}

fn read_mask(path: &Path) -> Result<Mask> {
    Ok(Mask::from_stack(&ImageFile::open(path)?)?)
}

#[derive(Args)]
#[command(next_help_heading = "Bins")]
pub struct Binning {
    /// A number of bins, or each for one a value; one for all channels, or a list [default: at most 256]
    #[arg(long, value_name = "N|each", value_delimiter = ',', allow_negative_numbers = true)]
    bins: Vec<Bins>,
    /// Both ends count. Also p1:p99 (percentiles), auto (min to max) or full (the bit depth); one for all
    /// channels, or a list [default: full up to 8 bits, else auto]
    #[arg(long, value_name = "LO:HI", value_delimiter = ',', allow_hyphen_values = true)]
    range: Vec<Range>,
    /// The bins' edges, in ascending order
    #[arg(long, value_name = "A,B,…", value_parser = parse_edge_list, allow_hyphen_values = true)]
    edges: Option<List<Number>>,
    /// Read the edges from a text file, or from standard input for -
    #[arg(long, value_name = "FILE", conflicts_with = "edges", value_hint = ValueHint::FilePath)]
    pub edges_from: Option<PathBuf>,
    /// Space the edges evenly in the logarithm
    #[arg(long)]
    log: bool,
    /// Put a given upper end above the range, as CUB and OpenCV do
    #[arg(long)]
    open_end: bool,
    /// What becomes of samples outside the range
    #[arg(long, value_enum, default_value_t, value_name = "RULE")]
    outside: Outside,
}

impl Binning {
    /// The whole request, refused now if it would be wrong for any image.
    pub fn request(&self, samples: &Samples) -> Result<Request> {
        let read = |path: &Path| read_edges(path).with_context(|| format!("the edges in {}", path_text(path)));
        let request = Request {
            bins: self.bins.clone(),
            ranges: self.range.clone(),
            edges: self.edges_from.as_deref().map(read).transpose()?.or_else(|| self.edges.clone()),
            log: self.log,
            open_end: self.open_end,
            outside: self.outside,
            ..samples.request()?
        };
        request.validate()?;
        Ok(request)
    }
}

fn read_edges(path: &Path) -> Result<Vec<Number>> {
    Ok(parse_edge_list(&io::read_to_string(decode_text(open_or_standard_input(path)?))?)?)
}

pub fn open_or_standard_input(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

#[derive(Args)]
#[command(next_help_heading = "Statistics")]
pub struct Percentiles {
    /// Percentiles to add, such as 1,50,99.9
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_negative_numbers = true)]
    percentiles: Vec<Percentile>,
}

impl Percentiles {
    /// Each once, since they become the keys of a JSON object.
    pub fn distinct(&self) -> Vec<Percentile> {
        let firsts = self.percentiles.iter().enumerate().filter(|&(at, own)| !self.percentiles[..at].contains(own));
        firsts.map(|(_, &percentile)| percentile).collect()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct Hardware {
    /// auto, cpu, cuda, cuda:N, wgpu or wgpu:N; `histoscope devices` lists them
    #[arg(long)]
    pub device: Option<Device>,
    /// How to count; all strategies give the same counts
    #[arg(long, value_name = "NAME", value_parser = strategy_parser(), ignore_case = true)]
    pub strategy: Option<Strategy>,
}

impl Hardware {
    /// The engine for files that are read once or twice. The CPU counts samples faster than a GPU can be
    /// sent them, so `auto` starts a GPU only for a strategy that needs one.
    pub fn engine(&self) -> Result<Engine> {
        let strategy = self.strategy.unwrap_or_default();
        let device = match self.device.unwrap_or_default() {
            Device::Auto if strategy.runs_on(Backend::Cpu) => Device::Cpu,
            device => device,
        };
        Ok(Engine::with_strategy(device, strategy)?)
    }
}

fn strategy_parser() -> impl TypedValueParser<Value = Strategy> {
    let names = Strategy::ALL.map(|strategy| PossibleValue::new(strategy.name()).help(strategy.idea()));
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// The layout [default: csv, or json for a .json file]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file, which appears whole or not at all
    #[arg(short = 'o', long = "output", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub path: Option<PathBuf>,
}

impl Output {
    pub fn format(&self) -> Format {
        self.format.unwrap_or(if self.path.as_deref().is_some_and(has_json_name) { Format::Json } else { Format::Csv })
    }
}

pub fn has_json_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|own| ["json", "jsonl", "ndjson"].iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}
