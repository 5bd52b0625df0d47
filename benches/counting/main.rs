//! Counting speed beside its peers, with every result checked. `docs/performance.md` has the tables.
//!
//!     cargo bench --bench counting -- gpu PHOTO

mod command;
mod content;
mod cpu;
mod gpu;
mod numpy;
mod nvidia;
mod python;
mod report;
mod transfer;
mod wide;
mod wide_rows;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use histoscope::Device;

#[derive(Parser)]
struct Options {
    /// The table to measure
    table: Table,
    /// Any 8-bit RGB photograph, which is enlarged to each size
    photo: PathBuf,
    /// The GPU, or for `wide` any device
    #[arg(long, default_value = "cuda")]
    device: Device,
    /// Only the rows whose name holds one of these
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Leave the peers out
    #[arg(long)]
    alone: bool,
    /// How often the `cpu` table's contestants take turns
    #[arg(long, default_value = "5")]
    rounds: NonZeroUsize,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    /// Against CUB and NPP; needs nvcc
    Gpu,
    /// Against OpenCV, ihist and boost-histogram; needs python3 with those
    Cpu,
    /// Upload, and a request's whole call
    Transfer,
    /// Every feature, against CUB on a GPU and numpy on the CPU; needs nvcc, or python3 with numpy
    Wide,
}

impl Options {
    fn wants(&self, row: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| row.contains(part))
    }
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let photo = content::Photo::open(&options.photo)?;
    match options.table {
        Table::Gpu => gpu::run(&options, &photo),
        Table::Cpu => cpu::run(&options, &photo),
        Table::Transfer => transfer::run(&options, &photo),
        Table::Wide => wide::run(&options, &photo),
    }
}
