//! Every feature through the library, on a small and a large image of odd size: beside CUB on a GPU, and
//! beside numpy and the command line on the CPU.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use histoscope::bench::Race;
use histoscope::image::{Image, Sample};
use histoscope::{Device, Engine, Request, Strategy};

use crate::content::{Photo, all_counts};
use crate::nvidia::Nvidia;
use crate::report::{median, median_us, print_header, print_summary};
use crate::{Options, command, numpy, wide_rows};

pub fn run(options: &Options, photo: &Photo) -> Result<()> {
    let (peer, name) = match options.device {
        _ if options.alone => (Peer::None, "peer"),
        Device::Cpu => (Peer::Numpy, "numpy"),
        _ => (Peer::Cub(Nvidia::build()?), "CUB"),
    };
    let engine = Engine::new(options.device)?;
    println!("{}, microseconds", engine.device_name());
    let mut table = Table { options, engine, peer, plain: (Weak::new(), f64::NAN), over_peer: Vec::new() };
    for size in [(641, 479), (5003, 3989)] {
        print_header(&[
            &format!("{} × {}", size.0, size.1),
            "count alone",
            "over plain",
            "whole call",
            name,
            "ratio",
            "command",
        ]);
        wide_rows::counts(&mut table, photo, size)?;
        wide_rows::operations(&mut table, photo, size)?;
        print_summary(&format!("Speed over {name}"), &std::mem::take(&mut table.over_peer));
    }
    Ok(())
}

enum Peer {
    None,
    Numpy,
    Cub(Nvidia),
}

/// What is not a count, by its name in `numpy_peer.py`.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Statistics,
    Equalize,
    Pages,
    Sort,
    PrefixSum,
    Csv,
}

pub struct Table<'a> {
    options: &'a Options,
    pub engine: Engine,
    peer: Peer,
    /// The latest image, and the time of its first row.
    plain: (Weak<Image>, f64),
    over_peer: Vec<(String, f64)>,
}

impl Table<'_> {
    pub fn count(&mut self, row: &str, image: &Arc<Image>, request: Request) -> Result<()> {
        if !self.options.wants(row) {
            return Ok(());
        }
        let mut race = Race::against(image.clone(), request.clone(), portable()?.count(&**image, &request)?);
        race.patience = Duration::from_millis(50);
        let entry = race.run(&mut self.engine, Strategy::Auto)?;
        ensure!(entry.matches, "{row} is miscounted");
        let call = median_us(|| self.engine.count(&**image, &request))?;
        // CUB has only the count, and numpy only the whole call.
        let (theirs, ours) = match &self.peer {
            Peer::None => (None, call),
            Peer::Numpy => (Some(numpy::count(image, &request, race.expected())?), call),
            Peer::Cub(cub) => (cub.count(image, &request, race.expected(), false)?.pop(), entry.count_us),
        };
        if let Some((_, counts)) = &theirs {
            ensure!(agree(&cumulative(&all_counts(race.expected())), &cumulative(counts)), "the peer's {row} differs");
        }
        if self.plain.0.as_ptr() != Arc::as_ptr(image) {
            self.plain = (Arc::downgrade(image), entry.count_us);
        }
        let alone = format!("{:.1} `{}` | {:.2}", entry.count_us, entry.ran, entry.count_us / self.plain.1);
        let is_on_cpu = self.options.device == Device::Cpu;
        let command = if is_on_cpu { command::time_us(image, &request, race.expected())? } else { None };
        self.print(row, &alone, call, theirs.map(|(time, _)| (time, ours)), command);
        Ok(())
    }

    /// Times `work`, whose result must be the portable path's, and the peer's in the numbers that `digest` gives.
    pub fn other<T: PartialEq>(
        &mut self,
        row: &str,
        job: (Operation, &Image),
        work: impl Fn(&mut Engine) -> histoscope::Result<T>,
        digest: impl Fn(&T) -> Vec<f64>,
    ) -> Result<()> {
        if !self.options.wants(row) {
            return Ok(());
        }
        let answer = work(&mut self.engine)?;
        ensure!(answer == work(&mut portable()?)?, "{row} differs");
        let call = median_us(|| work(&mut self.engine))?;
        self.beside_peer(row, job, call, &digest(&answer))
    }

    /// Times `work` on a fresh copy of the image's samples, without the copying.
    pub fn in_place<T: Sample>(
        &mut self,
        row: &str,
        job @ (_, image): (Operation, &Image),
        work: impl Fn(&mut Engine, &mut [T]) -> histoscope::Result<()>,
    ) -> Result<()> {
        if !self.options.wants(row) {
            return Ok(());
        }
        let input = image.view().samples::<T>();
        let (mut expected, mut samples) = (input.to_vec(), input.to_vec());
        work(&mut portable()?, &mut expected)?;
        let time_us = |_| {
            samples.copy_from_slice(input);
            let start = Instant::now();
            work(&mut self.engine, &mut samples).map(|()| start.elapsed().as_secs_f64() * 1e6)
        };
        let call = median((0..9).map(time_us).collect::<Result<_, _>>()?);
        ensure!(samples == expected, "{row} differs");
        self.beside_peer(row, job, call, &spaced(&samples))
    }

    fn beside_peer(
        &mut self,
        row: &str,
        (operation, image): (Operation, &Image),
        call: f64,
        ours: &[f64],
    ) -> Result<()> {
        let theirs = match (&self.peer, operation) {
            (Peer::Numpy, _) => Some(numpy::other(image, operation)?),
            (Peer::Cub(cub), Operation::Sort) => {
                Some(cub.sort(image.view().samples()).map(|(time, sorted)| (time, spaced(&sorted)))?)
            }
            (Peer::Cub(cub), Operation::PrefixSum) => {
                Some(cub.prefix_sum(image.view().samples()).map(|(time, sums)| (time, spaced(&sums)))?)
            }
            _ => None,
        };
        ensure!(theirs.as_ref().is_none_or(|(_, theirs)| agree(ours, theirs)), "the peer's {row} differs");
        self.print(row, "|", call, theirs.map(|(time, _)| (time, call)), None);
        Ok(())
    }

    /// `race` is the peer's time and the one of ours that it compares with.
    fn print(&mut self, row: &str, alone: &str, call: f64, race: Option<(f64, f64)>, command: Option<f64>) {
        let peer = race.map_or("|".into(), |(theirs, ours)| format!("{theirs:.1} | {:.2}", theirs / ours));
        println!(
            "| {row} | {alone} | {call:.0} | {peer} | {} |",
            command.map_or(String::new(), |us| format!("{us:.0}"))
        );
        self.over_peer.extend(race.map(|(theirs, ours)| (row.into(), theirs / ours)));
    }
}

fn portable() -> histoscope::Result<Engine> {
    Engine::with_strategy(Device::Cpu, Strategy::Striped)
}

/// Every thousandth.
pub fn spaced<T: Sample>(values: &[T]) -> Vec<f64> {
    values.iter().step_by(1000).map(|&value| value.into().to_f64()).collect()
}

fn cumulative(counts: &[u64]) -> Vec<f64> {
    let sums = counts.iter().scan(0, |sum, count| {
        *sum += count;
        Some(*sum as f64)
    });
    sums.collect()
}

/// The peers round as they go, and so put a few samples in a neighbouring bin.
fn agree(ours: &[f64], theirs: &[f64]) -> bool {
    let slack = 1e-4 * ours.iter().fold(0.0, |largest, value| value.abs().max(largest));
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() <= slack)
}
