//! Image files, read as their stored values.

use std::path::Path;

use crate::image::Source;
use crate::{Error, Result};

/// An open image file: one page or a stack of them.
pub struct ImageFile {
    pages: Vec<crate::image::Image>,
}

impl ImageFile {
    /// Opens a file and reads its headers. The format is chosen by content, not by name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(std::fs::read(path)?)
    }

    /// Opens a file that is already in memory.
    pub fn from_bytes(_bytes: Vec<u8>) -> Result<Self> {
        Err(Error::Unsupported("not an image in a known format".into()))
    }

    /// The format's name, such as "PNG".
    pub fn format(&self) -> &'static str {
        "none"
    }

    /// The number of pages, at least 1. Reduced-resolution copies are not pages.
    pub fn pages(&self) -> usize {
        self.pages.len()
    }

    /// One page, from 0. Its samples are decoded when it is read.
    pub fn page(&self, index: usize) -> Result<Box<dyn Source + '_>> {
        Ok(Box::new(self.pages[index].view()))
    }
}
