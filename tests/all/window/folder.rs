//! The table of a folder.

use super::*;

/// Twelve like images, a blank one, a damaged one, and a file that is no image.
fn plate() -> Window {
    let desk = Desk::new();
    for well in 0..12u8 {
        desk.npy(
            format!("plate/well-{well:02}.npy"),
            &[100],
            &(0..100).map(|value| value + 60 - well).collect::<Vec<u8>>(),
        );
    }
    desk.npy("plate/z-empty.npy", &[100], &[0u8; 100]);
    desk.write("plate/z-short.pgm", "P5 100 100 255\nabc");
    desk.write("plate/notes.txt", "not an image");
    Window::opening(desk, &["plate"])
}

fn rows(window: &Window) -> Vec<String> {
    window.texts().iter().filter_map(|text| Some(text.strip_prefix("Row ")?.to_owned())).collect()
}

#[test]
fn rows_are_sorted_filtered_and_opened() {
    let mut window = plate();
    assert!(window.mentions("14 of 14 rows, 2 flagged; pooled mean 96,"), "{:#?}", window.texts());
    assert_eq!(window.app().described().unwrap().channels[0].mean, Some(109.5));
    window.click("Sort by mean");
    assert_eq!(rows(&window)[..2], ["z-empty.npy", "well-11.npy"]);
    window.click("Sort by mean");
    assert_eq!(rows(&window)[..2], ["well-00.npy", "well-01.npy"], "the unreadable row stays last");
    window.click("Sort by mean");
    window.click("Row well-11.npy");
    window.press(Key::ArrowDown);
    assert_eq!(window.app().described().unwrap().channels[0].mean, Some(99.5));
    window.click("Flagged only");
    assert_eq!(rows(&window), ["z-empty.npy", "z-short.pgm"]);
    window.fill("Filter", "BLANK");
    assert_eq!(rows(&window), ["z-empty.npy"]);
    window.click("Row z-empty.npy");
    window.expect("Whole folder: distance 0.923");
}

#[test]
fn the_table_is_exported_as_stats_writes_it() {
    let mut window = plate();
    window.click("Export table…");
    window.answer("table.csv");
    let stats = window.desk.command("stats --percentiles 1,99").arg(window.desk.path("plate")).output().unwrap();
    assert_eq!(window.desk.read("table.csv"), String::from_utf8(stats.stdout).unwrap());
    assert_eq!(window.desk.read("table.csv").lines().count(), 14);
}

#[test]
fn only_the_rows_in_view_are_laid_out() {
    let desk = Desk::new();
    desk.npy("many/pages.npy", &[3000, 1, 20], &(0..60_000u32).map(|index| (index / 240) as u8).collect::<Vec<_>>());
    let mut window = Window::opening(desk, &["many"]);
    assert!(window.mentions("3,000 of 3,000 rows") && rows(&window).len() < 20);
    window.click("Sort by name");
    window.click("Row pages.npy, page 2999");
    assert_eq!(window.histogram().counts[249], 20);
}

#[cfg(unix)]
#[test]
fn a_survey_that_is_stopped_keeps_its_rows_and_lets_the_next_one_run() {
    let mut window = plate();
    window.desk.shell("mkfifo slow.npy").ok();
    let paths = ["plate/well-00.npy", "slow.npy", "plate"].map(|name| window.desk.path(name).display().to_string());
    window.harness.event(Event::Paste(paths.join("\n")));
    window.wait_until(|window| window.mentions("Reading 1 of") && rows(window).len() == 1);
    window.click("Stop");
    assert!(window.mentions("1 of 1 rows, 0 flagged; not finished"), "{:#?}", window.texts());
    window.open("plate");
    assert!(window.mentions("14 of 14 rows"));
}

#[test]
fn the_next_row_keeps_the_bins_and_none_of_the_filters() {
    let mut window = plate();
    window.fill("Bin count", "2");
    window.fill("Range", "0:199");
    window.fill("Nodata", "70");
    window.fill("Region", "0,0,50,1");
    assert_eq!(window.histogram().counts, [39, 10]);
    window.click("Row well-01.npy");
    assert_eq!(window.histogram().counts, [41, 59]);
}

#[test]
fn a_long_path_keeps_its_end() {
    let desk = Desk::new();
    desk.npy(format!("plate/{}/well.npy", "long ".repeat(40).trim()), &[2], &[1u8, 2]);
    let window = Window::opening(desk, &["plate"]);
    assert!(window.texts().iter().any(|text| text.starts_with('…') && text.ends_with("well.npy") && text.len() < 50));
}
