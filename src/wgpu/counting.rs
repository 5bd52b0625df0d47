//! The dispatches that count one piece.

use super::Wgpu;
use super::dispatch::Dispatch;
use super::job::{Classifier, Job};
use super::kernels::{Kernel, Walk};
use super::plan::{MOST_COST, Plan};
use crate::gpu::{Geometry, Group, Tally, Work, span};
use crate::image::Rect;
use crate::request::{Derived, KeySpan, Signal};
use crate::{Result, Strategy};

impl Wgpu {
    /// The dispatches, and the strategy of the first group.
    pub(super) fn dispatches(
        &mut self,
        tally: &Tally<'_>,
        geometry: Geometry,
        area: Rect,
    ) -> Result<(Vec<Dispatch>, Strategy)> {
        let (mut dispatches, mut ran) = (Vec::new(), Vec::new());
        for (index, group) in tally.groups.iter().enumerate() {
            let (classifier, job) = self.classifiers[index];
            let job = filtering(job, tally, group, geometry);
            // A vector holds all of a pixel's channels, and counting them costs less than telling them apart.
            let takes_all = job.filters == 0 && geometry.runs_of(area).2 == 1 && !geometry.is_planar();
            let channels = match (&group.channels[..], tally.work) {
                ([], _) => &[0][..],
                (_, Work::Count(_)) if takes_all => &group.with_counters,
                (wanted, _) => wanted,
            };
            for run in channels.chunk_by(|&a, &b| are_side_by_side(group, a, b) && !geometry.is_planar()) {
                let (strategy, lanes) = match tally.work {
                    Work::Count(strategy) => (strategy, run.len()),
                    Work::Extent => (Strategy::Shared, 1),
                };
                let plan = Plan::new(strategy, group.table().slots(), lanes, area.pixels() as usize, &self.card)?;
                for chosen in run.chunks(plan.lanes) {
                    let job = Job {
                        channel_bits: chosen.iter().fold(0, |bits, channel| bits | 1 << (channel - chosen[0])),
                        first_sample: geometry.first_sample(chosen[0]) as u32,
                        lanes: chosen.len() as u32,
                        first_total: group.offset_of(chosen[0]) as u32,
                        slice_slots: plan.slice_slots as u32,
                        copies_log2: plan.copies.ilog2(),
                        ..job
                    };
                    for band in area.parts((MOST_COST / (plan.pixel_cost() * geometry.pages)).max(1 << 16)) {
                        self.add_band(&mut dispatches, tally.work, (plan, classifier, job), geometry, band)?;
                    }
                }
                ran.push(plan.strategy);
            }
        }
        Ok((dispatches, ran[0]))
    }

    fn add_band(
        &mut self,
        dispatches: &mut Vec<Dispatch>,
        work: Work,
        (plan, classifier, job): (Plan, Classifier, Job),
        geometry: Geometry,
        band: Rect,
    ) -> Result<()> {
        let ((first, length, rows), pixels) = (geometry.runs_of(band), band.pixels() as usize);
        let stale_words = self.totals.take_stale_bytes() / 4;
        let samples = (pixels * job.lanes as usize).max(stale_words / geometry.pages);
        let teams = self.card.teams(samples, plan.slices * geometry.pages);
        let is_plain = rows == 1 && job.filters == 0 && job.signal == 0 && job.lanes == job.pixel_stride;
        let walk = Walk { sample_bytes: geometry.sample_type.bytes(), is_plain };
        let job = Job {
            first_pixel: first as u32,
            row_pixels: length as u32,
            rows: rows as u32,
            teams: teams as u32,
            stale_words: stale_words as u32,
            ..job
        };
        let (grid, cost) = ([plan.slices, teams, geometry.pages], pixels * geometry.pages * plan.pixel_cost());
        if work == Work::Extent {
            self.scratch.room(&self.link, 16 * teams)?;
            dispatches.push(Dispatch::new(Kernel::Extent(walk), job, grid, cost));
            dispatches.push(Dispatch::new(Kernel::MergeExtents(walk), job, [1; 3], 0));
        } else {
            let kernel = Kernel::Count { walk, classifier, adder: plan.adder, words: plan.words };
            dispatches.push(Dispatch::new(kernel, job, grid, cost));
        }
        Ok(())
    }
}

/// Whether channel `b`'s counters follow `a`'s, as those of a dispatch's lanes do.
fn are_side_by_side(group: &Group<'_>, a: usize, b: usize) -> bool {
    group.offset_of(a) + group.table().slots() == group.offset_of(b)
}

/// `job` with the piece's layout, and with which of its pixels and samples count.
fn filtering(job: Job, tally: &Tally<'_>, group: &Group<'_>, geometry: Geometry) -> Job {
    let (filter, nodata) = (tally.filter, group.lane.nodata_to_drop(tally.filter));
    let (signal, [red, green, blue]) = match group.lane.signal {
        Signal::Stored(_) => (0, [0; 3]),
        Signal::Derived(Derived::Luma, rgb) => (1, rgb),
        Signal::Derived(_, rgb) => (2, rgb),
    };
    Job {
        nodata: span(nodata),
        transparent: span(KeySpan::equal_to(0.into(), geometry.sample_type)),
        sources: [red, green, blue, filter.alpha.unwrap_or(0)].map(|channel| geometry.first_sample(channel) as u32),
        pixel_stride: geometry.pixel_stride as u32,
        layer_samples: (geometry.plane_pixels() * geometry.channels) as u32,
        pitch: geometry.area.width as u32,
        signal,
        filters: u32::from(filter.mask.is_some())
            | u32::from(nodata.is_some()) << 1
            | u32::from(filter.alpha.is_some()) << 2,
        layer_slots: tally.page_slots as u32,
        ..job
    }
}
