//! The AVX-512 forms of the steps in `select`.
#![allow(unsafe_code, reason = "vector loads and stores take pointers")]

use std::arch::x86_64::*;

use super::isa::Isa;
use super::word::Word;

/// Copies every `stride`-th sample of a run, 64 bytes of output at a time.
pub(super) struct Picker {
    size: usize,
    stride: usize,
}

impl Picker {
    /// With more channels than this, loading the wanted samples one by one is as fast.
    const MOST_STRIDE: usize = 16;

    pub fn new(isa: Isa, size: usize, stride: usize) -> Option<Self> {
        (isa.is_avx512() && stride <= Self::MOST_STRIDE.min(32 / size)).then_some(Self { size, stride })
    }

    /// `run` ends with the last wanted sample. Up to 64 bytes past the picked ones are overwritten.
    pub fn pick(&self, run: &[u8], out: &mut [u8]) {
        // SAFETY: a `Picker` is made only with the AVX-512 `Isa`.
        unsafe {
            match self.stride {
                2 => pick::<2>(run, self.size, 2, out),
                3 => pick::<3>(run, self.size, 3, out),
                4 => pick::<4>(run, self.size, 4, out),
                stride => pick::<{ Self::MOST_STRIDE }>(run, self.size, stride, out),
            }
        }
    }
}

const BYTE_NUMBERS: [u16; 64] = {
    let (mut numbers, mut index) = ([0; 64], 0);
    while index < 64 {
        numbers[index] = index as u16;
        index += 1;
    }
    numbers
};

#[target_feature(enable = "bmi2,avx512bw,avx512vl,avx512vbmi")]
fn pick<const MOST: usize>(run: &[u8], size: usize, stride: usize, out: &mut [u8]) {
    let stride = if MOST <= 4 { MOST } else { stride };
    // Output byte `i` is byte `from[i]` of the `stride` vectors that are read for it.
    let from = BYTE_NUMBERS.map(|i| (i & !(size as u16 - 1)) * stride as u16 + (i & (size as u16 - 1)));
    let (places, vectors) = (load(&from.map(|at| at as u8)), load(&from.map(|at| (at / 64) as u8)));
    let mut masks = [0; MOST];
    for (vector, mask) in masks.iter_mut().enumerate() {
        *mask = _mm512_cmpeq_epi8_mask(vectors, _mm512_set1_epi8(vector as i8));
    }
    let (mut groups, mut written) = (run.chunks_exact(64 * stride), 0);
    for group in &mut groups {
        let mut picked = _mm512_setzero_si512();
        for (vector, &mask) in group.as_chunks().0.iter().zip(&masks) {
            picked = _mm512_mask_permutexvar_epi8(picked, mask, places, load(vector));
        }
        store(&mut out[written..], picked);
        written += 64;
    }
    let mut picked = _mm512_setzero_si512();
    for (bytes, &mask) in groups.remainder().chunks(64).zip(&masks) {
        picked = _mm512_mask_permutexvar_epi8(picked, mask, places, load_up_to_64(bytes));
    }
    store(&mut out[written..], picked);
}

/// Copies the samples whose bit is set, if `isa` is AVX-512. Up to 64 bytes past them are overwritten.
#[inline(always)]
pub(super) fn try_compress<W: Word>(isa: Isa, group: &[W; 64], bits: u64, out: &mut [W]) -> bool {
    if isa.is_avx512() {
        // SAFETY: that `Isa` has every feature that the function enables.
        unsafe { compress(group, bits, out) }
    }
    isa.is_avx512()
}

#[inline]
#[target_feature(enable = "bmi2,popcnt,avx512bw,avx512vbmi2")]
fn compress<W: Word>(group: &[W; 64], bits: u64, out: &mut [W]) {
    for (index, bytes) in bytemuck::cast_slice::<W, u8>(group).as_chunks().0.iter().enumerate() {
        let before = index * 64 / size_of::<W>();
        let (samples, own_bits) = (load(bytes), bits >> before);
        // Merging into the source, not into zeros, avoids a false dependency on AMD's cores.
        let kept = match size_of::<W>() {
            1 => _mm512_mask_compress_epi8(samples, own_bits, samples),
            2 => _mm512_mask_compress_epi16(samples, own_bits as u32, samples),
            4 => _mm512_mask_compress_epi32(samples, own_bits as u16, samples),
            _ => _mm512_mask_compress_epi64(samples, own_bits as u8, samples),
        };
        let written = _bzhi_u64(bits, before as u32).count_ones() as usize;
        store(bytemuck::cast_slice_mut(&mut out[written..]), kept);
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn load(bytes: &[u8; 64]) -> __m512i {
    // SAFETY: the reference covers the 64 bytes, and the load needs no alignment.
    unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }
}

/// Missing bytes are zero.
#[inline]
#[target_feature(enable = "bmi2,avx512bw")]
fn load_up_to_64(bytes: &[u8]) -> __m512i {
    let present = _bzhi_u64(u64::MAX, bytes.len().min(64) as u32);
    // SAFETY: only the bytes inside the slice are unmasked, and masked ones are never touched.
    unsafe { _mm512_maskz_loadu_epi8(present, bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn store(out: &mut [u8], vector: __m512i) {
    // SAFETY: slicing checks that 64 bytes are there, and the store needs no alignment.
    unsafe { _mm512_storeu_si512(out[..64].as_mut_ptr().cast(), vector) }
}
