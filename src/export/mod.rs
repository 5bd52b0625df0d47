//! Results as files: CSV, JSON and images. The window and the command line both write through here,
//! so they write the same bytes.

mod command;
mod counts;
mod image;
mod origin;
mod output_file;
mod race;
mod stats;
mod text;

pub use command::{CountCommand, parse_channel_list};
pub use counts::{CountFormat, CountPages, CountWriter, Merged, Uncounted, read_counts};
pub use image::ImageFormat;
pub use origin::Origin;
pub use output_file::OutputFile;
pub use race::RaceFormat;
pub use stats::{StatsFormat, StatsRows};
pub use text::{decode_text, path_text};

/// The `format_version` of JSON results. It goes up only when a field changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

/// How histograms or statistics are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// One plain table, with a row for each bin, or for the statistics of each channel.
    #[default]
    Csv,
    /// CSV with a column for each histogram, or with one row of statistics for each image.
    Wide,
    /// One JSON object a line, for each page of each file.
    Json,
}

/// Names the place, since "no space left" would otherwise seem to be about the output's disk.
fn in_temporary_folder(error: std::io::Error) -> std::io::Error {
    let folder = tempfile::env::temp_dir();
    std::io::Error::new(error.kind(), format!("cannot keep results in {}: {error}", path_text(&folder)))
}
