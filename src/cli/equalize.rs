//! `histoscope equalize`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueHint;
use histoscope::Error;
use histoscope::export::{ImageFormat, path_text};

use super::batch::read_image;
use super::console::Console;
use super::destination::Destination;
use super::options::{Hardware, parse_page};

#[derive(clap::Args)]
pub struct Arguments {
    /// The image
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The file to write: .png, .tif, .pgm, .ppm or .npy
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The page of a stack, from 0
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_page)]
    page: Option<usize>,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(Arguments { file, output, page, hardware }: &Arguments, console: &Console) -> Result<()> {
    let cannot_write = |why: Error| anyhow::Error::new(why).context(format!("cannot write {}", path_text(output)));
    let format = ImageFormat::of_path(output).map_err(cannot_write)?;
    let mut out = Destination::open(Some(output), [file])?;
    let mut engine = hardware.engine()?;
    let Some(image) = read_image(file, *page, console)? else { return Ok(()) };
    let equalized = engine.equalize(&image).with_context(|| path_text(file))?;
    drop(image);
    // The destination's own errors already name it.
    format
        .write(&mut out, &equalized)
        .map_err(|why| if matches!(why, Error::Io(_)) { why.into() } else { cannot_write(why) })?;
    out.commit()
}
