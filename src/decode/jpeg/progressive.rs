//! Keeps a progressive JPEG that was cut short, and then given an end marker, from passing as whole.
//! The decoder takes any end marker at its word, even in its strict mode, and leaves the rest as zeros.

use std::collections::HashMap;

use crate::Result;
use crate::decode::fault::{damage, damaged};

const HUFFMAN_PROGRESSIVE: u8 = 0xc2;
const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;

/// Refuses a stream that lacks a scan, and makes the decoder fail if the last scan is short.
pub fn demand_all_scans(bytes: &mut Vec<u8>, components: usize) -> Result<()> {
    // For each component, a bit for each coefficient whose lowest bit has come.
    let mut finished = HashMap::<u8, u64>::new();
    let (mut at, mut is_huffman) = (2, false);
    let ends_early = || damage("it ends early");
    loop {
        // In coded data, 0xff is followed only by 0 or by a restart marker.
        let is_marker = |pair: &[u8]| matches!(pair, [0xff, 0xc0..=0xcf | 0xd9..=0xfe]);
        at += bytes.get(at..).and_then(|rest| rest.windows(2).position(is_marker)).ok_or_else(ends_early)?;
        let (marker, segment) = match bytes[at + 1..] {
            [END_OF_IMAGE, ..] => break,
            [marker, high, low, ref rest @ ..] => {
                let length = usize::from(u16::from_be_bytes([high, low])).saturating_sub(2);
                (marker, rest.get(..length).ok_or_else(ends_early)?)
            }
            _ => return Err(ends_early()),
        };
        is_huffman |= marker == HUFFMAN_PROGRESSIVE;
        if let (START_OF_SCAN, &[_, ref selectors @ .., first @ 0..64, last @ 0..64, bits]) = (marker, segment)
            && bits & 15 == 0
        {
            let band = u64::MAX << first & u64::MAX >> (63 - last);
            selectors.iter().step_by(2).for_each(|&component| *finished.entry(component).or_default() |= band);
        }
        at += 4 + segment.len();
    }
    if finished.values().filter(|&&coefficients| coefficients == u64::MAX).count() < components {
        damaged!("it ends before its last scan");
    }
    // No Huffman code is all ones, so these bits fail only a scan that reads on into them.
    if is_huffman {
        bytes.splice(at..at, [0xff, 0].repeat(16));
    }
    Ok(())
}
