//! The rows of a folder so far.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::gui::model::{Pin, Same};
use crate::image::{Pool, Role, SampleType};
use crate::request::{Bins, Percentile};
use crate::stats::{Norm, Outline};
use crate::survey::{Files, Progress, Row, Survey};
use crate::{Described, Engine, Error, Request, Result};

const REFRESH_TIME: Duration = Duration::from_millis(200);

/// The bins in which a pool of samples wider than 16 bits is kept.
const POOLED_BINS: usize = 512;

#[derive(Clone)]
pub struct Entry {
    pub path: Arc<Path>,
    /// The path from the surveyed folder on, and the page if there are several.
    pub name: Arc<str>,
    /// A file that cannot be read has the reason instead.
    pub row: Result<Arc<Row>, Arc<str>>,
    /// Why it stands out; empty for most.
    pub flags: String,
}

#[derive(Clone, Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    pub norm: Norm,
    /// What the small histograms of each sample type span together, so that they can be compared by eye.
    pub outline_ranges: HashMap<SampleType, [f64; 2]>,
    pub files: Arc<Files>,
    /// Whether every file has its rows, so that only pooling is left.
    pub is_complete: bool,
    pub pooled: Option<Pooled>,
}

#[derive(Clone)]
pub struct Pooled {
    pub pin: Same<Pin>,
    pub described: Described,
    /// The files that are damaged or unlike the first.
    pub left_out: usize,
}

impl Listing {
    /// Surveys `paths`, and shows the listing now and then as it grows.
    pub fn survey(
        paths: &[PathBuf],
        request: &Request,
        page: Option<usize>,
        percentiles: &[Percentile],
        progress: &Progress,
        show: &dyn Fn(Self),
    ) -> Result<Self> {
        let files = Arc::new(Files::find(paths));
        // Decoding outweighs counting, and only the CPU works on several files at once.
        let (survey, mut engine) = (Survey { files: &files, page, progress }, Engine::cpu());
        let (mut listing, mut due) = (Self { files: files.clone(), ..Self::default() }, Instant::now());
        let outcome = survey.rows(&mut engine, request, percentiles, |path, rows| {
            listing.add(path, paths.first().filter(|_| paths.len() == 1), rows);
            if Instant::now() >= due {
                let start = Instant::now();
                show(listing.judged());
                // A long listing is renewed less often, so that renewing stays a small part of the work.
                due = Instant::now() + REFRESH_TIME.max(start.elapsed() * 10);
            }
            Ok(())
        });
        listing = Self { is_complete: outcome.is_ok(), ..listing.judged() };
        show(listing.clone());
        outcome?;
        if listing.rows().next().is_some() {
            listing.pooled = Some(pool(&survey, &mut engine, request, percentiles)?);
        }
        Ok(listing)
    }

    fn add(&mut self, path: &Path, root: Option<&PathBuf>, rows: Result<Vec<Row>>) {
        let name = root
            .and_then(|root| path.strip_prefix(root).ok())
            .unwrap_or(path)
            .to_string_lossy()
            .replace(char::is_control, " ");
        for row in rows.iter().flatten() {
            for [low, high] in drawn_outlines(row).map(|(_, outline)| outline.range) {
                let all = self.outline_ranges.entry(row.described.shape.sample_type).or_insert([low, high]);
                *all = [all[0].min(low), all[1].max(high)];
            }
        }
        let path: Arc<Path> = path.into();
        let entry = |name: String, row| Entry { path: path.clone(), name: name.into(), row, flags: String::new() };
        match rows {
            Ok(rows) => self.entries.extend(rows.into_iter().map(|row| {
                let page = row.origin.page.filter(|_| row.origin.pages > 1);
                entry(page.map_or(name.clone(), |page| format!("{name}, page {page}")), Ok(row.into()))
            })),
            Err(Error::Cancelled) => {}
            Err(why) => self.entries.push(entry(name, Err(why.to_string().into()))),
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.entries.iter().filter_map(|entry| entry.row.as_deref().ok())
    }

    /// A copy in which each row is flagged against all rows so far.
    fn judged(&self) -> Self {
        let mut judged = Self { norm: Row::norm_of(self.rows()), ..self.clone() };
        for entry in &mut judged.entries {
            entry.flags = match &entry.row {
                Ok(row) => {
                    judged.norm.flags(&row.traits).iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
                }
                Err(why) => format!("unreadable: {why}"),
            };
        }
        judged
    }
}

/// The small histograms that a row shows, with their channels' positions.
pub fn drawn_outlines(row: &Row) -> impl Iterator<Item = (usize, &Outline)> {
    let outlines = row.described.channels.iter().map(|channel| &channel.outline).enumerate();
    outlines.filter(|(_, outline)| outline.role != Role::Alpha && !outline.bars.is_empty()).take(3)
}

fn pool(survey: &Survey<'_>, engine: &mut Engine, request: &Request, percentiles: &[Percentile]) -> Result<Pooled> {
    let left_out = AtomicUsize::new(0);
    let work = |pool: &dyn Pool| {
        if let Some(table) = engine.tabulate_pooled(pool, request)? {
            return Ok((table.describe(percentiles)?, Pin::backdrop(table.count(request)?, Some(table))));
        }
        let counted =
            engine.count_pooled(pool, &Request { bins: vec![Bins::Count(POOLED_BINS)], ..request.clone() })?;
        // Each call finds the same unfit files again.
        left_out.store(0, Ordering::Relaxed);
        Ok((engine.describe_pooled(pool, request, percentiles)?, Pin::backdrop(counted, None)))
    };
    let (_, (described, pin)) = survey.pooled(work, |_, _| _ = left_out.fetch_add(1, Ordering::Relaxed))?;
    Ok(Pooled { pin: Same::new(pin), described, left_out: left_out.into_inner() })
}
