//! `histoscope devices`.

use std::io::Write;

use anyhow::Result;
use histoscope::{Device, Engine, Strategy, list_devices};

use super::destination::Destination;

pub fn run() -> Result<()> {
    let mut out = Destination::standard_output();
    for listing in list_devices() {
        match listing.status {
            Ok(description) => {
                // Asking a GPU would start it a second time.
                let runs = |&strategy: &Strategy| {
                    listing.device != Device::Cpu || Engine::cpu().set_strategy(strategy).is_ok()
                };
                let strategies: Vec<_> = listing
                    .device
                    .backend()
                    .into_iter()
                    .flat_map(Strategy::on)
                    .filter(runs)
                    .map(Strategy::name)
                    .collect();
                writeln!(out, "{:<8}{description}\n{:<8}strategies: {}", listing.device, "", strategies.join(", "))?;
            }
            Err(why) => writeln!(out, "{:<8}cannot count: {why}", listing.device)?,
        }
    }
    out.commit()
}
