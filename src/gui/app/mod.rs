//! The window's whole state, and the order of things in a frame.

mod dialog;
mod inspect;
mod layout;
mod perform;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{self, Context, Event, ViewportCommand};

use super::command::{Action, Command};
use super::model::{Choices, Input, LAB_TASKS, OpenImages, Page, Pin, PlotTab, Region, Same, Settings, Wishes};
use super::survey::Folder;
use super::views::{FolderView, Hardware, HistogramView, ImageView, LabView, Notice, Workspace};
use super::work::{Query, Task, Watcher, Workers};
use super::{Launch, theme};
use crate::Request;
use crate::request::Percentile;
use dialog::Dialog;
use perform::Done;

/// How often a progress bar moves.
const PROGRESS_TIME: Duration = Duration::from_millis(100);

/// The window. [`run`](super::run) shows it; tests and benchmarks drive it with no display.
pub struct App {
    ctx: Context,
    settings: Settings,
    workers: Workers,
    watcher: Watcher,
    images: OpenImages,
    folder: Option<Folder>,
    pins: Vec<Same<Pin>>,
    hardware: Hardware,
    percentiles: Vec<Percentile>,
    workspace: Workspace,
    tab: PlotTab,
    image_view: ImageView,
    histogram_view: HistogramView,
    folder_view: FolderView,
    lab_view: LabView,
    dialog: Option<Dialog>,
    is_help_open: bool,
    notice: Option<Notice>,
    /// Exports and copies that are under way, each with the name that its failure is reported under.
    outputs: Vec<(String, Query<(), Done>)>,
    /// The page that the workers may be holding on to.
    held: std::sync::Weak<Page>,
    title: String,
    was_typing: bool,
}

impl App {
    /// A window that starts to open what `launch` names.
    pub fn new(ctx: &Context, launch: Launch, settings: Settings) -> Self {
        theme::install(ctx);
        let usual = || [1.0, 99.0].into_iter().flat_map(Percentile::new).collect();
        let percentiles = if launch.percentiles.is_empty() { usual() } else { launch.percentiles };
        let choices = Choices {
            request: Request { region: None, mask: None, ..launch.request.clone() },
            region: launch.request.region.map(Region::Rectangle),
            mask_path: launch.mask_path,
            page: launch.page.unwrap_or(0),
            pool: launch.pool && launch.page.is_none(),
            percentiles: percentiles.clone(),
            ..Choices::default()
        };
        let mut app = Self {
            ctx: ctx.clone(),
            settings,
            workers: Workers::new(ctx),
            watcher: Watcher::new(ctx),
            images: OpenImages::default(),
            folder: None,
            pins: Vec::new(),
            hardware: Hardware { device: launch.device, strategy: launch.strategy, listings: Query::default() },
            percentiles,
            workspace: Workspace::Image,
            tab: PlotTab::Histogram,
            image_view: ImageView::default(),
            histogram_view: HistogramView::default(),
            folder_view: FolderView::default(),
            lab_view: LabView::default(),
            dialog: None,
            is_help_open: false,
            notice: None,
            outputs: Vec::new(),
            held: std::sync::Weak::new(),
            title: String::new(),
            was_typing: false,
        };
        match launch.paths {
            paths if paths.is_empty() => app.images.open([Input::Sample], &choices),
            paths if launch.pool && paths.len() > 1 || paths.iter().any(|path| path.is_dir()) => {
                app.open_folder(Folder::new(paths, Choices { pool: false, ..choices }, launch.request, launch.page));
            }
            paths => app.images.open(paths.into_iter().map(Input::File), &choices),
        }
        app
    }

    fn take_in_answers(&mut self) {
        self.hardware.listings.poll();
        self.folder.iter_mut().for_each(Folder::poll);
        self.images.shown_mut().into_iter().flat_map(|document| document.tasks()).for_each(|(_, task)| task.poll());
        self.take_in_outputs();
        match self.images.advance(&self.workers, &self.settings) {
            Some((Input::File(path), Ok(()))) => self.note_opened(&path),
            Some((input, Err(why))) => self.notice = Some(Notice::fault(&input.name(), why)),
            _ => {}
        }
        for path in self.watcher.changed(&self.ctx).into_iter().filter(|_| self.settings.reload_on_change) {
            let is_affected = |document: &&mut super::model::Document| {
                document.input.path() == Some(&path) || document.choices.mask_path.as_ref() == Some(&path)
            };
            self.images.all.iter_mut().filter(is_affected).for_each(|document| document.reload());
        }
    }

    fn note_opened(&mut self, path: &std::path::Path) {
        if self.images.shown().is_some_and(|document| !document.is_surveyed) {
            self.settings.note_opened(path);
        }
        if let Err(why) = self.watcher.watch(path) {
            self.notice = Some(Notice::Done(format!("Changes to this file will not be noticed: {why}")));
        }
    }

    /// What the user did outside any widget: keys, dropped files and pasting.
    fn global_actions(&mut self) -> Vec<Action> {
        let ctx = &self.ctx;
        let dropped: Vec<PathBuf> =
            ctx.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        let mut actions: Vec<_> = (!dropped.is_empty()).then_some(Action::Open(dropped)).into_iter().collect();
        if self.dialog.is_some() || self.is_help_open {
            return actions;
        }
        // Escape takes the focus away before the frame starts, and must do nothing more.
        let is_typing = self.was_typing || ctx.any_popup_open();
        actions.extend(Command::pressed(ctx, is_typing).into_iter().map(Action::Run));
        for event in ctx.input(|input| input.events.clone()) {
            match event {
                Event::Copy if !is_typing => actions.push(Action::Run(Command::CopyTable)),
                Event::Paste(text) if !is_typing => {
                    actions.push(Action::Open(
                        text.lines().filter(|line| !line.trim().is_empty()).map(dialog::typed_path).collect(),
                    ));
                }
                Event::PasteImage(pixels) => self.paste(pixels),
                _ => {}
            }
        }
        actions
    }

    fn ask_for_work(&mut self) {
        self.hardware.listings.ask((), &self.workers.lab, |lab, _| Ok(lab.devices()));
        self.folder.iter_mut().for_each(|folder| folder.ask(&self.workers));
        if let Some(document) = self.images.arriving_mut() {
            document.ask_for_page(&self.workers, &self.settings);
            if document.answers.page.running().is_none() {
                self.ctx.request_repaint();
            }
        }
        let page = self.images.shown().and_then(|document| document.page()).map(Arc::downgrade).unwrap_or_default();
        if !std::mem::replace(&mut self.held, page).ptr_eq(&self.held) {
            self.workers.release_page();
        }
        let Some(document) = self.images.shown_mut() else { return };
        let backdrop = self.folder.as_ref().filter(|_| document.is_surveyed).and_then(Folder::backdrop);
        let wishes = Wishes {
            ctx: &self.ctx,
            settings: &self.settings,
            device: self.hardware.device,
            strategy: self.hardware.strategy,
            pins: self.pins.iter().cloned().chain(backdrop).collect(),
            tab: if self.workspace == Workspace::Lab { PlotTab::Histogram } else { self.tab },
            is_timing_shown: self.settings.show_results && self.workspace != Workspace::Folder,
            framing: self.image_view.framing.take(),
        };
        document.ask(&self.workers, wishes);
    }

    fn update_title(&mut self) {
        let title = self
            .images
            .shown()
            .map_or("Histoscope".into(), |document| format!("{} – Histoscope", document.input.name()));
        if self.title != title {
            self.ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _frame: &mut eframe::Frame) {
        self.ctx.set_theme(self.settings.theme);
        self.take_in_answers();
        let mut actions = self.global_actions();
        let before = self.images.shown().map(|document| document.choices.clone());
        self.lay_out(ui, &mut actions);
        self.show_dialogs();
        self.was_typing = self.ctx.text_edit_focused();
        if !actions.is_empty() || self.images.shown().map(|document| &document.choices) != before.as_ref() {
            self.notice.take_if(|notice| matches!(notice, Notice::Done(_)));
            self.ctx.request_repaint();
        }
        actions.into_iter().for_each(|action| self.perform(action));
        self.ask_for_work();
        self.update_title();
        // Drawing would take cores from what is being timed.
        if self.is_working(|name| !LAB_TASKS.contains(&name)) {
            self.ctx.request_repaint_after(PROGRESS_TIME);
        } else if self.is_working(|name| name != "Timing") {
            self.ctx.request_repaint_after(PROGRESS_TIME * 10);
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        self.settings.save(storage);
    }

    /// The layout is among the settings, whose format outlives egui's own.
    fn persist_egui_memory(&self) -> bool {
        false
    }
}
