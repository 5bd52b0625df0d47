//! The library's whole call on the CPU, beside OpenCV, ihist and boost-histogram on all cores.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use histoscope::image::{Image, SampleType};
use histoscope::{Counted, Device, Engine, Strategy};

use crate::Options;
use crate::content::{CONTENTS, LAYOUTS, Layout, Photo};
use crate::report::{median, median_us, print_header, print_summary};

const PEERS: [&str; 3] = ["OpenCV", "ihist", "boost-histogram"];

pub fn run(options: &Options, photo: &Photo) -> Result<()> {
    let (mut auto, mut striped) = (Engine::cpu(), Engine::with_strategy(Device::Cpu, Strategy::Striped)?);
    println!("{}, 24 MP, milliseconds", auto.device_name());
    print_header(&[&["row"][..], &PEERS, &["auto", "over the fastest", "striped", "over the fastest"]].concat());
    let (mut ratios, mut striped_ratios) = (Vec::new(), Vec::new());
    let layouts = LAYOUTS.into_iter().filter(|layout| !["rgba8", "f32/4096", "f32/uneven"].contains(&layout.name));
    for (layout, (content_name, content)) in layouts.flat_map(|layout| CONTENTS.map(|content| (layout, content))) {
        let row = format!("{} {content_name}", layout.name);
        if !options.wants(&row) {
            continue;
        }
        let (image, request) = (layout.image(photo, content, (6000, 4000))?, layout.request());
        let counted = auto.count(&*image, &request)?;
        ensure!(counted.channels == striped.count(&*image, &request)?.channels, "{row} is miscounted");
        // The contestants take turns, so that a busy spell of the machine does not fall on one alone.
        let mut rounds = BTreeMap::<String, Vec<f64>>::new();
        for _ in 0..options.rounds.get() {
            let mut round = if options.alone { BTreeMap::new() } else { time_peers_ms(&image, layout, &counted)? };
            round.insert("auto".into(), median_us(|| auto.count(&*image, &request))? / 1e3);
            round.insert("striped".into(), median_us(|| striped.count(&*image, &request))? / 1e3);
            round.into_iter().for_each(|(name, ms)| rounds.entry(name).or_default().push(ms));
        }
        let mut peers: BTreeMap<_, _> = rounds.into_iter().map(|(name, times)| (name, median(times))).collect();
        let [ours, portable] = ["auto", "striped"].map(|name| peers.remove(name).unwrap_or(f64::NAN));
        let fastest = peers.values().copied().fold(f64::NAN, f64::min);
        let times = PEERS.map(|peer| peers.get(peer).map_or(String::new(), |ms| format!("{ms:.2}"))).join(" | ");
        println!("| {row} | {times} | {ours:.2} | {:.2} | {portable:.2} | {:.2} |", fastest / ours, fastest / portable);
        ratios.push((row.clone(), fastest / ours));
        striped_ratios.push((row, fastest / portable));
    }
    print_summary("auto over the fastest peer", &ratios);
    print_summary("striped over the fastest peer", &striped_ratios);
    Ok(())
}

fn time_peers_ms(image: &Image, layout: Layout, expected: &Counted) -> Result<BTreeMap<String, f64>> {
    let (folder, view) = (tempfile::tempdir()?, image.view());
    let (dtype, bytes) = match layout.sample_type {
        SampleType::U8 => ("uint8", view.samples::<u8>()),
        SampleType::U16 => ("uint16", bytemuck::cast_slice::<u16, u8>(view.samples())),
        _ => ("float32", bytemuck::cast_slice::<f32, u8>(view.samples())),
    };
    let counts: Vec<u64> = expected.channels.iter().flat_map(|channel| channel.counts.clone()).collect();
    std::fs::write(folder.path().join("samples"), bytes)?;
    std::fs::write(folder.path().join("counts"), bytemuck::cast_slice(&counts))?;
    let shape = [view.height(), view.width(), view.channels()].map(|length| length.to_string());
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("cpu_peers.py"), dtype]).args(shape).current_dir(&folder).stderr(Stdio::inherit());
    let output = python.output().context("python3")?;
    ensure!(output.status.success(), "the peers failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}
