//! Histograms as CSV and JSON.

mod json;
mod merged;
mod table;
mod uncounted;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

pub use json::read_counts;
pub use merged::Merged;
pub use uncounted::Uncounted;

use super::{Format, Origin, in_temporary_folder};
use crate::Result;
use crate::engine::Counted;
use crate::image::ensure_fits_in_memory;

const BUFFER_BYTES: usize = 64 << 10;

/// Past this, a file's results wait on disk rather than in memory.
const MOST_HELD_BINS: usize = 1 << 17;

/// How to write histograms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CountFormat {
    /// The layout.
    pub format: Format,
    /// Adds the running total of the counts. In [`Format::Wide`] it takes their place.
    pub cumulative: bool,
}

impl CountFormat {
    /// Writes one result as a whole document, and says what it leaves outside the bins.
    pub fn write_whole(self, out: impl Write, origin: &Origin, counted: &Counted) -> Result<Uncounted> {
        let (mut writer, mut pages) = (CountWriter::new(self, out), CountPages::new(self));
        pages.add(origin.clone(), counted.clone())?;
        writer.append(pages)?;
        writer.finish()
    }

    fn write_pages(self, out: &mut impl Write, pages: &[(Origin, Counted)]) -> io::Result<()> {
        pages.iter().try_for_each(|(origin, counted)| match self.format {
            Format::Json => json::write(out, origin, counted, self.cumulative),
            _ => table::write_rows(out, origin, counted, self.cumulative),
        })
    }
}

/// The results of one file, kept back until all of the file has been read.
#[derive(Debug)]
pub struct CountPages {
    format: CountFormat,
    /// The earlier pages, already as text.
    on_disk: Option<File>,
    held: Vec<(Origin, Counted)>,
    held_bins: usize,
    /// The bins that memory is known to have room for.
    room_bins: usize,
    uncounted: Uncounted,
}

impl CountPages {
    /// No pages yet.
    pub fn new(format: CountFormat) -> Self {
        Self { format, on_disk: None, held: Vec::new(), held_bins: 0, room_bins: 0, uncounted: Uncounted::default() }
    }

    /// Adds the next page.
    pub fn add(&mut self, origin: Origin, counted: Counted) -> Result<()> {
        self.shrink()?;
        // A histogram's name and tallies weigh about as much as 32 bins.
        self.held_bins += counted.channels.iter().map(|histogram| histogram.counts.len() + 32).sum::<usize>();
        counted.channels.iter().for_each(|histogram| self.uncounted += histogram.into());
        self.held.push((origin, counted));
        Ok(())
    }

    /// Moves large results to a temporary file, for when they must wait their turn.
    pub fn shrink(&mut self) -> Result<()> {
        if self.held_bins <= MOST_HELD_BINS {
            return Ok(());
        }
        if self.format.format == Format::Wide {
            // A wide table's first row needs every histogram. Asking for room is slow, so it is asked ahead.
            if self.held_bins > self.room_bins {
                self.room_bins = self.held_bins + self.held_bins / 4;
                ensure_fits_in_memory(self.room_bins as u64 * 8)?;
            }
            return Ok(());
        }
        Ok(self.move_to_disk().map_err(in_temporary_folder)?)
    }

    fn move_to_disk(&mut self) -> io::Result<()> {
        let file = self.on_disk.take().map_or_else(tempfile::tempfile, Ok)?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, self.on_disk.insert(file));
        self.format.write_pages(&mut out, &std::mem::take(&mut self.held))?;
        self.held_bins = 0;
        out.flush()
    }
}

/// Writes the results of many files as one document.
#[derive(Debug)]
pub struct CountWriter<W: Write> {
    format: CountFormat,
    out: BufWriter<W>,
    needs_header: bool,
    columns: CountPages,
    uncounted: Uncounted,
}

impl<W: Write> CountWriter<W> {
    /// It writes nothing until there is a result.
    pub fn new(format: CountFormat, out: W) -> Self {
        Self {
            format,
            out: BufWriter::with_capacity(BUFFER_BYTES, out),
            needs_header: format.format == Format::Csv,
            columns: CountPages::new(format),
            uncounted: Uncounted::default(),
        }
    }

    /// Writes one file's results. A wide table refuses edges that differ from its own.
    pub fn append(&mut self, pages: CountPages) -> Result<()> {
        self.uncounted += pages.uncounted;
        if self.format.format == Format::Wide {
            return pages.held.into_iter().try_for_each(|page| {
                table::check_shares_edges(&page, self.columns.held.first().unwrap_or(&page))?;
                self.columns.add(page.0, page.1)
            });
        }
        if std::mem::take(&mut self.needs_header) {
            table::write_header(&mut self.out, self.format.cumulative)?;
        }
        if let Some(mut file) = pages.on_disk {
            file.rewind()?;
            io::copy(&mut file, &mut self.out)?;
        }
        self.format.write_pages(&mut self.out, &pages.held)?;
        Ok(self.out.flush()?)
    }

    /// Ends the document, and says what it leaves outside the bins.
    pub fn finish(mut self) -> Result<Uncounted> {
        table::write_wide(&mut self.out, &mut self.columns.held, self.format.cumulative)?;
        self.out.flush()?;
        Ok(self.uncounted)
    }
}
