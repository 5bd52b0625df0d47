//! What leaves the window: files and text for the clipboard. Tables go through the command line's own writers.

mod export;
mod png;
mod poster;
mod svg;

pub use export::{Export, Snapshot};
