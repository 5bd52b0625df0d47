//! One file of a survey.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Progress;
use crate::Result;
use crate::decode::ImageFile;
use crate::export::Origin;
use crate::image::{Source, Stack, Watched};
use crate::parallel::{Budget, Share};

/// For the files that are open at once. Some formats, DICOM among them, are read into memory when opened.
static OPEN_FILES: Budget = Budget::new(1 << 30);

/// The chosen pages of a file, as a [`Stack`] whose reading shows in the survey's progress.
#[derive(Debug)]
pub struct OpenFile<'a> {
    file: Arc<ImageFile>,
    path: PathBuf,
    chosen: Range<usize>,
    progress: &'a Progress,
    _memory: Share<'static>,
}

impl<'a> OpenFile<'a> {
    pub(super) fn new(
        open: impl FnOnce(&Path) -> Result<Arc<ImageFile>>,
        path: PathBuf,
        page: Option<usize>,
        progress: &'a Progress,
    ) -> Result<Self> {
        let _memory = OPEN_FILES.take(path.metadata().map_or(0, |file| file.len()));
        let file = open(&path)?;
        let chosen = match page {
            Some(page) => ImageFile::page(&file, page).map(|_| page..page + 1)?,
            None => 0..file.pages(),
        };
        Ok(Self { file, path, chosen, progress, _memory })
    }

    /// Where page `index` of this stack is in the file.
    pub fn origin(&self, index: usize) -> Origin {
        Origin { file: self.path.clone(), page: Some(self.chosen.start + index), pages: self.file.pages() }
    }
}

impl Stack for OpenFile<'_> {
    fn pages(&self) -> usize {
        self.chosen.len()
    }

    fn page(&self, index: usize) -> Result<Box<dyn Source + '_>> {
        let page = self.file.page(self.chosen.start + index)?;
        self.progress.expect_pixels(page.info().bounds().pixels().saturating_mul(self.chosen.len() as u64));
        Ok(Box::new(Watched::new(page, |pixels| self.progress.add_pixels(pixels))))
    }
}
