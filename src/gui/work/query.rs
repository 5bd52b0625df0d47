//! A question that is asked again in every frame, and worked on only when it changes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock};

use super::worker::Slot;
use super::{Progress, Worker};
use crate::{Error, Result};

/// The latest answer stays until a newer one arrives, so a failure or a slow job blanks nothing.
pub struct Query<K: Shared, V: Shared> {
    slot: Slot,
    asked: Option<K>,
    /// The number of the latest asking.
    turn: u64,
    running: Option<Arc<Progress>>,
    answer: Option<(K, Arc<V>)>,
    error: Option<Error>,
    replies: Channel<Reply<K, V>>,
}

/// What can pass between threads.
pub trait Shared: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Shared for T {}

/// Frees `value` on another thread. A large image or a long table takes longer to free than a frame lasts.
fn discard(value: Option<impl Shared>) {
    static BIN: LazyLock<Sender<Box<dyn Send>>> = LazyLock::new(|| {
        let (bin, discarded) = channel();
        std::thread::spawn(move || discarded.into_iter().for_each(drop));
        bin
    });
    if let Some(value) = value {
        _ = BIN.send(Box::new(value));
    }
}

type Channel<T> = (Sender<T>, Receiver<T>);

struct Reply<K, V> {
    turn: u64,
    key: K,
    outcome: Result<V>,
    is_final: bool,
}

/// What a job is given.
pub struct Assignment<'a, K, V> {
    pub key: &'a K,
    pub progress: &'a Progress,
    /// Shows an answer that a better one will follow.
    pub show: &'a (dyn Fn(V) + Sync),
}

/// What all queries share, whatever they ask.
pub trait Task {
    /// Takes in what has arrived.
    fn poll(&mut self);

    fn running(&self) -> Option<&Progress>;

    /// Stops the job. It is not started again until the question changes.
    fn cancel(&mut self);

    /// Makes the next asking start a job, even if the question is the same.
    fn retry(&mut self);

    fn error(&self) -> Option<&Error>;
}

impl<K: Shared, V: Shared> Default for Query<K, V> {
    fn default() -> Self {
        Self { slot: Slot::new(), asked: None, turn: 0, running: None, answer: None, error: None, replies: channel() }
    }
}

impl<K: Shared + Clone + PartialEq, V: Shared> Query<K, V> {
    pub fn ask<S: Default + 'static>(
        &mut self,
        key: K,
        worker: &Worker<S>,
        job: impl FnOnce(&mut S, Assignment<'_, K, V>) -> Result<V> + Send + 'static,
    ) {
        if self.asked.as_ref() == Some(&key) {
            return;
        }
        let progress = Arc::new(Progress::new());
        if let Some(replaced) = self.running.replace(progress.clone()) {
            replaced.cancel();
        }
        discard(self.asked.replace(key.clone()));
        self.turn += 1;
        let (turn, replies, ctx) = (self.turn, self.replies.0.clone(), worker.ctx.clone());
        worker.run_in(self.slot, move |state| {
            let reply = |outcome, is_final| {
                if replies.send(Reply { turn, key: key.clone(), outcome, is_final }).is_ok() {
                    ctx.request_repaint();
                }
            };
            let assignment = Assignment { key: &key, progress: &progress, show: &|answer| reply(Ok(answer), false) };
            let outcome = catch_unwind(AssertUnwindSafe(|| progress.check().and_then(|()| job(state, assignment))));
            reply(
                outcome.unwrap_or_else(|_| Err(Error::Unsupported("the work stopped on an internal fault".into()))),
                true,
            );
        });
    }

    pub fn answer(&self) -> Option<&Arc<V>> {
        self.answer.as_ref().map(|(_, answer)| answer)
    }

    /// The question that [`Self::answer`] answers.
    pub fn answered(&self) -> Option<&K> {
        self.answer.as_ref().map(|(key, _)| key)
    }

    /// The answer, unless it is to an earlier question.
    pub fn current(&self) -> Option<&Arc<V>> {
        self.answer().filter(|_| self.answered() == self.asked.as_ref())
    }

    pub fn clear(&mut self) {
        if self.asked.is_some() || self.answer.is_some() {
            *self = Self::default();
        }
    }
}

impl<K: Shared, V: Shared> Task for Query<K, V> {
    fn poll(&mut self) {
        for reply in self.replies.1.try_iter() {
            let is_latest = reply.turn == self.turn;
            match reply.outcome {
                Ok(answer) => {
                    discard(self.answer.replace((reply.key, Arc::new(answer))));
                    self.error.take_if(|_| self.running.is_some() || reply.is_final && is_latest);
                }
                Err(error) if is_latest => self.error = Some(error),
                Err(_) => {}
            }
            if is_latest && reply.is_final {
                self.running = None;
            }
        }
    }

    fn running(&self) -> Option<&Progress> {
        self.running.as_deref()
    }

    fn cancel(&mut self) {
        if let Some(progress) = self.running.take() {
            progress.cancel();
            self.error = Some(Error::Cancelled);
        }
    }

    fn retry(&mut self) {
        (self.asked, self.error) = (None, None);
    }

    fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

impl<K: Shared, V: Shared> Drop for Query<K, V> {
    fn drop(&mut self) {
        self.cancel();
        discard(self.asked.take());
        discard(self.answer.take());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finish<K: Shared, V: Shared>(query: &mut Query<K, V>) {
        while query.running().is_some() {
            std::thread::yield_now();
            query.poll();
        }
    }

    #[test]
    fn of_the_questions_that_wait_only_the_newest_is_worked_on() {
        let (worker, mut query) = (Worker::<Vec<u32>>::spawn(&Default::default()), Query::default());
        let (open, gate) = channel::<()>();
        worker.run(move |_| gate.recv().unwrap());
        for number in 1..=50 {
            query.ask(number, &worker, |seen, job| {
                seen.push(*job.key);
                Ok(seen.clone())
            });
        }
        open.send(()).unwrap();
        finish(&mut query);
        assert_eq!(**query.current().unwrap(), [50]);
    }

    #[test]
    fn a_failure_or_a_cancelled_job_keeps_the_earlier_answer() {
        let (worker, mut query) = (Worker::<()>::spawn(&Default::default()), Query::default());
        query.ask(1, &worker, |(), _| Ok("first"));
        finish(&mut query);
        query.ask(2, &worker, |(), _| Err(Error::NotAnImage));
        finish(&mut query);
        assert!(matches!(query.error(), Some(Error::NotAnImage)));
        query.ask(3, &worker, |(), job| job.progress.pause(std::time::Duration::from_secs(3600)).map(|()| "late"));
        query.cancel();
        assert!(matches!(query.error(), Some(Error::Cancelled)));
        assert_eq!((**query.answer().unwrap(), query.current()), ("first", None));
        query.ask(4, &worker, |(), _| Ok("fourth"));
        finish(&mut query);
        assert_eq!((**query.answer().unwrap(), query.error().is_none()), ("fourth", true));
    }
}
