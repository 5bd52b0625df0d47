//! JPEG XL. Each shown frame of an animation is a page.

use std::sync::{Arc, LazyLock};

use half::f16;
use jxl_oxide::image::BitDepth;
use jxl_oxide::{JxlImage, JxlThreadPool};

use super::channels::{self, CMYK, integer_type};
use super::fault::{self, damage, damaged, unsupported};
use super::input::Input;
use super::page::{Page, Stack, float_decoder_bytes};
use super::stream::{Packing, ensure_room, zeroed};
use crate::Result;
use crate::image::{ImageInfo, Orientation, Role, Sample, SampleType, with_sample_type};

/// The decoder gives integers as `f32` fractions of their range, which tell this many bits apart.
const MOST_EXACT_BITS: u32 = 22;

/// Threads of the decoder's own, so that its panics on them stay unprinted.
static THREADS: LazyLock<JxlThreadPool> = LazyLock::new(|| {
    let pool = rayon::ThreadPoolBuilder::new().start_handler(|_| _ = fault::set_quiet(true)).panic_handler(drop);
    pool.build().map_or_else(|_| JxlThreadPool::none(), |pool| JxlThreadPool::with_rayon_thread_pool(Arc::new(pool)))
});

pub fn open(input: Input) -> Result<Stack> {
    let mut image = JxlImage::builder().pool(THREADS.clone()).read(input.reader()).map_err(damage)?;
    if !image.is_loading_done() {
        damaged!("it ends early");
    }
    image.set_render_spot_color(false);
    let (info, depths) = describe(&image)?;
    let image = Arc::new(image);
    Stack::new(image.num_loaded_keyframes(), move |index| {
        let (image, described, depths) = (image.clone(), info.clone(), depths.clone());
        let packing = Packing { planar: true, ..Packing::of(&info) };
        let page = Page::held(info.clone(), packing, move || decode(&image, index, &described, &depths))?;
        Ok(page.taking(decoder_bytes(&info)))
    })
}

fn describe(image: &JxlImage) -> Result<(ImageInfo, Vec<BitDepth>)> {
    let (header, format) = (image.image_header(), image.pixel_format());
    let metadata = &header.metadata;
    let mut roles = if format.is_grayscale() { vec![Role::Gray] } else { vec![Role::Red, Role::Green, Role::Blue] };
    let (colours, mut depths) = (roles.len(), vec![metadata.bit_depth; roles.len()]);
    for extra in &metadata.ec_info {
        roles.push(if extra.is_alpha() && !roles.contains(&Role::Alpha) { Role::Alpha } else { Role::Other });
        depths.push(extra.bit_depth);
    }
    let is_integer = |depth: &BitDepth| matches!(depth, BitDepth::IntegerSample { .. });
    let is_half = |depth: &BitDepth| matches!(depth, BitDepth::FloatSample { bits_per_sample: 16, exp_bits: 5 });
    let bits = depths.iter().filter(|depth| is_integer(depth)).map(|depth| depth.bits_per_sample()).max().unwrap_or(0);
    if bits > MOST_EXACT_BITS {
        unsupported!("JPEG XL files with {bits}-bit integers are not read");
    }
    let floats = if depths.iter().all(is_half) { SampleType::F16 } else { SampleType::F32 };
    let sample_type = integer_type(bits, false).filter(|_| depths.iter().all(is_integer)).unwrap_or(floats);

    let mut info = ImageInfo::with_roles(header.size.width as usize, header.size.height as usize, sample_type, &roles);
    info.orientation = Orientation::from_exif(metadata.orientation as u16);
    if format.has_black() {
        channels::name(&mut info, &CMYK[..3]);
    }
    for (channel, extra) in info.channels[colours..].iter_mut().zip(&metadata.ec_info) {
        if !extra.name.is_empty() {
            channel.name = extra.name.to_string();
        } else if extra.is_black() {
            channel.name = CMYK[3].to_owned();
        }
    }
    for (channel, depth) in info.channels.iter_mut().zip(&depths) {
        channels::declare(channel, sample_type, depth.bits_per_sample());
    }
    Ok((info, depths))
}

/// Gray is decoded as three channels.
fn decoder_bytes(info: &ImageInfo) -> u64 {
    float_decoder_bytes(info).saturating_mul(3usize.div_ceil(info.channels.len()) as u64)
}

fn decode(image: &JxlImage, frame: usize, info: &ImageInfo, depths: &[BitDepth]) -> Result<Vec<u8>> {
    let ImageInfo { width, height, sample_type, orientation, .. } = *info;
    ensure_room(decoder_bytes(info))?;
    let shown = image.render_frame(frame).map_err(damage)?.image_planar();
    if shown.len() != depths.len() {
        damaged!("a frame has {} channels, not {}", shown.len(), depths.len());
    }
    let mut planes = zeroed(info.bytes())?;
    let metadata = &image.image_header().metadata;
    let computed = if metadata.xyb_encoded { depths.len() - metadata.ec_info.len() } else { 0 };
    let stored_planes = planes.chunks_exact_mut(width * height * sample_type.bytes());
    for (channel, ((plane, shown), depth)) in stored_planes.zip(&shown).zip(depths).enumerate() {
        // The decoder has stood the picture upright; regions and masks are on the stored grid.
        let stored = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| {
            let (x, y) = if orientation.transpose { (y, x) } else { (x, y) };
            let x = if orientation.flip_x { shown.width() - 1 - x } else { x };
            let y = if orientation.flip_y { shown.height() - 1 - y } else { y };
            let value = shown.buf()[y * shown.width() + x];
            match *depth {
                BitDepth::IntegerSample { bits_per_sample } => {
                    (f64::from(value.clamp(0.0, 1.0)) * f64::from((1u32 << bits_per_sample) - 1) + 0.5) as u32 as f32
                }
                BitDepth::FloatSample { exp_bits: exponent_bits @ ..8, .. } if channel >= computed => {
                    restore_special_float(value, exponent_bits)
                }
                BitDepth::FloatSample { .. } => value,
            }
        });
        with_sample_type!(sample_type, T => {
            for (target, value) in plane.chunks_exact_mut(size_of::<T>()).zip(stored) {
                let raw = match T::TYPE {
                    SampleType::F16 => f16::from_f32(value).to_raw(),
                    SampleType::F32 => value.to_raw(),
                    _ => value as u64,
                };
                target.copy_from_slice(bytemuck::bytes_of(&T::from_raw(raw)));
            }
        });
    }
    Ok(planes)
}

/// jxl-oxide 0.12 widens a short float as if its lowest and highest exponents were ordinary ones. So zeros
/// and subnormals come out with a leading one, and infinities and NaNs as large numbers.
fn restore_special_float(widened: f32, exponent_bits: u32) -> f32 {
    let bias = (1 << (exponent_bits - 1)) - 1;
    let [lowest, highest] = [127 - bias, 128 + bias].map(|exponent| f32::from_bits(exponent << 23));
    match widened.abs() {
        size if (lowest..2.0 * lowest).contains(&size) => (2.0 * (size - lowest)).copysign(widened),
        size if size == highest => f32::INFINITY.copysign(widened),
        size if size > highest => f32::NAN,
        _ => widened,
    }
}
