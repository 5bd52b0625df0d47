//! `histoscope stats`.

use anyhow::Result;
use histoscope::Engine;
use histoscope::export::{StatsFormat, StatsRows};
use histoscope::survey::OpenFile;

use super::batch::{Batch, Inputs, naming_the_page};
use super::console::Console;
use super::options::{Hardware, Output, Percentiles, Samples};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    samples: Samples,
    #[command(flatten)]
    percentiles: Percentiles,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { inputs, samples, percentiles, output, hardware } = arguments;
    let (request, percentiles, format) =
        (samples.request()?, percentiles.distinct(), StatsFormat { format: output.format() });
    let batch = Batch::new(inputs, samples.page, console)?;
    let mut out = batch.destination(output.path.as_deref(), &[&samples.mask])?;
    let (mut engine, mut all) = (hardware.engine()?, StatsRows::new(format));
    if inputs.pool {
        let pooled = batch.pooled(|pool| engine.describe_pooled(pool, &request, &percentiles))?;
        let Some((origin, described)) = pooled else { return Ok(()) };
        all.add(&origin, &described)?;
    } else {
        let describe_file = |engine: &mut Engine, file: &OpenFile<'_>| {
            let mut rows = StatsRows::new(format);
            naming_the_page(file, |done| {
                engine.describe_each(file, &request, &percentiles, |index, described| {
                    rows.add(&file.origin(index), &described).map(|()| *done += 1)
                })
            })?;
            Ok(rows)
        };
        if !batch.each_file(&mut engine, describe_file, |rows| all.append(rows))? {
            return Ok(());
        }
    }
    all.write(&mut out, None)?;
    out.commit()
}
