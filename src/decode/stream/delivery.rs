//! Hands bands of rows to the sink, and spreads that work over threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::packing::{Band, Packing};
use crate::Result;
use crate::decode::fault;
use crate::image::{Chunk, Rect, Sink};

/// The size of a chunk: small enough to be still in a core's own cache when the sink reads it.
pub const BAND_BYTES: usize = 512 << 10;

/// What all threads that decode one page may hold between them.
pub const MEMORY_BUDGET: usize = 96 << 20;

/// Locks a mutex whose data a caught panic leaves usable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many jobs that each hold `bytes` to run at once.
fn jobs_at_once(bytes: usize) -> usize {
    rayon::current_num_threads().min(MEMORY_BUDGET / bytes.max(1)).max(1)
}

/// Runs `job` for each of `0..count`, roughly in order, until one fails. Each holds about `job_bytes`.
pub fn in_parallel(count: usize, job_bytes: usize, job: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    // A small image is done before a pool of threads has started.
    if count <= 1 {
        return (0..count).try_for_each(job);
    }
    let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
    let work = || {
        let jobs = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let outcome = fault::catch(|| jobs.take_while(|&at| at < count && failure.get().is_none()).try_for_each(&job));
        outcome.map_err(|error| failure.set(error)).ok();
    };
    rayon::in_place_scope(|scope| {
        (1..jobs_at_once(job_bytes).min(count)).for_each(|_| scope.spawn(|_| work()));
        work();
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// One reading of a page.
pub struct Delivery<'a> {
    packing: &'a Packing,
    area: Rect,
    sink: &'a Sink<'a>,
    spare: Mutex<Vec<Band>>,
}

impl<'a> Delivery<'a> {
    /// Only what lies in `area` will reach `sink`.
    pub fn new(packing: &'a Packing, area: Rect, sink: &'a Sink<'a>) -> Self {
        Self { packing, area, sink, spare: Mutex::default() }
    }

    /// The rows of a band that is `width` wide.
    pub fn band_rows(&self, width: usize) -> usize {
        (BAND_BYTES / (width * self.packing.pixel_bytes())).max(1)
    }

    /// The memory that such a band takes, with room for its conversion.
    pub fn band_bytes(&self, width: usize) -> usize {
        let copies = if self.packing.convert.is_some() { 8 } else { 2 };
        (self.band_rows(width) * width * self.packing.pixel_bytes()).saturating_mul(copies)
    }

    /// Delivers the pixels of `place`, whose stored rows `fill` writes: those of one plane after another.
    pub fn band(&self, place: Rect, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        self.hand_over(self.filled(place, fill)?, place)
    }

    /// Delivers `place` from the top down, band after band.
    pub fn bands(&self, place: Rect, mut fill: impl FnMut(&mut [u8]) -> Result<()>) -> Result<()> {
        self.cut(place).try_for_each(|part| self.band(part, &mut fill))
    }

    /// As [`Delivery::bands`], but other threads take over the filled bands while this one fills the next.
    pub fn overlapped(&self, place: Rect, mut fill: impl FnMut(&mut [u8]) -> Result<()>) -> Result<()> {
        if place.height <= 2 * self.band_rows(place.width) {
            return self.bands(place, fill);
        }
        let most_waiting = 2 * (jobs_at_once(2 * self.band_bytes(place.width)) - 1);
        let (waiting, failure) = (AtomicUsize::new(0), OnceLock::new());
        let finish = |band, part| {
            fault::catch(|| self.hand_over(band, part)).map_err(|error| failure.set(error)).ok();
            waiting.fetch_sub(1, Ordering::Relaxed);
        };
        rayon::in_place_scope(|scope| {
            self.cut(place).take_while(|_| failure.get().is_none()).try_for_each(|part| -> Result<()> {
                let band = self.filled(part, &mut fill)?;
                // When the others fall behind, helping them bounds the memory and never blocks.
                match waiting.fetch_add(1, Ordering::Relaxed) < most_waiting {
                    true => scope.spawn(move |_| finish(band, part)),
                    false => finish(band, part),
                }
                Ok(())
            })
        })?;
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn cut(&self, place: Rect) -> impl Iterator<Item = Rect> {
        place.parts(self.band_rows(place.width) * place.width)
    }

    fn filled(&self, place: Rect, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Band> {
        let mut band = lock(&self.spare).pop().unwrap_or_default();
        fill(band.stored.take(self.packing.stored_bytes(place.width, place.height))?)?;
        Ok(band)
    }

    fn hand_over(&self, mut band: Band, place: Rect) -> Result<()> {
        if let Some(wanted) = place.intersect(self.area) {
            let view = self.packing.unpack(&mut band, place.width, place.height)?;
            (self.sink)(Chunk { x: wanted.x, y: wanted.y, view: view.crop(wanted.within(place)) })?;
        }
        lock(&self.spare).push(band);
        Ok(())
    }
}
