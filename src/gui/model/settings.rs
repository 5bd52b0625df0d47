//! What is remembered from one run to the next. Filters and bins never are.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::gui::chart::PlotOptions;

/// Raised when a field changes its meaning; [`Settings::from_json`] must then convert the older form.
const VERSION: u32 = 1;

const MOST_RECENT_FILES: usize = 10;

/// The window's remembered settings. A field that a stored copy lacks gets its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: u32,
    pub(crate) theme: ThemeChoice,
    pub(crate) recent: Vec<PathBuf>,
    pub(crate) plot: PlotOptions,
    pub(crate) show_controls: bool,
    pub(crate) show_results: bool,
    pub(crate) controls_width: f32,
    pub(crate) results_width: f32,
    pub(crate) plot_height: f32,
    pub(crate) reload_on_change: bool,
    /// Asks for paths in the window itself, not in the system's file dialog.
    pub type_paths: bool,
    /// A page of more megabytes is streamed from its file, as is one that free memory cannot hold.
    pub hold_limit_mb: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThemeChoice {
    System,
    Light,
    Dark,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            theme: ThemeChoice::System,
            recent: Vec::new(),
            plot: PlotOptions::default(),
            show_controls: true,
            show_results: true,
            controls_width: 236.0,
            results_width: 300.0,
            plot_height: 310.0,
            reload_on_change: true,
            type_paths: false,
            hold_limit_mb: 8000,
        }
    }
}

impl Settings {
    const KEY: &str = "settings";

    /// What `storage` holds, or the defaults.
    pub fn load(storage: Option<&dyn eframe::Storage>) -> Self {
        storage.and_then(|storage| Self::from_json(&storage.get_string(Self::KEY)?)).unwrap_or_default()
    }

    pub(crate) fn save(&self, storage: &mut dyn eframe::Storage) {
        if let Ok(json) = serde_json::to_string(self) {
            storage.set_string(Self::KEY, json);
        }
    }

    fn from_json(json: &str) -> Option<Self> {
        Some(Self { version: VERSION, ..serde_json::from_str(json).ok()? })
    }

    pub(crate) fn note_opened(&mut self, path: &Path) {
        // JSON holds only text, and one other path would cost all the settings.
        let Some(path) = std::path::absolute(path).ok().filter(|path| path.to_str().is_some()) else { return };
        self.recent.retain(|recent| *recent != path);
        self.recent.insert(0, path);
        self.recent.truncate(MOST_RECENT_FILES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gui::chart::Mode;

    /// As version 1 stored it. Every later release must read this, so it is never edited.
    const VERSION_1: &str = r#"{"version":1,"theme":"light","recent":["/data/cells.tif"],
        "plot":{"mode":"share","stacked":true,"log_x":true,"log_y":true,"fit_spikes":true,"mark_percentiles":true,
        "mark_otsu":true,"parade":false},"show_controls":false,"show_results":false,"controls_width":200.0,
        "results_width":400.0,"plot_height":250.0,"reload_on_change":false,"type_paths":true,"hold_limit_mb":500}"#;

    #[test]
    fn settings_of_version_1_open() {
        let plot = PlotOptions {
            mode: Mode::Share,
            stacked: true,
            log_x: true,
            log_y: true,
            fit_spikes: true,
            mark_percentiles: true,
            mark_otsu: true,
            parade: false,
        };
        let stored = Settings {
            version: VERSION,
            theme: ThemeChoice::Light,
            recent: vec!["/data/cells.tif".into()],
            plot,
            show_controls: false,
            show_results: false,
            controls_width: 200.0,
            results_width: 400.0,
            plot_height: 250.0,
            reload_on_change: false,
            type_paths: true,
            hold_limit_mb: 500,
        };
        assert_eq!(Settings::from_json(VERSION_1), Some(stored));
    }

    #[test]
    fn missing_and_unknown_fields_cost_nothing_else() {
        let read = Settings::from_json(r#"{"version":9,"theme":"dark","from_the_future":[1]}"#);
        assert_eq!(read, Some(Settings { theme: ThemeChoice::Dark, ..Settings::default() }));
    }
}
