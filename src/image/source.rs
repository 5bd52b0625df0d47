//! Anything that can hand over its samples in chunks, as often as asked: a view, an image, a file's page.

use std::borrow::Cow;
use std::ops::Deref;

use super::{Image, ImageInfo, Rect, View};
use crate::Result;

/// A rectangle of an image, with all its channels.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    /// The image column of the view's first pixel.
    pub x: usize,
    /// The image row of the view's first pixel.
    pub y: usize,
    /// The samples.
    pub view: View<'a>,
}

impl Chunk<'_> {
    /// Where the chunk lies in the image.
    pub fn area(&self) -> Rect {
        Rect::new(self.x, self.y, self.view.width(), self.view.height())
    }

    /// The part inside `area` of the image, if there is one.
    pub fn crop(&self, area: Rect) -> Option<Self> {
        let part = self.area().intersect(area)?;
        Some(Self { x: part.x, y: part.y, view: self.view.crop(part.within(self.area())) })
    }
}

/// Takes chunks, in any order and from any thread. An error from it ends the reading.
pub type Sink<'a> = dyn Fn(Chunk<'_>) -> Result<()> + Sync + 'a;

/// An image that can be counted.
pub trait Source: Sync {
    /// Its size, sample type and channels.
    fn info(&self) -> Cow<'_, ImageInfo>;

    /// Gives `sink` every pixel of `area` exactly once. Chunks may reach outside `area`.
    fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()>;

    /// The image itself, if this is one. It lets an engine recognise an image that it keeps.
    fn as_image(&self) -> Option<&Image> {
        None
    }

    /// Whether reading decodes the samples again each time, so that holding them could pay.
    fn is_streamed(&self) -> bool {
        false
    }

    /// Whether it is streamed from samples that need no decoding, and so reads quicker than a copy is made.
    fn is_uncompressed(&self) -> bool {
        false
    }

    /// About the memory that a reading takes, where that grows with the image.
    fn decoder_bytes(&self) -> u64 {
        0
    }
}

impl Source for View<'_> {
    fn info(&self) -> Cow<'_, ImageInfo> {
        Cow::Owned(ImageInfo::new(self.width(), self.height(), self.sample_type(), self.channels()))
    }

    fn read(&self, _area: Rect, sink: &Sink<'_>) -> Result<()> {
        sink(Chunk { x: 0, y: 0, view: *self })
    }
}

/// A source that reports each chunk once it is done with, for progress and cancelling.
pub struct Watched<P, F> {
    source: P,
    report: F,
}

impl<P: Deref<Target: Source> + Sync, F: Fn(u64) -> Result<()> + Sync> Watched<P, F> {
    /// `report` gets the number of pixels in each chunk, and cancels by returning an error. Work that
    /// takes several passes reports every pixel several times.
    pub fn new(source: P, report: F) -> Self {
        Self { source, report }
    }
}

impl<P: Deref<Target: Source> + Sync, F: Fn(u64) -> Result<()> + Sync> Source for Watched<P, F> {
    fn info(&self) -> Cow<'_, ImageInfo> {
        self.source.info()
    }

    fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        self.source.read(area, &|chunk| {
            sink(chunk)?;
            (self.report)(chunk.area().intersect(area).map_or(0, Rect::pixels))
        })
    }

    fn as_image(&self) -> Option<&Image> {
        self.source.as_image()
    }

    fn is_streamed(&self) -> bool {
        self.source.is_streamed()
    }

    fn is_uncompressed(&self) -> bool {
        self.source.is_uncompressed()
    }

    fn decoder_bytes(&self) -> u64 {
        self.source.decoder_bytes()
    }
}
