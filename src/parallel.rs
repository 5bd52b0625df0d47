//! Work on many files or pages at once, in order and within a memory budget.
//!
//! These are plain threads, not rayon's: they wait for memory and for their turn, and a waiting rayon
//! thread would take up more work and could wait for itself.

use std::cell::Cell;
use std::sync::mpsc::sync_channel;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::Result;

thread_local!(static IS_WORKER: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is one of several that each have a file or page to work on.
pub(crate) fn is_worker() -> bool {
    IS_WORKER.get()
}

/// Hands `consume` the result of `work` for each of `0..count`, in order, until it returns an error.
/// Only a few results wait at any time. Inside another such call, it uses no further threads.
pub fn map_in_order<T: Send>(
    count: usize,
    work: impl Fn(usize) -> T + Sync,
    consume: impl FnMut(usize, T) -> Result<()>,
) -> Result<()> {
    map_some_at_once(count, usize::MAX, work, consume)
}

/// As [`map_in_order`], with about `most` jobs under way or waiting for `consume` at any time.
pub(crate) fn map_some_at_once<T: Send>(
    count: usize,
    most: usize,
    work: impl Fn(usize) -> T + Sync,
    mut consume: impl FnMut(usize, T) -> Result<()>,
) -> Result<()> {
    let most = most.min(count);
    let threads = if most < 2 || IS_WORKER.get() { 1 } else { rayon::current_num_threads().min(most) };
    if threads == 1 {
        return (0..count).try_for_each(|index| consume(index, work(index)));
    }
    // Each job's result has a channel of its own, and those are queued in the jobs' order.
    let (queue, results) = sync_channel(most.min(8 * threads));
    let jobs = Mutex::new((0..count, queue));
    let take_job = || {
        let (indices, queue) = &mut *jobs.lock().unwrap_or_else(PoisonError::into_inner);
        let (index, (sender, result)) = (indices.next()?, sync_channel(1));
        queue.send(result).ok().map(|()| (index, sender))
    };
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                IS_WORKER.set(true);
                while let Some((index, sender)) = take_job() {
                    // Nobody listens once `consume` has failed.
                    let _ = sender.send(work(index));
                }
            });
        }
        // A result is missing only if its worker panicked, which the scope passes on.
        let results = results.into_iter().take(count).map_while(|result| result.recv().ok());
        results.enumerate().try_for_each(|(index, result)| consume(index, result))
    })
}

/// Memory that parallel work shares.
#[derive(Debug)]
pub(crate) struct Budget {
    total: u64,
    taken: Mutex<u64>,
    freed: Condvar,
}

/// A share of a [`Budget`], given back when dropped.
#[derive(Debug)]
pub(crate) struct Share<'a>(&'a Budget, u64);

impl Budget {
    pub const fn new(total: u64) -> Self {
        Self { total, taken: Mutex::new(0), freed: Condvar::new() }
    }

    /// Waits for `bytes`; work larger than the whole budget waits until it is alone.
    /// Only the threads of [`map_in_order`] wait, so that no caller's thread pool can lock up.
    pub fn take(&self, bytes: u64) -> Share<'_> {
        let bytes = if IS_WORKER.get() { bytes.min(self.total) } else { 0 };
        let taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        *self.freed.wait_while(taken, |taken| *taken + bytes > self.total).unwrap_or_else(PoisonError::into_inner) +=
            bytes;
        Share(self, bytes)
    }

    pub fn try_take(&self, bytes: u64) -> Option<Share<'_>> {
        let mut taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        *taken = taken.checked_add(bytes).filter(|&sum| sum <= self.total)?;
        Some(Share(self, bytes))
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.0.taken.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn results_come_in_order_and_an_error_stops_the_work() {
        let mut seen = Vec::new();
        let stopped = map_in_order(
            1_000_000_000,
            |index| index * 2,
            |index, doubled| {
                seen.push(doubled);
                if index == 499 { Err(Error::Cancelled) } else { Ok(()) }
            },
        );
        assert!(matches!(stopped, Err(Error::Cancelled)));
        assert_eq!(seen, (0..1000).step_by(2).collect::<Vec<_>>());
    }

    #[test]
    fn workers_never_hold_more_than_the_budget() {
        let budget = Budget::new(100);
        let work = |index| {
            let _share = budget.take(if index % 5 == 0 { 1000 } else { 60 });
            std::thread::yield_now();
            *budget.taken.lock().unwrap()
        };
        let mut most = 0;
        map_in_order(200, work, |_, taken| {
            most = most.max(taken);
            Ok(())
        })
        .unwrap();
        assert!(most <= 100);
    }
}
