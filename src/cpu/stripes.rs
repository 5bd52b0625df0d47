//! Counts bytes with one store each. Neighbours go to different tables, so that equal ones do not wait for
//! each other's store.

use super::isa::Upcoming;
use crate::histogram::add_counts;

/// A multiple of each number of channels, so that a table only ever gets one channel's bytes.
const TABLES: usize = 12;

const GROUP_BYTES: usize = 8 * TABLES;

/// The counts of so many interleaved channels.
pub(super) struct Stripes<const CHANNELS: usize> {
    /// The spare counters keep the tables from lying 4 KB apart, which the processor takes for a clash.
    tables: [[u32; 256 + 8]; TABLES],
    pending: u64,
    flushed: [[u64; 256]; CHANNELS],
}

impl<const CHANNELS: usize> Stripes<CHANNELS> {
    pub fn new() -> Box<Self> {
        const { assert!(TABLES.is_multiple_of(CHANNELS)) };
        Box::new(Self { tables: [[0; _]; _], pending: 0, flushed: [[0; _]; _] })
    }

    /// `bytes` are whole pixels, and fewer than 2^31.
    pub fn add(&mut self, bytes: &[u8], upcoming: Upcoming) {
        let (groups, rest) = bytes.as_chunks::<GROUP_BYTES>();
        for (index, group) in groups.iter().enumerate() {
            upcoming.fetch(index * GROUP_BYTES);
            upcoming.fetch(index * GROUP_BYTES + GROUP_BYTES / 2);
            if is_one_colour::<CHANNELS>(group) {
                let tables = self.tables.iter_mut().zip(&group[..CHANNELS]);
                tables.for_each(|(table, &byte)| table[usize::from(byte)] += (GROUP_BYTES / CHANNELS) as u32);
                continue;
            }
            // One load for four bytes leaves the load units to the counters.
            for fours in group.as_chunks::<4>().0.as_chunks::<{ TABLES / 4 }>().0 {
                for (&four, tables) in fours.iter().zip(self.tables.as_chunks_mut::<4>().0) {
                    let four = u32::from_le_bytes(four);
                    for (place, table) in tables.iter_mut().enumerate() {
                        table[usize::from((four >> (8 * place)) as u8)] += 1;
                    }
                }
            }
        }
        rest.iter().enumerate().for_each(|(place, &byte)| self.tables[place % CHANNELS][usize::from(byte)] += 1);
        self.pending += bytes.len() as u64;
        if self.pending >= 1 << 31 {
            self.totals();
        }
    }

    /// Each channel's counts so far.
    pub fn totals(&mut self) -> &[[u64; 256]; CHANNELS] {
        for (index, table) in self.tables.iter_mut().enumerate() {
            add_counts(&mut self.flushed[index % CHANNELS], table);
            table.fill(0);
        }
        self.pending = 0;
        &self.flushed
    }
}

/// Such stretches are common (backgrounds, clipped skies), and need only a store for each channel.
#[inline(always)]
fn is_one_colour<const CHANNELS: usize>(group: &[u8; GROUP_BYTES]) -> bool {
    group[..8] == group[GROUP_BYTES - TABLES..][..8]
        && group.iter().zip(&group[CHANNELS..]).fold(0, |differs, (byte, next)| differs | (byte ^ next)) == 0
}
