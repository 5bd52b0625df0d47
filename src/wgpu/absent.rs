//! What stands in for the wgpu back end in a build without it.

use crate::gpu::Counter;
use crate::{Error, Result};

fn absent() -> Error {
    Error::Device("this build lacks the feature \"wgpu\"".into())
}

pub(crate) fn open(_index: usize) -> Result<Box<dyn Counter>> {
    Err(absent())
}

pub(crate) fn open_any() -> Result<Box<dyn Counter>> {
    Err(absent())
}

pub(crate) fn is_software(_index: usize) -> bool {
    false
}

pub(crate) fn describe_all() -> Vec<Result<String>> {
    vec![Err(absent())]
}
