//! Draws an image's histogram in the terminal, between its 1st and 99th percentile.
//!
//! `cargo run --example percentile_range -- photo.jpg`

use histoscope::decode::ImageFile;
use histoscope::request::Bins;
use histoscope::{Device, Engine, Request};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = ImageFile::open(std::env::args_os().nth(1).ok_or("give the path of an image")?)?;
    let request = Request { bins: vec![Bins::Count(16)], ranges: vec!["p1:p99".parse()?], ..Request::default() };
    let counted = Engine::new(Device::Auto)?.count(&*file.page(0)?, &request)?;
    for histogram in &counted.channels {
        println!("{} on {}: {} below, {} above", histogram.name, counted.device, histogram.below, histogram.above);
        let fullest = histogram.counts.iter().fold(1, |most, &count| count.max(most));
        for bin in histogram.bins() {
            println!("{:>12} {}", bin.lower, "#".repeat((bin.count * 60 / fullest) as usize));
        }
    }
    Ok(())
}
