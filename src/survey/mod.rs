//! Work over many files: several at once, in a stable order, with one bad file costing only itself.

mod files;
mod open_file;
mod pool;
mod progress;

use std::path::Path;

pub use files::Files;
pub use open_file::OpenFile;
pub use progress::Progress;

use crate::decode::ImageFile;
use crate::engine::{Described, Engine};
use crate::export::{Origin, StatsFormat, StatsRows};
use crate::image::Pool;
use crate::parallel::map_in_order;
use crate::request::{Percentile, Request};
use crate::stats::{Norm, NormSample, Traits};
use crate::{Device, Error, Result};

/// Some files, and which of their pages to look at.
#[derive(Clone, Copy, Debug)]
pub struct Survey<'a> {
    /// The files, in order.
    pub files: &'a Files,
    /// Only this page of each file; `None` for all.
    pub page: Option<usize>,
    /// Shows another thread how far the work is, and lets it cancel.
    pub progress: &'a Progress,
}

/// One page in a survey's table. Each channel's small histogram is its `outline`.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Its file and page.
    pub origin: Origin,
    /// Its statistics.
    pub described: Described,
    /// What [`Norm::flags`] judges it by.
    pub traits: Traits,
}

impl Row {
    /// What is usual among `rows`, which must be in the order in which they came. It looks at a bounded
    /// sample of them, so it can be renewed as more arrive.
    pub fn norm_of<'r>(rows: impl IntoIterator<Item = &'r Self>) -> Norm {
        let mut sample = NormSample::default();
        rows.into_iter().for_each(|row| sample.add(&row.traits));
        sample.norm()
    }

    /// Writes `rows`, flagged against `norm`, as `histoscope stats` does.
    pub fn write_all<'r>(
        out: impl std::io::Write,
        format: StatsFormat,
        rows: impl IntoIterator<Item = &'r Self>,
        norm: &Norm,
    ) -> Result<()> {
        let mut table = StatsRows::new(format);
        rows.into_iter().try_for_each(|row| table.add(&row.origin, &row.described))?;
        table.write(out, Some(norm))
    }
}

impl Survey<'_> {
    /// Hands `consume` the outcome of `work` on each image, in order, until it returns an error or the
    /// survey is cancelled. On the CPU several files are worked on at once, within a memory budget.
    pub fn each_file<T: Send, E: From<Error> + Send>(
        &self,
        engine: &mut Engine,
        work: impl Fn(&mut Engine, &OpenFile<'_>) -> Result<T, E> + Sync,
        mut consume: impl FnMut(&Path, Result<T, E>) -> Result<()>,
    ) -> Result<()> {
        let outcome = |engine: &mut Engine, index: usize| match self.open(index) {
            Ok(file) => Some(work(engine, &file)),
            Err(why) => self.files.fault(index, why).map(|why| Err(why.into())),
        };
        let mut hand_over = |index: usize, outcome: Option<Result<T, E>>| {
            self.progress.check()?;
            self.progress.set_files_done(index + 1);
            outcome.map_or(Ok(()), |outcome| consume(&self.files.path(index), outcome))
        };
        if engine.device() != Device::Cpu {
            return (0..self.files.len()).try_for_each(|index| hand_over(index, outcome(engine, index)));
        }
        let strategy = engine.strategy();
        let on_cpu = |index| match Engine::with_strategy(Device::Cpu, strategy) {
            Ok(mut engine) => outcome(&mut engine, index),
            Err(why) => Some(Err(why.into())),
        };
        map_in_order(self.files.len(), on_cpu, hand_over)
    }

    /// Hands `consume` the rows of each image as it is finished, or why it has none.
    pub fn rows(
        &self,
        engine: &mut Engine,
        request: &Request,
        percentiles: &[Percentile],
        consume: impl FnMut(&Path, Result<Vec<Row>>) -> Result<()>,
    ) -> Result<()> {
        let rows_of = |engine: &mut Engine, file: &OpenFile<'_>| {
            let mut rows = Vec::new();
            engine.describe_each(file, request, percentiles, |index, described| {
                rows.push(Row { origin: file.origin(index), traits: described.traits(), described });
                Ok(())
            })?;
            Ok(rows)
        };
        self.each_file(engine, rows_of, consume)
    }

    /// Gives `work`, such as [`Engine::count_pooled`], all the images as one pool. Each that cannot be
    /// read, or is unlike the first, is left out whole and named to `left_out`.
    pub fn pooled<T>(
        &self,
        work: impl FnOnce(&dyn Pool) -> Result<T>,
        left_out: impl Fn(&Path, Error) + Sync,
    ) -> Result<(Origin, T)> {
        let pool = pool::FilePool::new(*self, &left_out);
        work(&pool).map(|result| (pool.origin(), result))
    }

    fn open(&self, index: usize) -> Result<OpenFile<'_>> {
        let path = self.files.path(index);
        self.progress.check()?;
        OpenFile::new(|path| ImageFile::open(path).map(Into::into), path, self.page, self.progress)
    }
}
