//! How many pages to work on at once, so that more cores do not take more memory than is promised.

use crate::image::{ImageInfo, Source};
use crate::parallel::{Budget, Share};
use crate::request::{Bins, Request};

/// For the decoders and tables of all pages that are being worked on.
static OPEN_PAGES: Budget = Budget::new(1 << 30);

/// For the tables of one stack's pages. With the pages that are held, it stays under the 256 MB promised.
pub(super) const STACK_BYTES: u64 = 64 << 20;

pub(super) fn wait_for_memory(page: &dyn Source, request: &Request) -> Share<'static> {
    OPEN_PAGES.take(page.decoder_bytes().saturating_add(table_bytes(&page.info(), request)))
}

/// How many pages like this one have room in `budget` for their tables and results.
pub(super) fn pages_at_once(budget: u64, info: &ImageInfo, request: &Request) -> usize {
    (budget / table_bytes(info, request).max(1)) as usize
}

/// About what counting or describing a page holds, beside its samples.
fn table_bytes(info: &ImageInfo, request: &Request) -> u64 {
    // A counter, an edge and a cell.
    const BYTES_A_BIN: u64 = 40;
    // The search for the mode of wide integers sorts this many samples at a time.
    const MOST_SORTED: u64 = 1 << 22;
    let sample_type = info.sample_type;
    let named = request.bins.iter().map(|bins| if let Bins::Count(bins) = bins { *bins } else { 0 });
    let values = if sample_type.bytes() == 1 { 256 } else { 1 << 16 };
    let bins = named.chain(request.edges.as_ref().map(Vec::len)).fold(values, usize::max) as u64;
    let channels = if request.channels.is_empty() { info.channels.len() } else { request.channels.len() };
    let sorted = if sample_type.is_narrow() || sample_type.is_float() { 0 } else { info.bounds().pixels() };
    channels as u64 * bins * BYTES_A_BIN + sorted.min(MOST_SORTED) * 12
}
