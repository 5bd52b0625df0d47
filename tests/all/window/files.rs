//! The ways in which images arrive, change and fail.

use std::collections::HashMap;
use std::sync::Arc;

use eframe::egui::{Color32, ColorImage, DroppedFile, Theme};

use super::*;

#[derive(Debug)]
struct Dropped(PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &std::path::Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|why| why.to_string())
    }
}

#[derive(Default)]
struct Stored(HashMap<String, String>);

impl eframe::Storage for Stored {
    fn get_string(&self, key: &str) -> Option<String> {
        self.0.get(key).cloned()
    }

    fn set_string(&mut self, key: &str, value: String) {
        self.0.insert(key.into(), value);
    }

    fn remove_string(&mut self, key: &str) {
        self.0.remove(key);
    }

    fn flush(&mut self) {}
}

#[test]
fn a_bad_file_is_named_and_the_window_keeps_what_it_had() {
    let mut window = Window::ramp();
    window.desk.write("short.pgm", "P5 100 100 255\nabc");
    window.open("short.pgm");
    assert!(window.mentions("short.pgm: damaged PNM file"), "{:#?}", window.texts());
    assert!(!window.mentions("Close short.pgm"));
    assert_eq!(window.histogram().counts, [100; 256]);
}

#[test]
fn images_are_dropped_and_pasted() {
    let mut window = Window::ramp();
    window.desk.npy("b.npy", &[3], &[1u8, 2, 3]);
    let dropped = ["missing.png", "b.npy"].map(|name| Arc::new(Dropped(window.desk.path(name))) as _);
    window.harness.input_mut().dropped_files.extend(dropped);
    window.settle();
    assert!(window.histogram().counted() == 3 && window.mentions("missing.png: "));
    window.send(Event::PasteImage(ColorImage::filled([4, 5], Color32::from_rgb(9, 8, 7)).into()));
    assert_eq!((window.histogram().counts[9], window.app().counted().unwrap().channels.len()), (20, 3));
    window.send(Event::Paste(window.desk.path("a.npy").to_str().unwrap().into()));
    assert_eq!(window.histogram().counted(), 25_600);
    window.key(Modifiers::COMMAND, Key::W);
    assert_eq!(window.histogram().counted(), 3);
}

#[test]
fn a_file_that_changes_is_counted_again_with_the_same_settings() {
    let mut window = Window::ramp();
    window.fill("Bin count", "2");
    window.desk.npy("new.npy", &[3], &[1u8, 2, 200]);
    std::fs::rename(window.desk.path("new.npy"), window.desk.path("a.npy")).unwrap();
    window.wait_until(|window| window.histogram().counts == [2, 1]);
    window.desk.write("a.npy", "half written");
    window.wait_until(|window| window.mentions("a.npy: not an image"));
    assert_eq!(window.histogram().counts, [2, 1]);
}

#[test]
fn launch_options_apply_to_the_launched_paths_only() {
    let desk = Desk::new();
    ["a.npy", "b.npy"].into_iter().for_each(|name| desk.npy(name, &[100, 256], &ramp()));
    let request =
        histoscope::Request { region: "0,0,10,10".parse().ok(), nodata: "0".parse().unwrap(), ..Default::default() };
    let launch = Launch { paths: vec![desk.path("a.npy")], request, ..Launch::default() };
    let mut window = Window::new(desk, launch, Settings::default());
    assert_eq!(window.histogram().counted(), 90);
    window.open("b.npy");
    assert_eq!(window.histogram().counted(), 25_600);
}

#[test]
fn an_image_too_large_to_hold_is_counted_exactly_and_can_be_zoomed_into() {
    let (desk, mut settings) = (Desk::new(), Settings::default());
    desk.npy("a.npy", &[2200, 4000], &(0..8_800_000u32).collect::<Vec<_>>());
    settings.hold_limit_mb = 1;
    let launch = Launch { paths: vec![desk.path("a.npy")], ..Launch::default() };
    let mut window = Window::new(desk, launch, settings);
    window.expect("4000 × 2200, u32, npy, streamed");
    assert_eq!((window.histogram().counts.as_slice(), window.cell("max").as_str()), (&[34_375; 256][..], "8799999"));
    assert!(window.shade(5, 5) < 3 && window.shade(5, 1100).abs_diff(128) < 3);
    window.zoom(window.on_image(1235.5, 701.5), 300.0);
    window.expect("x 1235, y 701: gray = 2805235");
}

#[cfg(unix)]
#[test]
fn slow_reading_can_be_cancelled_while_the_window_goes_on_working() {
    let mut window = Window::ramp();
    window.desk.shell("mkfifo slow.npy").ok();
    window.harness.event(Event::Paste(window.desk.path("slow.npy").to_str().unwrap().into()));
    window.wait_until(|window| window.mentions("Reading…"));
    window.harness.get_by_label("64").click();
    window.wait_until(|window| window.histogram().counts == [400; 64]);
    window.click("Cancel");
    assert!(!window.mentions("slow.npy"));
    window.desk.npy("b.npy", &[3], &[1u8, 2, 3]);
    window.open("b.npy");
    assert_eq!(window.histogram().counted(), 3);
}

#[test]
fn theme_layout_and_recent_files_are_remembered_and_filters_are_not() {
    let mut first = Window::ramp();
    first.fill("Nodata", "3");
    first.menu("View", "Light theme");
    let splitter = first.harness.get_by_label("Picture of a.npy").rect().center_bottom() + eframe::egui::vec2(0.0, 2.0);
    first.drag_with(PointerButton::Primary, splitter, splitter - eframe::egui::vec2(0.0, 100.0));
    first.press(Key::F10);
    let (plot, mut stored) = (first.harness.get_by_label("Histogram plot").rect(), Stored::default());
    assert!(plot.height() > 300.0 && plot.width() > 900.0, "{plot}");
    eframe::App::save(first.harness.state_mut(), &mut stored);

    let mut second = Window::new(first.desk, Launch::default(), Settings::load(Some(&stored)));
    second.menu("File", "Open recent");
    second.click("a.npy");
    assert_eq!((second.histogram().counted(), second.harness.ctx.theme()), (25_600, Theme::Light));
    assert_eq!(second.harness.get_by_label("Histogram plot").rect(), plot);
}
