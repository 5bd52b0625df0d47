//! Counts bytes with no store for each, and so no content slows it.
//!
//! The method is Harold Aptroot's "Histogramming bytes with positional popcount": sort the bytes into
//! four queues by their top two bits, turn the other six into one-hot words, add those with carry-save
//! adders, and count the set bits of each position.
#![allow(unsafe_code, reason = "the queues are filled by unchecked vector stores")]

use std::arch::x86_64::*;

use super::avx512::load;
use super::blocks::{Block, Buffer, MOST_BLOCK_PIXELS};
use super::isa::Isa;

/// The bytes that go through the adders together.
const GROUP: usize = 256;

/// A block, what was left waiting from the last one, and the reach of one more store.
const QUEUE_BYTES: usize = MOST_BLOCK_PIXELS + GROUP + 64;

pub(super) struct PopcountCounter {
    quarters: [Quarter; 4],
    /// Of the blocks that held one value alone.
    flat: [u64; 256],
}

/// The counts of the 64 values that share their top two bits.
#[derive(Clone, Copy)]
struct Quarter {
    /// Carry-save state: `planes[k]` holds the bits of weight 2^k.
    planes: [[u8; 64]; 5],
    /// What has carried out of the planes, in units of 32.
    carried: [u64; 64],
    /// Bytes that did not fill a group.
    waiting: [u8; GROUP],
    waiting_length: usize,
}

impl PopcountCounter {
    pub fn new(isa: Isa) -> Option<Box<Self>> {
        let quarter = Quarter { planes: [[0; 64]; 5], carried: [0; 64], waiting: [0; GROUP], waiting_length: 0 };
        isa.is_avx512().then(|| Box::new(Self { quarters: [quarter; 4], flat: [0; 256] }))
    }

    pub fn add(&mut self, block: Block<'_>, queues: &mut Buffer) {
        // SAFETY: a counter is made only with the AVX-512 `Isa`, which has every feature enabled there.
        unsafe { self.add_block(block, queues.room(4 * QUEUE_BYTES)) }
    }

    pub fn add_to(&self, totals: &mut [u64; 256]) {
        crate::histogram::add_counts(totals, &self.flat);
        for (quarter, totals) in self.quarters.iter().zip(totals.as_chunks_mut::<64>().0) {
            // SAFETY: as in `add`.
            unsafe { quarter.add_to(totals) }
        }
    }

    #[target_feature(enable = "popcnt,avx512bw,avx512dq,avx512vbmi,avx512vbmi2,avx512bitalg,gfni")]
    fn add_block(&mut self, block: Block<'_>, queues: &mut [u8]) {
        assert!(block.bytes.len() <= MOST_BLOCK_PIXELS && queues.len() >= 4 * QUEUE_BYTES);
        let (lines, rest) = block.bytes.as_chunks::<64>();
        let Some(&first) = block.bytes.first() else { return };
        let is_flat = |(index, line): (usize, &[u8; 64])| {
            block.upcoming.fetch(index * 64);
            _mm512_cmpneq_epi8_mask(load(line), _mm512_set1_epi8(first as i8)) == 0
        };
        if lines.iter().enumerate().all(is_flat) && rest.iter().all(|&byte| byte == first) {
            self.flat[usize::from(first)] += block.bytes.len() as u64;
            return;
        }
        let mut ends = [0; 4];
        for (index, quarter) in self.quarters.iter().enumerate() {
            queues[index * QUEUE_BYTES..][..GROUP].copy_from_slice(&quarter.waiting);
            ends[index] = index * QUEUE_BYTES + quarter.waiting_length;
        }
        let start = queues.as_mut_ptr();
        let mut sort = |bytes: __m512i, present: u64| {
            let (high, low) = (_mm512_movepi8_mask(bytes), _mm512_movepi8_mask(_mm512_add_epi8(bytes, bytes)));
            for (end, mask) in ends.iter_mut().zip([!high & !low & present, !high & low, high & !low, high & low]) {
                // SAFETY: a queue starts with under `GROUP` bytes and gains at most the block's, which the
                // assertion bounds, so 64 bytes from its end lie inside its `QUEUE_BYTES`.
                unsafe { _mm512_storeu_si512(start.add(*end).cast(), _mm512_mask_compress_epi8(bytes, mask, bytes)) };
                *end += mask.count_ones() as usize;
            }
        };
        for (index, line) in lines.iter().enumerate() {
            block.upcoming.fetch(index * 64);
            sort(load(line), u64::MAX);
        }
        let mut padded = [0; 64];
        padded[..rest.len()].copy_from_slice(rest);
        sort(load(&padded), (1 << rest.len()) - 1);

        for (index, quarter) in self.quarters.iter_mut().enumerate() {
            let (groups, waiting) = queues[index * QUEUE_BYTES..ends[index]].as_chunks();
            quarter.add_groups(groups);
            quarter.waiting[..waiting.len()].copy_from_slice(waiting);
            quarter.waiting_length = waiting.len();
        }
    }
}

impl Quarter {
    #[inline]
    #[target_feature(enable = "avx512bw,avx512dq,avx512vbmi,avx512bitalg,gfni")]
    fn add_groups(&mut self, groups: &[[u8; GROUP]]) {
        let [mut ones, mut twos, mut fours, mut eights, mut sixteens] = self.planes.map(|plane| load(&plane));
        let one = _mm512_set1_epi64(1);
        // A group adds at most 8 to a position, so 31 of them fit a byte.
        for batch in groups.chunks(31) {
            let mut carried = _mm512_setzero_si512();
            for group in batch {
                let mut of_eight = [one; 4];
                for (carry, line) in of_eight.iter_mut().zip(group.as_chunks().0) {
                    let bytes = load(line);
                    // A rotation reads only the low six bits of its count.
                    let hot = |byte: i64| _mm512_rolv_epi64(one, _mm512_srlv_epi64(bytes, _mm512_set1_epi64(8 * byte)));
                    let (a, b) = (add(&mut ones, hot(0), hot(1)), add(&mut ones, hot(2), hot(3)));
                    let (c, d) = (add(&mut ones, hot(4), hot(5)), add(&mut ones, hot(6), hot(7)));
                    let (e, f) = (add(&mut twos, a, b), add(&mut twos, c, d));
                    *carry = add(&mut fours, e, f);
                }
                let (a, b) = (add(&mut eights, of_eight[0], of_eight[1]), add(&mut eights, of_eight[2], of_eight[3]));
                carried = _mm512_add_epi8(carried, bits_by_position(add(&mut sixteens, a, b)));
            }
            crate::histogram::add_counts(&mut self.carried, &bytes_of(carried));
        }
        self.planes = [ones, twos, fours, eights, sixteens].map(bytes_of);
    }

    #[target_feature(enable = "avx512bw,avx512vbmi,avx512bitalg,gfni")]
    fn add_to(&self, totals: &mut [u64; 64]) {
        totals.iter_mut().zip(self.carried).for_each(|(total, carried)| *total += 32 * carried);
        for (weight, plane) in self.planes.iter().enumerate() {
            let set = bytes_of(bits_by_position(load(plane)));
            totals.iter_mut().zip(set).for_each(|(total, set)| *total += u64::from(set) << weight);
        }
        self.waiting[..self.waiting_length].iter().for_each(|byte| totals[usize::from(byte % 64)] += 1);
    }
}

/// Adds `a` and `b` to `plane` bit by bit, and returns the carries.
#[inline]
#[target_feature(enable = "avx512f")]
fn add(plane: &mut __m512i, a: __m512i, b: __m512i) -> __m512i {
    // The carry is taken from the new sum, so that neither instruction needs a copy of its input.
    *plane = _mm512_ternarylogic_epi64::<0x96>(*plane, a, b);
    _mm512_ternarylogic_epi64::<0xd4>(a, b, *plane)
}

/// For each of the 64 bit positions, how many of the eight words have it set.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi,avx512bitalg,gfni")]
fn bits_by_position(words: __m512i) -> __m512i {
    const TRANSPOSED: [u8; 64] = {
        let (mut order, mut index) = ([0; 64], 0);
        while index < 64 {
            order[index] = (index % 8 * 8 + index / 8) as u8;
            index += 1;
        }
        order
    };
    let matrices = _mm512_permutexvar_epi8(load(&TRANSPOSED), words);
    let identity = _mm512_set1_epi64(0x8040_2010_0804_0201_u64 as i64);
    _mm512_popcnt_epi8(_mm512_gf2p8affine_epi64_epi8::<0>(identity, matrices))
}

#[inline(always)]
fn bytes_of(vector: __m512i) -> [u8; 64] {
    // SAFETY: both are 64 plain bytes, of which every pattern is valid.
    unsafe { std::mem::transmute(vector) }
}
