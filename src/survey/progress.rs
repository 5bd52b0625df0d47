//! How far a survey is.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use crate::{Error, Result};

/// Shared between a survey and whoever watches it.
#[derive(Debug, Default)]
pub struct Progress {
    files_done: AtomicUsize,
    pixels_read: AtomicU64,
    pixels_in_a_pass: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// The files that are behind the survey. A pool starts again from 0 with each pass.
    pub fn files_done(&self) -> usize {
        self.files_done.load(Relaxed)
    }

    /// For a survey of one file, how many times over it has been read: 1.5 is halfway through a second pass.
    pub fn passes(&self) -> f64 {
        self.pixels_read.load(Relaxed) as f64 / self.pixels_in_a_pass.load(Relaxed).max(1) as f64
    }

    /// Makes the survey end with [`Error::Cancelled`], within a chunk of each open file.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(super) fn set_files_done(&self, files: usize) {
        self.files_done.store(files, Relaxed);
    }

    pub(super) fn expect_pixels(&self, pixels: u64) {
        self.pixels_in_a_pass.store(pixels, Relaxed);
    }

    pub(super) fn add_pixels(&self, pixels: u64) -> Result<()> {
        self.pixels_read.fetch_add(pixels, Relaxed);
        self.check()
    }
}
