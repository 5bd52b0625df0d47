//! One open image: the user's choices for it, and the answers that follow from them.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::Context;

use super::{Choices, Input, Page, Pin, PlotTab, Same, Samples, Settings, Subject};
use crate::bench::Sweep;
use crate::decode::ImageFile;
use crate::gui::chart::Span;
use crate::gui::picture::{Framing, Picture, PictureRequest, Viewport};
use crate::gui::theme::Palette;
use crate::gui::work::{
    Measurement, Query, Question, Scope, ScopeImage, ScopeKind, Standings, SweepPoint, Task, Workers,
};
use crate::image::{Image, Mask, Number, Role};
use crate::request::{Channel, Percentile, Range, Signal};
use crate::{Described, Device, Request, Strategy};

/// With more channels than this and none chosen, the first three are plotted.
const MOST_DEFAULT_CHANNELS: usize = 16;

/// The names of the tasks that take times.
pub const LAB_TASKS: [&str; 3] = ["Racing", "Sweeping", "Timing"];

#[derive(Default)]
pub struct Answers {
    /// For a page number and a revision.
    pub page: Query<(usize, u32), Page>,
    pub mask: Query<(PathBuf, u32), Mask>,
    pub measurement: Query<Question, Measurement>,
    pub statistics: Query<(Subject, Vec<Percentile>), Arc<Described>>,
    pub picture: Query<PictureRequest, Picture>,
    pub scope: Query<Scope, ScopeImage>,
    /// For the device and strategy that the user has chosen.
    pub timing: Query<(Subject, (Device, Strategy)), Standings>,
    pub race: Query<Subject, Standings>,
    pub sweep: Query<Sweep, Vec<SweepPoint>>,
}

pub struct Document {
    pub id: u64,
    /// Whether it was opened from the folder's table.
    pub is_surveyed: bool,
    pub input: Input,
    pub choices: Choices,
    pub viewport: Viewport,
    pub answers: Answers,
    /// Raised to read the file again.
    revision: u32,
}

/// What the whole window asks of the document on screen in this frame.
pub struct Wishes<'a> {
    pub ctx: &'a Context,
    pub settings: &'a Settings,
    pub device: Device,
    pub strategy: Strategy,
    pub pins: Vec<Same<Pin>>,
    pub tab: PlotTab,
    pub is_timing_shown: bool,
    /// The part of the image that is in view, if any is.
    pub framing: Option<Framing>,
}

impl Document {
    pub fn new(id: u64, input: Input, choices: Choices) -> Self {
        Self {
            id,
            is_surveyed: false,
            input,
            choices,
            viewport: Viewport::default(),
            answers: Answers::default(),
            revision: 0,
        }
    }

    pub fn page(&self) -> Option<&Arc<Page>> {
        self.answers.page.answer()
    }

    pub fn measurement(&self) -> Option<&Arc<Measurement>> {
        self.answers.measurement.answer()
    }

    /// The statistics of the histograms on screen, never those of an earlier region or page.
    pub fn described(&self) -> Option<&Arc<Described>> {
        let measurement = self.measurement()?;
        let is_current =
            self.answers.statistics.answered().is_some_and(|(subject, _)| *subject == measurement.subject.unbinned());
        measurement.described.as_ref().or(self
            .answers
            .statistics
            .answer()
            .filter(|_| is_current)
            .map(|answer| &**answer))
    }

    /// A pixel's value, unless the page is streamed and that pixel has not been read.
    pub fn value_at(&self, pixel: [usize; 2], signal: Signal) -> Option<Number> {
        let (page, picture) = (self.page()?, self.answers.picture.current());
        let exists = signal.sources().iter().all(|&position| position < page.info.channels.len());
        [&page.overview]
            .into_iter()
            .chain(picture.map(|picture| &picture.patch))
            .filter(|_| exists)
            .find_map(|patch| patch.value(pixel, signal))
    }

    /// The image that the lab can time, and what is counted in it; or why there is none.
    pub fn timeable(&self) -> Result<(Arc<Image>, &Arc<Measurement>), &'static str> {
        let measurement = self.measurement().ok_or("Nothing has been counted yet.")?;
        let Samples::Page(page) = &measurement.subject.samples else {
            return Err("A whole stack is read from its file, so it is not timed. Choose one page.");
        };
        Ok((page.image.clone().ok_or("This image is streamed from its file, so it is not timed.")?, measurement))
    }

    /// Each piece of work, with what to call it while it runs.
    pub fn tasks(&mut self) -> [(&'static str, &mut dyn Task); 9] {
        let Answers { page, mask, measurement, statistics, picture, scope, timing, race, sweep } = &mut self.answers;
        [
            ("Reading", page),
            ("Reading the mask", mask),
            ("Counting", measurement),
            ("Finding statistics", statistics),
            ("Counting", scope),
            ("Racing", race),
            ("Sweeping", sweep),
            ("Drawing", picture),
            ("Timing", timing),
        ]
    }

    pub fn reload(&mut self) {
        self.revision += 1;
    }

    /// Frees the answers, and the page too unless `keep_page`.
    pub fn put_away(&mut self, keep_page: bool) {
        let Answers { page, .. } = std::mem::take(&mut self.answers);
        if keep_page {
            self.answers.page = page;
        }
    }

    pub fn ask_for_page(&mut self, workers: &Workers, settings: &Settings) {
        let (input, hold_limit) = (self.input.clone(), settings.hold_limit_mb.saturating_mul(1_000_000));
        let is_unchanged = self.answers.page.answered().is_some_and(|&(_, revision)| revision == self.revision);
        let file = self.page().filter(|_| is_unchanged).and_then(|page| page.file.clone());
        self.answers.page.ask((self.choices.page, self.revision), &workers.reader, move |(), job| {
            Page::load(&input, file, job.key.0, hold_limit, job.progress)
        });
    }

    /// Starts whatever work the choices call for and that has not been done.
    pub fn ask(&mut self, workers: &Workers, wishes: Wishes<'_>) {
        self.ask_for_page(workers, wishes.settings);
        let Some(page) = self.page().cloned().map(Same) else { return };
        match self.choices.mask_path.clone() {
            Some(path) => self
                .answers
                .mask
                .ask((path, self.revision), &workers.reader, |(), job| Mask::from_stack(&ImageFile::open(&job.key.0)?)),
            None => self.answers.mask.clear(),
        }
        let mask = self.answers.mask.current().cloned();
        // Counts without a mask that was asked for would be wrong, even for a moment.
        if mask.is_some() == self.choices.mask_path.is_some() {
            let question = self.question(&page, mask, &wishes);
            self.answers
                .measurement
                .ask(question, &workers.counter, |counter, job| counter.measure(job.key, job.progress));
        }
        if let Some(framing) = wishes.framing {
            let measurement = self.measurement().map(|measurement| &**measurement);
            let request =
                PictureRequest::new(page.clone(), framing, &self.choices, measurement, Palette::of(wishes.ctx));
            let ctx = wishes.ctx.clone();
            self.answers.picture.ask(request, &workers.painter, move |painter, job| {
                painter.paint(job.key, &ctx, job.progress, job.show)
            });
        }
        if let Some(measurement) = self.measurement().cloned() {
            self.ask_what_follows(&measurement, workers, &wishes);
        }
    }

    fn question(&mut self, page: &Same<Page>, mask: Option<Arc<Mask>>, wishes: &Wishes<'_>) -> Question {
        let choices = &mut self.choices;
        if choices.request.channels.is_empty() && page.info.channels.len() > MOST_DEFAULT_CHANNELS {
            choices.request.channels = ["0", "1", "2"].map(String::from).into();
        }
        let stack = page.file.clone().filter(|file| choices.pool && file.pages() > 1);
        Question {
            page: page.clone(),
            samples: stack.map_or_else(|| Samples::Page(page.clone()), Samples::Stack),
            request: Request { mask, ..choices.request.clone() },
            region: choices.region.clone(),
            mask_path: choices.mask_path.clone(),
            percentiles: choices.percentiles.clone(),
            device: wishes.device,
            strategy: wishes.strategy,
            plot: wishes.settings.plot,
            zoom: choices.zoom,
            selection: choices.selection,
            clipping: choices.show_clipped,
            pins: wishes.pins.clone(),
        }
    }

    fn ask_what_follows(&mut self, measurement: &Arc<Measurement>, workers: &Workers, wishes: &Wishes<'_>) {
        let device = if wishes.strategy == Strategy::Auto { wishes.device } else { measurement.counted.device };
        match self.scope(measurement, device, wishes) {
            Some(scope) => {
                let ctx = wishes.ctx.clone();
                self.answers
                    .scope
                    .ask(scope, &workers.studier, move |counter, job| counter.scope(job.key, &ctx, job.progress));
            }
            None => self.answers.scope.clear(),
        }
        if measurement.described.is_some() {
            self.answers.statistics.clear();
        } else {
            let key = (measurement.subject.unbinned(), self.choices.percentiles.clone());
            self.answers.statistics.ask(key, &workers.studier, move |counter, job| {
                counter.choose(device, Strategy::Auto)?;
                counter.describe(&job.key.0, &job.key.1, job.progress)
            });
        }
        // Timing would take cores from a drag, and be disturbed by any other work.
        let is_dragging = wishes.ctx.input(|input| input.pointer.any_down());
        let is_quiet =
            !is_dragging && self.tasks().iter().all(|(name, task)| *name == "Timing" || task.running().is_none());
        match self.timeable() {
            Ok((image, _)) if is_quiet && wishes.is_timing_shown => {
                let shown = measurement.counted.clone();
                self.answers.timing.ask(
                    (measurement.subject.clone(), (device, wishes.strategy)),
                    &workers.lab,
                    move |lab, job| lab.time(&image, &job.key.0.request, &shown, job.key.1.1, job.progress),
                );
            }
            Ok(_) if self.answers.timing.running().is_some() => {
                self.answers.timing.cancel();
                self.answers.timing.retry();
            }
            Ok(_) => {}
            Err(_) => self.answers.timing.clear(),
        }
    }

    fn scope(&self, measurement: &Measurement, device: Device, wishes: &Wishes<'_>) -> Option<Scope> {
        let (page, unbinned) = (Same(self.page()?.clone()), measurement.subject.unbinned().request);
        let (kind, request) = match wishes.tab {
            PlotTab::Histogram => return None,
            PlotTab::Waveform => {
                let ranges = vec![Span::of(&measurement.counted).into()];
                (ScopeKind::Waveform { parade: wishes.settings.plot.parade }, Request { ranges, ..unbinned })
            }
            PlotTab::Joint => {
                let channels = self.joint_channels()?;
                let chosen = self.choices.request.ranges.first().copied();
                let range = |name: &String| match Channel::find(name, &page.info) {
                    Ok(channel) if !channel.has_own_scale() && chosen.is_some() => chosen.unwrap_or(Range::Auto),
                    Ok(channel) if channel.defaults_to_declared_range() => Range::Full,
                    _ => Range::Auto,
                };
                (
                    ScopeKind::Joint,
                    Request { ranges: channels.iter().map(range).collect(), channels: channels.into(), ..unbinned },
                )
            }
        };
        Some(Scope { page, request, kind, device, palette: Palette::of(wishes.ctx) })
    }

    /// `None` for an image with only one channel.
    pub fn joint_channels(&self) -> Option<[String; 2]> {
        let info = &self.page()?.info;
        let mut usable = Channel::available(info).into_iter().filter(|channel| channel.role != Role::PaletteIndex);
        let mut next = || usable.next().map(|channel| super::choices::selector(&channel, info));
        self.choices.joint.clone().or_else(|| Some([next()?, next()?]))
    }

    pub fn start_race(&mut self, workers: &Workers) {
        let Ok((image, measurement)) = self.timeable() else { return };
        let subject = measurement.subject.clone();
        self.answers.race.clear();
        self.answers
            .race
            .ask(subject, &workers.lab, move |lab, job| lab.race(&image, &job.key.request, job.progress, job.show));
    }

    pub fn start_sweep(&mut self, sweep: Sweep, workers: &Workers) {
        let Ok((image, measurement)) = self.timeable() else { return };
        let request = measurement.subject.request.clone();
        self.answers.sweep.clear();
        self.answers
            .sweep
            .ask(sweep, &workers.lab, move |lab, job| lab.sweep(sweep, &image, &request, job.progress, job.show));
    }
}
