//! Finds a page's strips or tiles, and opens each as a stream of rows.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::describe::PHOTOMETRIC_YCBCR;
use super::directory::{Directory, Tag, TiffFile};
use super::{fax, lerc, metadata, predictor};
use crate::decode::codecs::{Embedded, Lzw, PackBits};
use crate::decode::fault::{damage, damaged, unsupported};
use crate::decode::input::Input;
use crate::decode::jpeg::{self, Jpeg};
use crate::decode::page::check_size;
use crate::decode::stream::{ByteOrder, Grid, Packing, Plain, Rows, to_native};
use crate::image::{ImageInfo, Number, Rect, Sample, Sink, with_sample_type};
use crate::{Error, Result};

/// The tags that [`Blocks`] reads, beside those that describe the page.
pub const TAGS: &[Tag] = {
    use Tag::*;
    &[
        RowsPerStrip,
        StripOffsets,
        StripLengths,
        TileWidth,
        TileHeight,
        TileOffsets,
        TileLengths,
        FillOrder,
        Predictor,
        T4Options,
        JpegTables,
        LercParameters,
    ]
};

pub const JPEG: u64 = 7;

/// Blocks that are left out cost the file nothing, so only this keeps a false size from taking hours.
const LARGEST_ABSENT_BLOCK: usize = 256 << 20;

/// A LERC block is decoded whole, in several times its size.
const LARGEST_LERC_BLOCK: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Codec {
    None,
    Fax,
    Lzw,
    Jpeg,
    Deflate,
    PackBits,
    Lerc,
    Xz,
    Zstd,
    /// Each block is an image file: WebP, PNG, JPEG XL or JPEG 2000.
    File,
}

impl Codec {
    fn of(compression: u64) -> Result<Self> {
        Ok(match compression {
            1 => Self::None,
            2..=4 => Self::Fax,
            5 => Self::Lzw,
            JPEG => Self::Jpeg,
            8 | 32946 => Self::Deflate,
            32773 => Self::PackBits,
            34887 => Self::Lerc,
            34925 => Self::Xz,
            34926 | 50000 => Self::Zstd,
            33005 | 34712 | 34927 | 34933 | 50001 | 50002 | 52546 => Self::File,
            6 => unsupported!("TIFF files with old-style JPEG compression are not read"),
            other => unsupported!("TIFF files with compression {other} are not read"),
        })
    }

    /// Undoes a compression that knows nothing of images.
    fn decompress(self, bytes: Box<dyn BufRead>) -> Result<Box<dyn Read>> {
        Ok(match self {
            Self::Lzw => Box::new(Lzw::new(bytes)?),
            Self::Deflate => Box::new(sirocco::inflate::Reader::new(sirocco::Format::Zlib, bytes)),
            Self::PackBits => Box::new(PackBits::new(bytes)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new(bytes, false)),
            Self::Zstd => Box::new(structured_zstd::decoding::StreamingDecoder::new(bytes)),
            _ => bytes,
        })
    }

    /// About what a decoder holds for a block that decodes to `block_bytes`.
    fn memory(self, block_bytes: usize) -> usize {
        match self {
            Self::None | Self::PackBits => 64 << 10,
            Self::Lzw | Self::Deflate => 384 << 10,
            Self::Fax | Self::Xz | Self::Zstd => block_bytes.min(16 << 20),
            Self::Jpeg => block_bytes,
            Self::Lerc | Self::File => block_bytes.saturating_mul(4),
        }
    }
}

/// The stored data of one page.
pub struct Blocks {
    file: TiffFile,
    directory: Directory,
    codec: Codec,
    grid: Grid,
    /// The tags that hold the blocks' offsets and lengths.
    tables: [Tag; 2],
    /// All rows at once, if they lie uncompressed one after the other.
    plain: Option<Plain>,
}

impl Blocks {
    /// `behind` counts the planes to skip, in a stack whose planes share the directory.
    pub fn new(file: &TiffFile, directory: Directory, packing: Packing, behind: usize) -> Result<Self> {
        let codec = Codec::of(directory.compression())?;
        let image = Rect::new(0, 0, directory.size(Tag::Width), directory.size(Tag::Height));
        let (block_width, block_height) = match (directory.has(Tag::TileWidth), directory.size(Tag::RowsPerStrip)) {
            (true, _) => (directory.size(Tag::TileWidth), directory.size(Tag::TileHeight)),
            (false, 0) => (image.width, image.height),
            (false, rows) => (image.width, image.height.min(rows)),
        };
        check_size(block_width, block_height, packing.channels)
            .map_err(|_| damage("its tiles have no possible size"))?;
        if codec == Codec::Fax && (packing.bits, packing.pixel_samples()) != (1, 1) {
            damaged!("it is fax-compressed, but has more than one bit a pixel");
        }
        let decoder_bytes = codec.memory(packing.row_bytes(block_width) * block_height);
        let mut grid = Grid { packing, image, block_width, block_height, padded: true, decoder_bytes };

        let tables = match directory.has(Tag::TileOffsets) {
            true => [Tag::TileOffsets, Tag::TileLengths],
            false => [Tag::StripOffsets, Tag::StripLengths],
        };
        let (needed, listed) = (grid.blocks() * grid.packing.planes(), directory.numbers(tables[0]).len());
        if listed < needed {
            damaged!("{} × {} pixels need {needed} strips or tiles, but it has {listed}", image.width, image.height);
        }
        // These decoders give whole samples.
        if matches!(codec, Codec::Jpeg | Codec::Lerc | Codec::File) {
            grid.packing.bits = grid.packing.sample_type.bits();
        }

        let mut blocks = Self { file: file.clone(), directory, codec, grid, tables, plain: None };
        blocks.check_predictor()?;
        if blocks.is_plain() {
            let packing = Packing { order: file.order, ..blocks.grid.packing.clone() };
            let skipped = (packing.stored_bytes(image.width, image.height) as u64).saturating_mul(behind as u64);
            let size = ImageInfo::new(image.width, image.height, packing.sample_type, 1);
            blocks.plain = Some(Plain::new(&size, packing, &file.input, blocks.extent(0).0.saturating_add(skipped))?);
        } else if behind > 0 {
            unsupported!("compressed TIFF stacks that have one directory for all planes are not read");
        }
        Ok(blocks)
    }

    pub fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        match &self.plain {
            Some(plain) => plain.read(area, sink),
            None => self.grid.read(area, sink, |plane, block| self.open(plane, block)),
        }
    }

    pub fn is_uncompressed(&self) -> bool {
        self.codec == Codec::None
    }

    /// The memory that one open block takes.
    pub fn decoder_bytes(&self) -> u64 {
        self.grid.decoder_bytes as u64
    }

    /// A block's offset and length. Some writers leave out the lengths, or write 0; the decoder then finds the end.
    fn extent(&self, at: usize) -> (u64, u64) {
        match self.tables.map(|tag| self.directory.nth(tag, at).unwrap_or(0)) {
            [offset, 0] if offset > 0 => (offset, u64::MAX),
            [offset, length] => (offset, length),
        }
    }

    fn has_reversed_bits(&self) -> bool {
        self.directory.size(Tag::FillOrder) == 2
    }

    /// As in libtiff, only the general-purpose compressions have a predictor.
    fn predictor(&self) -> u64 {
        match self.codec {
            Codec::Lzw | Codec::Deflate | Codec::Xz | Codec::Zstd => self.directory.number(Tag::Predictor).unwrap_or(1),
            _ => 1,
        }
    }

    fn check_predictor(&self) -> Result<()> {
        let Packing { bits, sample_type, .. } = self.grid.packing;
        match self.predictor() {
            1 => Ok(()),
            2 if bits == sample_type.bits() => Ok(()),
            3 if sample_type.is_float() => Ok(()),
            other => unsupported!("TIFF files with predictor {other} on {bits}-bit samples are not read"),
        }
    }

    fn is_plain(&self) -> bool {
        let Grid { packing, image, block_width, .. } = &self.grid;
        let mut next = self.extent(0).0;
        let follows = |at: usize| {
            let bytes = (packing.row_bytes(image.width) * self.grid.place(at % self.grid.blocks()).height) as u64;
            let (offset, length) = self.extent(at);
            offset == std::mem::replace(&mut next, offset.saturating_add(bytes)) && length >= bytes
        };
        self.codec == Codec::None
            && *block_width == image.width
            && !self.has_reversed_bits()
            && packing.bits != 24
            && (0..self.grid.blocks() * packing.planes()).all(follows)
    }

    fn open(&self, plane: usize, block: usize) -> Result<Box<dyn Rows + '_>> {
        let ((offset, length), place) = (self.extent(plane * self.grid.blocks() + block), self.grid.place(block));
        if length == 0 {
            return self.absent(place);
        }
        let stored = self.file.input.part(offset, length);
        let bytes = || -> Box<dyn BufRead> {
            match self.has_reversed_bits() {
                true => Box::new(BufReader::new(ReversedBits(stored.cursor()))),
                false => Box::new(stored.reader()),
            }
        };
        let decompressed = match self.codec {
            Codec::Fax => fax::open(&self.directory, bytes(), place)?,
            Codec::Jpeg => return self.jpeg(&stored, place),
            Codec::Lerc => return self.lerc(bytes(), place),
            Codec::File => return self.embedded(stored.to_vec()?, place),
            codec => codec.decompress(bytes())?,
        };
        Ok(Box::new(Decompressed { bytes: decompressed, blocks: self }))
    }

    /// GDAL leaves out blocks that hold nothing but the nodata value, or 0 if there is none.
    fn absent(&self, place: Rect) -> Result<Box<dyn Rows>> {
        let packing = &self.grid.packing;
        if packing.row_bytes(place.width) * place.height > LARGEST_ABSENT_BLOCK {
            return Err(Error::Limit(format!(
                "an empty strip or tile is past the limit of {} MB",
                LARGEST_ABSENT_BLOCK >> 20
            )));
        }
        let value = metadata::nodata(&self.directory).unwrap_or(Number::Int(0));
        let sample = with_sample_type!(packing.sample_type, T => {
            let key = packing.sample_type.keys_equal_to(value).map(|keys| *keys.end());
            // Every bit set is a NaN.
            let fallback = T::from_raw(if T::TYPE.is_float() { u64::MAX } else { 0 });
            bytemuck::bytes_of(&key.map_or(fallback, T::from_key)).to_vec()
        });
        if packing.bits != packing.sample_type.bits() && sample.iter().any(|&byte| byte != 0) {
            unsupported!("sparse TIFF files with packed samples and a nodata value are not read");
        }
        Ok(Box::new(Filled(if sample.iter().all(|&byte| byte == 0) { vec![0] } else { sample })))
    }

    fn jpeg(&self, stored: &Input, place: Rect) -> Result<Box<dyn Rows>> {
        let mut bytes = stored.to_vec()?;
        // The shared tables are a JPEG stream of their own, whose end gives way to the block's start.
        let tables = self.directory.bytes(Tag::JpegTables);
        if let Some(tables) = tables.strip_suffix(b"\xff\xd9") {
            bytes.splice(..bytes.len().min(2), tables.iter().copied());
        }
        let is_ycbcr = self.directory.number(Tag::Photometric) == Some(PHOTOMETRIC_YCBCR);
        if !Jpeg::new(&bytes, is_ycbcr)?.has_rows() {
            if !is_ycbcr {
                jpeg::mark_untransformed(&mut bytes);
            }
            return self.embedded(bytes, place);
        }
        let jpeg = Jpeg::new(bytes, is_ycbcr)?;
        let (found, packing) = (&jpeg.info, &self.grid.packing);
        if (found.width, found.channels.len(), 8) != (place.width, packing.pixel_samples(), packing.bits) {
            damaged!("a JPEG strip or tile has rows of {} pixels of {} channels", found.width, found.channels.len());
        }
        Ok(Box::new(jpeg))
    }

    fn shape(&self, place: Rect) -> Embedded {
        let (sample_type, channels) = (self.grid.packing.sample_type, self.grid.packing.pixel_samples());
        Embedded { width: place.width, height: place.height, channels, sample_type }
    }

    fn embedded(&self, bytes: Vec<u8>, place: Rect) -> Result<Box<dyn Rows>> {
        Ok(Box::new(Cursor::new(self.shape(place).decode(bytes)?)))
    }

    fn lerc(&self, stored: Box<dyn BufRead>, place: Rect) -> Result<Box<dyn Rows>> {
        let block_bytes = self.grid.packing.row_bytes(place.width) * self.grid.block_height;
        if block_bytes > LARGEST_LERC_BLOCK {
            let limit = LARGEST_LERC_BLOCK >> 20;
            return Err(Error::Limit(format!("a LERC strip or tile is past the limit of {limit} MB")));
        }
        let outer = match self.directory.nth(Tag::LercParameters, 1) {
            Some(1) => Codec::Deflate,
            Some(2) => Codec::Zstd,
            _ => Codec::None,
        };
        let mut blob = Vec::new();
        outer.decompress(stored)?.take(2 * LARGEST_LERC_BLOCK as u64).read_to_end(&mut blob)?;
        Ok(Box::new(Cursor::new(lerc::decode(&blob, self.shape(place), self.grid.block_height)?)))
    }
}

/// Decompressed bytes, which still have the file's byte order and predictor.
struct Decompressed<'a> {
    bytes: Box<dyn Read>,
    blocks: &'a Blocks,
}

impl Rows for Decompressed<'_> {
    fn fill(&mut self, rows: &mut [u8]) -> Result<()> {
        self.bytes.read_exact(rows)?;
        let (packing, order, predictor) = (&self.blocks.grid.packing, self.blocks.file.order, self.blocks.predictor());
        let (size, samples) = (packing.sample_type.bytes(), packing.pixel_samples());
        let mut scratch = Vec::new();
        for row in rows.chunks_exact_mut(packing.row_bytes(self.blocks.grid.block_width)) {
            if predictor == 3 {
                predictor::restore_floats(row, size, samples, &mut scratch);
            } else if packing.bits == packing.sample_type.bits() {
                to_native(row, size, order);
            } else if packing.bits == 24 && order == ByteOrder::Little {
                // Of the packed depths, only this one follows the file's byte order.
                row.chunks_exact_mut(3).for_each(<[u8]>::reverse);
            }
            if predictor == 2 {
                predictor::accumulate(row, size, samples);
            }
        }
        Ok(())
    }

    fn finish(&mut self, padding: u64) -> Result<()> {
        if matches!(self.blocks.codec, Codec::Deflate | Codec::Xz) { self.bytes.finish(padding) } else { Ok(()) }
    }
}

/// Rows that repeat one sample.
struct Filled(Vec<u8>);

impl Rows for Filled {
    fn fill(&mut self, rows: &mut [u8]) -> Result<()> {
        match self.0[..] {
            [byte] => rows.fill(byte),
            _ => rows.iter_mut().zip(self.0.iter().cycle()).for_each(|(target, &byte)| *target = byte),
        }
        Ok(())
    }

    fn finish(&mut self, _padding: u64) -> Result<()> {
        Ok(())
    }
}

/// Bytes that are stored with their lowest bit first.
struct ReversedBits<R>(R);

impl<R: Read> Read for ReversedBits<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(target)?;
        target[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        Ok(count)
    }
}
