//! NumPy arrays.

use std::io::{Read, Seek};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::channels::{declare_all, float_type, integer_type};
use super::fault::{damaged, unsupported};
use super::input::Input;
use super::page::{Page, Stack, check_size};
use super::stream::{BAND_BYTES, ByteOrder, Delivery, Packing, Plain, in_parallel, lock, zeroed};
use crate::Result;
use crate::image::{ImageInfo, Rect, Sink};

/// A last axis up to this long holds channels; a longer one holds columns.
const MOST_CHANNELS_OF_THREE_AXES: usize = 16;

/// NumPy itself refuses longer headers, and parsing them takes long.
const MOST_HEADER_BYTES: u32 = 10_000;

/// How much of a Fortran-ordered stack one pass over the file gathers.
const GROUP_BYTES: usize = 32 << 20;

pub fn open(input: Input) -> Result<Stack> {
    let mut start = [0; 12];
    input.read_at(0, &mut start)?;
    if matches!(start, [.., version, _, a, b, c, d] if version > 1 && u32::from_le_bytes([a, b, c, d]) > MOST_HEADER_BYTES)
    {
        damaged!("its header claims more than {MOST_HEADER_BYTES} bytes");
    }
    // Parsing takes twice as long for each level of brackets, and a plain array's header opens only two.
    let text = input.part(10, MOST_HEADER_BYTES.into()).to_vec()?;
    let length = usize::from(u16::from_le_bytes([start[8], start[9]]));
    if text.iter().take(length).filter(|byte| b"{[(".contains(byte)).count() > 8 {
        unsupported!("arrays of records are not read");
    }
    let mut reader = input.cursor();
    let header = NpyHeader::from_reader(&mut reader)?;
    let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
    let [pages, height, width, channels] = match shape[..] {
        [width] => [1, 1, width, 1],
        [height, width] => [1, height, width, 1],
        [height, width, channels @ ..=MOST_CHANNELS_OF_THREE_AXES] => [1, height, width, channels],
        [pages, height, width] => [pages, height, width, 1],
        [pages, height, width, channels] => [pages, height, width, channels],
        _ => unsupported!("the array has {} axes; an image has 1 to 4", shape.len()),
    };
    check_size(width, height, channels)?;
    let (info, packing) = describe(&header.dtype(), width, height, channels)?;
    let page_bytes = info.bytes();
    let samples = input.whole_part(reader.stream_position()?, page_bytes.saturating_mul(pages as u64))?;
    if header.order() == Order::C {
        return Stack::new(pages, move |at| {
            Page::plain(info.clone(), packing.clone(), &samples, at as u64 * page_bytes)
        });
    }
    let packing = Packing { planar: true, ..packing };
    let array = Arc::new(Fortran { samples, pages, info, packing, groups: Mutex::default() });
    Stack::new(pages, move |page| {
        let array = array.clone();
        Page::streamed(array.info.clone(), move |area, sink| array.read(page, area, sink))
    })
}

fn describe(dtype: &DType, width: usize, height: usize, channels: usize) -> Result<(ImageInfo, Packing)> {
    let DType::Plain(plain) = dtype else { unsupported!("arrays of records are not read") };
    let bits = u32::try_from(plain.size_field().saturating_mul(8)).unwrap_or(0);
    let sample_type = match plain.type_char() {
        TypeChar::Bool | TypeChar::Uint => integer_type(bits, false),
        TypeChar::Int => integer_type(bits, true),
        TypeChar::Float => float_type(bits),
        _ => None,
    };
    let Some(sample_type) = sample_type else {
        unsupported!("arrays of {} are not read; booleans, integers and floats up to 64 bits are", dtype.descr())
    };
    let mut info = ImageInfo::new(width, height, sample_type, channels);
    let order = if plain.endianness() == Endianness::Big { ByteOrder::Big } else { ByteOrder::Little };
    let packing = Packing { order, ..Packing::of(&info) };
    if plain.type_char() != TypeChar::Bool {
        return Ok((info, packing));
    }
    declare_all(&mut info, 1);
    Ok((info, packing.mapping(|byte: u8| byte.min(1))))
}

/// An array whose first axis changes fastest: the page, then the row, the column and the channel.
struct Fortran {
    samples: Input,
    pages: usize,
    info: ImageInfo,
    packing: Packing,
    /// Every page is spread over the whole file, so neighbours are gathered together. These are the
    /// latest such groups, each with its first page.
    groups: Mutex<Vec<(usize, Input)>>,
}

impl Fortran {
    fn read(&self, page: usize, area: Rect, sink: &Sink<'_>) -> Result<()> {
        let (page_bytes, bounds) = (self.info.bytes() as usize, self.info.bounds());
        let together = (GROUP_BYTES / page_bytes).min(self.pages);
        if together > 1 {
            let first = page - page % together;
            let group = self.group(first..self.pages.min(first + together))?;
            let offset = ((page - first) * page_bytes) as u64;
            return Plain::new(&self.info, self.packing.clone(), &group, offset)?.read(area, sink);
        }
        let delivery = Delivery::new(&self.packing, area, sink);
        // Tall tiles make for long reads. An odd width keeps a column's samples in different cache sets.
        let pixels = 2 * BAND_BYTES / self.packing.pixel_bytes();
        let rows = bounds.height.min(pixels / 16).max(1);
        let columns = (pixels / rows) | 1;
        let (across, down) = (area.width.div_ceil(columns), bounds.height.div_ceil(rows));
        in_parallel(across * down, 8 * BAND_BYTES, |job| {
            let (x, y) = (area.x + job / down * columns, job % down * rows);
            let tile = Rect::new(x, y, columns.min(area.x + area.width - x), rows.min(bounds.height - y));
            match tile.intersect(area) {
                Some(_) => delivery.band(tile, |band| self.gather(page..page + 1, tile, band)),
                None => Ok(()),
            }
        })
    }

    fn group(&self, pages: Range<usize>) -> Result<Input> {
        let mut groups = lock(&self.groups);
        if let Some((_, group)) = groups.iter().find(|(first, _)| *first == pages.start) {
            return Ok(group.clone());
        }
        groups.truncate(2);
        let mut samples = zeroed(pages.len() as u64 * self.info.bytes())?;
        self.gather(pages.clone(), self.info.bounds(), &mut samples)?;
        groups.insert(0, (pages.start, samples.into()));
        Ok(groups[0].1.clone())
    }

    /// Copies `tile` of each of `pages` to `target`, page after page and plane after plane.
    fn gather(&self, pages: Range<usize>, tile: Rect, target: &mut [u8]) -> Result<()> {
        match self.info.sample_type.bytes() {
            1 => self.gather_as::<1>(pages, tile, target.as_chunks_mut().0),
            2 => self.gather_as::<2>(pages, tile, target.as_chunks_mut().0),
            4 => self.gather_as::<4>(pages, tile, target.as_chunks_mut().0),
            _ => self.gather_as::<8>(pages, tile, target.as_chunks_mut().0),
        }
    }

    fn gather_as<const N: usize>(&self, pages: Range<usize>, tile: Rect, target: &mut [[u8; N]]) -> Result<()> {
        let (plane, channels) = (tile.width * tile.height, self.packing.channels);
        let rows_at_once = (BAND_BYTES / (self.pages * N)).clamp(1, tile.height);
        let mut stored = zeroed::<u8>((rows_at_once * self.pages * N) as u64)?;
        // Whole columns follow one another in the file.
        let run = if tile.height == self.info.height { tile.width } else { 1 };
        for (channel, left) in (0..channels).flat_map(|c| (0..tile.width).step_by(run).map(move |x| (c, x))) {
            let start = (channel * self.info.width + tile.x + left) * self.info.height + tile.y;
            let [start, length] = [start, run * tile.height].map(|pixels| (pixels * self.pages * N) as u64);
            let mut reader = self.samples.part(start, length).reader();
            for (x, y) in (left..left + run).flat_map(|x| (0..tile.height).step_by(rows_at_once).map(move |y| (x, y))) {
                let stored = &mut stored[..rows_at_once.min(tile.height - y) * self.pages * N];
                reader.read_exact(stored)?;
                for (slot, page) in pages.clone().enumerate() {
                    let column = &mut target[(slot * channels + channel) * plane + y * tile.width + x..];
                    let samples = stored.as_chunks().0.chunks_exact(self.pages);
                    column.chunks_mut(tile.width).zip(samples).for_each(|(row, pixel)| row[0] = pixel[page]);
                }
            }
        }
        Ok(())
    }
}
