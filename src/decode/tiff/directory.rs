//! A TIFF file's directories, read one at a time and only for the tags that are asked for.

use std::io::Read;

use crate::Result;
use crate::decode::codecs::read_array;
use crate::decode::fault::damaged;
use crate::decode::input::Input;
use crate::decode::stream::ByteOrder;

/// BigTIFF could claim more, but there are no more tags.
const MOST_ENTRIES: u64 = 1 << 16;

/// The tags that matter to a histogram.
#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    NewSubfileType = 254,
    SubfileType = 255,
    Width = 256,
    Height = 257,
    BitsPerSample = 258,
    Compression = 259,
    Photometric = 262,
    FillOrder = 266,
    Description = 270,
    StripOffsets = 273,
    Orientation = 274,
    SamplesPerPixel = 277,
    RowsPerStrip = 278,
    StripLengths = 279,
    PlanarConfiguration = 284,
    T4Options = 292,
    Predictor = 317,
    ColourMap = 320,
    TileWidth = 322,
    TileHeight = 323,
    TileOffsets = 324,
    TileLengths = 325,
    SubDirectories = 330,
    InkSet = 332,
    ExtraSamples = 338,
    SampleFormat = 339,
    JpegTables = 347,
    YcbcrSubsampling = 530,
    ImageDepth = 32997,
    MetamorphPlanes = 33629,
    GdalMetadata = 42112,
    GdalNodata = 42113,
    LercParameters = 50674,
    DngVersion = 50706,
}

/// A file, and how it writes numbers.
#[derive(Clone)]
pub struct TiffFile {
    pub input: Input,
    pub order: ByteOrder,
    /// The size of an offset: 4 bytes, or 8 in BigTIFF.
    word: usize,
}

impl TiffFile {
    /// The file, and the offset of its first directory.
    pub fn open(input: Input) -> Result<(Self, u64)> {
        let mark: [u8; 4] = read_array(&mut input.cursor())?;
        let order = if mark[0] == b'I' { ByteOrder::Little } else { ByteOrder::Big };
        let file = Self { input, order, word: if mark.contains(&b'+') { 8 } else { 4 } };
        let first = file.integer_at(file.word as u64, file.word)?;
        Ok((file, first))
    }

    /// The `wanted` tags of the directory at `offset`. The others, such as an editor's layers, may be
    /// far larger than the image, or broken.
    pub fn directory(&self, offset: u64, wanted: &[Tag]) -> Result<Directory> {
        let (word, count_bytes) = (self.word, if self.word == 8 { 8 } else { 2 });
        let (count, entry_bytes) = (self.integer_at(offset, count_bytes)?, 4 + 2 * word);
        if count > MOST_ENTRIES {
            damaged!("a directory claims {count} entries");
        }
        let table_bytes = count as usize * entry_bytes;
        let table = self.input.whole_part(offset + count_bytes as u64, (table_bytes + word) as u64)?.to_vec()?;
        let (entries, next) = table.split_at(table_bytes);
        let mut fields: Vec<Field> = Vec::new();
        for entry in entries.chunks_exact(entry_bytes) {
            let [code, kind, count] = [&entry[..2], &entry[2..4], &entry[4..4 + word]].map(|at| self.order.integer(at));
            let tag = wanted.iter().copied().find(|&tag| tag as u64 == code);
            let Some((tag, size)) = tag.zip(size_of_type(kind)) else { continue };
            // As in libtiff, the first of two entries counts. Micro-Manager and tifffile write two descriptions.
            if fields.iter().filter(|field| field.tag == tag).count() > usize::from(tag == Tag::Description) {
                continue;
            }
            let (length, value) = (count.saturating_mul(size as u64), &entry[4 + word..]);
            let bytes = match length <= word as u64 {
                true => value[..length as usize].to_vec(),
                false => self.input.whole_part(self.order.integer(value), length)?.to_vec()?,
            };
            fields.push(Field { tag, size, order: self.order, bytes });
        }
        Ok(Directory { fields, next: self.order.integer(next) })
    }

    fn integer_at(&self, offset: u64, size: usize) -> Result<u64> {
        let bytes = &mut [0; 8][..size];
        self.input.part(offset, 8).cursor().read_exact(bytes)?;
        Ok(self.order.integer(bytes))
    }
}

/// Entries of unknown types are to be passed over, by section 2 of TIFF 6.0.
fn size_of_type(kind: u64) -> Option<usize> {
    match kind {
        1 | 2 | 6 | 7 => Some(1),
        3 | 8 => Some(2),
        4 | 9 | 11 | 13 => Some(4),
        5 | 10 | 12 | 16..=18 => Some(8),
        _ => None,
    }
}

pub struct Directory {
    fields: Vec<Field>,
    /// The offset of the directory that follows, or 0.
    pub next: u64,
}

struct Field {
    tag: Tag,
    /// The size of one value.
    size: usize,
    order: ByteOrder,
    bytes: Vec<u8>,
}

impl Directory {
    fn field(&self, tag: Tag) -> Option<&Field> {
        self.fields.iter().find(|field| field.tag == tag)
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.field(tag).is_some()
    }

    /// A tag's bytes, or none if it is missing.
    pub fn bytes(&self, tag: Tag) -> &[u8] {
        self.field(tag).map_or(&[], |field| &field.bytes)
    }

    /// A tag's integers, or none if it is missing.
    pub fn numbers(&self, tag: Tag) -> impl ExactSizeIterator<Item = u64> {
        let (size, order) = self.field(tag).map_or((1, ByteOrder::NATIVE), |field| (field.size, field.order));
        self.bytes(tag).chunks_exact(size).map(move |value| order.integer(value))
    }

    /// One of a tag's integers.
    pub fn nth(&self, tag: Tag, position: usize) -> Option<u64> {
        let field = self.field(tag)?;
        field.bytes.chunks_exact(field.size).nth(position).map(|value| field.order.integer(value))
    }

    pub fn number(&self, tag: Tag) -> Option<u64> {
        self.nth(tag, 0)
    }

    /// A length or count, which is 0 if it is missing.
    pub fn size(&self, tag: Tag) -> usize {
        self.number(tag).unwrap_or(0) as usize
    }

    /// The text of each entry for a tag. It should be ASCII, but is often UTF-8 or Latin-1.
    pub fn texts(&self, tag: Tag) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        let entries = self.fields.iter().filter(move |field| field.tag == tag);
        entries.map(|field| String::from_utf8_lossy(field.bytes.split(|&byte| byte == 0).next().unwrap_or_default()))
    }

    pub fn compression(&self) -> u64 {
        self.number(Tag::Compression).unwrap_or(1)
    }

    pub fn samples_per_pixel(&self) -> usize {
        self.number(Tag::SamplesPerPixel).unwrap_or(1) as usize
    }
}
