//! Which samples are counted, and how.

use super::{Page, Same};
use crate::decode::ImageFile;
use crate::gui::chart::Span;
use crate::gui::work::Progress;
use crate::image::{Source, Stack};
use crate::{Engine, Request, Result};

#[derive(Clone, PartialEq)]
pub enum Samples {
    Page(Same<Page>),
    /// All pages of a file together.
    Stack(Same<ImageFile>),
}

impl Samples {
    pub fn keep_on(&self, engine: &mut Engine) -> Result<()> {
        match self {
            Self::Page(page) => page.image.iter().try_for_each(|image| engine.keep(image)),
            Self::Stack(_) => Ok(()),
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Subject {
    pub samples: Samples,
    pub request: Request,
}

impl Subject {
    pub fn with(&self, request: Request) -> Self {
        Self { samples: self.samples.clone(), request }
    }

    /// The same channels and pixels, in default bins.
    pub fn unbinned(&self) -> Self {
        let Request { region, nodata, skip_transparent, .. } = self.request;
        let (channels, mask) = (self.request.channels.clone(), self.request.mask.clone());
        self.with(Request { channels, region, mask, nodata, skip_transparent, ..Request::default() })
    }

    /// The same channels and pixels, with one bin for all values of `span`. It is empty if `span` is reversed.
    pub fn in_one_bin(&self, span: Span) -> Self {
        let open_end = span.high < span.low;
        let edges = Some(vec![span.low, if open_end { span.low } else { span.high }]);
        self.with(Request { edges, open_end, ..self.unbinned().request })
    }
}

/// A file whose pages report progress as they are opened.
pub struct WatchedStack<'a>(&'a ImageFile, &'a Progress);

impl Same<ImageFile> {
    pub fn watched<'a>(&'a self, progress: &'a Progress) -> WatchedStack<'a> {
        progress.begin(self.pages() as u64);
        WatchedStack(self, progress)
    }
}

impl Stack for WatchedStack<'_> {
    fn pages(&self) -> usize {
        self.0.pages()
    }

    fn page(&self, index: usize) -> Result<Box<dyn Source + '_>> {
        self.1.advance(1)?;
        self.0.page(index)
    }
}
