//! Searches among a block's keys, for ranges and statistics.

use std::ops::RangeInclusive;

use super::isa::Isa;
use super::word::{Keying, Word, set_bits, with_word};
use crate::image::{SampleType, bits_where};

/// Hands `visit` the keys of the samples that are inside one of `windows`, which should be few.
pub(crate) fn find_keys(
    bytes: &[u8],
    sample_type: SampleType,
    windows: &[RangeInclusive<u64>],
    visit: &mut dyn FnMut(&[u64]),
) {
    with_word!(sample_type, W => keys_within::<W>(bytemuck::cast_slice(bytes), sample_type, windows, visit));
}

fn keys_within<W: Word>(
    samples: &[W],
    sample_type: SampleType,
    windows: &[RangeInclusive<u64>],
    visit: &mut dyn FnMut(&[u64]),
) {
    let keying = Keying::<W>::of(sample_type);
    let (groups, rest) = samples.as_chunks::<64>();
    let mut padded = [W::zero(); 64];
    padded[..rest.len()].copy_from_slice(rest);
    Isa::widest().run(
        #[inline(always)]
        || {
            let mut found = [0; 64];
            for index in 0..samples.len().div_ceil(64) {
                let (mut keys, mut hits) = (*groups.get(index).unwrap_or(&padded), [W::zero(); 64]);
                keys.iter_mut().for_each(|key| *key = keying.key(*key));
                for window in windows {
                    let (first, extra) = (W::from_raw(*window.start()), W::from_raw(window.end() - window.start()));
                    for (hit, key) in hits.iter_mut().zip(&keys) {
                        *hit = *hit | if key.wrapping_sub(&first) <= extra { W::max_value() } else { W::zero() };
                    }
                }
                if hits.iter().fold(W::zero(), |any, &hit| any | hit) != W::zero() {
                    let present = u64::MAX >> (64 * (index + 1)).saturating_sub(samples.len());
                    let bits = bits_where(&hits, |hit| hit != W::zero()) & present;
                    found.iter_mut().zip(set_bits(bits)).for_each(|(found, place)| *found = keys[place].to_raw());
                    visit(&found[..bits.count_ones() as usize]);
                }
            }
        },
    );
}

/// The lowest and highest key inside `window`.
pub(super) fn extent<W: Word>(
    samples: &[W],
    sample_type: SampleType,
    window: &RangeInclusive<u64>,
) -> Option<(u64, u64)> {
    let keying = Keying::<W>::of(sample_type);
    let (first, last) = (W::from_raw(*window.start()), W::from_raw(*window.end()));
    // A key outside the window wraps round to further from each end than any inside, so no test is needed.
    let (after_first, before_last) = Isa::widest().run(
        #[inline(always)]
        move || {
            let (mut after_first, mut before_last) = (W::max_value(), W::max_value());
            for &sample in samples {
                let key = keying.key(sample);
                after_first = after_first.min(key.wrapping_sub(&first));
                before_last = before_last.min(last.wrapping_sub(&key));
            }
            (after_first, before_last)
        },
    );
    let is_found = !samples.is_empty() && after_first <= last - first;
    is_found.then(|| ((first + after_first).to_raw(), (last - before_last).to_raw()))
}
