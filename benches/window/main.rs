//! How quickly the window answers: `cargo bench --bench window -- [image|streamed|folder] [--device DEVICE]`.
//!
//! Each part runs in a process of its own, so that its peak memory is its own.

mod driver;
mod folder;
mod image;

use std::process::Command;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use histoscope::Device;

#[derive(Parser)]
struct Arguments {
    /// Without one, all run
    part: Option<Part>,
    #[arg(long, default_value = "auto")]
    device: Device,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    Image,
    Streamed,
    Folder,
}

fn main() -> Result<()> {
    let Arguments { part, device, .. } = Arguments::parse();
    let Some(part) = part else {
        return Part::value_variants().iter().try_for_each(|part| {
            let words = [format!("{part:?}").to_lowercase(), format!("--device={device}")];
            ensure!(Command::new(std::env::current_exe()?).args(words).status()?.success(), "a part failed");
            Ok(())
        });
    };
    let scratch = tempfile::tempdir()?;
    match part {
        Part::Image => image::held(scratch.path(), device)?,
        Part::Streamed => image::streamed(scratch.path(), device)?,
        Part::Folder => folder::run(scratch.path(), device)?,
    }
    // Only Linux tells.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(kib) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")) {
        println!("\nPeak memory: {:.0} MB", kib.trim().parse::<f64>()? * 1024.0 / 1e6);
    }
    Ok(())
}
