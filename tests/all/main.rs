//! Tests from outside the crate, in one binary because each binary costs a link.

mod cli;
mod counting;
mod damaged;
mod formats;
mod streaming;
#[cfg(feature = "gui")]
mod window;
