//! Builds `nvidia.cu` with nvcc, and calls it.
#![allow(unsafe_code, reason = "the peers are a C++ library")]

use std::ffi::{CString, c_char};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use histoscope::image::{Image, Layout};
use histoscope::request::{Nodata, Outside, Signal};
use histoscope::{Counted, Request};
use libloading::Library;

use crate::content::bytes_of;

/// As nvidia.cu declares it.
#[repr(C)]
struct Shape([i32; 8]);

/// One peer's time, and its counts of all channels in a row.
pub type Outcome = (f64, Vec<u64>);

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

    /// CUB's outcome and, `with_npp`, NPP's, in the bins of `ours`. A peer that lacks the feature has none.
    pub fn count(&self, image: &Image, request: &Request, ours: &Counted, with_npp: bool) -> Result<Vec<Outcome>> {
        type Race = unsafe extern "C" fn(*const c_char, *const u8, *const Shape, *const f64, *mut u32, *mut f64);
        let (view, channels) = (image.view(), request.channels_of(image.info())?);
        let has_filter =
            request.mask.is_some() || request.skip_transparent || matches!(request.nodata, Nodata::Value(_));
        let is_planar = view.channels() > 1 && matches!(view.layout(), Layout::Planar { .. });
        let (Signal::Stored(first), false) =
            (channels[0].signal, has_filter || is_planar || request.outside == Outside::Clamp)
        else {
            return Ok(Vec::new());
        };
        let area = request.region.unwrap_or(image.info().bounds());
        // The peers' copy starts at the first counted sample: with one active channel, CUB needs that aligned.
        let bytes = &bytes_of(view)[view.index(area.x, area.y, first) * view.sample_type().bytes()..];
        let edges: Vec<_> = ours.channels[0].edges.iter().map(|edge| edge.to_f64()).collect();
        let shape = [
            bytes.len() / view.sample_type().bytes(),
            area.width,
            area.height,
            view.row_stride(),
            view.channels(),
            channels.len(),
            edges.len() - 1,
            (request.log || request.edges.is_some()).into(),
        ];
        let (type_name, counters) = (CString::new(view.sample_type().to_string())?, channels.len() * (edges.len() - 1));
        let (mut counts, mut times) = (vec![0u32; 2 * counters], [0.0, if with_npp { 0.0 } else { f64::NAN }]);
        // SAFETY: the type is that of `race` in nvidia.cu, and each array has the length that it states.
        unsafe {
            self.0.get::<Race>(b"race")?(
                type_name.as_ptr(),
                bytes.as_ptr(),
                &Shape(shape.map(|n| n as i32)),
                edges.as_ptr(),
                counts.as_mut_ptr(),
                times.as_mut_ptr(),
            );
        }
        let counts = counts.chunks(counters).map(|counts| counts.iter().map(|&count| count.into()).collect());
        Ok(times.into_iter().zip(counts).filter(|&(time, _)| time > 0.0).collect())
    }

    /// The time of CUB's radix sort, transfers included, and its result.
    pub fn sort(&self, samples: &[u16]) -> Result<(f64, Vec<u16>)> {
        // SAFETY: that function takes 16-bit samples.
        unsafe { self.round_trip(b"sort_us", samples) }
    }

    /// The same for CUB's inclusive sum.
    pub fn prefix_sum(&self, values: &[u64]) -> Result<(f64, Vec<u64>)> {
        // SAFETY: that function takes 64-bit values.
        unsafe { self.round_trip(b"prefix_sum_us", values) }
    }

    /// # Safety
    /// `name` must be a function of nvidia.cu that takes an input and an output of `T`, and their length.
    unsafe fn round_trip<T: Clone>(&self, name: &[u8], input: &[T]) -> Result<(f64, Vec<T>)> {
        let mut output = input.to_vec();
        // SAFETY: the caller vouches for the type, and both arrays have that length.
        let time_us = unsafe {
            let function = self.0.get::<unsafe extern "C" fn(*const T, *mut T, usize) -> f64>(name)?;
            function(input.as_ptr(), output.as_mut_ptr(), input.len())
        };
        Ok((time_us, output))
    }

    /// The time of uploading `bytes` from memory that is already pinned.
    pub fn pinned_upload_us(&self, bytes: usize) -> Result<f64> {
        // SAFETY: the type is that of the function in nvidia.cu.
        Ok(unsafe { self.0.get::<unsafe extern "C" fn(usize) -> f64>(b"pinned_upload_us")?(bytes) })
    }
}
