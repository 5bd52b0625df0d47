//! Exact image histograms.

pub mod decode;
mod error;
pub mod image;

pub use error::{Error, Result};
