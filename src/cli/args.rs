//! The commands, and their help.

use clap::{Parser, Subcommand};

use super::{bench, count, equalize, merge, stats, window};

/// Exact image histograms, on the GPU or the CPU. With no command, it opens the window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, max_term_width = 110, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub window: window::Arguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write histograms
    #[command(after_help = COUNT_EXAMPLES)]
    Count(count::Arguments),
    /// Write statistics, and flag the images that stand out
    #[command(after_help = STATS_EXAMPLES)]
    Stats(stats::Arguments),
    /// Race the counting strategies, each checked against the reference
    #[command(after_help = BENCH_EXAMPLES)]
    Bench(bench::Arguments),
    /// Spread an 8- or 16-bit image's values by histogram equalisation
    #[command(after_help = EQUALIZE_EXAMPLES)]
    Equalize(equalize::Arguments),
    /// Add up results of `count --format json` that share their edges
    #[command(after_help = MERGE_EXAMPLES)]
    Merge(merge::Arguments),
    /// List what can count here, and why the rest cannot
    Devices,
    /// Print a shell's completion script
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

const EXAMPLES: &str = "\
Examples:
  histoscope photo.jpg --channels luma
  histoscope count photo.jpg -o photo.csv
  histoscope stats plate/ --format wide
  histoscope help count

Exit status: 0 when all is done, 1 when a file or device failed, 2 for a wrong call.";

const COUNT_EXAMPLES: &str = "\
Examples:
  histoscope count photo.jpg --channels r,g,b,luma --format wide
  histoscope count cells.tif --bins each --mask nuclei.png
  histoscope count dem.tif --range p1:p99 --bins 100 --nodata -9999
  histoscope count depth.exr --log --range 0.01:1000 --format json
  histoscope count plate/ --pool --range 0:4095 --bins 512 -o plate.csv";

const STATS_EXAMPLES: &str = "\
Examples:
  histoscope stats cells.tif --percentiles 1,99.9 --region 0,0,512,512
  histoscope stats shoot/ --format wide -o shoot.csv
  histoscope stats train/ --pool --channels r,g,b
  find . -name '*_w2.tif' | histoscope stats --files-from -";

const BENCH_EXAMPLES: &str = "\
Examples:
  histoscope bench
  histoscope bench scan.tif --bins each --device cuda --format json";

const EQUALIZE_EXAMPLES: &str = "\
Examples:
  histoscope equalize xray.png -o clear.png
  histoscope equalize stack.tif --page 3 -o slice.tif";

const MERGE_EXAMPLES: &str = "\
Examples:
  histoscope count part1/ --pool --range full -o 1.json
  histoscope count part2/ --pool --range full -o 2.json
  histoscope merge 1.json 2.json -o all.csv";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  histoscope completions bash > ~/.local/share/bash-completion/completions/histoscope
  histoscope completions fish > ~/.config/fish/completions/histoscope.fish";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_a_valid_call() {
        let all = [
            EXAMPLES,
            COUNT_EXAMPLES,
            STATS_EXAMPLES,
            BENCH_EXAMPLES,
            EQUALIZE_EXAMPLES,
            MERGE_EXAMPLES,
            COMPLETIONS_EXAMPLES,
        ];
        let calls =
            all.iter().flat_map(|text| text.lines()).filter_map(|line| Some(&line[line.find("histoscope ")?..]));
        for call in calls.filter(|call| !call.contains(" help ")) {
            let words = call.split(' ').take_while(|&word| word != ">");
            assert_eq!(Arguments::try_parse_from(words).err().map(|error| error.to_string()), None, "{call}");
        }
    }
}
