//! Counting through wgpu.

use crate::gpu::Counter;
use crate::{Error, Result};

fn absent() -> Error {
    Error::Device("this build has no wgpu back end".into())
}

pub(crate) fn open(_index: usize) -> Result<Box<dyn Counter>> {
    Err(absent())
}

pub(crate) fn open_any() -> Result<Box<dyn Counter>> {
    Err(absent())
}

pub(crate) fn describe_all() -> Vec<Result<String>> {
    vec![Err(absent())]
}
