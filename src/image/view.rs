//! A borrowed, strided window on samples: the one form in which counters see an image.

use super::{MAX_CHANNELS, Number, Rect, Sample, SampleType, with_sample_type};
use crate::error::refuse;
use crate::{Error, Result};

/// Where samples lie in a slice. Strides are in samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// A pixel's channels are neighbours.
    Interleaved {
        /// From the start of one row to the start of the next.
        row_stride: usize,
    },
    /// Each channel is a gray image of its own.
    Planar {
        /// From the start of one row to the start of the next.
        row_stride: usize,
        /// From the start of one channel to the start of the next.
        plane_stride: usize,
    },
}

/// Borrowed samples with a size and a layout. Making or cropping one copies nothing.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Aligned for `sample_type`, and long enough for every pixel.
    bytes: &'a [u8],
    sample_type: SampleType,
    width: usize,
    height: usize,
    channels: usize,
    layout: Layout,
}

impl<'a> View<'a> {
    /// A view of interleaved samples with no padding.
    pub fn interleaved<T: Sample>(samples: &'a [T], width: usize, height: usize, channels: usize) -> Result<Self> {
        let row_stride = width.saturating_mul(channels);
        Self::new(samples, width, height, channels, Layout::Interleaved { row_stride })
    }

    /// A view of one whole plane after another, with no padding.
    pub fn planar<T: Sample>(samples: &'a [T], width: usize, height: usize, channels: usize) -> Result<Self> {
        let layout = Layout::Planar { row_stride: width, plane_stride: width.saturating_mul(height) };
        Self::new(samples, width, height, channels, layout)
    }

    /// A view with any layout. It is an error if `samples` is too short for it.
    pub fn new<T: Sample>(
        samples: &'a [T],
        width: usize,
        height: usize,
        channels: usize,
        layout: Layout,
    ) -> Result<Self> {
        Self::from_bytes(bytemuck::cast_slice(samples), T::TYPE, width, height, channels, layout)
    }

    /// As [`View::new`], for native-endian samples whose type is known only at run time.
    pub fn from_bytes(
        bytes: &'a [u8],
        sample_type: SampleType,
        width: usize,
        height: usize,
        channels: usize,
        layout: Layout,
    ) -> Result<Self> {
        if !(1..=MAX_CHANNELS).contains(&channels) {
            return Err(Error::Limit(format!("the image has {channels} channels; the limit is 1 to {MAX_CHANNELS}")));
        }
        let mut view = Self { bytes: &[], sample_type, width, height, channels, layout };
        if width == 0 || height == 0 {
            return Ok(view);
        }
        let reach = |count: usize, stride: usize| (count as u128 - 1) * stride as u128;
        let needed = reach(height, view.row_stride())
            .saturating_add(reach(width, view.pixel_stride()))
            .saturating_add(reach(channels, view.channel_stride()) + 1);
        let given = bytes.len() / sample_type.bytes();
        if needed > given as u128 {
            refuse!("{width} × {height} pixels of {channels} channels need {needed} samples, but there are {given}");
        }
        if !bytes.as_ptr().addr().is_multiple_of(sample_type.bytes()) {
            refuse!("{sample_type} samples must start at a multiple of {} bytes", sample_type.bytes());
        }
        view.bytes = &bytes[..needed as usize * sample_type.bytes()];
        Ok(view)
    }

    /// The type of every sample.
    pub fn sample_type(&self) -> SampleType {
        self.sample_type
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Where the samples lie.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Samples from one row to the next.
    pub fn row_stride(&self) -> usize {
        let (Layout::Interleaved { row_stride } | Layout::Planar { row_stride, .. }) = self.layout;
        row_stride
    }

    /// Samples from one pixel to the next in a row.
    pub fn pixel_stride(&self) -> usize {
        match self.layout {
            Layout::Interleaved { .. } => self.channels,
            Layout::Planar { .. } => 1,
        }
    }

    /// Samples from one channel of a pixel to the next.
    pub fn channel_stride(&self) -> usize {
        match self.layout {
            Layout::Interleaved { .. } => 1,
            Layout::Planar { plane_stride, .. } => plane_stride,
        }
    }

    /// The index in [`View::samples`] of one sample.
    #[inline]
    pub fn index(&self, x: usize, y: usize, channel: usize) -> usize {
        y * self.row_stride() + x * self.pixel_stride() + channel * self.channel_stride()
    }

    /// Everything from the first sample on, padding included.
    ///
    /// # Panics
    /// If `T` is not of the samples' size.
    pub fn samples<T: Sample>(&self) -> &'a [T] {
        assert_eq!(size_of::<T>(), self.sample_type.bytes(), "{} samples read as {}", self.sample_type, T::TYPE);
        if self.bytes.is_empty() { &[] } else { bytemuck::cast_slice(self.bytes) }
    }

    /// As [`View::samples`], in bytes.
    pub(crate) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The bytes of row `y`: of all channels if interleaved, else of the channel `plane`.
    pub(crate) fn row_bytes(&self, y: usize, plane: usize) -> &'a [u8] {
        let size = self.sample_type.bytes();
        &self.bytes[self.index(0, y, plane) * size..][..self.width * self.pixel_stride() * size]
    }

    /// How many unbroken runs of pixels a plane has, and the pixels in each. Rows with no gap between are one.
    pub(crate) fn runs(&self) -> (usize, usize) {
        match self.height == 1 || self.row_stride() == self.width * self.pixel_stride() {
            true => (1, self.width * self.height),
            false => (self.height, self.width),
        }
    }

    /// One stored value, or `None` outside the view.
    pub fn get(&self, x: usize, y: usize, channel: usize) -> Option<Number> {
        (x < self.width && y < self.height && channel < self.channels)
            .then(|| with_sample_type!(self.sample_type, T => self.samples::<T>()[self.index(x, y, channel)].into()))
    }

    /// The part inside `area`.
    ///
    /// # Panics
    /// If `area` reaches outside the view.
    pub fn crop(&self, area: Rect) -> Self {
        assert!(area.fits(self.width, self.height), "{area} is outside {} × {}", self.width, self.height);
        let start = if area.pixels() == 0 { 0 } else { self.index(area.x, area.y, 0) };
        let bytes = &self.bytes[start * self.sample_type.bytes()..];
        Self { bytes, width: area.width, height: area.height, ..*self }
    }
}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "View({} × {} × {} {}, {:?})", self.width, self.height, self.channels, self.sample_type, self.layout)
    }
}
