//! Tile-compressed images, as in section 10 of the FITS standard: a table with a row for each tile.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::sync::{Arc, LazyLock};

use super::header::Header;
use super::{Unit, gunzip, product, rice};
use crate::Result;
use crate::decode::fault::{damage, damaged, unsupported};
use crate::decode::input::Input;
use crate::decode::stream::{Grid, Packing, Rows, zeroed};
use crate::image::{Rect, SampleType, Sink};

/// Under SUBTRACTIVE_DITHER_2, the integer that stands for an exact 0.
const ZERO_VALUE: i64 = -2_147_483_646;

/// The standard's sequence of dither offsets, from the generator of Park and Miller.
static DITHER: LazyLock<Vec<f32>> = LazyLock::new(|| {
    const MODULUS: u64 = 2_147_483_647;
    let seeds = std::iter::successors(Some(16807), |seed| Some(seed * 16807 % MODULUS));
    seeds.take(10_000).map(|seed| (seed as f64 / MODULUS as f64) as f32).collect()
});

/// The tiles that one plane of an image crosses.
pub struct Tiles {
    unit: Arc<Unit>,
    grid: Grid,
    /// Each column's place in a row of the table, and its type code.
    columns: HashMap<String, (usize, u8)>,
    row_bytes: usize,
    heap: Input,
    first_tile: usize,
    /// How many planes each of those tiles holds, and which of them this is.
    depth: usize,
    layer: usize,
}

impl Tiles {
    pub fn new(unit: Arc<Unit>, packing: Packing, mut plane: usize) -> Result<Self> {
        let header = &unit.header;
        let mut sizes = Vec::new();
        for (axis, &length) in unit.axes.iter().enumerate() {
            let default = if axis == 0 { length } else { 1 };
            sizes.push(header.optional(&format!("ZTILE{}", axis + 1))?.unwrap_or(default).clamp(1, length));
        }
        let (image, decoder_bytes) = (Rect::new(0, 0, unit.axes[0], unit.axes[1]), product(&[product(&sizes)?, 24])?);
        let grid = Grid { packing, image, block_width: sizes[0], block_height: sizes[1], padded: false, decoder_bytes };
        let (mut tiles, mut first_tile, mut depth, mut layer) = (grid.blocks(), 0, 1, 0);
        for (&length, &size) in unit.axes.iter().zip(&sizes).skip(2) {
            let position = plane % length;
            plane /= length;
            let step = tiles;
            tiles = product(&[step, length.div_ceil(size)])?;
            first_tile += position / size * step;
            layer += position % size * depth;
            depth *= size.min(length - position / size * size);
        }
        let [row_bytes, rows] = header.axes("NAXIS")?[..] else { damaged!("its table does not have two axes") };
        if rows != tiles {
            damaged!("its image needs {tiles} tiles, but it has {rows}");
        }
        let heap = unit.data.part(header.optional("THEAP")?.unwrap_or(product(&[row_bytes, rows])? as u64), u64::MAX);
        Ok(Self { columns: columns(header)?, unit, grid, row_bytes, heap, first_tile, depth, layer })
    }

    pub fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        self.grid.read(area, sink, |_, block| {
            let pixels = self.grid.place(block).pixels() as usize;
            let mut tile = Cursor::new(self.decode(self.first_tile + block, pixels * self.depth)?);
            tile.set_position((self.layer * pixels * self.grid.packing.sample_type.bytes()) as u64);
            Ok(Box::new(tile) as Box<dyn Rows>)
        })
    }

    /// A tile's `count` samples, as an uncompressed file would store them.
    fn decode(&self, tile: usize, count: usize) -> Result<Vec<u8>> {
        let (header, sample_type) = (&self.unit.header, self.grid.packing.sample_type);
        let row = self.unit.data.whole_part((tile * self.row_bytes) as u64, self.row_bytes as u64)?.to_vec()?;
        let size = sample_type.bytes();
        let exactly = |bytes: Vec<u8>| match bytes.len() == count * size {
            true => Ok(bytes),
            false => Err(damage("a tile has the wrong size")),
        };
        let Some(stored) = self.array(&row, "COMPRESSED_DATA", 1)? else {
            // Floats that could not be quantised are kept as they are.
            return exactly(match self.array(&row, "GZIP_COMPRESSED_DATA", 1)? {
                Some(stored) => inflate(&stored, count)?,
                None => self.array(&row, "UNCOMPRESSED_DATA", size)?.unwrap_or_default(),
            });
        };
        let scale =
            self.number(&row, "ZSCALE")?.filter(|_| sample_type.is_float() && header.text("ZQUANTIZ") != Some("NONE"));
        let bytes = match header.text("ZCMPTYPE").unwrap_or_default() {
            "RICE_1" | "RICE_ONE" if scale.is_some() || !sample_type.is_float() => {
                let mut integers = zeroed(count as u64)?;
                rice::decode(&stored, self.parameter("BYTEPIX", 4)?, self.parameter("BLOCKSIZE", 32)?, &mut integers)?;
                return self.restore(&integers, tile, &row, scale);
            }
            "GZIP_1" => inflate(&stored, count)?,
            "GZIP_2" => {
                // All the highest bytes come first, then all the next.
                let shuffled = inflate(&stored, count)?;
                (0..count).flat_map(|sample| shuffled[sample..].iter().step_by(count).copied()).collect()
            }
            "NOCOMPRESS" => stored,
            other => unsupported!("FITS images with {other} compression are not read"),
        };
        if scale.is_none() && (sample_type.is_float() || bytes.len() == count * size) {
            return exactly(bytes);
        }
        if bytes.len() != count * 4 {
            damaged!("a tile has the wrong size");
        }
        let integers: Vec<i64> = bytes.as_chunks().0.iter().map(|&bytes| i32::from_be_bytes(bytes).into()).collect();
        self.restore(&integers, tile, &row, scale)
    }

    /// Turns decoded integers into big-endian samples. With a `scale`, they are quantised floats.
    fn restore(&self, integers: &[i64], tile: usize, row: &[u8], scale: Option<f64>) -> Result<Vec<u8>> {
        let (header, sample_type) = (&self.unit.header, self.grid.packing.sample_type);
        let size = sample_type.bytes();
        let mut bytes = zeroed((integers.len() * size) as u64)?;
        let samples = bytes.chunks_exact_mut(size).zip(integers);
        let Some(scale) = scale else {
            samples.for_each(|(sample, integer)| sample.copy_from_slice(&integer.to_be_bytes()[8 - size..]));
            return Ok(bytes);
        };
        let (zero, blank) = (self.number(row, "ZZERO")?.unwrap_or(0.0), self.number(row, "ZBLANK")?);
        let method = header.text("ZQUANTIZ").and_then(|method| method.strip_prefix("SUBTRACTIVE_DITHER_"));
        let seed = tile + usize::from(header.optional::<u16>("ZDITHER0")?.unwrap_or(1)) + DITHER.len() - 1;
        let offsets = (seed..).flat_map(|seed| &DITHER[(DITHER[seed % DITHER.len()] * 500.0) as usize..]);
        for ((sample, &integer), &offset) in samples.zip(offsets) {
            let value = match method {
                _ if blank == Some(integer as f64) => f64::NAN,
                Some("2") if integer == ZERO_VALUE => 0.0,
                Some(_) => (integer as f64 - f64::from(offset) + 0.5) * scale + zero,
                None => integer as f64 * scale + zero,
            };
            match sample_type {
                SampleType::F32 => sample.copy_from_slice(&(value as f32).to_be_bytes()),
                _ => sample.copy_from_slice(&value.to_be_bytes()),
            }
        }
        Ok(bytes)
    }

    /// A parameter of the compression.
    fn parameter(&self, name: &str, default: usize) -> Result<usize> {
        let header = &self.unit.header;
        let position = (1..10).find(|position| header.text(&format!("ZNAME{position}")) == Some(name));
        position.map_or(Ok(default), |position| header.required(&format!("ZVAL{position}")))
    }

    /// The bytes that a cell points to in the heap, if it has any. Its elements have `size` bytes.
    fn array(&self, row: &[u8], column: &str, size: usize) -> Result<Option<Vec<u8>>> {
        let [length, offset] = match self.columns.get(column) {
            Some(&(at, b'P')) => {
                [u32::from_be_bytes(cell(row, at)?), u32::from_be_bytes(cell(row, at + 4)?)].map(u64::from)
            }
            Some(&(at, b'Q')) => [u64::from_be_bytes(cell(row, at)?), u64::from_be_bytes(cell(row, at + 8)?)],
            _ => return Ok(None),
        };
        (length > 0).then(|| self.heap.whole_part(offset, length.saturating_mul(size as u64))?.to_vec()).transpose()
    }

    /// A value that a column gives for each tile, or the header for all.
    fn number(&self, row: &[u8], name: &str) -> Result<Option<f64>> {
        Ok(Some(match self.columns.get(name) {
            Some(&(at, b'D')) => f64::from_be_bytes(cell(row, at)?),
            Some(&(at, b'E')) => f32::from_be_bytes(cell(row, at)?).into(),
            Some(&(at, b'J')) => i32::from_be_bytes(cell(row, at)?).into(),
            Some(_) => damaged!("its column {name} has the wrong type"),
            None => return self.unit.header.optional(name),
        }))
    }
}

fn cell<const N: usize>(row: &[u8], at: usize) -> Result<[u8; N]> {
    row.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or_else(|| damage("its table's rows are too short"))
}

fn columns(header: &Header) -> Result<HashMap<String, (usize, u8)>> {
    let (mut columns, mut at) = (HashMap::new(), 0);
    for column in 1..=header.required::<u16>("TFIELDS")? {
        let form = header.text(&format!("TFORM{column}")).unwrap_or_default();
        let (repeat, kind) = form.split_at(form.bytes().take_while(u8::is_ascii_digit).count());
        let code = kind.bytes().next().unwrap_or(0);
        let size = match code {
            b'L' | b'B' | b'A' => 1,
            b'I' => 2,
            b'J' | b'E' => 4,
            b'K' | b'D' | b'C' | b'P' => 8,
            b'M' | b'Q' => 16,
            _ => damaged!("its table has a column of the form {form:?}"),
        };
        columns.insert(header.text(&format!("TTYPE{column}")).unwrap_or_default().to_uppercase(), (at, code));
        at += size * repeat.parse::<u32>().unwrap_or(1) as usize;
    }
    Ok(columns)
}

/// Unpacks a tile of `count` samples. Reading one byte past the widest that it can be checks the checksum.
fn inflate(stored: &[u8], count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    gunzip(stored).take(count as u64 * 8 + 1).read_to_end(&mut bytes)?;
    if bytes.len() < count {
        damaged!("a tile has the wrong size");
    }
    Ok(bytes)
}
