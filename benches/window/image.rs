//! A 100 MP 16-bit image. Its histogram, and that of each rectangle once drawn, is checked against a plain count.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use eframe::egui::{Event, Key, Pos2};
use histoscope::Device;
use histoscope::gui::{App, Launch, Settings};

use crate::driver::{Driver, print_header};

const SIDE: usize = 10_000;

/// A slope under noise, in which all 65,536 values occur.
fn sample(x: usize, y: usize) -> u16 {
    let noise = ((y * SIDE + x) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((x + y) * 3 + ((noise ^ noise >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 51) as usize) as u16
}

/// Whether the histogram on screen is that of the pixels from `from` to just before `to`.
fn check(app: &App, from: [usize; 2], to: [usize; 2]) -> Result<()> {
    let mut counts = vec![0u64; 1 << 16];
    (from[1]..to[1]).for_each(|y| (from[0]..to[0]).for_each(|x| counts[usize::from(sample(x, y))] += 1));
    let histogram = &app.counted().context("nothing was counted")?.channels[0];
    let wanted = |lower: i128, upper: i128| counts.iter().take(upper as usize).skip(lower as usize).sum::<u64>();
    ensure!(histogram.bins().all(|bin| bin.count == wanted(bin.lower.floor(), bin.upper.floor())), "a count is wrong");
    ensure!(histogram.counted() == counts.iter().sum::<u64>(), "the total is wrong");
    Ok(())
}

fn open(folder: &Path, device: Device, settings: Settings, title: &str) -> Result<Driver> {
    let path = folder.join("large.pgm");
    let mut file = BufWriter::new(File::create(&path)?);
    writeln!(file, "P5 {SIDE} {SIDE} 65535")?;
    (0..SIDE * SIDE).try_for_each(|pixel| file.write_all(&sample(pixel % SIDE, pixel / SIDE).to_be_bytes()))?;
    file.into_inner()?.sync_all()?;

    let start = Instant::now();
    let mut driver = Driver::new(Launch { paths: vec![path], device, ..Launch::default() }, settings);
    driver.until(|app| app.counted().is_some() && app.colour_of_pixel(0, 0).is_some());
    let seconds = start.elapsed().as_secs_f64();
    driver.settle();
    print_header(&format!("{title}, on {}", driver.app.counted().context("nothing was counted")?.device));
    driver.report("Opening", format!("histogram and picture after {seconds:.2} s"));
    check(&driver.app, [0; 2], [SIDE; 2]).map(|()| driver)
}

pub fn streamed(folder: &Path, device: Device) -> Result<()> {
    let mut settings = Settings::default();
    settings.hold_limit_mb = 50;
    let mut driver = open(folder, device, settings, "100 MP streamed")?;
    presets(&mut driver, "New bin count", &["each value", "64"])
}

pub fn held(folder: &Path, device: Device) -> Result<()> {
    let driver = &mut open(folder, device, Settings::default(), "100 MP in memory")?;
    presets(driver, "New bin count", &["1024", "each value"])?;
    presets(driver, "New range, a bin for each value", &["p1–p99", "full"])?;
    check(&driver.app, [0; 2], [SIDE; 2])?;

    let plot = driver.find("Histogram plot")?;
    (0..120u8).for_each(|step| drop(driver.frame(vec![Event::PointerMoved(plot + [f32::from(step), 0.0].into())])));
    driver.report("Pointing at 65,536 bins", "");
    for (what, position) in [("plot", plot), ("image", at(driver, 0.4)?)] {
        let zoom = |step| Event::Zoom(if step < 60 { 1.1 } else { 1.0 / 1.1 });
        (0..120).for_each(|step| drop(driver.frame(vec![Event::PointerMoved(position), zoom(step)])));
        driver.report(&format!("Zooming the {what} in and out"), "");
        [Key::Z, Key::F].into_iter().for_each(|key| driver.press(key));
        driver.settle();
    }

    driver.button(plot, true);
    (0..120u8)
        .for_each(|step| drop(driver.frame(vec![Event::PointerMoved(plot + [f32::from(step) * 3.0, 0.0].into())])));
    driver.button(plot + [360.0, 0.0].into(), false);
    driver.settle();
    driver.report("Lighting up the pixels of some bins", "");
    driver.press(Key::Escape);
    driver.settle();

    drag(driver, "Drawing a rectangle over the whole image in 2 s", |step| f64::from(step) / 120.0)?;
    drag(driver, "Shaking its corner by a third of the image, 3 times a second", |step| {
        0.83 + 0.17 * (f64::from(step) / 20.0 * std::f64::consts::TAU).cos()
    })?;
    driver.press(Key::E);
    drag(driver, "Drawing an ellipse over the whole image in 2 s", |step| f64::from(step) / 120.0)?;
    idle(driver)
}

/// Clicks the presets in turn, and counts the frames until each shows.
fn presets(driver: &mut Driver, what: &str, labels: &[&str]) -> Result<()> {
    let (mut next_frame, mut most, clicks) = (0, 0, 20);
    let edges = |app: &App| app.counted().map(|counted| counted.channels[0].edges.clone());
    for label in labels.iter().cycle().take(clicks) {
        let before = edges(&driver.app);
        driver.click(label)?;
        let frames = driver.until(|app| edges(app) != before);
        (next_frame, most) = (next_frame + usize::from(frames <= 1), frames.max(most));
        driver.wait(3);
    }
    driver.report(what, format!("in the next frame for {next_frame} of {clicks} clicks; at most {most}"));
    Ok(())
}

/// A point on the image's diagonal.
fn at(driver: &Driver, share: f64) -> Result<Pos2> {
    driver.app.position_in_image(share * SIDE as f64, share * SIDE as f64).context("no image is shown")
}

/// Drags from the top left corner to `share(step)` of the diagonal in each frame.
fn drag(driver: &mut Driver, what: &str, share: impl Fn(u8) -> f64) -> Result<()> {
    let pixels = |driver: &Driver| driver.app.counted().map_or(0, |counted| counted.shape.pixels);
    driver.button(at(driver, 0.0)?, true);
    let (start, mut updates) = (Instant::now(), 0.0);
    for step in 1..=120 {
        let before = pixels(driver);
        driver.frame(vec![Event::PointerMoved(at(driver, share(step))?)]);
        updates += f64::from(pixels(driver) != before);
    }
    driver.report(what, format!("{:.0} new histograms a second", updates / start.elapsed().as_secs_f64()));
    driver.button(at(driver, 0.9)?, false);
    driver.settle();
    if driver.app.counted().is_some_and(|counted| counted.channels[0].excluded == 0) {
        check(&driver.app, [0; 2], [pixels(driver).isqrt() as usize; 2])?;
    }
    driver.press(Key::Escape);
    driver.settle();
    Ok(())
}

fn idle(driver: &mut Driver) -> Result<()> {
    driver.frame(vec![Event::PointerGone]);
    driver.wait(90);
    driver.settle();
    let start = cpu_time::ProcessTime::now();
    std::thread::sleep(Duration::from_secs(3));
    ensure!(!driver.wants_frame(), "the idle window asks for frames");
    println!("\nIdle for 3 s: no frame asked for, {} ms of CPU", start.elapsed().as_millis());
    Ok(())
}
