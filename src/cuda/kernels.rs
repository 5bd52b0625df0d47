//! The embedded PTX. The driver compiles a kernel when it is first used, and caches it on disk.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use cudarc::driver::CudaFunction;
use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use cudarc::nvrtc::Ptx;

use super::driver::Driver;
use crate::{Result, Strategy};

/// A file in `kernels/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Module {
    Count(Strategy),
    Extent,
    Pixels,
    Read,
    Scan,
}

impl Module {
    fn ptx(self) -> &'static str {
        macro_rules! ptx {
            ($name:literal) => {
                include_str!(concat!("../../kernels/ptx/", $name, ".ptx"))
            };
        }
        match self {
            Self::Count(Strategy::Global) => ptx!("global"),
            Self::Count(Strategy::Cached) => ptx!("cached"),
            Self::Count(Strategy::Shared) => ptx!("shared"),
            Self::Count(Strategy::PerThread) => ptx!("per_thread"),
            Self::Count(Strategy::RunLength) => ptx!("run_length"),
            Self::Count(Strategy::Warp) => ptx!("warp"),
            Self::Count(Strategy::Banked) => ptx!("banked"),
            Self::Count(Strategy::Sliced) => ptx!("sliced"),
            Self::Count(Strategy::Packed) => ptx!("packed"),
            Self::Count(other) => unreachable!("no plan has the strategy {other}"),
            Self::Extent => ptx!("extent"),
            Self::Pixels => ptx!("pixels"),
            Self::Read => ptx!("read"),
            Self::Scan => ptx!("scan"),
        }
    }

    /// The declarations and one kernel. Compiling a whole file would take many times as long.
    pub fn ptx_of(self, entry: &str) -> String {
        const START: &str = ".visible .entry ";
        let mut parts = self.ptx().split(START);
        let declarations = parts.next().unwrap_or_default();
        let kernel = parts.find(|part| part.strip_prefix(entry).is_some_and(|rest| rest.starts_with('(')));
        [declarations, START, kernel.unwrap_or_default()].concat()
    }
}

pub(super) struct Kernels {
    loaded: HashMap<(Module, String), CudaFunction>,
    most_shared_bytes: usize,
}

impl Kernels {
    pub fn new(most_shared_bytes: usize) -> Self {
        Self { loaded: HashMap::new(), most_shared_bytes }
    }

    pub fn get(&mut self, driver: &Driver, module: Module, entry: &str) -> Result<&CudaFunction> {
        Ok(match self.loaded.entry((module, entry.to_owned())) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(place) => {
                let kernel = driver.context().load_module(Ptx::from_src(module.ptx_of(entry)))?.load_function(entry)?;
                let dynamic_bytes = self.most_shared_bytes as i32 - kernel.shared_size_bytes()?;
                kernel.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic_bytes)?;
                place.insert(kernel)
            }
        })
    }
}
