//! `auto` on a resident image, beside CUB, NPP, the best named strategy and a kernel that only reads.

use anyhow::{Result, ensure};
use histoscope::bench::Race;
use histoscope::{Engine, Error, Strategy};

use crate::Options;
use crate::content::{CONTENTS, LAYOUTS, Photo, all_counts};
use crate::nvidia::Nvidia;
use crate::report::{median, print_header, print_summary};

/// Global atomics take up to a second on these images, and never win.
const SLOW: [Strategy; 2] = [Strategy::Global, Strategy::Warp];

pub fn run(options: &Options, photo: &Photo) -> Result<()> {
    // The peers are built first, since an open GPU that stands idle may slow its clocks.
    let peers = (!options.alone).then(Nvidia::build).transpose()?;
    let mut engine = Engine::new(options.device)?;
    println!("{}, microseconds", engine.device_name());
    print_header(&["row", "read", "CUB", "NPP", "auto", "over the faster peer", "best named"]);
    let (mut over_peer, mut over_read, mut over_named) = (Vec::new(), Vec::new(), Vec::new());
    for size in [(1920, 1080), (6000, 4000), (16_384, 16_384)] {
        for ((content_name, content), layout) in
            CONTENTS.into_iter().flat_map(|content| LAYOUTS.map(|layout| (content, layout)))
        {
            let row = format!("{} {content_name} {} MP", layout.name, size.0 * size.1 / 1_000_000);
            if !options.wants(&row) {
                continue;
            }
            let (image, request) = (layout.image(photo, content, size)?, layout.request());
            let mut race = Race::against(image.clone(), request.clone(), Engine::cpu().count(&*image, &request)?);
            race.patience = std::time::Duration::from_millis(25);
            let mut entries = Vec::new();
            for strategy in Strategy::on(engine.backend()).filter(|strategy| !SLOW.contains(strategy)) {
                match race.run(&mut engine, strategy) {
                    Err(Error::Request(_)) => {}
                    entry => entries.push(entry?),
                }
            }
            ensure!(entries.iter().all(|entry| entry.matches), "{row} is miscounted: {entries:?}");
            let auto = entries.remove(0);
            let named = entries.iter().min_by(|a, b| a.count_us.total_cmp(&b.count_us)).unwrap_or(&auto);
            let reads = (0..15).filter_map(|_| engine.time_reading_us().transpose());
            let read = median(reads.collect::<Result<_, _>>()?);
            let theirs =
                peers.as_ref().map_or(Ok(Vec::new()), |peers| peers.count(&image, &request, race.expected(), true))?;
            ensure!(
                theirs.iter().all(|(_, counts)| *counts == all_counts(race.expected())),
                "a peer counts {row} differently"
            );
            ensure!(peers.is_none() || theirs.len() == 2, "a peer has no answer for {row}");
            let [cub, npp] = [0, 1].map(|peer| theirs.get(peer).map_or(f64::NAN, |(time, _)| *time));
            let (time, ratio) = (auto.count_us, cub.min(npp) / auto.count_us);
            println!(
                "| {row} | {read:.1} | {cub:.1} | {npp:.1} | {time:.1} `{}` | {ratio:.2} | {:.1} `{}` |",
                auto.ran, named.count_us, named.strategy
            );
            over_peer.extend(peers.as_ref().map(|_| (row.clone(), ratio)));
            over_read.push((row.clone(), time / read));
            over_named.push((row, time / named.count_us));
        }
    }
    print_summary("Speed over the faster peer", &over_peer);
    print_summary("Time over reading's", &over_read);
    print_summary("Time over the best named strategy's", &over_named);
    Ok(())
}
