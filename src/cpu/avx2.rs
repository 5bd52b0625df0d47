//! The AVX2 form of `select`'s gathering, for which the compiler finds no shuffles by itself.
#![allow(unsafe_code, reason = "code for an instruction set may run only where that set was detected")]

use std::arch::x86_64::*;

use super::isa::Isa;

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
