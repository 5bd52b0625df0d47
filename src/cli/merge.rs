//! `histoscope merge`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use histoscope::export::{Merged, path_text, read_counts};

use super::console::Console;
use super::count::CountOutput;
use super::destination::Destination;
use super::options::open_or_standard_input;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files written by `count --format json`, or - for standard input
    #[arg(value_name = "RESULT", required = true, value_hint = clap::ValueHint::FilePath)]
    results: Vec<PathBuf>,
    #[command(flatten)]
    output: CountOutput,
}

pub fn run(Arguments { results, output }: &Arguments, console: &Console) -> Result<()> {
    let mut out = Destination::open(output.output.path.as_deref(), results)?;
    let mut merged = Merged::default();
    for path in results {
        if let Err(why) = add_file(&mut merged, path) {
            console.fail(&why.context(path_text(path)));
        }
    }
    // A sum that lacks a shard looks just like a whole one.
    let Some((origin, counted)) = merged.into_sum().filter(|_| !console.has_failed()) else { return Ok(()) };
    let uncounted = output.format().write_whole(&mut out, &origin, &counted)?;
    output.commit(out, uncounted, console)
}

fn add_file(merged: &mut Merged, path: &Path) -> Result<()> {
    let mut results = read_counts(open_or_standard_input(path)?).peekable();
    ensure!(results.peek().is_some(), "it holds no result; the count that should have written it may have failed");
    Ok(results.try_for_each(|result| result.and_then(|(origin, counted)| merged.add(origin, counted)))?)
}
