//! The window, driven as a user drives it and checked by the numbers that it shows.
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod controls;
mod exports;
mod files;
mod folder;
mod image;
mod lab;
mod plot;
#[cfg(target_os = "linux")]
mod real_window;
mod views;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use eframe::egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use histoscope::gui::{App, Launch, Settings};
use histoscope::image::Sample;
use histoscope::{Device, Histogram};

use crate::cli::Desk;

/// Only there so that a window that never comes to rest fails its test.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// A 1280 × 720 window with no display, and a folder for its files.
struct Window {
    harness: Harness<'static, App>,
    desk: Desk,
    clipboard: String,
}

/// 256 × 100 gray pixels whose value is their column.
fn ramp() -> Vec<u8> {
    (0..100).flat_map(|_| 0..=255).collect()
}

impl Window {
    fn new(desk: Desk, launch: Launch, mut settings: Settings) -> Self {
        settings.type_paths = true;
        let launch = Launch { device: Device::Cpu, ..launch };
        let builder = Harness::builder().with_size([1280.0, 720.0]).with_step_dt(0.05);
        let harness = builder.build_eframe(|context| App::new(&context.egui_ctx, launch, settings));
        let mut window = Self { harness, desk, clipboard: String::new() };
        window.settle();
        window
    }

    fn opening(desk: Desk, names: &[&str]) -> Self {
        let paths = names.iter().map(|name| desk.path(name)).collect();
        Self::new(desk, Launch { paths, ..Launch::default() }, Settings::default())
    }

    /// A window on these samples, in `a.npy`.
    fn showing<T: Sample>(shape: &[usize], samples: &[T]) -> Self {
        let desk = Desk::new();
        desk.npy("a.npy", shape, samples);
        Self::opening(desk, &["a.npy"])
    }

    fn ramp() -> Self {
        Self::showing(&[100, 256], &ramp())
    }

    fn app(&self) -> &App {
        self.harness.state()
    }

    fn step(&mut self) {
        self.harness.step();
        for command in &self.harness.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard.clone_from(text);
            }
        }
    }

    fn wait_until(&mut self, mut holds: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < LONGEST_WAIT, "the window shows {:#?}", self.texts());
            std::thread::sleep(Duration::from_millis(if self.harness.state_mut().is_busy() { 15 } else { 0 }));
            self.step();
        }
    }

    /// Runs frames until several in a row find no work under way.
    fn settle(&mut self) {
        let mut calm = 0;
        self.step();
        self.wait_until(|window| {
            calm = if window.harness.state_mut().is_busy() { 0 } else { calm + 1 };
            calm > 4
        });
    }

    fn send(&mut self, event: Event) {
        self.harness.event(event);
        self.settle();
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        let is_it = |node: &egui_kittest::kittest::AccessKitNode<'_>| {
            // A menu item's name ends in its shortcut.
            let is_named = |own: String| {
                own.trim() == label || own.strip_prefix(label).is_some_and(|rest| rest.starts_with(" Ctrl+"))
            };
            node.role() != Role::Label && node.label().is_some_and(is_named)
        };
        let Some(node) = self.harness.query_all_by(is_it).last() else { panic!("no {label} in {:#?}", self.texts()) };
        node.click();
        self.settle();
    }

    fn menu(&mut self, menu: &str, item: &str) {
        self.click(menu);
        self.click(item);
    }

    fn key(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn press(&mut self, key: Key) {
        self.key(Modifiers::NONE, key);
    }

    /// Replaces the text of a field, and presses Enter.
    fn fill(&mut self, label: &str, text: &str) {
        self.harness.get_by_role_and_label(Role::TextInput, label).focus();
        self.harness.step();
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        if text.is_empty() {
            self.harness.key_press(Key::Backspace);
        } else {
            self.harness.event(Event::Text(text.into()));
        }
        self.press(Key::Enter);
    }

    /// Answers the dialog that is open with a file on the desk.
    fn answer(&mut self, name: &str) -> PathBuf {
        let path = self.desk.path(name);
        self.fill("Path", path.to_str().unwrap());
        path
    }

    fn open(&mut self, name: &str) {
        self.key(Modifiers::COMMAND, Key::O);
        self.answer(name);
    }

    fn point_at(&mut self, position: Pos2) {
        self.send(Event::PointerMoved(position));
    }

    fn button(&mut self, pos: Pos2, button: PointerButton, pressed: bool) {
        self.harness.event(Event::PointerMoved(pos));
        self.harness.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        self.harness.step();
    }

    fn click_at(&mut self, position: Pos2) {
        [true, false].into_iter().for_each(|pressed| self.button(position, PointerButton::Primary, pressed));
        self.settle();
    }

    fn drag_with(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        self.button(from, button, true);
        self.harness.event(Event::PointerMoved(from.lerp(to, 0.5)));
        self.button(to, button, false);
        self.settle();
    }

    /// A hasty drag, whose last stretch, release and moving on all fall in one frame.
    fn drag(&mut self, from: Pos2, to: Pos2) {
        let button = PointerButton::Primary;
        self.button(from, button, true);
        self.harness.event(Event::PointerMoved(from.lerp(to, 0.5)));
        self.harness.step();
        let release = Event::PointerButton { pos: to, button, pressed: false, modifiers: Modifiers::NONE };
        let last_frame = [Event::PointerMoved(to), release, Event::PointerMoved(from.lerp(to, 0.7))];
        self.harness.input_mut().events.extend(last_frame);
        self.harness.step();
        self.point_at(to);
        self.settle();
    }

    fn zoom(&mut self, about: Pos2, factor: f32) {
        self.harness.event(Event::PointerMoved(about));
        self.send(Event::Zoom(factor));
    }

    fn on_image(&self, x: impl Into<f64>, y: impl Into<f64>) -> Pos2 {
        self.app().position_in_image(x.into(), y.into()).unwrap()
    }

    fn on_plot(&self, value: impl Into<histoscope::image::Number>) -> Pos2 {
        self.app().position_in_plot(value).unwrap()
    }

    fn histogram(&self) -> &Histogram {
        &self.app().counted().unwrap().channels[0]
    }

    /// The red part of the colour in which a pixel is shown.
    fn shade(&self, x: usize, y: usize) -> u8 {
        self.app().colour_of_pixel(x, y).unwrap().r()
    }

    /// All that a screen reader would find, in order.
    fn texts(&self) -> Vec<String> {
        let nodes = self.harness.query_all_by(|node| node.role() != Role::TextRun);
        nodes.filter_map(|node| node.accesskit_node().label().or(node.value())).collect()
    }

    #[track_caller]
    fn expect(&self, text: &str) {
        let texts = self.texts();
        assert!(texts.iter().any(|shown| shown == text), "no {text:?} in {texts:#?}");
    }

    fn mentions(&self, part: &str) -> bool {
        self.texts().iter().any(|shown| shown.contains(part))
    }

    /// The cell that follows a row's name in a table.
    fn cell(&self, row: &str) -> String {
        self.texts().into_iter().skip_while(|text| text != row).nth(1).unwrap()
    }
}
