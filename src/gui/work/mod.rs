//! Everything that takes time, on threads of its own. The window only asks, and draws what has arrived.

mod counter;
mod lab;
mod measure;
mod progress;
mod query;
mod scope;
mod watcher;
mod worker;

use eframe::egui::Context;

pub use counter::Counter;
pub use lab::{Lab, Standings, SweepPoint};
pub use measure::{Measurement, Question};
pub use progress::Progress;
pub use query::{Query, Task};
pub use scope::{Scope, ScopeImage, ScopeKind};
pub use watcher::Watcher;
pub use worker::Worker;

use super::picture::Painter;

/// The threads. Each kind of work has its own, so that slow work never holds up quick work.
pub struct Workers {
    /// Histograms.
    pub counter: Worker<Counter>,
    /// Statistics that need further passes, waveforms and joint histograms.
    pub studier: Worker<Counter>,
    pub painter: Worker<Painter>,
    pub lab: Worker<Lab>,
    pub reader: Worker<()>,
    pub writer: Worker<()>,
    pub surveyor: Worker<()>,
    pub sorter: Worker<()>,
}

impl Workers {
    pub fn new(ctx: &Context) -> Self {
        Self {
            counter: Worker::spawn(ctx),
            studier: Worker::spawn(ctx),
            painter: Worker::spawn(ctx),
            lab: Worker::spawn(ctx),
            reader: Worker::spawn(ctx),
            writer: Worker::spawn(ctx),
            surveyor: Worker::spawn(ctx),
            sorter: Worker::spawn(ctx),
        }
    }

    /// Lets go of the page that was shown until now.
    pub fn release_page(&self) {
        self.counter.run(Counter::release);
        self.studier.run(Counter::release);
        self.painter.run(|painter| *painter = Painter::default());
    }
}
