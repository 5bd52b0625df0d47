//! An image that is held whole in memory.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use super::{Chunk, ImageInfo, Layout, Rect, Sample, Sink, Source, View, with_sample_type};
use crate::error::refuse;
use crate::{Error, Result};

/// Samples with no padding, and what is known about them.
pub struct Image {
    info: ImageInfo,
    layout: Layout,
    samples: Box<dyn Bytes>,
}

trait Bytes: Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: Sample> Bytes for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

impl Image {
    /// Takes over interleaved samples.
    pub fn interleaved<T: Sample>(info: ImageInfo, samples: Vec<T>) -> Result<Self> {
        let layout = View::interleaved(&samples, info.width, info.height, info.channels.len())?.layout();
        Self::with_layout(info, layout, samples)
    }

    /// Takes over samples that lie one whole channel after another.
    pub fn planar<T: Sample>(info: ImageInfo, samples: Vec<T>) -> Result<Self> {
        let layout = View::planar(&samples, info.width, info.height, info.channels.len())?.layout();
        Self::with_layout(info, layout, samples)
    }

    fn with_layout<T: Sample>(info: ImageInfo, layout: Layout, samples: Vec<T>) -> Result<Self> {
        if info.sample_type != T::TYPE {
            refuse!("the image is described as {}, but its samples are {}", info.sample_type, T::TYPE);
        }
        Ok(Self { info, layout, samples: Box::new(samples) })
    }

    /// Reads all of `source` into memory, interleaved. It refuses what the free memory cannot hold.
    pub fn read(source: &dyn Source) -> Result<Self> {
        let info = source.info().into_owned();
        ensure_fits_in_memory(info.bytes())?;
        with_sample_type!(info.sample_type, T => {
            let samples = assemble::<T>(source, &info)?;
            Self::interleaved(info, samples)
        })
    }

    /// Its size, sample type and channels.
    pub fn info(&self) -> &ImageInfo {
        &self.info
    }

    /// Its samples.
    pub fn view(&self) -> View<'_> {
        let ImageInfo { width, height, sample_type, .. } = self.info;
        View::from_bytes(self.samples.bytes(), sample_type, width, height, self.info.channels.len(), self.layout)
            .expect("the layout was checked when the image was made")
    }
}

fn assemble<T: Sample>(source: &dyn Source, info: &ImageInfo) -> Result<Vec<T>> {
    // Zeroed pages are mapped only when written, so a header that lies about its size costs nothing.
    let mut samples = bytemuck::try_zeroed_vec::<T>(info.bytes() as usize / size_of::<T>())
        .map_err(|()| too_large(info.bytes(), "more than can be allocated"))?;
    let channels = info.channels.len();
    let row_length = info.width * channels;
    let band_rows = info.height.div_ceil(1024).max(1);
    let bands: Vec<_> = samples.chunks_mut((band_rows * row_length).max(1)).map(Mutex::new).collect();
    source.read(info.bounds(), &|chunk| {
        let Some(Chunk { x, y, view }) = chunk.crop(info.bounds()) else { return Ok(()) };
        for row in 0..view.height() {
            let mut band = bands[(y + row) / band_rows].lock().unwrap_or_else(PoisonError::into_inner);
            let target = &mut band[(y + row) % band_rows * row_length + x * channels..][..view.width() * channels];
            if view.pixel_stride() == channels {
                target.copy_from_slice(bytemuck::cast_slice(view.row_bytes(row, 0)));
                continue;
            }
            for channel in 0..channels {
                let plane: &[T] = bytemuck::cast_slice(view.row_bytes(row, channel));
                target.chunks_exact_mut(channels).zip(plane).for_each(|(pixel, &sample)| pixel[channel] = sample);
            }
        }
        Ok(())
    })?;
    drop(bands);
    Ok(samples)
}

/// Refuses, naming the limit, if holding `bytes` would take more than the memory that is free.
pub fn ensure_fits_in_memory(bytes: u64) -> Result<()> {
    // Asking the system costs more than a small image takes to count.
    if bytes <= 64 << 20 {
        return Ok(());
    }
    let Ok(mut system) = sysinfo::System::new() else { return Ok(()) };
    system.refresh_memory();
    let in_container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let free = system.available_memory().min(in_container.unwrap_or(u64::MAX));
    if bytes > free {
        return Err(too_large(bytes, &format!("the limit is the free memory, {} MB", free / 1_000_000)));
    }
    Ok(())
}

fn too_large(bytes: u64, limit: &str) -> Error {
    Error::Limit(format!("holding this image whole takes {} MB; {limit}", bytes / 1_000_000))
}

impl Source for Image {
    fn info(&self) -> Cow<'_, ImageInfo> {
        Cow::Borrowed(&self.info)
    }

    fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        self.view().read(area, sink)
    }

    fn as_image(&self) -> Option<&Image> {
        Some(self)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Image").field("info", &self.info).finish_non_exhaustive()
    }
}
