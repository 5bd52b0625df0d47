//! What a format's module hands back: a stack of pages, each with a way to read it.

use std::borrow::Cow;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::fault::{self, damaged, unsupported};
use super::input::Input;
use super::stream::{Packing, Plain, ensure_room};
use crate::image::{ImageInfo, MAX_CHANNELS, Rect, Sink, Source};
use crate::{Error, Result};

/// A file's pages, each made when it is asked for.
pub struct Stack {
    count: usize,
    page: Box<dyn Fn(usize) -> Result<Page> + Send + Sync>,
}

impl Stack {
    pub fn new(count: usize, page: impl Fn(usize) -> Result<Page> + Send + Sync + 'static) -> Result<Self> {
        if count == 0 {
            unsupported!("the file holds no image");
        }
        Ok(Self { count, page: Box::new(page) })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn page(&self, index: usize) -> Result<Page> {
        (self.page)(index)
    }
}

type ReadFn = dyn Fn(Rect, &Sink<'_>) -> Result<()> + Send + Sync;

/// One image, whose size has been checked.
pub struct Page {
    info: ImageInfo,
    streamed: bool,
    uncompressed: bool,
    decoder_bytes: u64,
    read: Box<ReadFn>,
}

impl Page {
    /// A page that `read` decodes afresh each time. The area that it gets is inside the image, and not empty.
    pub fn streamed(
        info: ImageInfo,
        read: impl Fn(Rect, &Sink<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        check_size(info.width, info.height, info.channels.len())?;
        Ok(Self { info, streamed: true, uncompressed: false, decoder_bytes: 0, read: Box::new(read) })
    }

    /// A page whose rows lie uncompressed in `input`, from `offset` on.
    pub fn plain(info: ImageInfo, packing: Packing, input: &Input, offset: u64) -> Result<Self> {
        let plain = Plain::new(&info, packing, input, offset)?;
        Ok(Self::streamed(info, move |area, sink| plain.read(area, sink))?.uncompressed_if(true))
    }

    /// A page that can only be decoded whole. `decode` gives its rows, which are kept from the first reading on.
    pub fn held(
        info: ImageInfo,
        packing: Packing,
        decode: impl Fn() -> Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let (described, kept) = (info.clone(), OnceLock::new());
        let page = Self::streamed(info, move |area, sink| {
            // Not under a lock: a decoder that waits for other threads may be handed another reading of this page.
            let plain = match kept.get() {
                Some(plain) => plain,
                None => {
                    ensure_room(described.bytes())?;
                    let plain = Plain::new(&described, packing.clone(), &decode()?.into(), 0)?;
                    kept.get_or_init(|| plain)
                }
            };
            plain.read(area, sink)
        })?;
        // Few decoders hold more than three working copies beside their result.
        Ok(Self { streamed: false, decoder_bytes: page.info.bytes().saturating_mul(4), ..page })
    }

    pub fn uncompressed_if(self, uncompressed: bool) -> Self {
        Self { uncompressed, ..self }
    }

    /// Says about how much memory a reading takes, so that not too many run at once.
    pub fn taking(self, decoder_bytes: u64) -> Self {
        Self { decoder_bytes, ..self }
    }
}

/// What the decoders of JPEG XL and JPEG 2000 hold: three copies of the image as floats, and the result.
#[cfg(any(feature = "dicom", feature = "jpeg-2000", feature = "jpeg-xl"))]
pub fn float_decoder_bytes(info: &ImageInfo) -> u64 {
    (info.bounds().pixels() * info.channels.len() as u64).saturating_mul(12 + info.sample_type.bytes() as u64)
}

/// Refuses sizes that no image has, so that products of them cannot overflow later.
pub fn check_size(width: usize, height: usize, channels: usize) -> Result<()> {
    if channels > MAX_CHANNELS {
        return Err(Error::Limit(format!("the image has {channels} channels; the limit is {MAX_CHANNELS}")));
    }
    match width.checked_mul(height).and_then(|pixels| pixels.checked_mul(channels)) {
        Some(0) => unsupported!("the image is empty: {width} × {height} pixels of {channels} channels"),
        Some(samples) if samples <= usize::MAX >> 8 => Ok(()),
        _ => damaged!("it claims {width} × {height} pixels"),
    }
}

/// A page as callers see it: a decoder's faults name the format, and a sink's faults pass unchanged.
pub struct GuardedPage {
    pub format: &'static str,
    pub page: Page,
}

impl Source for GuardedPage {
    fn info(&self) -> Cow<'_, ImageInfo> {
        Cow::Borrowed(&self.page.info)
    }

    fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        let Some(area) = area.intersect(self.page.info.bounds()) else { return Ok(()) };
        let sink_fault = Mutex::new(None);
        let outcome = fault::guard(self.format, || {
            (self.page.read)(area, &|chunk| match fault::with_quiet(false, || sink(chunk)) {
                Ok(Ok(())) => Ok(()),
                fault => {
                    sink_fault.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(fault);
                    Err(Error::Cancelled)
                }
            })
        });
        match sink_fault.into_inner().unwrap_or_else(PoisonError::into_inner) {
            Some(fault) => fault.unwrap_or_else(|payload| std::panic::resume_unwind(payload)),
            None => outcome,
        }
    }

    fn is_streamed(&self) -> bool {
        self.page.streamed
    }

    fn is_uncompressed(&self) -> bool {
        self.page.uncompressed
    }

    fn decoder_bytes(&self) -> u64 {
        self.page.decoder_bytes
    }
}
