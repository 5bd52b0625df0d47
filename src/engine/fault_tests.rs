//! A GPU that fails at any step costs only speed under `auto`, and is an error when it was named.

use std::sync::Arc;

use super::Engine;
use crate::gpu::fault::{Kind, PLANNED};
use crate::image::{Image, ImageInfo, SampleType};
use crate::{Device, Error, Histogram, Request, Result};

/// Upload, a search for the range, a count, a count of pages in one launch, and a prefix sum.
fn work(engine: &mut Engine, image: &Arc<Image>) -> Result<(Vec<Histogram>, Vec<u64>)> {
    engine.keep(image)?;
    let mut histograms = engine.count(&**image, &Request::default())?.channels;
    let request = Request { ranges: vec!["0:50".parse()?], ..Request::default() };
    engine.count_each(&vec![image.view(); 3], &request, |_, page| {
        histograms.extend(page.channels);
        Ok(())
    })?;
    let mut sums: Vec<u64> = (0..5000).collect();
    engine.prefix_sum(&mut sums).map(|()| (histograms, sums))
}

fn survives_a_fault_at_every_step(device: Device) {
    let samples = (0..6000).map(|index| (index as f32).sqrt()).collect();
    let image = Arc::new(Image::interleaved(ImageInfo::new(100, 60, SampleType::F32, 1), samples).unwrap());
    let expected = work(&mut Engine::cpu(), &image).unwrap();
    for kind in [Kind::Loss, Kind::NoMemory] {
        let failing = |may_fall_back, spared| {
            let mut engine = Engine { may_fall_back, ..Engine::new(device).unwrap() };
            PLANNED.set(Some((kind, spared)));
            let outcome = work(&mut engine, &image);
            PLANNED.set(None);
            (outcome, engine)
        };
        let fallbacks = (0..).map_while(|spared| {
            let (outcome, engine) = failing(true, spared);
            assert_eq!(outcome.unwrap(), expected, "{kind:?} after {spared} steps");
            assert_eq!(engine.device() == Device::Cpu, engine.fallback().is_some());
            engine.fallback().map(str::to_owned)
        });
        let reasons: Vec<_> = fallbacks.collect();
        assert!(reasons.len() >= 2, "{reasons:?}");
        assert!(kind == Kind::Loss || reasons.iter().all(|why| why.contains("out of memory")), "{reasons:?}");
        assert!(matches!(failing(false, 1).0, Err(Error::Device(_))));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuda_survives_a_fault_at_every_step() {
    // Starting CUDA anew for each step would take minutes.
    let _started = Engine::new(Device::Cuda(0)).unwrap();
    survives_a_fault_at_every_step(Device::Cuda(0));
}

#[test]
#[ignore = "needs an adapter"]
fn wgpu_survives_a_fault_at_every_step() {
    survives_a_fault_at_every_step(Device::Wgpu(0));
}
