//! How histograms are drawn. None of it changes a count.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlotOptions {
    pub mode: Mode,
    /// A lane for each channel.
    pub stacked: bool,
    pub log_x: bool,
    pub log_y: bool,
    /// Lets a spike set the height of the plot.
    pub fit_spikes: bool,
    pub mark_percentiles: bool,
    pub mark_otsu: bool,
    /// The waveform's channels side by side.
    pub parade: bool,
}

impl Default for PlotOptions {
    fn default() -> Self {
        let (mode, stacked, log_x, log_y, fit_spikes, mark_percentiles, mark_otsu) = Default::default();
        Self { mode, stacked, log_x, log_y, fit_spikes, mark_percentiles, mark_otsu, parade: true }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Count,
    Share,
    Cumulative,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Count, Self::Share, Self::Cumulative];

    pub fn name(self) -> &'static str {
        match self {
            Self::Count => "Count",
            Self::Share => "Share",
            Self::Cumulative => "Cumulative",
        }
    }
}
