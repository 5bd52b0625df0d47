//! A thread that owns some state and does jobs on it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Sender, channel};

use eframe::egui::Context;

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// A place in a worker's queue. A job that is still waiting there gives way to a newer one.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot(u64);

impl Slot {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The thread ends when this is dropped.
pub struct Worker<S> {
    jobs: Sender<(Slot, Job<S>)>,
    pub(super) ctx: Context,
}

impl<S: Default + 'static> Worker<S> {
    pub fn spawn(ctx: &Context) -> Self {
        let (jobs, arrivals) = channel::<(Slot, Job<S>)>();
        std::thread::spawn(move || {
            let (mut state, mut queue) = (S::default(), VecDeque::new());
            loop {
                let awaited = if queue.is_empty() { arrivals.recv().ok() } else { None };
                for (slot, job) in awaited.into_iter().chain(arrivals.try_iter()) {
                    match queue.iter_mut().find(|(taken, _)| *taken == slot) {
                        Some(waiting) => *waiting = (slot, job),
                        None => queue.push_back((slot, job)),
                    }
                }
                let Some((_, job)) = queue.pop_front() else { return };
                job(&mut state);
            }
        });
        Self { jobs, ctx: ctx.clone() }
    }

    pub fn run(&self, job: impl FnOnce(&mut S) + Send + 'static) {
        self.run_in(Slot::new(), job);
    }

    pub(super) fn run_in(&self, slot: Slot, job: impl FnOnce(&mut S) + Send + 'static) {
        // The thread listens for as long as this sender lives.
        let _ = self.jobs.send((slot, Box::new(job)));
    }
}
