//! TIFF and BigTIFF.
//!
//! The container is read here, over crates for the compressions. `tiff` changes some values, and
//! `tiff-reader` holds every tag of every page and whole strips, and refuses a file with a repeated tag.

mod blocks;
mod describe;
mod directory;
mod fax;
mod lerc;
mod metadata;
mod predictor;

use std::collections::HashSet;

use self::blocks::Blocks;
use self::directory::{Directory, Tag, TiffFile};
use super::fault::{damaged, unsupported};
use super::identify::CAMERA_RAW;
use super::input::Input;
use super::page::{Page, Stack};
use crate::Result;

/// The tags that tell what a directory is. They are few, since a stack may have a million directories.
const KIND_TAGS: &[Tag] = {
    use Tag::*;
    &[NewSubfileType, SubfileType, Width, Height, Compression, Photometric, DngVersion]
};

pub fn open(input: Input) -> Result<Stack> {
    let (file, start) = TiffFile::open(input)?;
    if start == 0 {
        unsupported!("the file holds no image");
    }
    let first = file.directory(start, &[KIND_TAGS, metadata::FILE_TAGS, &[Tag::SubDirectories]].concat())?;
    let pages = find_pages(&file, start, &first)?;
    let planes = if pages == [start] { metadata::planes_behind(&first) } else { 1 };
    let count = pages.len() * planes;
    let shared = metadata::FileMetadata::read(&first, count);
    let page_tags = [describe::TAGS, blocks::TAGS].concat();
    let open_page = move |index: usize| -> Result<_> {
        let directory = file.directory(pages[index / planes], &page_tags)?;
        let (mut info, packing) = describe::describe(&directory)?;
        shared.apply(index, &mut info);
        Ok((info, Blocks::new(&file, directory, packing, index % planes)?))
    };
    // The number of planes is only a claim until the last is found.
    if planes > 1 {
        open_page(planes - 1)?;
    }
    Stack::new(count, move |index| {
        let (info, blocks) = open_page(index)?;
        let (decoder_bytes, is_uncompressed) = (blocks.decoder_bytes(), blocks.is_uncompressed());
        let page = Page::streamed(info, move |area, sink| blocks.read(area, sink))?;
        Ok(page.taking(decoder_bytes).uncompressed_if(is_uncompressed))
    })
}

/// The offsets of the directories that are neither reduced copies nor transparency masks.
fn find_pages(file: &TiffFile, start: u64, first: &Directory) -> Result<Vec<u64>> {
    let size = |directory: &Directory| [Tag::Width, Tag::Height].map(|tag| directory.size(tag));
    // Aperio's slide scanners do not mark their reduced copies.
    let is_slide = first.texts(Tag::Description).any(|text| text.starts_with("Aperio"));
    let (mut pages, mut seen, mut offset) = (Vec::new(), HashSet::new(), start);
    while offset != 0 {
        if !seen.insert(offset) {
            damaged!("its directories form a loop");
        }
        let directory = file.directory(offset, KIND_TAGS)?;
        if is_raw(&directory) {
            unsupported!("{CAMERA_RAW}");
        }
        let is_marked = directory.size(Tag::NewSubfileType) & 0b101 != 0 || directory.size(Tag::SubfileType) == 2;
        if !is_marked && (!is_slide || size(&directory) == size(first)) {
            pages.push(offset);
        }
        offset = directory.next;
    }
    // Cameras put a thumbnail where the image should be, and the sensor's data in a directory below it.
    let mut children = first.numbers(Tag::SubDirectories).take(16).filter_map(|at| file.directory(at, KIND_TAGS).ok());
    if children.any(|child| is_raw(&child)) || (pages.is_empty() && first.has(Tag::SubDirectories)) {
        unsupported!("{CAMERA_RAW}");
    }
    // A file of overviews has nothing but reduced copies, and the largest is its image.
    Ok(if pages.is_empty() { vec![start] } else { pages })
}

fn is_raw(directory: &Directory) -> bool {
    const COLOUR_FILTER_ARRAY: u64 = 32803;
    const LINEAR_RAW: u64 = 34892;
    directory.has(Tag::DngVersion)
        || matches!(directory.number(Tag::Photometric), Some(COLOUR_FILTER_ARRAY | LINEAR_RAW))
        // The private schemes of Sony, Epson, Samsung, Nikon, Kodak and Pentax.
        || matches!(directory.compression(), 32767 | 32769 | 32770 | 32772 | 34713 | 65000 | 65535)
}
