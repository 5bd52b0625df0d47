//! Counts 8-bit RGB as it lies. Without AVX-512, parting its channels first adds up to a third to the time.

use super::isa::Upcoming;
use super::stripes::Stripes;
use crate::binning::{Lane, Table};
use crate::histogram::add_counts;
use crate::image::View;
use crate::request::{Filter, Signal};

/// Far enough for memory to answer in time.
const FETCH_AHEAD_BYTES: usize = 8 << 10;

/// One worker's counts.
pub(super) struct RgbCounter {
    lane_channels: [usize; 3],
    stripes: Box<Stripes<3>>,
}

impl RgbCounter {
    /// `None` unless there are three lanes of stored bytes, with no pixel to leave out.
    pub fn new(filter: &Filter, lanes: &[Lane]) -> Option<Self> {
        let channel_of = |lane: &Lane| match (lane.signal, &lane.table) {
            (Signal::Stored(channel @ ..3), Table::Values(stored)) if stored.bytes() == 1 => Some(channel),
            _ => None,
        };
        let [first, second, third] = lanes else { return None };
        let lane_channels = [channel_of(first)?, channel_of(second)?, channel_of(third)?];
        (filter.mask.is_none() && filter.alpha.is_none()).then(|| Self { lane_channels, stripes: Stripes::new() })
    }

    /// Counts `view` if its pixels are three bytes in a row, and says whether they are.
    pub fn try_add(&mut self, view: View<'_>) -> bool {
        if view.pixel_stride() != 3 {
            return false;
        }
        let (runs, run_pixels) = view.runs();
        let run_bytes = 3 * run_pixels;
        let ahead =
            if runs == 1 { FETCH_AHEAD_BYTES } else { FETCH_AHEAD_BYTES.div_ceil(run_bytes) * view.row_stride() };
        for run in (0..runs).map(|y| &view.bytes()[view.index(0, y, 0)..][..run_bytes]) {
            self.stripes.add(run, Upcoming::at(run, ahead));
        }
        true
    }

    pub fn add_to(mut self, lane_totals: &mut [Vec<u64>]) {
        let counts = self.stripes.totals();
        lane_totals
            .iter_mut()
            .zip(self.lane_channels)
            .for_each(|(totals, channel)| add_counts(totals, &counts[channel]));
    }
}
