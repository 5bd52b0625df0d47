//! Where a result came from.

use std::path::PathBuf;

use super::{FORMAT_VERSION, text};

/// The file and page that a result is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The path as it was given.
    pub file: PathBuf,
    /// The page, from 0; `None` for pages that were pooled.
    pub page: Option<usize>,
    /// The pages in the file, or in the pool.
    pub pages: usize,
}

/// The fields that every JSON result opens with.
#[derive(serde::Serialize)]
pub(super) struct Heading {
    format_version: u32,
    file: String,
    page: Option<usize>,
    pages: usize,
}

impl Origin {
    /// The origin of pages from several files, counted as one.
    pub fn pooled(pages: usize) -> Self {
        Self { file: "(pooled)".into(), page: None, pages }
    }

    pub(super) fn heading(&self) -> Heading {
        let file = text::path_text(&self.file);
        Heading { format_version: FORMAT_VERSION, file, page: self.page, pages: self.pages }
    }

    /// The `file` and `page` cells of a CSV row.
    pub(super) fn cells(&self) -> [String; 2] {
        [text::path_cell(&self.file), text::cell(self.page)]
    }
}
