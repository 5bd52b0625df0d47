//! A folder as a table: a row for each image, and the histogram of all of them together.

mod listing;
mod table;

use std::path::PathBuf;
use std::sync::Arc;

pub use listing::{Entry, Listing, drawn_outlines};
pub use table::{Column, Order, Table};

use super::model::{Choices, Pin, Same};
use super::work::{Query, Task, Workers};
use crate::Request;
use crate::survey::Progress;

pub struct Folder {
    pub paths: Vec<PathBuf>,
    /// What every row is counted with, and what an image starts with when its row is opened.
    pub choices: Choices,
    pub order: Order,
    pub progress: Arc<Progress>,
    pub listing: Query<(), Listing>,
    pub table: Query<(Same<Listing>, Order), Table>,
    request: Request,
    only_page: Option<usize>,
}

impl Folder {
    /// `request` is that of `choices`, with its region and mask.
    pub fn new(paths: Vec<PathBuf>, choices: Choices, request: Request, only_page: Option<usize>) -> Self {
        let (order, progress, listing, table) = Default::default();
        Self { paths, choices, order, progress, listing, table, request, only_page }
    }

    pub fn poll(&mut self) {
        self.listing.poll();
        self.table.poll();
    }

    /// The rows so far stay.
    pub fn stop(&mut self) {
        self.progress.cancel();
        self.listing.cancel();
    }

    pub fn is_busy(&self) -> bool {
        self.listing.running().is_some() || self.table.running().is_some()
    }

    pub fn ask(&mut self, workers: &Workers) {
        let (paths, request, progress) = (self.paths.clone(), self.request.clone(), self.progress.clone());
        let (page, percentiles) = (self.only_page, self.choices.percentiles.clone());
        self.listing.ask((), &workers.surveyor, move |(), job| {
            Listing::survey(&paths, &request, page, &percentiles, &progress, job.show)
        });
        if let Some(listing) = self.listing.answer().cloned().map(Same) {
            self.table.ask((listing, self.order.clone()), &workers.sorter, |(), job| {
                Ok(Table::new(job.key.0.clone(), &job.key.1))
            });
        }
    }

    /// The pooled histogram, once all files are counted.
    pub fn backdrop(&self) -> Option<Same<Pin>> {
        Some(self.listing.answer()?.pooled.as_ref()?.pin.clone())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
