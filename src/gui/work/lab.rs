//! Times the strategies, on engines of its own so that counting for the plot never waits for a race.

use std::sync::Arc;
use std::time::Duration;

use super::Progress;
use crate::bench::{Entry, Race, Sweep, time_cpu_reading_us};
use crate::engine::DeviceListing;
use crate::image::Image;
use crate::{Counted, Device, Engine, Error, Request, Result, Strategy, list_devices};

/// The panel's timing waits this long for the user to stop changing the request.
const SETTLING_TIME: Duration = Duration::from_millis(250);

/// How long each device repeats for the panel, and each entrant for one point of a sweep.
const BRIEF_PATIENCE: Duration = Duration::from_millis(40);

#[derive(Default)]
pub struct Lab {
    engines: Vec<Engine>,
    listings: Vec<DeviceListing>,
}

/// Times on one request.
#[derive(Clone, Default)]
pub struct Standings {
    pub entries: Vec<Entry>,
    /// The strategies that cannot serve the request, or that failed, and why.
    pub refusals: Vec<(Device, Strategy, String)>,
    /// The speed at which each device merely reads the image, in GB/s.
    pub read_speeds: Vec<(Device, f64)>,
}

#[derive(Clone)]
pub struct SweepPoint {
    pub name: String,
    pub entries: Vec<Entry>,
}

impl Lab {
    /// Starts every device that can count.
    pub fn devices(&mut self) -> Vec<DeviceListing> {
        if self.listings.is_empty() {
            self.listings = list_devices();
            for listing in self.listings.iter_mut().filter(|listing| listing.status.is_ok()) {
                match Engine::new(listing.device) {
                    Ok(engine) => self.engines.push(engine),
                    Err(why) => listing.status = Err(why.to_string()),
                }
            }
        }
        self.listings.clone()
    }

    /// Times each device once, checked against what is on screen, and asks which strategies could serve.
    /// The device that counted `shown` runs the `chosen` strategy, and the others their best.
    pub fn time(
        &mut self,
        image: &Arc<Image>,
        request: &Request,
        shown: &Counted,
        chosen: Strategy,
        progress: &Progress,
    ) -> Result<Standings> {
        progress.pause(SETTLING_TIME)?;
        let mut race = Race::against(image.clone(), request.clone(), shown.clone());
        race.patience = BRIEF_PATIENCE;
        // A software adapter would keep every core busy for seconds after each change.
        let unasked =
            self.devices().into_iter().filter(|listing| listing.is_software() && listing.device != shown.device);
        let (unasked, mut standings): (Vec<_>, _) =
            (unasked.map(|listing| listing.device).collect(), Standings::default());
        self.on_each_engine(|engine| {
            if unasked.contains(&engine.device()) {
                return Ok(());
            }
            for strategy in Strategy::on(engine.backend()).filter(|&strategy| strategy != Strategy::Auto) {
                progress.check()?;
                if let Err(why) = engine.can_serve(strategy, image, request, shown) {
                    standings.refusals.push((engine.device(), strategy, why.to_string()));
                }
            }
            standings.enter(&race, engine, if engine.device() == shown.device { chosen } else { Strategy::Auto });
            Ok(())
        })?;
        Ok(standings)
    }

    /// Times every strategy of every device, each checked against the reference.
    pub fn race(
        &mut self,
        image: &Arc<Image>,
        request: &Request,
        progress: &Progress,
        show: &dyn Fn(Standings),
    ) -> Result<Standings> {
        self.devices();
        progress
            .begin(self.engines.iter().map(|engine| Strategy::on(engine.backend()).count() as u64).sum::<u64>() + 1);
        let (race, mut standings) = (Race::new(image.clone(), request.clone())?, Standings::default());
        self.on_each_engine(|engine| {
            for strategy in Strategy::on(engine.backend()) {
                progress.advance(1)?;
                standings.enter(&race, engine, strategy);
                show(standings.clone());
            }
            let reading_us = match engine.device() {
                Device::Cpu => Some(time_cpu_reading_us(image)),
                _ => engine.time_reading_us().ok().flatten(),
            };
            standings
                .read_speeds
                .extend(reading_us.map(|time| (engine.device(), image.info().bytes() as f64 / time / 1e3)));
            Ok(())
        })?;
        Ok(standings)
    }

    pub fn sweep(
        &mut self,
        sweep: Sweep,
        image: &Image,
        request: &Request,
        progress: &Progress,
        show: &dyn Fn(Vec<SweepPoint>),
    ) -> Result<Vec<SweepPoint>> {
        let mut points = Vec::new();
        sweep.for_each(image, request, |name, mut race| {
            race.patience = BRIEF_PATIENCE;
            let mut standings = Standings::default();
            self.on_each_engine(|engine| {
                Strategy::on(engine.backend())
                    .try_for_each(|strategy| progress.check().map(|()| standings.enter(&race, engine, strategy)))
            })?;
            points.push(SweepPoint { name, entries: standings.entries });
            show(points.clone());
            Ok(())
        })?;
        Ok(points)
    }

    /// Each engine lets go of the image afterwards, so that the lab holds no memory between jobs.
    fn on_each_engine(&mut self, mut work: impl FnMut(&mut Engine) -> Result<(), Error>) -> Result<()> {
        self.devices();
        self.engines.iter_mut().try_for_each(|engine| {
            let outcome = work(engine);
            engine.release();
            outcome
        })
    }
}

impl Standings {
    fn enter(&mut self, race: &Race, engine: &mut Engine, strategy: Strategy) {
        match race.run(engine, strategy) {
            Ok(entry) => self.entries.push(entry),
            Err(why) => self.refusals.push((engine.device(), strategy, why.to_string())),
        }
    }

    /// The quickest of the entries that gave the right answer, among those that `include` takes.
    fn best(&self, include: impl Fn(&Entry) -> bool) -> Option<&Entry> {
        self.entries
            .iter()
            .filter(|entry| entry.matches && include(entry))
            .min_by(|a, b| a.count_us.total_cmp(&b.count_us))
    }

    /// What the times come to, in plain sentences.
    pub fn verdict(&self) -> Vec<String> {
        let Some(cpu) = self.best(|entry| entry.device == Device::Cpu) else { return Vec::new() };
        let Some(gpu) = self.best(|entry| entry.device != Device::Cpu) else {
            let reference = self.best(|entry| entry.strategy == Strategy::Reference).filter(|_| self.entries.len() > 1);
            let compare = |slow: &Entry| {
                format!(
                    "On the CPU, {} is fastest: {:.1}× as fast as reference.",
                    cpu.ran,
                    slow.count_us / cpu.count_us
                )
            };
            return reference.map(compare).into_iter().collect();
        };
        let resident_us = gpu.count_us + gpu.download_us;
        let counting = match cpu.count_us / gpu.count_us {
            ratio if ratio >= 1.0 => format!("Without transfer, {} is {ratio:.1}× as fast as the CPU.", gpu.device),
            ratio => format!("Without transfer, the CPU is {:.1}× as fast as {}.", 1.0 / ratio, gpu.device),
        };
        let one_pass = match cpu.total_us() / gpu.total_us() {
            ratio if ratio >= 1.0 => format!("With transfer, {} still wins, by {ratio:.1}×.", gpu.device),
            ratio if resident_us < cpu.count_us => format!(
                "With transfer, the CPU wins for one pass, by {:.1}×; the upload pays off after {} passes.",
                1.0 / ratio,
                (gpu.upload_us / (cpu.count_us - resident_us)).ceil()
            ),
            ratio => format!("With transfer, the CPU wins by {:.1}×, however many passes follow.", 1.0 / ratio),
        };
        vec![counting, one_pass]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(cpu_us: f64, [upload_us, count_us, download_us]: [f64; 3]) -> Vec<String> {
        let gpu = Entry {
            device: Device::Cuda(0),
            strategy: Strategy::Auto,
            upload_us,
            count_us,
            download_us,
            gb_per_s: 1.0,
            matches: true,
            ran: Strategy::Shared,
            fastest_us: count_us,
            slowest_us: count_us,
            runs: 3,
            left_to_cpu: 0,
        };
        let cpu = Entry { device: Device::Cpu, upload_us: 0.0, count_us: cpu_us, download_us: 0.0, ..gpu.clone() };
        let wrong = Entry { count_us: 0.001, matches: false, ..gpu.clone() };
        Standings { entries: vec![cpu, gpu, wrong], ..Standings::default() }.verdict()
    }

    #[test]
    fn the_verdict_follows_the_times_of_the_right_answers() {
        assert_eq!(
            verdict(1000.0, [2900.0, 50.0, 50.0]),
            [
                "Without transfer, cuda:0 is 20.0× as fast as the CPU.",
                "With transfer, the CPU wins for one pass, by 3.0×; the upload pays off after 4 passes."
            ]
        );
        assert_eq!(verdict(1000.0, [400.0, 50.0, 50.0])[1], "With transfer, cuda:0 still wins, by 2.0×.");
        assert_eq!(
            verdict(10.0, [0.0, 20.0, 30.0])[1],
            "With transfer, the CPU wins by 5.0×, however many passes follow."
        );
    }
}
