//! `histoscope count`.

use anyhow::Result;
use histoscope::Engine;
use histoscope::export::{CountFormat, CountPages, CountWriter, Format, Uncounted};
use histoscope::survey::OpenFile;

use super::batch::{Batch, Inputs, naming_the_page};
use super::console::Console;
use super::destination::Destination;
use super::options::{Binning, Hardware, Output, Samples};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    samples: Samples,
    #[command(flatten)]
    binning: Binning,
    #[command(flatten)]
    output: CountOutput,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(clap::Args)]
pub struct CountOutput {
    #[command(flatten)]
    pub output: Output,
    /// Add the running total of the counts
    #[arg(long, help_heading = "Output")]
    cumulative: bool,
}

impl CountOutput {
    pub fn format(&self) -> CountFormat {
        CountFormat { format: self.output.format(), cumulative: self.cumulative }
    }

    /// Puts the result in place, and owns up to the samples that a table does not show.
    pub fn commit(&self, out: Destination, uncounted: Uncounted, console: &Console) -> Result<()> {
        out.commit()?;
        if uncounted.total() > 0 && self.output.format() != Format::Json {
            console.note(uncounted);
        }
        Ok(())
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { inputs, samples, binning, output, hardware } = arguments;
    let (request, format) = (binning.request(samples)?, output.format());
    let batch = Batch::new(inputs, samples.page, console)?;
    let mut out = batch.destination(output.output.path.as_deref(), &[&samples.mask, &binning.edges_from])?;
    let mut engine = hardware.engine()?;
    let uncounted = if inputs.pool {
        let Some((origin, counted)) = batch.pooled(|pool| engine.count_pooled(pool, &request))? else { return Ok(()) };
        format.write_whole(&mut out, &origin, &counted)?
    } else {
        let count_file = |engine: &mut Engine, file: &OpenFile<'_>| {
            let mut pages = CountPages::new(format);
            naming_the_page(file, |done| {
                engine.count_each(file, &request, |index, counted| {
                    pages.add(file.origin(index), counted).map(|()| *done += 1)
                })
            })?;
            if batch.has_several_files() {
                pages.shrink()?;
            }
            Ok(pages)
        };
        let mut writer = CountWriter::new(format, &mut out);
        if !batch.each_file(&mut engine, count_file, |pages| writer.append(pages))? {
            return Ok(());
        }
        writer.finish()?
    };
    output.commit(out, uncounted, console)
}
