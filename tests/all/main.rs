//! Tests from outside the crate, in one binary because each binary costs a link.

mod cli;
mod damaged;
mod counting;
mod formats;
mod streaming;
