//! The window.
//!
//! Each frame takes in the answers that have arrived (`work`), draws them (`views`), carries out what the
//! user did (`app`), and asks for whatever the new state (`model`) calls for. Nothing is counted, decoded
//! or written on the window's own thread.

mod app;
mod chart;
mod command;
mod format;
mod model;
mod output;
mod picture;
mod survey;
mod theme;
mod views;
mod widgets;
mod work;

use std::path::PathBuf;

use eframe::{NativeOptions, Renderer, egui};

pub use app::App;
pub use model::Settings;

use crate::request::Percentile;
use crate::{Device, Error, Request, Result, Strategy};

/// What the window opens with. The settings apply to `paths`, and to nothing that is opened later.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// Images or folders. With none, the window shows its sample image.
    pub paths: Vec<PathBuf>,
    /// What to count.
    pub request: Request,
    /// The file that the request's mask came from.
    pub mask_path: Option<PathBuf>,
    /// The page to show first.
    pub page: Option<usize>,
    /// Whether all pages and files count as one.
    pub pool: bool,
    /// The percentiles among the statistics. With none, they are 1 and 99.
    pub percentiles: Vec<Percentile>,
    /// Where to count.
    pub device: Device,
    /// How to count.
    pub strategy: Strategy,
}

/// Opens the window, and returns when it is closed.
pub fn run(launch: Launch) -> Result<()> {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).unwrap_or_default();
    let viewport = egui::ViewportBuilder::default()
        .with_title("Histoscope")
        .with_app_id("histoscope")
        .with_icon(icon)
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([900.0, 560.0]);
    let open = |renderer| {
        let options = NativeOptions { viewport: viewport.clone(), renderer, ..NativeOptions::default() };
        let create = |context: &eframe::CreationContext<'_>| {
            Ok(Box::new(App::new(&context.egui_ctx, launch.clone(), Settings::load(context.storage))) as _)
        };
        eframe::run_native("histoscope", options, Box::new(create))
    };
    open(Renderer::Wgpu).or_else(|first| open(Renderer::Glow).map_err(|_| first)).map_err(|why| {
        Error::Unsupported(format!(
            "the window cannot be opened: {why}; with no display, use histoscope count or stats"
        ))
    })
}
