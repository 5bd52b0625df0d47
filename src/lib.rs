//! Exact image histograms, on the GPU or the CPU.
//!
//! An [`Engine`] counts a [`Source`](image::Source), which is a [`View`](image::View) of samples in
//! memory or a page of an [`ImageFile`](decode::ImageFile), as a [`Request`] asks. Every device and
//! strategy gives the same counts.
//!
//! ```
//! use histoscope::image::View;
//! use histoscope::request::{Bins, Range};
//! use histoscope::{Engine, Request};
//!
//! let samples: [u16; 6] = [0, 10, 999, 1000, 4095, 4096];
//! let view = View::interleaved(&samples, 3, 2, 1)?;
//! let request = Request { bins: vec![Bins::Count(4)], ranges: vec![Range::new(0, 4095)], ..Request::default() };
//! let gray = Engine::cpu().count(&view, &request)?.channels.remove(0);
//! assert_eq!((gray.counts, gray.above), (vec![4, 0, 0, 1], 1));
//! # Ok::<(), histoscope::Error>(())
//! ```

pub mod bench;
pub mod binning;
mod cpu;
mod cuda;
pub mod decode;
mod device;
pub mod engine;
mod error;
pub mod export;
mod gpu;
#[cfg(feature = "gui")]
pub mod gui;
pub mod histogram;
pub mod image;
pub mod parallel;
pub mod request;
mod scan;
pub mod stats;
mod strategy;
pub mod survey;
#[cfg_attr(not(feature = "wgpu"), path = "wgpu/absent.rs")]
mod wgpu;

pub use device::Device;
pub use engine::{Counted, Described, Engine, list_devices};
pub use error::{Error, Result};
pub use gpu::GpuLimits;
pub use histogram::Histogram;
pub use request::Request;
pub use strategy::{Backend, Strategy};
