//! The launches that count one piece: first which pixels to keep and any derived channel, then the lanes.

use bytemuck::Zeroable;

use super::Cuda;
use super::driver::Scratch;
use super::job::{self, Deriving, Job, PixelJob, Samples, Walk, by_width};
use super::kernels::Module;
use super::plan::{Load, MOST_THREADS, PARKED_SLOTS_PER_BLOCK, Plan, Shape};
use crate::gpu::{Geometry, Group, HeldMask, KernelTable, Tally, Totals, Work, span};
use crate::image::{Rect, SampleType};
use crate::request::{Derived, Filter, KeySpan, Signal};
use crate::{Result, Strategy};

/// A derived channel that is written out is made and counted in bands of this many pixels, which bounds its memory.
const MOST_DERIVED_PIXELS: usize = 1 << 26;
const PIXEL_THREADS: usize = 256;

#[derive(Default)]
pub(super) struct Workspace {
    pub totals: Totals<Scratch>,
    /// For each group of the tally.
    tables: Vec<KernelTable>,
    table_arrays: Scratch,
    mask: Scratch,
    held_mask: HeldMask,
    opaque: Scratch,
    with_data: Scratch,
    derived: Scratch,
    parked: Scratch,
}

impl Samples {
    fn channel_address(&self, channel: usize) -> u64 {
        self.address + (self.geometry.first_sample(channel) * self.geometry.sample_type.bytes()) as u64
    }

    /// A job over every pixel from the first of `area` to its last, in all pages.
    fn pixel_job(&self, area: Rect) -> PixelJob {
        let (geometry, (first, length, rows)) = (self.geometry, self.geometry.runs_of(area));
        let end = (geometry.pages - 1) * geometry.plane_pixels() + first + (rows - 1) * geometry.area.width + length;
        PixelJob {
            mask: self.keep,
            keying: geometry.sample_type.key_flips(),
            stride: geometry.pixel_stride as u32,
            first_pixel: (first / 32 * 32) as u32,
            end_pixel: end.next_multiple_of(32) as u32,
            ..PixelJob::zeroed()
        }
    }
}

impl Cuda {
    pub(super) fn ready_workspace(&mut self, tally: &Tally<'_>) -> Result<()> {
        let (workspace, mut words) = (&mut self.workspace, Vec::new());
        workspace.totals.begin(&self.driver, tally.slots())?;
        let tables: Vec<_> = tally.groups.iter().map(|group| KernelTable::new(group.table(), &mut words)).collect();
        let address = workspace.table_arrays.room(&self.driver, 4 * words.len())?;
        workspace.tables = tables.into_iter().map(|table| table.placed_at(address)).collect();
        self.staging.upload(&self.driver, address, &words)
    }

    /// The address of the mask's bits for a piece, or 0. The latest stay on the device.
    pub(super) fn mask_bits(&mut self, filter: &Filter, geometry: Geometry) -> Result<u64> {
        let Workspace { mask, held_mask, .. } = &mut self.workspace;
        held_mask.update(filter, geometry, |words| {
            self.staging.upload(&self.driver, mask.room(&self.driver, 8 * words.len())?, words)
        })?;
        Ok(if filter.mask.is_some() { mask.address() } else { 0 })
    }

    pub(super) fn count_piece(&mut self, tally: &Tally<'_>, piece: Samples, area: Rect) -> Result<Strategy> {
        let (geometry, mut ran) = (piece.geometry, Vec::new());
        let transparent = tally.filter.alpha.and(KeySpan::equal_to(0.into(), geometry.sample_type));
        // A walk sees the alpha by itself where a vector holds whole pixels of four channels.
        let is_in_vector =
            tally.filter.alpha == Some(3) && geometry.pixel_stride == 4 && geometry.sample_type.bytes() <= 4;
        let mut samples = Samples { transparent, ..piece };
        if let Some(alpha) =
            tally.filter.alpha.filter(|_| !is_in_vector || tally.groups.iter().any(|group| group.channels.is_empty()))
        {
            let job = PixelJob {
                sources: [0, 0, 0, piece.channel_address(alpha)],
                transparent: span(transparent),
                ..piece.pixel_job(area)
            };
            samples = Samples { keep: self.find_kept(job, geometry, |workspace| &mut workspace.opaque)?, ..piece };
        }
        for (index, group) in tally.groups.iter().enumerate() {
            let table = self.workspace.tables[index];
            let lanes = Lanes { work: tally.work, group, table, offset: group.offset, layer_slots: tally.page_slots };
            let samples = Samples { nodata: group.lane.nodata_to_drop(tally.filter), ..samples };
            match group.lane.signal {
                Signal::Derived(derived, rgb) => ran.push(self.count_derived(lanes, samples, area, derived, rgb)?),
                Signal::Stored(_) if geometry.is_planar() => {
                    for run in group.channels.chunk_by(|a, b| a + 1 == *b) {
                        let geometry = Geometry { channels: 1, pages: run.len(), ..geometry };
                        let planes = Samples {
                            address: samples.channel_address(run[0]),
                            geometry,
                            shares_keep: true,
                            ..samples
                        };
                        let lanes =
                            Lanes { offset: group.offset_of(run[0]), layer_slots: group.table().slots(), ..lanes };
                        ran.push(self.count_lanes(lanes, planes, area, &[0])?);
                    }
                }
                Signal::Stored(_) => ran.push(self.count_lanes(lanes, samples, area, &group.with_counters)?),
            }
        }
        Ok(ran[0])
    }

    fn find_kept(
        &mut self,
        job: PixelJob,
        geometry: Geometry,
        place: fn(&mut Workspace) -> &mut Scratch,
    ) -> Result<u64> {
        let out = place(&mut self.workspace).room(&self.driver, geometry.pages * geometry.plane_pixels() / 8)?;
        let blocks = ((job.end_pixel - job.first_pixel) as usize).div_ceil(8 * PIXEL_THREADS);
        let entry = by_width(["kept_1", "kept_2", "kept_4", "kept_8"], geometry.sample_type);
        let kernel = self.kernels.get(&self.driver, Module::Pixels, entry)?;
        self.driver.launch(kernel, Shape::plain(blocks, PIXEL_THREADS), &PixelJob { out, ..job }).map(|()| out)
    }

    /// In one launch where a kernel can derive the values as it counts, else through memory.
    fn count_derived(
        &mut self,
        lanes: Lanes<'_>,
        samples: Samples,
        area: Rect,
        derived: Derived,
        rgb: [usize; 3],
    ) -> Result<Strategy> {
        let (stored, [red, green, blue]) = (samples.geometry, rgb.map(|channel| samples.channel_address(channel)));
        let job_over = |area| PixelJob {
            sources: [red, green, blue, 0],
            nodata: span(samples.nodata),
            derived: derived as u32,
            ..samples.pixel_job(area)
        };
        let keep = match samples.nodata {
            Some(_) => self.find_kept(job_over(area), stored, |workspace| &mut workspace.with_data)?,
            None => samples.keep,
        };
        let sample_type = lanes.group.table().sample_type();
        let geometry = Geometry { sample_type, channels: 1, pixel_stride: 1, ..stored };
        let gray = Samples { geometry, keep, nodata: None, ..samples };
        if let (Work::Count(strategy), Some(deriving)) = (lanes.work, Deriving::of(derived, rgb, stored)) {
            let strategy = Plan::new(strategy, lanes.load(gray, area, &[0]), &self.card)?.strategy;
            if Deriving::has_kernels(lanes.group.table(), strategy) {
                return self.count_lanes(lanes, Samples { deriving: Some(deriving), ..gray }, area, &[0]);
            }
        }
        let mut ran = Vec::new();
        for band in area.parts(MOST_DERIVED_PIXELS / stored.area.width.div_ceil(area.width)) {
            let address = self.write_derived(job_over(band), stored.sample_type, sample_type)?;
            ran.push(self.count_lanes(lanes, Samples { address, ..gray }, band, &[0])?);
        }
        Ok(ran[0])
    }

    /// Gives the address of a gray image of which only `job`'s pixels have memory.
    fn write_derived(&mut self, job: PixelJob, stored: SampleType, value_type: SampleType) -> Result<u64> {
        let pixels = (job.end_pixel - job.first_pixel) as usize;
        let band = self.workspace.derived.room(&self.driver, pixels * value_type.bytes())?;
        let out = band.wrapping_sub(u64::from(job.first_pixel) * value_type.bytes() as u64);
        let entry = by_width(["derive_1", "derive_2", "derive_4", "derive_8"], stored);
        let kernel = self.kernels.get(&self.driver, Module::Pixels, entry)?;
        let blocks = (pixels * stored.bytes() / 16).div_ceil(PIXEL_THREADS);
        self.driver.launch(kernel, Shape::plain(blocks, PIXEL_THREADS), &PixelJob { out, ..job }).map(|()| out)
    }

    /// Counts `channels` in as few launches as hold them, and gives the last one's strategy.
    fn count_lanes(&mut self, lanes: Lanes<'_>, samples: Samples, area: Rect, channels: &[usize]) -> Result<Strategy> {
        let (table, geometry, load) = (lanes.group.table(), samples.geometry, lanes.load(samples, area, channels));
        let (plan, module, entry) = match lanes.work {
            Work::Count(strategy) => {
                let plan = Plan::new(strategy, load, &self.card)?;
                (plan, Module::Count(plan.strategy), job::classifier_of(table))
            }
            Work::Extent => {
                let entry = by_width(["", "extent_2", "extent_4", "extent_8"], geometry.sample_type);
                (Plan::new(Strategy::Shared, load, &self.card)?, Module::Extent, entry)
            }
        };
        let Workspace { totals, parked, .. } = &mut self.workspace;
        let slice_slots = plan.counters.slice_slots;
        let job = Job {
            walk: Walk::new(samples, area, &channels[..plan.lanes]).shared_among(plan.teams * plan.shape.threads),
            table: lanes.table.staged_at(plan.staged_at),
            totals: totals.current().address() + 4 * lanes.offset as u64,
            parked: if plan.parks { parked.room(&self.driver, plan.parked_bytes())? } else { 0 },
            slots: (plan.lanes * table.slots()) as u32,
            layer_slots: lanes.layer_slots as u32,
            slice_slots: slice_slots as u32,
            teams: plan.teams as u32,
            copies: plan.counters.copies as u32,
            spares: plan.spares as u32,
            ..Job::zeroed()
        };
        let source = samples.deriving.map_or("", |deriving| deriving.source());
        let walker = if job.walk.is_plain() { "_plain" } else { "_ragged" };
        let kernel = self.kernels.get(&self.driver, module, &[entry, source, walker].concat())?;
        let (stale, stale_vectors) = (totals.stale().address(), (totals.take_stale_bytes() / 16) as u32);
        let launched = self.driver.launch(kernel, plan.shape, &Job { stale, stale_vectors, ..job });
        launched.inspect_err(|_| totals.distrust_stale())?;
        if plan.parks {
            let kernel = self.kernels.get(&self.driver, module, "merge_parked")?;
            self.driver.launch(kernel, Shape::plain(slice_slots / PARKED_SLOTS_PER_BLOCK, MOST_THREADS), &job)?;
        }
        match &channels[plan.lanes..] {
            [] => Ok(plan.strategy),
            rest => self.count_lanes(Lanes { offset: lanes.offset + job.slots as usize, ..lanes }, samples, area, rest),
        }
    }
}

/// Some of a group's lanes, and where their totals lie.
#[derive(Clone, Copy)]
struct Lanes<'a> {
    work: Work,
    group: &'a Group<'a>,
    table: KernelTable,
    offset: usize,
    layer_slots: usize,
}

impl Lanes<'_> {
    fn load(&self, samples: Samples, area: Rect, channels: &[usize]) -> Load {
        let all = Walk::new(samples, area, channels);
        Load {
            slots: self.group.table().slots(),
            lanes: channels.len(),
            pixels: area.pixels() as usize,
            vectors: all.vectors(),
            group_vectors: all.group_vectors as usize,
            is_plain: all.is_plain(),
            layers: samples.geometry.pages,
            guide_words: self.table.guide_words(),
        }
    }
}
