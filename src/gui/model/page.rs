//! One page of an image, held whole if it fits and else streamed from its file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Same;
use crate::bench::sample_image;
use crate::decode::ImageFile;
use crate::gui::format;
use crate::gui::picture::Patch;
use crate::gui::work::Progress;
use crate::image::{Image, ImageInfo, Source, ensure_fits_in_memory};
use crate::{Request, Result};

/// Where an image comes from.
#[derive(Clone, PartialEq)]
pub enum Input {
    File(PathBuf),
    Pasted(Same<Image>),
    Sample,
}

impl Input {
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => format::file_name(path),
            Self::Pasted(_) => "Pasted image".into(),
            Self::Sample => "Sample image".into(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }
}

pub struct Page {
    pub file: Option<Same<ImageFile>>,
    pub index: usize,
    pub info: ImageInfo,
    /// `None` for a page that is too large to hold.
    pub image: Option<Arc<Image>>,
    /// The image itself if it is held, else an overview.
    pub overview: Patch,
}

impl Page {
    /// `file` is the input's, if it is open already. A page of more than `hold_limit` bytes is not held.
    pub fn load(
        input: &Input,
        file: Option<Same<ImageFile>>,
        index: usize,
        hold_limit: u64,
        progress: &Progress,
    ) -> Result<Self> {
        let file = match (input, file) {
            (_, Some(file)) => file,
            (Input::File(path), _) => Same::new(ImageFile::open(path)?),
            (Input::Pasted(image), _) => return Ok(Self::held(None, 0, image.0.clone())),
            (Input::Sample, _) => return Ok(Self::held(None, 0, sample_image().into())),
        };
        let source = file.page(index)?;
        let info = source.info().into_owned();
        // Half the free memory is left to everything else.
        let fits = info.bytes() <= hold_limit && ensure_fits_in_memory(info.bytes().saturating_mul(2)).is_ok();
        progress.watching(&*source, info.bounds().pixels(), |watched| {
            if fits || !source.is_streamed() {
                return Ok(Self::held(Some(file.clone()), index, Image::read(watched)?.into()));
            }
            let overview = Patch::read(watched, info.bounds(), 1)?;
            Ok(Self { file: Some(file.clone()), index, info: info.clone(), image: None, overview })
        })
    }

    fn held(file: Option<Same<ImageFile>>, index: usize, image: Arc<Image>) -> Self {
        Self { file, index, info: image.info().clone(), overview: Patch::whole(image.clone()), image: Some(image) }
    }

    pub fn pages(&self) -> usize {
        self.file.as_ref().map_or(1, |file| file.pages())
    }

    /// Runs `work` on the samples. Only a streamed page reports progress and can be cancelled midway.
    pub fn with_source<T>(
        &self,
        request: &Request,
        progress: &Progress,
        work: impl FnOnce(&dyn Source) -> Result<T>,
    ) -> Result<T> {
        match (&self.image, &self.file) {
            (None, Some(file)) => {
                progress.watching(&*file.page(self.index)?, request.region.unwrap_or(self.info.bounds()).pixels(), work)
            }
            _ => work(&*self.overview.image),
        }
    }
}
