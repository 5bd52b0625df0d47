//! The commonest value of integers too wide for a counter each, in bounded memory.

use std::ops::RangeInclusive;

use rayon::slice::ParallelSliceMut;

use super::Cell;
use crate::Result;

/// The two ways of looking at the samples again.
pub(crate) trait ModeSearch {
    /// The most keys that `collect` is asked for at once.
    const MOST_COLLECTED: u64 = 1 << 22;

    /// A finer count of one cell.
    fn split(&mut self, cell: Cell) -> Result<Vec<Cell>>;

    /// The key of every sample inside `keys`, in any order.
    fn collect(&mut self, keys: RangeInclusive<u64>) -> Result<Vec<u64>>;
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
                    let mut keys = search.collect(rest[start].first..=rest[start + batch - 1].last)?;
                    keys.par_sort_unstable();
                    keys.chunk_by(|a, b| a == b).for_each(|run| self.offer(run[0], run.len() as u64));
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

        fn collect(&mut self, keys: RangeInclusive<u64>) -> Result<Vec<u64>> {
            let inside: Vec<_> = self.0.iter().copied().filter(|key| keys.contains(key)).collect();
            assert!(inside.len() as u64 <= Self::MOST_COLLECTED);
            Ok(inside)
        }
    }

    #[test]
    fn the_lowest_commonest_key_is_found_within_the_memory_limit() {
        let mut random = fastrand::Rng::with_seed(1);
        for spread in [1, 7, 100, 100_000] {
            let keys: Vec<u64> = (0..500).map(|_| random.u64(0..spread) * 1000).collect();
            let times = |key: u64| keys.iter().filter(|&&other| other == key).count();
            let wanted = keys.iter().copied().min_by_key(|&key| (std::cmp::Reverse(times(key)), key));
            let all = Cell { first: 0, last: u64::MAX, count: 500 };
            assert_eq!(find_mode(&[all], &mut Keys(keys)).unwrap(), wanted);
        }
    }
}
