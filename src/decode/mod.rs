//! Image files, read as their stored values.
//!
//! A format's module reads the headers and says where the rows are and how they are packed. What
//! turns rows into chunks, on how many threads and in how much memory, is shared, in `stream`.

mod animation;
#[cfg(feature = "avif")]
mod avif;
mod bitmaps;
mod channels;
mod codecs;
#[cfg(feature = "dicom")]
mod dicom;
#[cfg(feature = "exr")]
mod exr;
mod fault;
mod fits;
mod gif;
mod identify;
mod input;
mod jpeg;
#[cfg(feature = "jpeg-2000")]
mod jpeg_2000;
#[cfg(feature = "jpeg-xl")]
mod jpeg_xl;
mod npy;
mod page;
mod png;
mod pnm;
mod stream;
mod tiff;
mod webp;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use self::identify::{HEAD_BYTES, identify};
use self::input::Input;
use self::page::{GuardedPage, Stack};
use crate::Result;
use crate::error::refuse;
use crate::image::Source;

/// The usual endings of the names of files that can be read, for a file dialog's filter.
pub const EXTENSIONS: &[&str] = &[
    "apng", "avif", "bmp", "btf", "dcm", "dicom", "exr", "fit", "fits", "fts", "fz", "gif", "hdr", "j2c", "j2k",
    "jfif", "jp2", "jpeg", "jpg", "jxl", "npy", "pam", "pbm", "pfm", "pgm", "png", "pnm", "ppm", "qoi", "tga", "tif",
    "tiff", "webp",
];

/// An open image file: one page or a stack of them.
pub struct ImageFile {
    format: &'static str,
    stack: Stack,
}

impl ImageFile {
    /// Opens a file and reads its headers. The format is chosen by content, not by name.
    /// What comes from a pipe is kept in a temporary file, since it may be read more than once.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.is_file() { Self::from_input(Input::from_file(file)?) } else { Self::from_stream(file) }
    }

    /// Opens a file that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::from_input(bytes.into())
    }

    fn from_stream(mut stream: impl Read) -> Result<Self> {
        let head = read_head(&mut stream)?;
        // An endless stream that is no image must not fill the disk.
        identify(&head)?;
        Self::from_input(Input::spool(|file| Ok(io::copy(&mut head.chain(stream), file).map(drop)?))?)
    }

    fn from_input(input: Input) -> Result<Self> {
        let format = identify(&read_head(&mut input.part(0, HEAD_BYTES).reader())?)?;
        let stack = fault::guard(format.name, || (format.open)(input))?;
        Ok(Self { format: format.name, stack })
    }

    /// The format's name, such as "PNG".
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// The number of pages, at least 1. Reduced-resolution copies are not pages.
    pub fn pages(&self) -> usize {
        self.stack.count()
    }

    /// One page, from 0. Its samples are decoded when it is read.
    pub fn page(&self, index: usize) -> Result<Box<dyn Source + '_>> {
        match self.pages() {
            1 if index > 0 => refuse!("there is no page {index}; the file has only page 0"),
            pages if index >= pages => refuse!("there is no page {index}; the file has pages 0 to {}", pages - 1),
            _ => {}
        }
        let page = fault::guard(self.format, || self.stack.page(index))?;
        Ok(Box::new(GuardedPage { format: self.format, page }))
    }
}

impl crate::image::Stack for ImageFile {
    fn pages(&self) -> usize {
        self.pages()
    }

    fn page(&self, index: usize) -> Result<Box<dyn Source + '_>> {
        self.page(index)
    }
}

impl std::fmt::Debug for ImageFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ImageFile").field("format", &self.format).field("pages", &self.pages()).finish()
    }
}

fn read_head(stream: &mut impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}
