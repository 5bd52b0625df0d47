//! A request through the command line: the whole process, from a `.npy` file to CSV in a pipe.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use histoscope::export::CountCommand;
use histoscope::image::{Image, View};
use histoscope::{Counted, Request};

use crate::content::{all_counts, bytes_of, dtype_of, mask_bytes};
use crate::report::median_us;

/// `None` for planes, which `.npy` does not have.
pub fn time_us(image: &Image, request: &Request, expected: &Counted) -> Result<Option<f64>> {
    let (view, folder) = (image.view(), tempfile::tempdir()?);
    if view.pixel_stride() != view.channels() {
        return Ok(None);
    }
    let (path, mask_path) = (folder.path().join("image.npy"), folder.path().join("mask.npy"));
    write_npy(&path, view)?;
    if let Some(mask) = &request.mask {
        write_npy(&mask_path, View::interleaved(&mask_bytes(mask), view.width(), view.height(), 1)?)?;
    }
    let line = CountCommand { mask_path: Some(&mask_path), ..CountCommand::new(&path, request) }.line()?;
    let words = shlex::split(&line).context("the command's quotes")?;
    let run = || Ok(Command::new(env!("CARGO_BIN_EXE_histoscope")).args(&words[1..]).output()?);

    let output = run()?;
    let mut table = csv::Reader::from_reader(output.stdout.as_slice());
    let column = table.headers()?.iter().position(|name| name == "count").with_context(|| format!("{output:?}"))?;
    let counts = table.records().map(|record| Ok(record?[column].parse()?)).collect::<Result<Vec<u64>>>()?;
    ensure!(counts == all_counts(expected), "{line} miscounts");
    median_us(run).map(Some)
}

fn write_npy(path: &Path, view: View<'_>) -> Result<()> {
    let shape = (view.height(), view.width(), view.channels());
    let header = format!("{{'descr': '<{}', 'fortran_order': False, 'shape': {shape:?}}}", dtype_of(view));
    let mut file = std::fs::File::create(path)?;
    file.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    writeln!(file, "{header:117}")?;
    Ok(file.write_all(bytes_of(view))?)
}
