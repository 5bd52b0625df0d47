//! `histoscope` with no command: the window.

use std::path::PathBuf;

use anyhow::Result;
use histoscope::export::path_text;

use super::options::{Binning, Hardware, Percentiles, Samples};
use super::wrong_call;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Images or folders to open
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Count all pages and files as one
    #[arg(long)]
    pool: bool,
    #[command(flatten)]
    samples: Samples,
    #[command(flatten)]
    binning: Binning,
    #[command(flatten)]
    percentiles: Percentiles,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(arguments: Arguments) -> Result<()> {
    // A mistyped command must not open a window from a script.
    let is_bare_word = |path: &&PathBuf| path.extension().is_none() && path.components().count() == 1;
    if let Some(word) = arguments.paths.first().filter(is_bare_word).filter(|path| !path.exists()) {
        let commands = "count, stats, bench, equalize, merge, devices and completions";
        return Err(wrong_call(format!(
            "there is no command or file {}; the commands are {commands}",
            path_text(word)
        )));
    }
    open(arguments)
}

#[cfg(feature = "gui")]
fn open(Arguments { paths, pool, samples, binning, percentiles, hardware }: Arguments) -> Result<()> {
    Ok(histoscope::gui::run(histoscope::gui::Launch {
        paths,
        request: binning.request(&samples)?,
        mask_path: samples.mask,
        page: samples.page,
        pool,
        percentiles: percentiles.distinct(),
        device: hardware.device.unwrap_or_default(),
        strategy: hardware.strategy.unwrap_or_default(),
    })?)
}

#[cfg(not(feature = "gui"))]
fn open(_: Arguments) -> Result<()> {
    Err(wrong_call("this build has no window; give a command such as count, or build with the cargo feature \"gui\""))
}
