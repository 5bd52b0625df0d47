//! A folder of 100,000 small RGB images.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use eframe::egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, TouchPhase, vec2};
use histoscope::Device;
use histoscope::gui::{Launch, Settings};

use crate::driver::{Driver, print_header};

const FILES: usize = 100_000;

pub fn run(folder: &Path, device: Device) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(7);
    for file in 0..FILES {
        let darkest = random.u8(40..90);
        let samples = (0..16 * 16 * 3).map(|_| darkest + random.u8(..120));
        let bytes: Vec<_> = b"P6 16 16 255\n".iter().copied().chain(samples).collect();
        std::fs::write(folder.join(format!("{file:06}.ppm")), bytes)?;
    }
    print_header("100,000 rows");
    let start = Instant::now();
    let mut driver =
        Driver::new(Launch { paths: vec![folder.into()], device, ..Launch::default() }, Settings::default());
    driver.settle();
    driver.report("Filling in", format!("surveyed and pooled in {:.1} s", start.elapsed().as_secs_f64()));

    let row = driver.find("Row 000005.ppm")?;
    let wheel = Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta: vec2(0.0, -9000.0),
        phase: TouchPhase::Move,
        source: MouseWheelSource::Wheel,
        modifiers: Modifiers::NONE,
    };
    (0..300).for_each(|_| drop(driver.frame(vec![Event::PointerMoved(row), wheel.clone()])));
    driver.settle();
    driver.find("Row 099999.ppm")?;
    driver.report("Scrolling from end to end in 5 s", "");

    for (what, control) in [("Sorting by mean", "Sort by mean"), ("Filtering by name", "Filter")] {
        driver.click(control)?;
        if control == "Filter" {
            driver.frame(vec![Event::Text("7".into())]);
        }
        let frames = driver.until(|app| !app.is_busy());
        driver.settle();
        driver.report(what, format!("after {frames} frames"));
    }
    driver.press(Key::Enter);
    for _ in 0..60 {
        driver.press(Key::ArrowDown);
        driver.wait(1);
    }
    driver.report("Stepping down, 30 images a second", "");
    Ok(())
}
