//! Esri's LERC, whose mask stands for NaN in floats and for an alpha channel in bytes, as libtiff writes it.

use lerc_core::PixelData;

use crate::Result;
use crate::decode::codecs::Embedded;
use crate::decode::fault::{damage, damaged};
use crate::decode::stream::zeroed;

/// The rows of a block that may be stored with up to `most_rows` of them.
pub fn decode(blob: &[u8], block: Embedded, most_rows: usize) -> Result<Vec<u8>> {
    let Embedded { width, height, channels, sample_type } = block;
    let header = lerc_reader::inspect_first(blob).map_err(damage)?;
    let (depth, size) = (header.depth as usize, sample_type.bytes());
    let coded = depth * lerc_reader::get_band_count(blob).map_err(damage)?;
    let mask_is_alpha = size == 1 && coded + 1 == channels;
    if (header.width as usize, header.data_type.byte_len()) != (width, size)
        || !(height..=most_rows).contains(&(header.height as usize))
        || !(coded == channels || mask_is_alpha)
        || depth == 0
    {
        damaged!("a LERC strip or tile has the wrong size");
    }
    let decoded = lerc_reader::decode_band_set(blob).map_err(damage)?;
    let mut rows = zeroed((width * height * channels * size) as u64)?;
    for (band, (samples, mask)) in decoded.bands().iter().zip(decoded.band_masks()).enumerate() {
        let pixels = rows.chunks_exact_mut(channels * size).zip(bytes_of(samples).chunks_exact(depth * size));
        for (at, (pixel, samples)) in pixels.enumerate() {
            let is_valid = mask.as_ref().is_none_or(|mask| mask[at] != 0);
            let target = &mut pixel[band * samples.len()..][..samples.len()];
            match is_valid {
                true => target.copy_from_slice(samples),
                // Every bit set is a NaN.
                false => target.fill(if sample_type.is_float() { u8::MAX } else { 0 }),
            }
            if mask_is_alpha && is_valid {
                pixel[coded] = u8::MAX;
            }
        }
    }
    Ok(rows)
}

fn bytes_of(samples: &PixelData) -> &[u8] {
    match samples {
        PixelData::U8(samples) => samples,
        PixelData::I8(samples) => bytemuck::cast_slice(samples),
        PixelData::U16(samples) => bytemuck::cast_slice(samples),
        PixelData::I16(samples) => bytemuck::cast_slice(samples),
        PixelData::U32(samples) => bytemuck::cast_slice(samples),
        PixelData::I32(samples) => bytemuck::cast_slice(samples),
        PixelData::F32(samples) => bytemuck::cast_slice(samples),
        PixelData::F64(samples) => bytemuck::cast_slice(samples),
    }
}
