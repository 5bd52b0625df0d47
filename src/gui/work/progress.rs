//! How far a job has come, and whether anyone still wants it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::image::{Source, Watched};
use crate::{Error, Result};

pub struct Progress {
    started: Instant,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: Mutex<bool>,
    cancellation: Condvar,
}

impl Progress {
    pub fn new() -> Self {
        let (done, total, cancelled, cancellation) = Default::default();
        Self { started: Instant::now(), done, total, cancelled, cancellation }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Starts a stage of `total` steps.
    pub fn begin(&self, total: u64) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    pub fn advance(&self, steps: u64) -> Result<()> {
        self.done.fetch_add(steps, Relaxed);
        self.check()
    }

    /// The share of the current pass that is done, if the job counts its steps.
    pub fn fraction(&self) -> Option<f32> {
        let total = self.total.load(Relaxed);
        Some(self.done.load(Relaxed).checked_rem(total)? as f32 / total as f32)
    }

    pub fn cancel(&self) {
        *self.cancelled.lock().unwrap_or_else(PoisonError::into_inner) = true;
        self.cancellation.notify_all();
    }

    pub fn check(&self) -> Result<()> {
        if *self.cancelled.lock().unwrap_or_else(PoisonError::into_inner) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Waits, so that work which is soon replaced is never begun.
    pub fn pause(&self, time: Duration) -> Result<()> {
        let cancelled = self.cancelled.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.cancellation.wait_timeout_while(cancelled, time, |cancelled| !*cancelled));
        self.check()
    }

    /// Runs `work` on a source whose reading moves this on, and stops once this is cancelled.
    pub fn watching<T>(
        &self,
        source: &dyn Source,
        pixels: u64,
        work: impl FnOnce(&dyn Source) -> Result<T>,
    ) -> Result<T> {
        self.begin(pixels);
        work(&Watched::new(source, |pixels| self.advance(pixels)))
    }
}
