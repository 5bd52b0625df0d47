//! Keeps a progressive JPEG that was cut short, and then given an end marker, from passing as whole.
//! The decoder takes any end marker at its word, even in its strict mode, and leaves the rest as zeros.

use std::collections::HashMap;

use super::segments::{END_OF_IMAGE, START_OF_SCAN, Segment, segments};
use crate::Result;
use crate::decode::fault::damaged;

const HUFFMAN_PROGRESSIVE: u8 = 0xc2;

/// Refuses a stream that lacks a scan, and makes the decoder fail if the last scan is short.
pub fn demand_all_scans(bytes: &mut Vec<u8>, components: usize) -> Result<()> {
    // For each component, a bit for each coefficient whose lowest bit has come.
    let mut finished = HashMap::<u8, u64>::new();
    let (mut end, mut is_huffman) = (None, false);
    for Segment { at, marker, contents } in segments(bytes) {
        end = (marker == END_OF_IMAGE).then_some(at);
        is_huffman |= marker == HUFFMAN_PROGRESSIVE;
        if let (START_OF_SCAN, &[_, ref selectors @ .., first @ 0..64, last @ 0..64, bits]) = (marker, contents)
            && bits & 15 == 0
        {
            let band = u64::MAX << first & u64::MAX >> (63 - last);
            selectors.iter().step_by(2).for_each(|&component| *finished.entry(component).or_default() |= band);
        }
    }
    let Some(end) = end else { damaged!("it ends early") };
    if finished.values().filter(|&&coefficients| coefficients == u64::MAX).count() < components {
        damaged!("it ends before its last scan");
    }
    // No Huffman code is all ones, so these bits fail only a scan that reads on into them.
    if is_huffman {
        bytes.splice(end..end, [0xff, 0].repeat(16));
    }
    Ok(())
}
