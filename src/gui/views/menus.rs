//! The menu bar.

use eframe::egui::{DragValue, MenuBar, Ui};

use super::Commands;
use crate::bench::Sweep;
use crate::export::{Format, RaceFormat};
use crate::gui::command::{Action, Command};
use crate::gui::format;
use crate::gui::model::{Settings, ThemeChoice};
use crate::gui::output::Export;

/// What the middle of the window shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workspace {
    Image,
    Folder,
    Lab,
}

/// Groups of commands, with a line between them.
type Menu = &'static [&'static [Command]];

const OPEN: Menu = &[&[Command::Open, Command::OpenFolder, Command::OpenTyped, Command::OpenSample]];

const FILE: Menu = &[
    &[Command::Reload, Command::Close, Command::CloseFolder],
    &[
        Command::Export(Export::Counts(Format::Csv)),
        Command::Export(Export::Counts(Format::Wide)),
        Command::Export(Export::Counts(Format::Json)),
        Command::Export(Export::Statistics(Format::Csv)),
        Command::Export(Export::Statistics(Format::Json)),
        Command::Export(Export::PlotPng),
        Command::Export(Export::PlotSvg),
        Command::Export(Export::Mask),
        Command::ExportFolder,
    ],
    &[Command::Quit],
];

const EDIT: Menu = &[
    &[Command::CopyTable, Command::CopyStatistics, Command::CopyCommandLine, Command::Paste],
    &[Command::Pin, Command::Deselect],
];

const VIEW: Menu = &[
    &[Command::FitImage, Command::ActualSize, Command::ZoomIn, Command::ZoomOut, Command::ResetZoom],
    &[Command::NextPage, Command::PreviousPage, Command::NextImage, Command::PreviousImage],
    &[Command::ToggleControls, Command::ToggleResults],
];

const LAB: Menu =
    &[&[Command::Race], &[Command::Sweep(Sweep::Bins), Command::Sweep(Sweep::Size), Command::Sweep(Sweep::Content)]];

const HELP: Menu = &[&[Command::Help]];

/// Every command that may have to be greyed out.
pub fn menu_commands() -> impl Iterator<Item = Command> {
    let times = [RaceFormat::Csv, RaceFormat::Json]
        .into_iter()
        .flat_map(|format| [Export::Race(format), Export::Sweep(format)]);
    let in_menus = [FILE, EDIT, VIEW, LAB].into_iter().flatten().copied().flatten().copied();
    in_menus.chain(times.map(Command::Export)).chain([Command::Workspace(Workspace::Folder)])
}

pub fn menu_bar(ui: &mut Ui, settings: &mut Settings, workspace: Workspace, commands: &mut Commands<'_>) {
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        ui.menu_button("File", |ui| {
            items(ui, OPEN, commands);
            ui.add_enabled_ui(!settings.recent.is_empty(), |ui| {
                ui.menu_button("Open recent", |ui| recent(ui, settings, commands))
            });
            ui.separator();
            items(ui, FILE, commands);
        });
        ui.menu_button("Edit", |ui| {
            items(ui, EDIT, commands);
            ui.separator();
            ui.checkbox(&mut settings.reload_on_change, "Reload a file when it changes");
            ui.checkbox(&mut settings.type_paths, "Type paths, with no file dialog");
            let limit =
                DragValue::new(&mut settings.hold_limit_mb).speed(10.0).prefix("Stream images over ").suffix(" MB");
            ui.add(limit).accessible_name("Largest image to hold in memory");
        });
        ui.menu_button("View", |ui| {
            items(ui, VIEW, commands);
            ui.separator();
            let themes = [
                (ThemeChoice::System, "System theme"),
                (ThemeChoice::Light, "Light theme"),
                (ThemeChoice::Dark, "Dark theme"),
            ];
            themes.into_iter().for_each(|(theme, name)| _ = ui.radio_value(&mut settings.theme, theme, name));
        });
        ui.menu_button("Lab", |ui| items(ui, LAB, commands));
        ui.menu_button("Help", |ui| items(ui, HELP, commands));
        ui.add_space((ui.max_rect().center().x - 110.0 - ui.cursor().left()).max(0.0));
        for tab in [Workspace::Image, Workspace::Folder, Workspace::Lab] {
            commands.toggle(ui, Command::Workspace(tab), tab == workspace);
        }
    });
}

fn items(ui: &mut Ui, menu: Menu, commands: &mut Commands<'_>) {
    for (index, group) in menu.iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        group.iter().for_each(|&command| commands.menu_item(ui, command));
    }
}

fn recent(ui: &mut Ui, settings: &mut Settings, commands: &mut Commands<'_>) {
    for path in &settings.recent {
        if ui.button(format::file_name(path)).on_hover_text(path.to_string_lossy()).clicked() {
            commands.actions.push(Action::Open(vec![path.clone()]));
        }
    }
    ui.separator();
    if ui.button("Clear this list").clicked() {
        settings.recent.clear();
    }
}
