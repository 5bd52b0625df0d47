//! Compression schemes that more than one format uses, or that need adapting to [`Read`].

use std::io::{self, BufRead, Read};

use super::ImageFile;
use super::fault::{damaged, unsupported};
use super::stream::zeroed;
use crate::image::{Image, Role, SampleType};
use crate::{Error, Result};

/// Apple's run-length scheme, as in TIFF and DICOM.
pub struct PackBits<R> {
    stored: R,
    /// The bytes left in the current run, and their value unless they are stored one by one.
    run: (usize, Option<u8>),
}

impl<R: BufRead> PackBits<R> {
    pub fn new(stored: R) -> Self {
        Self { stored, run: (0, None) }
    }
}

impl<R: BufRead> Read for PackBits<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        while self.run.0 == 0 {
            self.run = match read_array(&mut self.stored)? {
                [128] => (0, None),
                [code @ 0..128] => (usize::from(code) + 1, None),
                [code] => (257 - usize::from(code), Some(read_array::<1>(&mut self.stored)?[0])),
            };
        }
        let count = self.run.0.min(target.len());
        match self.run.1 {
            Some(value) => target[..count].fill(value),
            None => self.stored.read_exact(&mut target[..count])?,
        }
        self.run.0 -= count;
        Ok(count)
    }
}

/// TIFF's LZW.
pub struct Lzw<R> {
    stored: R,
    decoder: weezl::decode::Decoder,
}

impl<R: BufRead> Lzw<R> {
    pub fn new(mut stored: R) -> io::Result<Self> {
        use weezl::BitOrder::{Lsb, Msb};
        use weezl::decode::Configuration;
        // Writers from before TIFF 6 put the lowest bit first, which shows in the opening clear code.
        let configuration = match stored.fill_buf()? {
            [0, second, ..] if second & 1 == 1 => Configuration::new(Lsb, 8),
            _ => Configuration::with_tiff_size_switch(Msb, 8),
        };
        // Some writers leave out the end code, so nothing past the wanted bytes may be decoded.
        Ok(Self { stored, decoder: configuration.with_yield_on_full_buffer(true).build() })
    }
}

impl<R: BufRead> Read for Lzw<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        loop {
            let step = self.decoder.decode_bytes(self.stored.fill_buf()?, target);
            self.stored.consume(step.consumed_in);
            let status = step.status.map_err(io::Error::other)?;
            if step.consumed_out > 0 || !matches!(status, weezl::LzwStatus::Ok) {
                return Ok(step.consumed_out);
            }
        }
    }
}

pub fn read_array<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// What a container says about an image file that it holds.
#[derive(Clone, Copy)]
pub struct Embedded {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub sample_type: SampleType,
}

impl Embedded {
    /// The file's first `height` rows, interleaved and as `sample_type`.
    pub fn decode(self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let file = match ImageFile::from_bytes(bytes) {
            Err(Error::NotAnImage) => damaged!("a compressed part of it is in no known format"),
            // These could hold themselves without end.
            Ok(file) if matches!(file.format(), "TIFF" | "DICOM") => damaged!("a part of it is a whole file"),
            file => file?,
        };
        let page = file.page(0)?;
        let info = page.info();
        // WebP encoders leave out an alpha channel that is opaque all over.
        let opaque = file.format() == "WebP" && info.position_of(Role::Alpha).is_none() && self.channels == 4;
        let channels = info.channels.len() + usize::from(opaque);
        if info.width != self.width || info.height < self.height || channels != self.channels {
            damaged!("a compressed part of it has {} × {} pixels of {channels} channels", info.width, info.height);
        }
        let (found, size) = (info.sample_type.bytes(), self.sample_type.bytes());
        if found > size || (found < size && info.sample_type.is_float()) {
            unsupported!("the file declares {} samples, but holds {}", self.sample_type, info.sample_type);
        }
        let image = Image::read(&*page)?;
        let mut rows = zeroed((self.width * self.height * channels * size) as u64)?;
        for (y, row) in rows.chunks_exact_mut(self.width * channels * size).enumerate() {
            let decoded = image.view().row_bytes(y, 0);
            if opaque {
                let pixels = row.as_chunks_mut().0.iter_mut().zip(decoded.as_chunks().0);
                pixels.for_each(|(pixel, &[r, g, b])| *pixel = [r, g, b, u8::MAX]);
            } else if found == size {
                row.copy_from_slice(decoded);
            } else {
                extend(decoded, info.sample_type, row, size);
            }
        }
        Ok(rows)
    }
}

/// Copies integers into wider ones of `size` bytes.
fn extend(narrow: &[u8], sample_type: SampleType, wide: &mut [u8], size: usize) {
    let found = sample_type.bytes();
    let (low, top) = if cfg!(target_endian = "big") { (size - found, 0) } else { (0, found - 1) };
    for (wide, narrow) in wide.chunks_exact_mut(size).zip(narrow.chunks_exact(found)) {
        wide.fill(if sample_type.is_signed_integer() && narrow[top] >= 0x80 { 0xff } else { 0 });
        wide[low..low + found].copy_from_slice(narrow);
    }
}
