//! Several images: the pages of a stack, and the stacks of a pool.

use std::borrow::Cow;

use super::{Image, ImageInfo, Rect, Sink, Source};
use crate::error::refuse;
use crate::{Error, Result};

/// Pages that are opened one by one: those of a file, or a list of images or views.
pub trait Stack: Sync {
    /// The number of pages.
    fn pages(&self) -> usize;

    /// One page, from 0.
    fn page(&self, index: usize) -> Result<Box<dyn Source + '_>>;
}

impl<S: Source> Stack for Vec<S> {
    fn pages(&self) -> usize {
        self.len()
    }

    fn page(&self, index: usize) -> Result<Box<dyn Source + '_>> {
        match self.get(index) {
            Some(source) => Ok(Box::new(source)),
            None => refuse!("there is no page {index} among {}", self.len()),
        }
    }
}

impl<S: Stack + ?Sized> Stack for &S {
    fn pages(&self) -> usize {
        (**self).pages()
    }

    fn page(&self, index: usize) -> Result<Box<dyn Source + '_>> {
        (**self).page(index)
    }
}

impl<S: Source + ?Sized> Source for &S {
    fn info(&self) -> Cow<'_, ImageInfo> {
        (**self).info()
    }

    fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        (**self).read(area, sink)
    }

    fn as_image(&self) -> Option<&Image> {
        (**self).as_image()
    }

    fn is_streamed(&self) -> bool {
        (**self).is_streamed()
    }

    fn is_uncompressed(&self) -> bool {
        (**self).is_uncompressed()
    }

    fn decoder_bytes(&self) -> u64 {
        (**self).decoder_bytes()
    }
}

/// Stacks that are counted as one. Any [`Stack`] is a pool with one member.
pub trait Pool: Sync {
    /// The number of stacks.
    fn members(&self) -> usize;

    /// Opens one stack. It is asked for again in each pass.
    fn open(&self, member: usize) -> Result<Box<dyn Stack + '_>>;

    /// Called when a member cannot be read or pooled. `Ok` leaves all of it out; an error ends the work.
    fn leave_out(&self, _member: usize, why: Error) -> Result<()> {
        Err(why)
    }
}

impl<S: Stack> Pool for S {
    fn members(&self) -> usize {
        1
    }

    fn open(&self, _member: usize) -> Result<Box<dyn Stack + '_>> {
        Ok(Box::new(self))
    }
}
