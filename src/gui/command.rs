//! The one list of commands, which feeds the menus, the buttons and the keyboard.

use std::path::PathBuf;

use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers};

use super::model::PlotTab;
use super::output::Export;
use super::views::{Tool, Workspace};
use crate::bench::Sweep;
use crate::export::{Format, RaceFormat};

/// What a view asks the window to do.
#[derive(Clone)]
pub enum Action {
    Run(Command),
    Open(Vec<PathBuf>),
    /// A page of a file, from the folder's table.
    OpenRow(PathBuf, usize),
    /// These two are about the open image with this number.
    Show(u64),
    Close(u64),
    Unpin(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Open,
    OpenFolder,
    OpenTyped,
    OpenSample,
    OpenMask,
    Paste,
    Reload,
    Close,
    CloseFolder,
    Export(Export),
    ExportFolder,
    Quit,
    CopyTable,
    CopyStatistics,
    CopyCommandLine,
    Pin,
    Deselect,
    Tool(Tool),
    FitImage,
    ActualSize,
    ZoomIn,
    ZoomOut,
    ResetZoom,
    RangeFromSelection,
    ToggleClipped,
    ToggleLogY,
    ToggleControls,
    ToggleResults,
    Plot(PlotTab),
    Workspace(Workspace),
    NextPage,
    PreviousPage,
    NextImage,
    PreviousImage,
    Race,
    Sweep(Sweep),
    Cancel,
    Retry,
    Help,
}

const PLAIN: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// A shortcut also matches with an extra Shift, so those with more modifiers come first.
pub const SHORTCUTS: &[(Modifiers, Key, Command)] = &[
    (CTRL_SHIFT, Key::O, Command::OpenFolder),
    (CTRL_SHIFT, Key::E, Command::Export(Export::PlotPng)),
    (CTRL_SHIFT, Key::C, Command::CopyCommandLine),
    (CTRL, Key::O, Command::Open),
    (CTRL, Key::L, Command::OpenTyped),
    (CTRL, Key::E, Command::Export(Export::Counts(Format::Csv))),
    (CTRL, Key::C, Command::CopyTable),
    (CTRL, Key::V, Command::Paste),
    (CTRL, Key::R, Command::Race),
    (CTRL, Key::W, Command::Close),
    (CTRL, Key::Q, Command::Quit),
    (CTRL, Key::Num1, Command::Workspace(Workspace::Image)),
    (CTRL, Key::Num2, Command::Workspace(Workspace::Folder)),
    (CTRL, Key::Num3, Command::Workspace(Workspace::Lab)),
    (CTRL, Key::PageDown, Command::NextImage),
    (CTRL, Key::PageUp, Command::PreviousImage),
    (PLAIN, Key::PageDown, Command::NextPage),
    (PLAIN, Key::PageUp, Command::PreviousPage),
    (PLAIN, Key::H, Command::Tool(Tool::Pan)),
    (PLAIN, Key::R, Command::Tool(Tool::Rectangle)),
    (PLAIN, Key::E, Command::Tool(Tool::Ellipse)),
    (PLAIN, Key::G, Command::Tool(Tool::Polygon)),
    (PLAIN, Key::Escape, Command::Deselect),
    (PLAIN, Key::F, Command::FitImage),
    (PLAIN, Key::A, Command::ActualSize),
    (PLAIN, Key::Plus, Command::ZoomIn),
    (PLAIN, Key::Minus, Command::ZoomOut),
    (PLAIN, Key::Z, Command::ResetZoom),
    (PLAIN, Key::C, Command::ToggleClipped),
    (PLAIN, Key::L, Command::ToggleLogY),
    (PLAIN, Key::P, Command::Pin),
    (PLAIN, Key::Num1, Command::Plot(PlotTab::Histogram)),
    (PLAIN, Key::Num2, Command::Plot(PlotTab::Waveform)),
    (PLAIN, Key::Num3, Command::Plot(PlotTab::Joint)),
    (PLAIN, Key::F1, Command::Help),
    (PLAIN, Key::F5, Command::Reload),
    (PLAIN, Key::F9, Command::ToggleControls),
    (PLAIN, Key::F10, Command::ToggleResults),
];

impl Command {
    pub fn label(self) -> &'static str {
        match self {
            Self::Open => "Open…",
            Self::OpenFolder => "Open folder…",
            Self::OpenTyped => "Open a typed path…",
            Self::OpenSample => "Open the sample image",
            Self::OpenMask => "Choose mask…",
            Self::Paste => "Paste image",
            Self::Reload => "Reload",
            Self::Close => "Close image",
            Self::CloseFolder => "Close folder",
            Self::Export(Export::Counts(Format::Csv)) => "Export CSV…",
            Self::Export(Export::Counts(Format::Wide)) => "Export wide CSV…",
            Self::Export(Export::Counts(Format::Json)) => "Export JSON…",
            Self::Export(Export::Statistics(Format::Json)) => "Export statistics as JSON…",
            Self::Export(Export::Statistics(_)) => "Export statistics as CSV…",
            Self::Export(Export::PlotPng) => "Export plot as PNG…",
            Self::Export(Export::PlotSvg) => "Export plot as SVG…",
            Self::Export(Export::Mask) => "Export region as mask…",
            Self::Export(Export::Race(RaceFormat::Json) | Export::Sweep(RaceFormat::Json)) => "Export times as JSON…",
            Self::Export(Export::Race(_) | Export::Sweep(_)) => "Export times as CSV…",
            Self::ExportFolder => "Export table…",
            Self::Quit => "Quit",
            Self::CopyTable => "Copy table",
            Self::CopyStatistics => "Copy statistics",
            Self::CopyCommandLine => "Copy as command",
            Self::Pin => "Pin histogram",
            Self::Deselect => "Clear selection or region",
            Self::Tool(Tool::Pan) => "Pan",
            Self::Tool(Tool::Rectangle) => "Rectangle",
            Self::Tool(Tool::Ellipse) => "Ellipse",
            Self::Tool(Tool::Polygon) => "Polygon",
            Self::FitImage => "Fit image",
            Self::ActualSize => "Actual size",
            Self::ZoomIn => "Zoom in",
            Self::ZoomOut => "Zoom out",
            Self::ResetZoom => "Reset zoom",
            Self::RangeFromSelection => "Use as range",
            Self::ToggleClipped => "Clipped pixels",
            Self::ToggleLogY => "Log y",
            Self::ToggleControls => "Controls panel",
            Self::ToggleResults => "Results panel",
            Self::Plot(PlotTab::Histogram) => "Histogram",
            Self::Plot(PlotTab::Waveform) => "Waveform",
            Self::Plot(PlotTab::Joint) => "Joint",
            Self::Workspace(Workspace::Image) => "Image",
            Self::Workspace(Workspace::Folder) => "Folder",
            Self::Workspace(Workspace::Lab) => "Kernel lab",
            Self::NextPage => "Next page",
            Self::PreviousPage => "Previous page",
            Self::NextImage => "Next image",
            Self::PreviousImage => "Previous image",
            Self::Race => "Compare strategies",
            Self::Sweep(Sweep::Bins) => "Sweep bin count",
            Self::Sweep(Sweep::Size) => "Sweep image size",
            Self::Sweep(Sweep::Content) => "Sweep content",
            Self::Cancel => "Cancel",
            Self::Retry => "Try again",
            Self::Help => "Mouse and keyboard",
        }
    }

    pub fn shortcut_text(self, ctx: &Context) -> Option<String> {
        let &(modifiers, key, _) = SHORTCUTS.iter().find(|shortcut| shortcut.2 == self)?;
        Some(ctx.format_shortcut(&KeyboardShortcut::new(modifiers, key)))
    }

    /// The commands whose keys were pressed. While text is typed, only those with a modifier count.
    pub fn pressed(ctx: &Context, is_typing: bool) -> Vec<Self> {
        let shortcuts = SHORTCUTS.iter().filter(|(modifiers, ..)| !is_typing || modifiers.any());
        let pressed =
            shortcuts.filter(|&&(modifiers, key, _)| ctx.input_mut(|input| input.consume_key(modifiers, key)));
        pressed.map(|shortcut| shortcut.2).collect()
    }
}
