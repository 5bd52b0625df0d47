//! Names for the devices that can count.

use std::fmt;
use std::str::FromStr;

use crate::error::refuse;
use crate::strategy::Backend;
use crate::{Error, Result};

/// Where to count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// A GPU if there is one, else the CPU.
    #[default]
    Auto,
    /// The processor.
    Cpu,
    /// The NVIDIA GPU with this number.
    Cuda(usize),
    /// The Vulkan, Metal or DirectX 12 adapter with this number.
    Wgpu(usize),
}

impl Device {
    /// The device's family, which decides its strategies. [`Device::Auto`] has none yet.
    pub fn backend(self) -> Option<Backend> {
        match self {
            Self::Auto => None,
            Self::Cpu => Some(Backend::Cpu),
            Self::Cuda(_) => Some(Backend::Cuda),
            Self::Wgpu(_) => Some(Backend::Wgpu),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.pad("auto"),
            Self::Cpu => f.pad("cpu"),
            Self::Cuda(index) => f.pad(&format!("cuda:{index}")),
            Self::Wgpu(index) => f.pad(&format!("wgpu:{index}")),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lowered = text.trim().to_ascii_lowercase();
        let (family, index) =
            lowered.split_once(':').map_or((&*lowered, None), |(family, index)| (family, Some(index)));
        match (family, index.map(str::parse).transpose()) {
            ("auto", Ok(None)) => Ok(Self::Auto),
            ("cpu", Ok(None)) => Ok(Self::Cpu),
            ("cuda", Ok(index)) => Ok(Self::Cuda(index.unwrap_or(0))),
            ("wgpu", Ok(index)) => Ok(Self::Wgpu(index.unwrap_or(0))),
            _ => refuse!("there is no device \"{text}\"; choose auto, cpu, cuda, cuda:N, wgpu or wgpu:N"),
        }
    }
}

impl serde::Serialize for Device {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
