//! Runs the window with no display at 60 frames a second, and times what its own thread does.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use cpu_time::ThreadTime;
use eframe::egui::{Context, Event, FullOutput, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, pos2, vec2};
use histoscope::gui::{App, Launch, Settings};

const FRAME_TIME: Duration = Duration::from_micros(16_667);

pub struct Driver {
    pub app: App,
    ctx: Context,
    start: Instant,
    next_frame: Instant,
    /// What each frame took to lay out and to turn into triangles: of the thread's own time, and by the clock.
    frames_ms: Vec<[f64; 2]>,
}

impl Driver {
    pub fn new(launch: Launch, settings: Settings) -> Self {
        let (ctx, start) = (Context::default(), Instant::now());
        let mut driver =
            Self { app: App::new(&ctx, launch, settings), ctx, start, next_frame: start, frames_ms: Vec::new() };
        // The first frames load the fonts.
        driver.wait(3);
        driver.frames_ms.clear();
        driver
    }

    pub fn frame(&mut self, events: Vec<Event>) -> FullOutput {
        std::thread::sleep(self.next_frame.saturating_duration_since(Instant::now()));
        let (start, own_start) = (Instant::now(), ThreadTime::now());
        self.next_frame = (self.next_frame + FRAME_TIME).max(start + FRAME_TIME / 2);
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1920.0, 1080.0))),
            time: Some(self.start.elapsed().as_secs_f64()),
            max_texture_side: Some(8192),
            events,
            ..RawInput::default()
        };
        let mut output =
            self.ctx.run_ui(input, |ui| eframe::App::ui(&mut self.app, ui, &mut eframe::Frame::_new_kittest()));
        std::hint::black_box(self.ctx.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point));
        output.textures_delta.clear();
        self.frames_ms.push([own_start.elapsed(), start.elapsed()].map(|time| time.as_secs_f64() * 1e3));
        output
    }

    pub fn wait(&mut self, frames: usize) {
        (0..frames).for_each(|_| drop(self.frame(Vec::new())));
    }

    /// The frames that pass until `holds` does.
    pub fn until(&mut self, mut holds: impl FnMut(&mut App) -> bool) -> usize {
        let mut frames = 0;
        while !holds(&mut self.app) {
            self.wait(1);
            frames += 1;
        }
        frames
    }

    pub fn settle(&mut self) {
        self.wait(2);
        self.until(|app| !app.is_busy());
        self.wait(2);
    }

    /// The middle of the widget with this label. The frame that finds it is not timed.
    pub fn find(&mut self, label: &str) -> Result<Pos2> {
        self.ctx.enable_accesskit();
        let nodes = self.frame(Vec::new()).platform_output.accesskit_update.into_iter().flat_map(|tree| tree.nodes);
        self.ctx.disable_accesskit();
        self.frames_ms.pop();
        let bounds = nodes.filter(|(_, node)| node.label() == Some(label)).find_map(|(_, node)| node.bounds());
        let bounds = bounds.with_context(|| format!("the window shows no {label}"))?;
        Ok(pos2(bounds.x0.midpoint(bounds.x1) as f32, bounds.y0.midpoint(bounds.y1) as f32))
    }

    pub fn button(&mut self, pos: Pos2, pressed: bool) {
        let button = Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        self.frame(vec![Event::PointerMoved(pos), button]);
    }

    pub fn click(&mut self, label: &str) -> Result<()> {
        let position = self.find(label)?;
        [true, false].into_iter().for_each(|pressed| self.button(position, pressed));
        Ok(())
    }

    pub fn press(&mut self, key: Key) {
        let event =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
        self.frame(vec![event(true), event(false)]);
    }

    /// Whether the window has asked for another frame.
    pub fn wants_frame(&self) -> bool {
        self.ctx.has_requested_repaint()
    }

    /// Prints a table row for the frames since the last one.
    pub fn report(&mut self, what: &str, outcome: impl std::fmt::Display) {
        let frames = std::mem::take(&mut self.frames_ms);
        let [own, clock] = [0, 1].map(|kind| {
            let mut times: Vec<_> = frames.iter().map(|frame| frame[kind]).collect();
            times.sort_by(f64::total_cmp);
            [times[times.len() / 2], times[times.len() - 1]]
        });
        println!("| {what} | {:.1} | {:.1} | {:.1} | {outcome} |", own[0], own[1], clock[1]);
    }
}

pub fn print_header(title: &str) {
    println!("\n| {title} | median frame, ms | longest | longest by the clock | outcome |\n|{}", " --- |".repeat(5));
}
