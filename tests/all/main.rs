//! Tests from outside the crate, in one binary because each binary costs a link.
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod cli;
mod counting;
mod damaged;
mod formats;
mod streaming;
#[cfg(feature = "gui")]
mod window;
