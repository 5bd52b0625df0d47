//! The sample image: a lake at sunset, drawn from a few formulas so that no file has to be shipped.

use rayon::prelude::*;

use crate::image::{Image, ImageInfo, SampleType};

const WIDTH: usize = 2400;
const HEIGHT: usize = 1600;

/// Places are in image heights from the top left.
const SHORE: f32 = 0.66;
const SUN: [f32; 2] = [1.02, 0.335];

type Colour = [f32; 3];

/// A range of hills: the height of its middle, how far its ridge strays, and its colour.
const HILLS: [(f32, f32, Colour); 4] = [
    (0.43, 0.17, [0.53, 0.42, 0.56]),
    (0.50, 0.15, [0.34, 0.30, 0.47]),
    (0.57, 0.11, [0.18, 0.22, 0.34]),
    (0.63, 0.06, [0.06, 0.13, 0.16]),
];

/// A 2400 × 1600 RGB 8-bit landscape with what photographs have: smooth areas, grain and a clipped sun.
pub fn sample_image() -> Image {
    let place = |pixel: usize| pixel as f32 / HEIGHT as f32;
    let ridges: Vec<[f32; 4]> = (0..WIDTH).map(|x| std::array::from_fn(|range| ridge(range, place(x)))).collect();
    let mut samples = vec![0u8; WIDTH * HEIGHT * 3];
    samples.par_chunks_mut(WIDTH * 3).enumerate().for_each(|(row, pixels)| {
        let y = place(row);
        for (column, pixel) in pixels.as_chunks_mut::<3>().0.iter_mut().enumerate() {
            let (x, ridges) = (place(column), &ridges[column]);
            let colour = if y < SHORE { land_or_sky(x, y, ridges) } else { water(x, y, ridges) };
            let grain = scramble((row * WIDTH + column) as u32).to_le_bytes();
            for channel in 0..3 {
                let noise = (f32::from(grain[channel]) + f32::from(grain[3])) / 255.0 - 1.0;
                pixel[channel] = (colour[channel] * 255.0 + noise * 5.0) as u8;
            }
        }
    });
    Image::interleaved(ImageInfo::new(WIDTH, HEIGHT, SampleType::U8, 3), samples).expect("the sizes agree")
}

fn ridge(range: usize, x: f32) -> f32 {
    let (middle, reach, _) = HILLS[range];
    let octave =
        |octave: i32| (noise(x * 2.6 * 2f32.powi(octave), (range * 9) as f32 + 4.0) - 0.5) * 0.52f32.powi(octave);
    middle + reach * (0..8).map(octave).sum::<f32>()
}

fn land_or_sky(x: f32, y: f32, ridges: &[f32; 4]) -> Colour {
    let from_sun = (x - SUN[0]).powi(2) + (y - SUN[1]).powi(2);
    let glow = 1.0 / (1.0 + from_sun * 38.0);
    if let Some(range) = ridges.iter().rposition(|&ridge| y > ridge) {
        let mist = ((y - ridges[range]) * 2.2).min(0.35);
        return mix(mix(HILLS[range].2, [0.66, 0.56, 0.62], mist), [1.0, 0.62, 0.36], glow * 0.7 / (range + 1) as f32);
    }
    let sky = mix([0.12, 0.27, 0.56], [0.93, 0.66, 0.47], (y / 0.5).powi(2).min(1.0));
    let cloud = noise(x * 3.0, y * 17.0) * 0.65 + noise(x * 11.0, y * 53.0) * 0.35;
    let sky = mix(sky, [0.90, 0.66, 0.62], ((cloud - 0.52) * 1.7).clamp(0.0, 1.0));
    mix(mix(sky, [1.08, 0.88, 0.58], glow), [1.1, 1.1, 1.05], ((0.0011 - from_sun) * 3000.0).clamp(0.0, 1.0))
}

fn water(x: f32, y: f32, ridges: &[f32; 4]) -> Colour {
    let depth = y - SHORE;
    let ripple = noise(x * 14.0, (depth + 0.01).sqrt() * 230.0) - 0.5;
    let mirrored =
        land_or_sky(x + ripple * depth * 0.2, (SHORE - depth * 1.25 + ripple * depth * 0.22).max(0.0), ridges);
    mix(mirrored, [0.03, 0.12, 0.20], 0.22 + depth * 1.1)
}

fn mix(from: Colour, to: Colour, amount: f32) -> Colour {
    std::array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * amount)
}

/// From 0 to 1, and smooth between whole coordinates.
fn noise(x: f32, y: f32) -> f32 {
    let (column, row) = (x as i32, y as i32);
    let corner =
        |right: i32, down: i32| scramble((column + right + (row + down) * 7919) as u32) as f32 / u32::MAX as f32;
    let ease = |from: f32, to: f32, t: f32| from + (to - from) * t * t * (3.0 - 2.0 * t);
    let along = |down| ease(corner(0, down), corner(1, down), x - column as f32);
    ease(along(0), along(1), y - row as f32)
}

fn scramble(seed: u32) -> u32 {
    (0..3).fold(seed.wrapping_add(77), |bits, _| (bits ^ bits >> 15).wrapping_mul(0x9e37_79b1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Engine;
    use crate::request::Request;

    #[test]
    fn the_sample_has_a_wide_spread_and_a_little_clipping() {
        let red = Engine::cpu().count(&sample_image(), &Request::default()).unwrap().channels.remove(0);
        assert!(red.counts.iter().filter(|&&count| count > 0).count() > 200);
        assert!((1..red.pixels() / 20).contains(&red.counts[255]));
    }
}
