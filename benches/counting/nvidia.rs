//! Builds `nvidia.cu` with nvcc, and calls it.
#![allow(unsafe_code, reason = "the peers are a C++ library")]

use std::process::Command;

use anyhow::{Context, Result, ensure};
use histoscope::Counted;
use histoscope::image::{Image, SampleType};
use libloading::Library;

use crate::content::Layout;

pub struct Nvidia(Library);

impl Nvidia {
    pub fn build() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let (source, library) = (folder.path().join("peers.cu"), folder.path().join("peers.so"));
        std::fs::write(&source, include_str!("nvidia.cu"))?;
        let flags = ["-O3", "-std=c++17", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-lnppist", "-lnppc", "-o"];
        ensure!(
            Command::new("nvcc").arg(source).args(flags).arg(&library).status().context("nvcc")?.success(),
            "nvcc failed"
        );
        // SAFETY: it has just been built from our own source.
        Ok(Self(unsafe { Library::new(&library) }?))
    }

    /// The times of CUB and NPP, once both are seen to equal `expected`.
    pub fn time_us(&self, image: &Image, layout: Layout, expected: &Counted) -> Result<[f64; 2]> {
        type Race = unsafe extern "C" fn(*const u8, *const i32, *const f32, *mut u32, *mut f64);
        let (view, edges) = (image.view(), layout.float_edges());
        let samples: &[u8] = match layout.sample_type {
            SampleType::U8 => view.samples(),
            SampleType::U16 => bytemuck::cast_slice::<u16, _>(view.samples()),
            _ => bytemuck::cast_slice::<f32, _>(view.samples()),
        };
        let shape = [
            view.width(),
            view.height(),
            layout.channels,
            layout.sample_type.bytes(),
            layout.bins,
            layout.is_uneven().into(),
        ];
        let (mut counts, mut times) = (vec![0u32; 2 * layout.channels * layout.bins], [0.0; 2]);
        // SAFETY: the type is that of `race` in nvidia.cu, and each array has the length that it states.
        unsafe {
            self.0.get::<Race>(b"race")?(
                samples.as_ptr(),
                shape.map(|n| n as i32).as_ptr(),
                edges.as_ptr(),
                counts.as_mut_ptr(),
                times.as_mut_ptr(),
            );
        }
        let ours = expected.channels.iter().flat_map(|channel| &channel.counts).cycle();
        ensure!(
            counts.iter().zip(ours).all(|(&theirs, &ours)| u64::from(theirs) == ours),
            "a peer counts {} differently",
            layout.name
        );
        Ok(times)
    }

    /// The time of uploading `bytes` from memory that is already pinned.
    pub fn pinned_upload_us(&self, bytes: usize) -> Result<f64> {
        // SAFETY: the type is that of the function in nvidia.cu.
        Ok(unsafe { self.0.get::<unsafe extern "C" fn(usize) -> f64>(b"pinned_upload_us")?(bytes) })
    }
}
