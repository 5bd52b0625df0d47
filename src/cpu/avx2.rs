//! The AVX2 forms of the steps in `select`, for which the compiler finds no shuffles by itself.
#![allow(unsafe_code, reason = "code for an instruction set may run only where that set was detected")]

use std::arch::x86_64::*;

use super::isa::Isa;
use super::word::Word;

/// Copies every `stride`-th sample of `size` bytes, as far as whole vectors go, and returns how many.
pub(super) fn pick(isa: Isa, run: &[u8], size: usize, stride: usize, out: &mut [u8]) -> usize {
    if !isa.has_avx2() {
        return 0;
    }
    // SAFETY: that `Isa` is made only where AVX2 was detected.
    unsafe {
        match stride {
            2 => pick_every::<2>(run, size, out),
            3 => pick_every::<3>(run, size, out),
            4 => pick_every::<4>(run, size, out),
            _ => 0,
        }
    }
}

#[target_feature(enable = "avx2")]
fn pick_every<const STRIDE: usize>(run: &[u8], size: usize, out: &mut [u8]) -> usize {
    // For each vector that is read, where each output byte is in it. The top bit gives a zero.
    let mut places = [[0x80u8; 16]; STRIDE];
    let sources = (0..16).map(|byte| (byte & !(size - 1)) * STRIDE + (byte & (size - 1)));
    for (byte, from) in sources.enumerate() {
        places[from / 16][byte] = from as u8 % 16;
    }
    let groups = run.as_chunks::<16>().0.as_chunks::<STRIDE>().0;
    for (out, group) in out.as_chunks_mut::<16>().0.iter_mut().zip(groups) {
        let mut picked = _mm_setzero_si128();
        for (&bytes, &places) in group.iter().zip(&places) {
            picked = _mm_or_si128(picked, _mm_shuffle_epi8(bytemuck::cast(bytes), bytemuck::cast(places)));
        }
        *out = bytemuck::cast(picked);
    }
    groups.len() * 16 / size
}

/// Copies the samples whose bit is set, if they have one or two bytes and `isa` has AVX2.
/// Up to eight samples past them are overwritten.
#[inline(always)]
pub(super) fn try_compress<W: Word>(isa: Isa, group: &[W; 64], bits: u64, out: &mut [W]) -> bool {
    let is_able = isa.has_avx2() && size_of::<W>() <= 2;
    if is_able {
        // SAFETY: that `Isa` is made only where AVX2 and POPCNT were detected.
        unsafe { compress_by_eights(group, bits, out) }
    }
    is_able
}

/// For each byte, the places of its set bits.
const PLACES: [[u8; 8]; 256] = {
    let (mut places, mut at) = ([[0; 8]; 256], 0usize);
    while at < 256 * 8 {
        let (bits, place) = (at / 8, at % 8);
        places[bits][(bits & ((1 << place) - 1)).count_ones() as usize] = place as u8;
        at += 1;
    }
    places
};

#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn compress_by_eights<W: Word>(group: &[W; 64], bits: u64, out: &mut [W]) {
    let mut kept = 0;
    for (eight, bits) in group.chunks_exact(8).zip(bits.to_le_bytes()) {
        let mut places = _mm_cvtsi64_si128(i64::from_le_bytes(PLACES[usize::from(bits)]));
        if size_of::<W>() == 2 {
            let first_bytes = _mm_add_epi8(places, places);
            places = _mm_unpacklo_epi8(first_bytes, _mm_add_epi8(first_bytes, _mm_set1_epi8(1)));
        }
        let mut vector = _mm_setzero_si128();
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut vector))[..8].copy_from_slice(eight);
        out[kept..][..8].copy_from_slice(&bytemuck::cast_slice(&[_mm_shuffle_epi8(vector, places)])[..8]);
        kept += bits.count_ones() as usize;
    }
}
