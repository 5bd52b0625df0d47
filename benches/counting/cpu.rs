//! The library's whole call on the CPU, beside OpenCV, ihist and boost-histogram on all cores.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use histoscope::image::Image;
use histoscope::{Counted, Device, Engine, Strategy};

use crate::Options;
use crate::content::{CONTENTS, LAYOUTS, Photo, all_counts};
use crate::python::Python;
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
            let mut round = if options.alone { BTreeMap::new() } else { time_peers_ms(&image, &counted)? };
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

fn time_peers_ms(image: &Image, expected: &Counted) -> Result<BTreeMap<String, f64>> {
    let python = Python::on(image.view())?;
    python.give("counts", &all_counts(expected))?;
    python.run(include_str!("cpu_peers.py"), &[])
}
