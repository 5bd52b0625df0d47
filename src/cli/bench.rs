//! `histoscope bench`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};
use clap::ValueHint;
use histoscope::bench::{Entry, Race, sample_image};
use histoscope::export::RaceFormat;
use histoscope::image::ImageInfo;
use histoscope::{Engine, Error, Strategy, list_devices};

use super::batch::read_image;
use super::console::Console;
use super::destination::Destination;
use super::options::{Binning, Hardware, Samples, has_json_name};

#[derive(clap::Args)]
pub struct Arguments {
    /// The image, or the first page of a stack [default: a generated landscape]
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    #[command(flatten)]
    samples: Samples,
    #[command(flatten)]
    binning: Binning,
    /// The layout [default: table on a terminal, else csv, or json for a .json file]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Output")]
    format: Option<RaceFormat>,
    /// Write to this file, which appears whole or not at all
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    output: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { file, samples, binning, format, output, hardware } = arguments;
    let request = binning.request(samples)?;
    let mut out =
        Destination::open(output.as_deref(), [file, &samples.mask, &binning.edges_from].into_iter().flatten())?;
    let mut engines = engines(hardware, console)?;
    let image = match file {
        Some(file) => read_image(file, samples.page.or(Some(0)), console)?,
        None => Some(sample_image()),
    };
    let Some(image) = image else { return Ok(()) };
    let ImageInfo { width, height, sample_type, ref channels, .. } = *image.info();
    let about = format!("{width} × {height} × {} {sample_type}", channels.len());
    let race = Race::new(Arc::new(image), request)?;
    console.note(format_args!("racing on {about}{}", if file.is_none() { ", generated" } else { "" }));
    engines.iter().for_each(|engine| console.note(format_args!("{} is {}", engine.device(), engine.device_name())));

    let entries = run_all(&race, &mut engines, hardware.strategy, console);
    if entries.is_empty() {
        return Ok(());
    }
    let format = format.unwrap_or(match output {
        Some(path) if has_json_name(path) => RaceFormat::Json,
        None if std::io::stdout().is_terminal() => RaceFormat::Table,
        _ => RaceFormat::Csv,
    });
    format.write_whole(&mut out, &entries)?;
    out.commit()?;
    let wrong: Vec<_> = entries
        .iter()
        .filter(|entry| !entry.matches)
        .map(|entry| format!("{} on {}", entry.strategy, entry.device))
        .collect();
    ensure!(wrong.is_empty(), "these gave other counts than the reference: {}", wrong.join(", "));
    Ok(())
}

/// The named device, or every one that is here and has the named strategy.
fn engines(hardware: &Hardware, console: &Console) -> Result<Vec<Engine>> {
    let strategy = hardware.strategy.unwrap_or_default();
    if let Some(device) = hardware.device {
        let engine = Engine::with_strategy(device, strategy)?;
        engine.fallback().inspect(|why| console.note(format_args!("falling back to the CPU: {why}")));
        return Ok(vec![engine]);
    }
    let mut engines = Vec::new();
    for listing in list_devices() {
        if listing.device.backend().is_some_and(|backend| strategy.runs_on(backend)) {
            match listing.status.map_err(Error::Device).and_then(|_| Engine::new(listing.device)) {
                Ok(engine) => engines.push(engine),
                Err(why) => console.note(format_args!("{} is left out: {why}", listing.device)),
            }
        }
    }
    ensure!(!engines.is_empty(), "no device here has the strategy {strategy}");
    Ok(engines)
}

fn run_all(race: &Race, engines: &mut [Engine], named: Option<Strategy>, console: &Console) -> Vec<Entry> {
    let strategies = |engine: &Engine| {
        Strategy::on(engine.backend()).filter(|&strategy| named.is_none_or(|named| named == strategy))
    };
    let entrants: Vec<_> = engines
        .iter()
        .enumerate()
        .flat_map(|(at, engine)| strategies(engine).map(move |strategy| (at, strategy)))
        .collect();
    let status = Mutex::new((0.0, String::new()));
    let status = || status.lock().unwrap_or_else(PoisonError::into_inner);
    let run = |(done, &(at, strategy)): (usize, &(usize, Strategy))| {
        let name = format!("{strategy} on {}", engines[at].device());
        *status() = (done as f64 / entrants.len() as f64, name.clone());
        match race.run(&mut engines[at], strategy) {
            Ok(entry) => {
                console.mark_done();
                return Some(entry);
            }
            Err(Error::Request(why)) if named.is_none() => console.note(format_args!("{name} is left out: {why}")),
            Err(why) => console.fail(&anyhow!(why).context(name)),
        }
        None
    };
    console.showing(|| status().clone(), || entrants.iter().enumerate().filter_map(run).collect())
}
