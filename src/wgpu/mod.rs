//! Counting through wgpu.

use crate::gpu::Gpu;
use crate::{Error, Result};

fn absent() -> Error {
    Error::Device("this build has no wgpu back end".into())
}

pub(crate) fn open(_index: usize) -> Result<Box<Gpu>> {
    Err(absent())
}

pub(crate) fn open_any() -> Result<Box<Gpu>> {
    Err(absent())
}

pub(crate) fn describe_all() -> Vec<Result<String>> {
    vec![Err(absent())]
}
