//! An engine, and what it has already found out about the image on screen.

use std::sync::Arc;

use crate::engine::Tabulated;
use crate::gui::model::{Region, Samples, Subject};
use crate::image::{ImageInfo, Mask};
use crate::request::Percentile;
use crate::{Backend, Counted, Described, Device, Engine, Request, Result, Strategy};

use super::Progress;

/// Each value of more 16-bit channels than this would take too much memory to keep.
const MOST_TABULATED_CHANNELS: usize = 64;

pub struct Counter {
    pub(super) engine: Engine,
    choice: (Device, Strategy),
    known: Known,
}

#[derive(Default)]
struct Known {
    /// `None` within, for samples that are too wide to tabulate.
    table: Option<(Subject, Option<Arc<Tabulated>>)>,
    described: Option<(Subject, Vec<Percentile>, Arc<Described>)>,
    /// The counts of this measurement and of the one before it.
    counts: [Vec<(Subject, Arc<Counted>)>; 2],
    shape: Option<(Region, Option<Arc<Mask>>, Arc<Mask>)>,
}

impl Default for Counter {
    fn default() -> Self {
        Self { engine: Engine::cpu(), choice: (Device::Cpu, Strategy::Auto), known: Known::default() }
    }
}

impl Counter {
    /// What is known of a whole stack stays, since it holds no pixels and outlasts a change of page.
    pub fn release(&mut self) {
        let is_of_page = |subject: &Subject| matches!(subject.samples, Samples::Page(_));
        self.known.table.take_if(|known| is_of_page(&known.0));
        self.known.described.take_if(|known| is_of_page(&known.0));
        self.known.counts.iter_mut().for_each(|counts| counts.retain(|known| !is_of_page(&known.0)));
        self.engine.release();
    }

    pub fn choose(&mut self, device: Device, strategy: Strategy) -> Result<()> {
        if self.choice == (device, strategy) {
            return Ok(());
        }
        // The engine of `auto` may turn to the CPU, which that of a named device must not.
        if self.choice.0 == device && device != Device::Auto {
            self.engine.set_strategy(strategy)?;
        } else {
            self.engine = Engine::with_strategy(device, strategy)?;
        }
        (self.choice, self.known) = ((device, strategy), Known::default());
        Ok(())
    }

    /// Forgets the counts that the latest measurement did not use.
    pub(super) fn begin_measurement(&mut self) {
        self.known.counts = [Vec::new(), std::mem::take(&mut self.known.counts[0])];
    }

    /// `request`, narrowed to a drawn region.
    pub(super) fn within(&mut self, region: &Region, request: &Request, info: &ImageInfo) -> Request {
        let is_made = |(made, under, _): &&(Region, _, _)| made == region && *under == request.mask;
        let mask = match (region, self.known.shape.as_ref().filter(is_made)) {
            (Region::Rectangle(_), _) => request.mask.clone(),
            // The engine refuses a mask of another size, which cutting it to shape would hide.
            _ if request
                .mask
                .as_ref()
                .is_some_and(|mask| (mask.width(), mask.height()) != (info.width, info.height)) =>
            {
                request.mask.clone()
            }
            (_, Some((.., mask))) => Some(mask.clone()),
            (_, None) => {
                let mask = Arc::new(region.mask(info.width, info.height, request.mask.as_deref()));
                self.known.shape = Some((region.clone(), request.mask.clone(), mask.clone()));
                Some(mask)
            }
        };
        Request { region: Some(region.bounds()), mask, ..request.clone() }
    }

    /// The count of each value of `subject`, where its channels have at most 16 bits.
    pub(super) fn table(
        &mut self,
        subject: &Subject,
        info: &ImageInfo,
        progress: &Progress,
    ) -> Result<Option<Arc<Tabulated>>> {
        let (subject, engine) = (subject.unbinned(), &mut self.engine);
        let request = &subject.request;
        let mut before = None;
        if let Some((known, table)) = &self.known.table {
            if *known == subject {
                return Ok(table.clone());
            }
            let only_moved = *known == subject.with(Request { region: known.request.region, ..request.clone() });
            before = table
                .as_ref()
                .filter(|_| only_moved)
                .map(|table| (table, known.request.region.unwrap_or(info.bounds())));
        }
        subject.samples.keep_on(engine)?;
        let table = match &subject.samples {
            _ if request.channels_of(info)?.len() > MOST_TABULATED_CHANNELS => None,
            Samples::Page(page) => page.with_source(request, progress, |source| match before {
                Some((table, region)) => engine.tabulate_moved(source, request, table, region),
                None => engine.tabulate(source, request),
            })?,
            Samples::Stack(file) => engine.tabulate_pooled(&file.watched(progress), request)?,
        };
        Ok(self.known.table.insert((subject, table.map(Arc::new))).1.clone())
    }

    fn table_of(&self, subject: &Subject) -> Option<Arc<Tabulated>> {
        self.known.table.as_ref().filter(|(known, _)| *known == subject.unbinned())?.1.clone()
    }

    /// The histograms of `subject`, counted by the chosen strategy itself.
    pub(super) fn count_as_chosen(&mut self, subject: &Subject, progress: &Progress) -> Result<Arc<Counted>> {
        // A table is made by whichever kernel suits it, which must not pass for one that the user named.
        let is_named_kernel = self.choice.1 != Strategy::Auto && self.engine.backend() != Backend::Cpu;
        self.count_from(self.table_of(subject).filter(|_| !is_named_kernel).as_deref(), subject, progress)
    }

    /// The histograms of `subject`, in the quickest way.
    pub(super) fn count(&mut self, subject: &Subject, progress: &Progress) -> Result<Arc<Counted>> {
        self.automatically(|counter| counter.count_from(counter.table_of(subject).as_deref(), subject, progress))
    }

    fn count_from(
        &mut self,
        table: Option<&Tabulated>,
        subject: &Subject,
        progress: &Progress,
    ) -> Result<Arc<Counted>> {
        let (request, engine) = (&subject.request, &mut self.engine);
        let known = self.known.counts.iter().flatten().find(|(known, _)| known == subject);
        let counted = match (known, table, &subject.samples) {
            (Some((_, counted)), ..) => counted.clone(),
            (_, Some(table), _) => table.count(request)?.into(),
            (.., Samples::Page(page)) => {
                page.with_source(request, progress, |source| engine.count(source, request))?.into()
            }
            (.., Samples::Stack(file)) => engine.count_pooled(&file.watched(progress), request)?.into(),
        };
        self.known.counts[0].push((subject.clone(), counted.clone()));
        Ok(counted)
    }

    pub fn describe(
        &mut self,
        subject: &Subject,
        percentiles: &[Percentile],
        progress: &Progress,
    ) -> Result<Arc<Described>> {
        let subject = subject.unbinned();
        if let Some((.., described)) =
            self.known.described.as_ref().filter(|known| known.0 == subject && known.1 == percentiles)
        {
            return Ok(described.clone());
        }
        let (table, request, engine) = (self.table_of(&subject), &subject.request, &mut self.engine);
        subject.samples.keep_on(engine)?;
        let described = match (table, &subject.samples) {
            (Some(table), _) => table.describe(percentiles)?,
            (_, Samples::Page(page)) => {
                page.with_source(request, progress, |source| engine.describe(source, request, percentiles))?
            }
            (_, Samples::Stack(file)) => engine.describe_pooled(&file.watched(progress), request, percentiles)?,
        };
        Ok(self.known.described.insert((subject, percentiles.to_vec(), described.into())).2.clone())
    }

    /// A named kernel may not be able to serve what the window needs besides the user's own request.
    fn automatically<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.engine.set_strategy(Strategy::Auto)?;
        let outcome = work(self);
        self.engine.set_strategy(self.choice.1).and(outcome)
    }
}
