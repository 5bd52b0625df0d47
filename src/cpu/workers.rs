//! Spreads a source's chunks over the cores, each of which keeps a state of its own.

use std::sync::{Mutex, OnceLock, PoisonError};

use crate::Result;
use crate::image::{Chunk, Rect, Source};

/// Small enough to share the work out evenly, large enough that taking one costs nothing.
const PART_SAMPLES: usize = 1 << 18;

/// A chunk under this size is counted where it is: in the cache of the thread that decoded it.
const SPLIT_FROM_SAMPLES: u64 = 1 << 20;

/// Calls `add` on every pixel of `area` once, and returns the states, of which there are at most `most_workers`.
pub(super) fn fold<S: Send>(
    source: &dyn Source,
    area: Rect,
    most_workers: usize,
    start: impl Fn() -> S + Sync,
    add: impl Fn(&mut S, Chunk<'_>) + Sync,
) -> Result<Vec<S>> {
    let first = Mutex::new(None);
    // Made on demand, since asking for the number of threads starts them.
    let others = OnceLock::<Vec<Mutex<Option<S>>>>::new();
    let workers = || rayon::current_num_threads().min(most_workers).max(1);
    let state_of = |worker: usize| match worker {
        0 => &first,
        _ => &others.get_or_init(|| (1..workers()).map(|_| Mutex::new(None)).collect())[worker - 1],
    };
    let add_as = |worker: usize, part: Chunk<'_>| {
        // Threads outside the pool have no state of their own, and would otherwise queue for the first.
        let any_free = || (0..workers()).find_map(|other| state_of(other).try_lock().ok());
        let free = state_of(worker).try_lock().ok().or_else(any_free);
        let mut state = free.unwrap_or_else(|| state_of(worker).lock().unwrap_or_else(PoisonError::into_inner));
        add(state.get_or_insert_with(&start), part);
    };
    let this_worker = || rayon::current_thread_index().map_or(0, |thread| thread % workers());

    source.read(area, &|chunk| {
        let Some(chunk) = chunk.crop(area) else { return Ok(()) };
        let channels = chunk.view.channels();
        if chunk.area().pixels() * (channels as u64) < SPLIT_FROM_SAMPLES {
            add_as(this_worker(), chunk);
            return Ok(());
        }
        let parts = Mutex::new(chunk.area().parts(PART_SAMPLES / channels).filter_map(|part| chunk.crop(part)));
        let next_part = || parts.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = |worker| std::iter::from_fn(next_part).for_each(|part| add_as(worker, part));
        // The calling thread starts at once, while the others are still waking.
        let mine = this_worker();
        rayon::in_place_scope(|scope| {
            (0..workers()).filter(|&worker| worker != mine).for_each(|worker| scope.spawn(move |_| work(worker)));
            work(mine);
        });
        Ok(())
    })?;
    let states = [first].into_iter().chain(others.into_inner().into_iter().flatten());
    Ok(states.filter_map(|state| state.into_inner().unwrap_or_else(PoisonError::into_inner)).collect())
}
