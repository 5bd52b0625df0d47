//! From IDAT chunks to unfiltered rows.

use std::io::{self, BufRead, Read};

use super::unfilter::unfilter;
use crate::Result;
use crate::decode::codecs::read_array;
use crate::decode::input::{Input, Reader};
use crate::decode::stream::{Packing, Rows, ahead, zeroed};
use crate::image::Rect;

const SIGNATURE_BYTES: u64 = 8;

/// From this size on, inflating pays for a thread of its own.
const THREAD_FROM_BYTES: usize = 4 << 20;

/// How far to read on for the checksum. Some writers leave a few bytes after the last row.
const MOST_SURPLUS_BYTES: u64 = 1 << 20;

/// The rows of an image, or of one pass of an interlaced one.
pub struct Scanlines {
    inflated: Box<dyn Read>,
    previous: Vec<u8>,
    pixel_bytes: usize,
}

impl Scanlines {
    /// Rows of the given `size` that start `skip` bytes into the inflated data.
    pub fn new(input: &Input, packing: &Packing, size: Rect, skip: u64) -> Result<Self> {
        let chunks = ImageData { file: input.part(SIGNATURE_BYTES, u64::MAX).reader(), left: 0, state: State::Before };
        let mut inflated = Inflated(sirocco::inflate::Reader::new(sirocco::Format::Zlib, chunks));
        io::copy(&mut inflated.by_ref().take(skip), &mut io::sink())?;
        let inflated: Box<dyn Read> = match packing.stored_bytes(size.width, size.height) < THREAD_FROM_BYTES {
            true => Box::new(inflated),
            false => Box::new(ahead(move |pipe| Ok(io::copy(&mut inflated, pipe).map(drop)?))?),
        };
        Ok(Self {
            inflated,
            previous: zeroed(packing.row_bytes(size.width) as u64)?,
            pixel_bytes: packing.row_bytes(1),
        })
    }
}

impl Rows for Scanlines {
    fn fill(&mut self, rows: &mut [u8]) -> Result<()> {
        let mut filters = Vec::new();
        for row in rows.chunks_exact_mut(self.previous.len()) {
            filters.extend(read_array::<1>(&mut self.inflated)?);
            self.inflated.read_exact(row)?;
        }
        unfilter(&filters, self.pixel_bytes, &self.previous, rows)?;
        let last = rows.len() - self.previous.len();
        self.previous.copy_from_slice(&rows[last..]);
        Ok(())
    }

    fn finish(&mut self, _padding: u64) -> Result<()> {
        self.inflated.finish(MOST_SURPLUS_BYTES)
    }
}

/// The inflated image data. Its end is reported only once the last chunk has passed its check.
struct Inflated(sirocco::inflate::Reader<ImageData>);

impl Read for Inflated {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(target)?;
        if count == 0 && !target.is_empty() {
            io::copy(self.0.get_mut(), &mut io::sink())?;
        }
        Ok(count)
    }
}

/// The contents of the IDAT chunks, checked against their CRCs.
struct ImageData {
    file: Reader,
    /// The bytes left in the current chunk.
    left: usize,
    state: State,
}

enum State {
    Before,
    Inside(crc32fast::Hasher),
    After,
}

impl ImageData {
    fn next_chunk(&mut self) -> io::Result<()> {
        if let State::Inside(crc) = &self.state
            && crc.clone().finalize() != u32::from_be_bytes(read_array(&mut self.file)?)
        {
            return Err(io::Error::other("a chunk of image data fails its CRC"));
        }
        let (length, kind) = (u32::from_be_bytes(read_array(&mut self.file)?), read_array(&mut self.file)?);
        match (&kind, &self.state) {
            (b"IDAT", _) => {
                let mut crc = crc32fast::Hasher::new();
                crc.update(&kind);
                (self.state, self.left) = (State::Inside(crc), length as usize);
            }
            (_, State::Before) => self.file.seek_relative(i64::from(length) + 4)?,
            _ => self.state = State::After,
        }
        Ok(())
    }
}

impl BufRead for ImageData {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.left == 0 && !matches!(self.state, State::After) {
            self.next_chunk()?;
        }
        match self.file.fill_buf()? {
            [] if self.left > 0 => Err(io::ErrorKind::UnexpectedEof.into()),
            bytes => Ok(&bytes[..bytes.len().min(self.left)]),
        }
    }

    fn consume(&mut self, count: usize) {
        if let State::Inside(crc) = &mut self.state {
            crc.update(&self.file.buffer()[..count]);
        }
        self.left -= count;
        self.file.consume(count);
    }
}

impl Read for ImageData {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(target)?;
        self.consume(count);
        Ok(count)
    }
}
