//! Hue and saturation of large 8-bit images, with no division for each pixel. Either depends on little more
//! than two bytes of the colour, its *shade*. The shades are counted, and each is derived once afterwards.

use super::blocks::Buffer;
use super::derive::derive;
use super::isa::Isa;
use super::slot_counter::SlotCounter;
use crate::binning::Table;
use crate::image::SampleType;
use crate::request::{Derived, Signal};

/// With so many pixels for each shade and thread, the work afterwards is small even where all shades occur.
const FROM_PIXELS_A_SHADE: u64 = 32;

#[derive(Clone, Copy)]
pub(super) enum Shades {
    /// Which channel is the smallest, and how far above it the next two are.
    OfHue,
    /// The largest and the smallest channel.
    OfSaturation,
}

impl Shades {
    /// `None` where deriving each pixel is the quicker.
    pub fn of(signal: Signal, stored: SampleType, pixels: u64) -> Option<Self> {
        let shades = match (signal, stored) {
            (Signal::Derived(Derived::Hue, _), SampleType::U8) => Self::OfHue,
            (Signal::Derived(Derived::Saturation, _), SampleType::U8) => Self::OfSaturation,
            _ => return None,
        };
        let shares = pixels / (FROM_PIXELS_A_SHADE * shades.count() as u64);
        // Asking for the number of threads starts them.
        (shares > 0 && shares >= rayon::current_num_threads() as u64).then_some(shades)
    }

    pub fn count(self) -> usize {
        match self {
            Self::OfHue => 3 << 16,
            Self::OfSaturation => 1 << 16,
        }
    }

    #[inline(always)]
    fn shade_of(self, [r, g, b]: [u8; 3]) -> u32 {
        let (min, max) = (r.min(g).min(b), r.max(g).max(b));
        let (smallest, next, last) = match self {
            Self::OfSaturation => return u32::from_le_bytes([min, max, 0, 0]),
            Self::OfHue if r == min => (0, g, b),
            Self::OfHue if g == min => (1, b, r),
            Self::OfHue => (2, r, g),
        };
        u32::from_le_bytes([next.wrapping_sub(min), last.wrapping_sub(min), smallest, 0])
    }

    /// The bits of the value that all colours of a shade have.
    fn value_of(self, shade: usize) -> u64 {
        let [first, second, smallest, _] = (shade as u32).to_le_bytes();
        match self {
            Self::OfHue => derive(
                Derived::Hue,
                [[0, first, second], [second, 0, first], [first, second, 0]][usize::from(smallest)],
            ),
            Self::OfSaturation => derive(Derived::Saturation, [first, second, second]),
        }
    }

    /// A block's shades, which are as wide as the values they stand for.
    pub fn of_block<'a>(self, isa: Isa, rgb: [&[u8]; 3], buffer: &'a mut Buffer) -> &'a [u8] {
        #[inline(always)]
        fn fill(shades: Shades, [r, g, b]: [&[u8]; 3], out: &mut [u8]) {
            for (((out, &r), &g), &b) in bytemuck::cast_slice_mut(out).iter_mut().zip(r).zip(g).zip(b) {
                *out = shades.shade_of([r, g, b]);
            }
        }
        let out = &mut buffer.room(4 * rgb[0].len())[..4 * rgb[0].len()];
        // Each arm names its kind, so that the loop is compiled with no choice left in it.
        isa.run(
            #[inline(always)]
            || match self {
                Self::OfHue => fill(Self::OfHue, rgb, out),
                Self::OfSaturation => fill(Self::OfSaturation, rgb, out),
            },
        );
        out
    }

    /// Adds all workers' counts of shades to the totals of the table's slots.
    pub fn drain(self, counters: &[SlotCounter], table: &Table, totals: &mut [u64]) {
        let mut counts = vec![0; self.count()];
        SlotCounter::add_all(counters, &mut counts);
        for (shade, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            totals[table.slot_of(SampleType::F32.key_of_bits(self.value_of(shade)))] += count;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_colour_has_the_value_of_its_shade() {
        for (shades, derived) in [(Shades::OfHue, Derived::Hue), (Shades::OfSaturation, Derived::Saturation)] {
            let values: Vec<_> = (0..shades.count()).map(|shade| shades.value_of(shade)).collect();
            for [r, g, b, _] in (0..1u32 << 24).map(u32::to_le_bytes) {
                assert_eq!(values[shades.shade_of([r, g, b]) as usize], derive(derived, [r, g, b]), "{r} {g} {b}");
            }
        }
    }
}
