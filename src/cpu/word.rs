//! Samples as unsigned words of their own width. Most steps need no more, so they are compiled four
//! times rather than eleven, and their vectors hold as many samples as can be.

use num_traits::{PrimInt, WrappingSub};

use crate::image::{Sample, SampleType};

pub(super) trait Word: Sample + PrimInt + WrappingSub {}
impl Word for u8 {}
impl Word for u16 {}
impl Word for u32 {}
impl Word for u64 {}

/// Evaluates `$body` with `$W` standing for the [`Word`] of a sample type's width.
macro_rules! with_word {
    ($sample_type:expr, $W:ident => $body:expr) => {
        $crate::cpu::word::with_word!(@arms $sample_type, $W, $body, 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
    (@arms $sample_type:expr, $W:ident, $body:expr, $($bytes:pat => $word:ty),*) => {
        match $sample_type.bytes() {
            $($bytes => {
                type $W = $word;
                $body
            })*
        }
    };
}
pub(super) use with_word;

/// Turns a word into its key with no branch.
#[derive(Clone, Copy)]
pub(super) struct Keying<W> {
    flip: W,
    flip_if_negative: W,
}

impl<W: Word> Keying<W> {
    pub fn of(sample_type: SampleType) -> Self {
        let [flip, flip_if_negative] = sample_type.key_flips().map(W::from_raw);
        Self { flip, flip_if_negative }
    }

    #[inline(always)]
    pub fn key(self, word: W) -> W {
        word ^ self.flip ^ (word.signed_shr(W::TYPE.bits() - 1) & self.flip_if_negative)
    }
}

/// Flat stretches are common (backgrounds, clipped skies) and are the slowest to count one by one.
#[inline(always)]
pub(super) fn is_flat<W: Word, const N: usize>(group: &[W; N]) -> bool {
    let bytes: &[u8] = bytemuck::cast_slice(group);
    bytes.first_chunk::<8>() == bytes.last_chunk()
        && group.iter().fold(W::zero(), |differs, &word| differs | (word ^ group[0])) == W::zero()
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
