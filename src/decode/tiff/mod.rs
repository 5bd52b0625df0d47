//! TIFF and BigTIFF.
//!
//! `tiff-reader` parses the directories. Strips and tiles are decompressed here, as streams, since
//! that crate holds a whole strip in memory and a strip may be the whole image.

mod blocks;
mod describe;
mod fax;
mod metadata;
mod predictor;

use std::sync::Arc;

use tiff_reader::constants::{TAG_NEW_SUBFILE_TYPE, TAG_SUB_IFDS, TAG_SUBFILE_TYPE};
use tiff_reader::source::TiffSource;
use tiff_reader::{Ifd, OpenOptions, ParseBudgets, TiffError, TiffFile};

use self::blocks::Blocks;
use super::fault::{damage, unsupported};
use super::identify::CAMERA_RAW;
use super::input::Input;
use super::page::{Page, Stack};
use crate::{Error, Result};

const TAG_DNG_VERSION: u16 = 50706;

pub fn open(input: Input) -> Result<Stack> {
    let options = OpenOptions {
        block_cache_bytes: 0,
        parse_budgets: ParseBudgets { max_ifds: usize::MAX, ..ParseBudgets::default() },
        ..OpenOptions::default()
    };
    let file = Arc::new(TiffFile::from_source_with_options(Arc::new(input.clone()), options).map_err(explain)?);
    let mut pages: Vec<usize> = (0..file.ifd_count()).filter(|&at| is_page(&file.ifds()[at])).collect();
    let Some(first) = file.ifds().first() else { unsupported!("the file holds no image") };
    let children = first.sub_ifd_offsets().unwrap_or_default();
    let mut children = children.iter().take(16).filter_map(|&offset| file.read_ifd_at_offset(offset).ok());
    // Cameras put a thumbnail where the image should be, and the sensor's data in a directory below it.
    if file.ifds().iter().any(is_raw)
        || children.any(|child| is_raw(&child))
        || (pages.is_empty() && first.tag(TAG_SUB_IFDS).is_some())
    {
        unsupported!("{CAMERA_RAW}");
    }
    // A file of overviews has nothing but reduced copies, and the largest is its image.
    if pages.is_empty() {
        pages.push(0);
    }
    let planes = if pages.len() == 1 { metadata::planes_behind(&file.ifds()[pages[0]]) } else { 1 };
    let count = pages.len() * planes;
    let shared = metadata::FileMetadata::read(first, count);
    let open_page = move |index: usize| -> Result<_> {
        let directory = pages[index / planes];
        let (mut info, packing) = describe::describe(&file.ifds()[directory])?;
        shared.apply(index, &mut info);
        let blocks = Blocks::new(&file, directory, &input, packing, index % planes)?;
        Ok((info, blocks))
    };
    // The number of planes is only a claim until the last is found.
    if planes > 1 {
        open_page(planes - 1)?;
    }
    Stack::new(count, move |index| {
        let (info, blocks) = open_page(index)?;
        Page::streamed(info, move |area, sink| blocks.read(area, sink))
    })
}

/// The first value of a tag that holds integers.
fn number(ifd: &Ifd, tag: u16) -> Option<u64> {
    ifd.tag(tag).and_then(|tag| tag.value.as_u64().or(tag.value.as_u16().map(u64::from)))
}

fn text(ifd: &Ifd, tag: u16) -> Option<&str> {
    ifd.tag(tag)?.value.as_str()
}

/// Whether a directory is neither a reduced copy nor a transparency mask.
fn is_page(ifd: &Ifd) -> bool {
    number(ifd, TAG_NEW_SUBFILE_TYPE).unwrap_or(0) & 0b101 == 0 && number(ifd, TAG_SUBFILE_TYPE) != Some(2)
}

fn is_raw(ifd: &Ifd) -> bool {
    const COLOUR_FILTER_ARRAY: u16 = 32803;
    const LINEAR_RAW: u16 = 34892;
    ifd.tag(TAG_DNG_VERSION).is_some()
        || matches!(ifd.photometric_interpretation(), Some(COLOUR_FILTER_ARRAY | LINEAR_RAW))
        // The private schemes of Sony, Epson, Samsung, Nikon, Kodak and Pentax.
        || matches!(ifd.compression(), 32767 | 32769 | 32770 | 32772 | 34713 | 65000 | 65535)
}

impl TiffSource for Input {
    fn len(&self) -> u64 {
        Input::len(self)
    }

    fn read_exact_at(&self, offset: u64, len: usize) -> Result<Vec<u8>, TiffError> {
        let bytes = self.whole_part(offset, len as u64).map_err(Error::Io).and_then(|part| part.to_vec());
        bytes.map_err(|error| match error {
            Error::Io(error) => TiffError::Io(error, String::new()),
            other => TiffError::Other(other.to_string()),
        })
    }
}

fn explain(error: TiffError) -> Error {
    match error {
        TiffError::Io(error, _) => Error::Io(error),
        TiffError::Truncated { .. } | TiffError::OffsetOutOfBounds { .. } => damage("it ends early"),
        _ => damage(error),
    }
}
