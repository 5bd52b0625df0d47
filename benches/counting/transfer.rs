//! What lies around a kernel: start-up, upload, and a request from the call to counts on the host.

use std::time::Instant;

use anyhow::{Result, ensure};
use histoscope::Engine;

use crate::Options;
use crate::content::{Content, LAYOUTS, Photo};
use crate::nvidia::Nvidia;
use crate::report::{median, median_us, print_header};

pub fn run(options: &Options, photo: &Photo) -> Result<()> {
    let start = Instant::now();
    let mut engine = Engine::new(options.device)?;
    println!("{} started in {} ms", engine.device_name(), start.elapsed().as_millis());
    let peers = (!options.alone).then(Nvidia::build).transpose()?;

    print_header(&["upload, allocation included", "first, GB/s", "median, GB/s", "from pinned memory, GB/s"]);
    for size in [(16_384, 16_384), (6000, 4000)] {
        let image = LAYOUTS[1].image(photo, Content::Photo, size)?;
        let mut upload_us = || {
            engine.release();
            let start = Instant::now();
            engine.keep(&image).map(|()| start.elapsed().as_secs_f64() * 1e6)
        };
        let times = (0..9).map(|_| upload_us()).collect::<Result<Vec<_>, _>>()?;
        let (bytes, first) = (image.info().bytes() as usize, times[0]);
        let pinned = peers.as_ref().map_or(Ok(f64::NAN), |peers| peers.pinned_upload_us(bytes))?;
        let [first, median, pinned] = [first, median(times), pinned].map(|us| bytes as f64 / us / 1e3);
        println!("| {} MB | {first:.1} | {median:.1} | {pinned:.1} |", bytes / 1_000_000);
    }

    print_header(&["request on a resident 24 MP photo", "call to counts, µs"]);
    for layout in LAYOUTS {
        let (image, request) = (layout.image(photo, Content::Photo, (6000, 4000))?, layout.request());
        engine.keep(&image)?;
        ensure!(
            engine.count(&*image, &request)?.channels == Engine::cpu().count(&*image, &request)?.channels,
            "{} is miscounted",
            layout.name
        );
        println!("| {} | {:.0} |", layout.name, median_us(|| engine.count(&*image, &request))?);
    }
    Ok(())
}
