//! OpenEXR. Each part is a page: its data window, at full resolution.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use exr::block::UncompressedBlock;
use exr::block::reader::{ChunksReader, Reader};
use exr::compression::Compression;
use exr::math::Vec2;
use exr::meta::attribute::SampleType as Stored;
use exr::meta::header::Header;
use half::f16;

use super::fault::{damage, damaged, unsupported};
use super::input::Input;
use super::page::{Page, Stack};
use super::stream::{Delivery, Packing, ensure_room, in_parallel, lock};
use crate::image::{ImageInfo, Rect, Role, SampleType, Sink};
use crate::{Error, Result};

pub fn open(input: Input) -> Result<Stack> {
    let headers = Reader::read_from_buffered(input.reader(), false).map_err(explain)?.into_meta_data().headers;
    // Each block has an entry of 8 bytes in the table of offsets.
    input.whole_part(0, headers.iter().map(|header| header.chunk_count as u64 * 8).sum())?;
    Stack::new(headers.len(), move |index| {
        let part = Arc::new(Part::new(&input, &headers[index], index)?);
        Page::streamed(part.info.clone(), move |area, sink| part.read(area, sink))
    })
}

struct Part {
    input: Input,
    index: usize,
    info: ImageInfo,
    /// For each stored channel, its position in `info`.
    positions: Vec<usize>,
    block_bytes: usize,
}

impl Part {
    fn new(input: &Input, header: &Header, index: usize) -> Result<Self> {
        if header.deep {
            unsupported!("deep EXR images are not read");
        }
        let stored = &header.channels.list;
        let has = |kind| stored.iter().any(|channel| channel.sample_type == kind);
        // Channels of different types share the narrowest one that holds them all exactly.
        let sample_type = match (has(Stored::F16), has(Stored::F32), has(Stored::U32)) {
            (_, false, false) => SampleType::F16,
            (_, true, false) => SampleType::F32,
            (false, false, true) => SampleType::U32,
            _ => SampleType::F64,
        };
        let names: Vec<String> = stored.iter().map(|channel| channel.name.to_string()).collect();
        let mut order: Vec<usize> = (0..stored.len()).collect();
        order.sort_by_key(|&at| {
            (["R", "G", "B", "A"].iter().position(|&name| name == names[at]).unwrap_or(4), &names[at])
        });
        let role = |&at: &usize| match names[at].as_str() {
            "R" => Role::Red,
            "G" => Role::Green,
            "B" => Role::Blue,
            "A" => Role::Alpha,
            "Y" if !names.iter().any(|name| name == "X") => Role::Gray,
            _ => Role::Other,
        };
        let roles: Vec<Role> = order.iter().map(role).collect();
        let mut info = ImageInfo::with_roles(header.layer_size.0, header.layer_size.1, sample_type, &roles);
        let mut positions = vec![0; stored.len()];
        for (position, &at) in order.iter().enumerate() {
            info.channels[position].name.clone_from(&names[at]);
            positions[at] = position;
        }
        let Vec2(width, height) = header.max_block_pixel_size();
        let block_bytes = (width.min(info.width) * height.min(info.height)).saturating_mul(stored.len() * 16);
        // The B44 decoder fills its output before it looks at its input, which is at least an eleventh as large.
        if matches!(header.compression, Compression::B44 | Compression::B44A) {
            input.whole_part(0, info.bounds().pixels().saturating_mul(stored.len() as u64 * 2) / 11)?;
        }
        ensure_room(block_bytes as u64)?;
        Ok(Self { input: input.clone(), index, info, positions, block_bytes })
    }

    fn read(&self, area: Rect, sink: &Sink<'_>) -> Result<()> {
        let place = |at: exr::block::BlockIndex| {
            let place = Rect::new(at.pixel_position.0, at.pixel_position.1, at.pixel_size.0, at.pixel_size.1);
            (at.layer == self.index && at.level == Vec2(0, 0) && place.intersect(area).is_some()).then_some(place)
        };
        let reader = Reader::read_from_buffered(self.input.reader(), false).map_err(explain)?;
        let chunks = reader.filter_chunks(false, |_, _, at| place(at).is_some()).map_err(explain)?;
        let (meta_data, count) = (chunks.meta_data().clone(), chunks.expected_chunk_count());
        let (chunks, seen) = (Mutex::new(chunks), Mutex::new(HashSet::new()));
        let packing = Packing { planar: true, ..Packing::of(&self.info) };
        let delivery = Delivery::new(&packing, area, sink);
        in_parallel(count, self.block_bytes, |_| {
            let chunk = lock(&chunks).next().ok_or_else(|| damage("it ends early"))?.map_err(explain)?;
            let block = UncompressedBlock::decompress_chunk(chunk, &meta_data, true).map_err(explain)?;
            // A block says itself where it belongs, so a damaged one could stand in for another.
            let block_height = meta_data.headers[self.index].max_block_pixel_size().1;
            let is_new = |place: &Rect| place.y.is_multiple_of(block_height) && lock(&seen).insert((place.x, place.y));
            let Some(place) = place(block.index).filter(is_new) else { damaged!("a block is out of place") };
            delivery.band(place, |band| {
                let channels = &meta_data.headers[self.index].channels;
                for line in block.lines(channels) {
                    let (at, row_bytes) = (line.location, packing.row_bytes(place.width));
                    let row = self.positions[at.channel] * place.height + at.position.1 - place.y;
                    let target = &mut band[row * row_bytes..][..row_bytes];
                    convert(line.value, channels.list[at.channel].sample_type, target, packing.sample_type);
                }
                Ok(())
            })
        })
    }
}

fn convert(line: &[u8], stored: Stored, target: &mut [u8], sample_type: SampleType) {
    if line.len() == target.len() {
        return target.copy_from_slice(line);
    }
    let value = |bytes: &[u8]| match stored {
        Stored::F16 => bytemuck::pod_read_unaligned::<f16>(bytes).to_f64(),
        Stored::F32 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
        Stored::U32 => bytemuck::pod_read_unaligned::<u32>(bytes).into(),
    };
    let values = line.chunks_exact(stored.bytes_per_sample()).map(value);
    match sample_type {
        SampleType::F32 => {
            (target.as_chunks_mut().0.iter_mut().zip(values)).for_each(|(to, v)| *to = (v as f32).to_ne_bytes());
        }
        _ => target.as_chunks_mut().0.iter_mut().zip(values).for_each(|(to, v)| *to = v.to_ne_bytes()),
    }
}

fn explain(error: exr::error::Error) -> Error {
    match error {
        exr::error::Error::Io(error) => Error::Io(error),
        exr::error::Error::NotSupported(what) => Error::Unsupported(format!("this kind of EXR is not read: {what}")),
        _ => damage(error),
    }
}
