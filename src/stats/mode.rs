//! The commonest value of integers too wide for a counter each, in bounded memory.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::Cell;
use crate::Result;

/// The two ways of looking at the samples again.
pub(crate) trait ModeSearch {
    /// The most keys that `collect` is asked for at once.
    const MOST_COLLECTED: u64 = 1 << 22;

    /// A finer count of one cell.
    fn split(&mut self, cell: Cell) -> Result<Vec<Cell>>;

    /// The key of every sample inside `keys`.
    fn collect(&mut self, keys: RangeInclusive<u64>) -> Result<Collected>;
}

/// The keys inside a range, in buckets that are small enough to be searched in the cache, side by side.
pub(crate) struct Collected {
    keys: RangeInclusive<u64>,
    /// The buckets of each worker.
    parts: Vec<[Vec<u64>; Self::BUCKETS]>,
}

impl Collected {
    const BUCKETS: usize = 256;

    pub fn new(keys: RangeInclusive<u64>) -> Self {
        Self { keys, parts: vec![std::array::from_fn(|_| Vec::new())] }
    }

    /// All of `keys` must be inside the range.
    pub fn add(&mut self, keys: &[u64]) {
        let (first, span) = (*self.keys.start(), self.keys.end() - self.keys.start());
        let shift = (u64::BITS - span.leading_zeros()).saturating_sub(Self::BUCKETS.ilog2());
        keys.iter().for_each(|&key| self.parts[0][((key - first) >> shift) as usize].push(key));
    }

    pub fn merge(&mut self, other: Self) {
        self.parts.extend(other.parts);
    }

    /// The lowest of the commonest keys and its count, unless that is under `least`.
    fn commonest(&self, least: u64) -> Option<(u64, u64)> {
        let in_bucket = |bucket: usize| {
            let all = || self.parts.iter().flat_map(move |part| &part[bucket]);
            // A count by hash is never too low, so it rules most keys out before the sort.
            let bits = self.parts.iter().map(|part| part[bucket].len()).sum::<usize>().max(1).ilog2() + 1;
            let hash = |key: u64| (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize;
            let mut at_most = vec![0u32; 1 << bits];
            all().for_each(|&key| at_most[hash(key)] += 1);
            let mut keys = Vec::new();
            all().filter(|&&key| u64::from(at_most[hash(key)]) >= least).for_each(|&key| keys.push(key));
            keys.sort_unstable();
            keys.chunk_by(|a, b| a == b).map(|run| (run.len(), Reverse(run[0]))).max()
        };
        let best = (0..Self::BUCKETS).into_par_iter().filter_map(in_bucket).max();
        best.map(|(count, Reverse(key))| (key, count as u64))
    }
}

/// The lowest of the commonest keys. A cell with fewer samples than the best so far is never looked into.
pub(crate) fn find_mode(cells: &[Cell], search: &mut impl ModeSearch) -> Result<Option<u64>> {
    let mut best = Best { key: None, count: 0 };
    best.search(cells, search)?;
    Ok(best.key)
}

struct Best {
    key: Option<u64>,
    count: u64,
}

impl Best {
    fn offer(&mut self, key: u64, count: u64) {
        if count > self.count || count == self.count && Some(key) < self.key {
            *self = Self { key: Some(key), count };
        }
    }

    fn may_lose_to(&self, cell: &Cell) -> bool {
        cell.first < cell.last && cell.count >= self.count
    }

    fn search<S: ModeSearch>(&mut self, cells: &[Cell], search: &mut S) -> Result<()> {
        cells.iter().filter(|cell| cell.first == cell.last).for_each(|cell| self.offer(cell.first, cell.count));
        // The fullest cell goes first, since what it holds may rule out all the rest.
        let Some(fullest) = (0..cells.len()).max_by_key(|&index| cells[index].count) else { return Ok(()) };
        for mut rest in [&cells[fullest..=fullest], &cells[..fullest], &cells[fullest + 1..]] {
            while let Some(start) = rest.iter().position(|cell| self.may_lose_to(cell)) {
                let mut samples = 0;
                let fitting = rest[start..].iter().take_while(|cell| {
                    samples += cell.count;
                    samples <= S::MOST_COLLECTED
                });
                let batch = fitting.count();
                if batch == 0 {
                    self.search(&search.split(rest[start])?, search)?;
                } else {
                    let collected = search.collect(rest[start].first..=rest[start + batch - 1].last)?;
                    collected.commonest(self.count).into_iter().for_each(|(key, count)| self.offer(key, count));
                }
                rest = &rest[start + batch.max(1)..];
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Keys(Vec<u64>);

    impl ModeSearch for Keys {
        const MOST_COLLECTED: u64 = 20;

        fn split(&mut self, cell: Cell) -> Result<Vec<Cell>> {
            let middle = cell.first.midpoint(cell.last);
            let halves = [(cell.first, middle), (middle + 1, cell.last)].map(|(first, last)| Cell {
                first,
                last,
                count: self.0.iter().filter(|key| (first..=last).contains(key)).count() as u64,
            });
            Ok(halves.into_iter().filter(|half| half.count > 0).collect())
        }

        fn collect(&mut self, keys: RangeInclusive<u64>) -> Result<Collected> {
            let inside: Vec<_> = self.0.iter().copied().filter(|key| keys.contains(key)).collect();
            assert!(inside.len() as u64 <= Self::MOST_COLLECTED);
            let [mut all, mut other] = [keys.clone(), keys].map(Collected::new);
            all.add(&inside[..inside.len() / 2]);
            other.add(&inside[inside.len() / 2..]);
            all.merge(other);
            Ok(all)
        }
    }

    #[test]
    fn the_lowest_commonest_key_is_found_within_the_memory_limit() {
        let mut random = fastrand::Rng::with_seed(1);
        for spread in [1, 7, 100, 100_000] {
            let keys: Vec<u64> = (0..500).map(|_| random.u64(0..spread) * 1000).collect();
            let times = |key: u64| keys.iter().filter(|&&other| other == key).count();
            let wanted = keys.iter().copied().min_by_key(|&key| (Reverse(times(key)), key));
            let all = Cell { first: 0, last: u64::MAX, count: 500 };
            assert_eq!(find_mode(&[all], &mut Keys(keys)).unwrap(), wanted);
        }
    }
}
