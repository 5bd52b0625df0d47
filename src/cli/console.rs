//! Standard error: messages, a progress bar for long work, and the exit status that they add up to.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use histoscope::Error;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that is done sooner than this shows no progress.
const QUIET_START: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
const BAR_STEPS: u64 = 10_000;

pub struct Console {
    bar: ProgressBar,
    any_done: AtomicBool,
    any_wrong_call: AtomicBool,
    any_failure: AtomicBool,
}

impl Console {
    pub fn new() -> Self {
        let (any_done, any_wrong_call, any_failure) = Default::default();
        Self { bar: ProgressBar::hidden(), any_done, any_wrong_call, any_failure }
    }

    /// Says one line. Names come from files, so their line breaks and terminal codes are shown, not obeyed.
    pub fn note(&self, message: impl Display) {
        let shown = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
        let line = format!("histoscope: {}\n", message.to_string().chars().map(shown).collect::<String>());
        // With standard error gone, there is nowhere left to say so.
        _ = self.without_bar(|| io::stderr().write_all(line.as_bytes()));
    }

    /// Reports an error, which sets the exit status.
    pub fn fail(&self, error: &anyhow::Error) {
        let is_wrong_call = matches!(error.downcast_ref(), Some(Error::Request(_)));
        if is_wrong_call { &self.any_wrong_call } else { &self.any_failure }.store(true, Relaxed);
        self.note(format_args!("{error:#}"));
    }

    pub fn has_failed(&self) -> bool {
        self.any_wrong_call.load(Relaxed) || self.any_failure.load(Relaxed)
    }

    /// Records that the call worked for some file. A file that it does not fit is then that file's failure.
    pub fn mark_done(&self) {
        self.any_done.store(true, Relaxed);
    }

    pub fn without_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    /// Does `work`. If that takes long on a terminal, it shows `status`: the share done, and a few words.
    pub fn showing<T>(&self, status: impl Fn() -> (f64, String) + Send, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() {
            return work();
        }
        let (working, stopped) = mpsc::channel::<()>();
        let still_working = move |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                if still_working(QUIET_START) {
                    self.draw(status, || still_working(REDRAW));
                }
            });
            let _working = working;
            work()
        })
    }

    fn draw(&self, status: impl Fn() -> (f64, String), keep_on: impl Fn() -> bool) {
        self.bar.set_style(
            ProgressStyle::with_template("{bar:30} {percent:>3}%  {elapsed}  {wide_msg}")
                .expect("the template is valid"),
        );
        self.bar.set_length(BAR_STEPS);
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
        loop {
            let (share, words) = status();
            self.bar.set_position((share * BAR_STEPS as f64) as u64);
            self.bar.set_message(words);
            if !keep_on() {
                return self.bar.finish_and_clear();
            }
        }
    }

    pub fn finish(self, outcome: Result<()>) -> ExitCode {
        if let Some(error) = outcome.err().filter(|error| !is_closed_pipe(error)) {
            self.any_done.store(false, Relaxed);
            self.fail(&error);
        }
        let is_only_the_call = !self.any_failure.load(Relaxed) && !self.any_done.load(Relaxed);
        ExitCode::from(u8::from(self.has_failed()) * if is_only_the_call { 2 } else { 1 })
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(Error::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
