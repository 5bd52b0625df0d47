//! Carries out what the user asked for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{ColorImage, ViewportCommand};

use super::App;
use super::dialog::{Dialog, Purpose};
use crate::Result;
use crate::export::Format;
use crate::gui::command::{Action, Command};
use crate::gui::format;
use crate::gui::model::{Choices, Document, Input, Pin, Same};
use crate::gui::output::{Export, Snapshot};
use crate::gui::picture::Viewport;
use crate::gui::survey::Folder;
use crate::gui::views::{self, Notice, Workspace};
use crate::gui::work::{Query, Task, Worker};
use crate::image::{Image, ImageInfo, SampleType};

/// How a job of the writer ended.
pub enum Done {
    Saved(String),
    Copied { what: &'static str, text: String },
    Pasted(Same<Image>),
}

impl App {
    pub(super) fn perform(&mut self, action: Action) {
        match action {
            Action::Run(command) if self.is_enabled(command) => self.run(command),
            Action::Run(_) => {}
            Action::Open(paths) => self.open(paths),
            Action::OpenRow(path, page) => self.open_row(path, page),
            Action::Show(id) => self.images.show(id),
            Action::Close(id) => self.images.close(id),
            Action::Unpin(index) => drop(self.pins.remove(index)),
        }
    }

    pub(super) fn is_enabled(&self, command: Command) -> bool {
        use Command::*;
        let has = |test: fn(&Document) -> bool| self.images.shown().is_some_and(test);
        match command {
            Reload | CopyCommandLine => has(|document| document.input.path().is_some()),
            Export(self::Export::Statistics(_)) | CopyStatistics => has(|document| document.described().is_some()),
            Export(self::Export::Mask) => {
                has(|document| document.choices.region.is_some() && document.measurement().is_some())
            }
            Export(self::Export::Race(_)) => has(|document| document.answers.race.answer().is_some()),
            Export(self::Export::Sweep(_)) => has(|document| document.answers.sweep.answer().is_some()),
            Export(_) | CopyTable | Pin => has(|document| document.measurement().is_some()),
            Race | Sweep(_) => has(|document| document.timeable().is_ok()),
            NextPage | PreviousPage => has(|document| document.page().is_some_and(|page| page.pages() > 1)),
            NextImage | PreviousImage => self.images.all.len() > 1,
            Close | OpenMask | FitImage | ActualSize | ZoomIn | ZoomOut | ResetZoom | ToggleClipped | Deselect => {
                has(|_| true)
            }
            CloseFolder | Workspace(self::Workspace::Folder) => self.folder.is_some(),
            ExportFolder => self.folder.as_ref().is_some_and(|folder| folder.table.answer().is_some()),
            _ => true,
        }
    }

    fn run(&mut self, command: Command) {
        match command {
            Command::Open => self.ask_for_path(Purpose::Open),
            Command::OpenFolder => self.ask_for_path(Purpose::OpenFolder),
            Command::OpenMask => self.ask_for_path(Purpose::OpenMask),
            Command::OpenTyped => self.dialog = Some(Dialog::typed(Purpose::Open)),
            Command::OpenSample => self.open_inputs([Input::Sample]),
            Command::Paste => self.ctx.send_viewport_cmd(ViewportCommand::RequestPaste),
            Command::Quit => self.ctx.send_viewport_cmd(ViewportCommand::Close),
            Command::Close => {
                self.images.shown().map(|document| document.id).into_iter().for_each(|id| self.images.close(id));
            }
            Command::CloseFolder => (self.folder, self.workspace) = (None, Workspace::Image),
            Command::ExportFolder => {
                let table = self.folder.as_ref().and_then(|folder| folder.table.answer().cloned());
                table.into_iter().for_each(|table| self.ask_for_path(Purpose::SaveTable(table)));
            }
            Command::Export(_) | Command::CopyTable | Command::CopyStatistics | Command::CopyCommandLine => {
                self.images
                    .shown()
                    .and_then(Snapshot::of)
                    .into_iter()
                    .for_each(|snapshot| self.export(command, snapshot));
            }
            Command::Tool(tool) => self.image_view.set_tool(tool),
            Command::ToggleLogY => self.settings.plot.log_y ^= true,
            Command::ToggleControls => self.settings.show_controls ^= true,
            Command::ToggleResults => self.settings.show_results ^= true,
            Command::Plot(tab) => self.tab = tab,
            Command::Workspace(workspace) => self.workspace = workspace,
            Command::NextImage => self.images.step(1),
            Command::PreviousImage => self.images.step(-1),
            Command::Help => self.is_help_open = true,
            Command::Cancel if self.images.arriving_mut().is_some() => {
                self.images.arriving_mut().into_iter().for_each(|document| document.answers.page.cancel());
                // Some reading cannot be interrupted, and the next image must not wait for it.
                self.workers.reader = Worker::spawn(&self.ctx);
            }
            _ => self.run_on_document(command),
        }
    }

    fn run_on_document(&mut self, command: Command) {
        let Some(document) = self.images.shown_mut() else { return };
        let last_page = document.page().map_or(0, |page| page.pages() - 1);
        let choices = &mut document.choices;
        match command {
            Command::Reload => document.reload(),
            Command::Deselect if self.image_view.abandon_polygon() => choices.region = None,
            Command::Deselect if choices.selection.is_some() => choices.selection = None,
            Command::Deselect => choices.region = None,
            Command::FitImage => document.viewport = Viewport::default(),
            Command::ActualSize | Command::ZoomIn | Command::ZoomOut => {
                let Some(transform) = self.image_view.transform else { return };
                let factor = match command {
                    Command::ZoomIn => 2.0,
                    Command::ZoomOut => 0.5,
                    _ => 1.0 / (transform.scale * f64::from(self.ctx.pixels_per_point())),
                };
                document.viewport = transform.changed(factor, transform.frame.center(), Default::default());
            }
            Command::ResetZoom => choices.zoom = None,
            Command::RangeFromSelection => {
                if let Some(span) = choices.selection.take() {
                    choices.set_range(span);
                    choices.zoom = None;
                }
            }
            Command::ToggleClipped => choices.show_clipped ^= true,
            Command::NextPage => choices.page = (choices.page + 1).min(last_page),
            Command::PreviousPage => choices.page = choices.page.saturating_sub(1),
            Command::Pin => {
                let pinned = document.answers.measurement.answered().zip(document.measurement());
                self.pins.extend(
                    pinned.map(|(question, measurement)| {
                        Same::new(Pin::new(question.title(&document.input), measurement))
                    }),
                );
            }
            Command::Race => {
                document.start_race(&self.workers);
                (self.workspace, self.lab_view.shows_sweep) = (Workspace::Lab, false);
            }
            Command::Sweep(sweep) => {
                document.start_sweep(sweep, &self.workers);
                (self.workspace, self.lab_view.shows_sweep) = (Workspace::Lab, true);
            }
            Command::Cancel => document.tasks().into_iter().for_each(|(_, task)| task.cancel()),
            Command::Retry => document
                .tasks()
                .into_iter()
                .filter(|(_, task)| task.error().is_some())
                .for_each(|(_, task)| task.retry()),
            _ => {}
        }
    }

    fn fresh_choices(&self) -> Choices {
        Choices { percentiles: self.percentiles.clone(), ..Choices::default() }
    }

    fn open(&mut self, paths: Vec<PathBuf>) {
        if paths.iter().any(|path| path.is_dir()) {
            paths.iter().for_each(|path| self.settings.note_opened(path));
            return self.open_folder(Folder::new(paths, self.fresh_choices(), Default::default(), None));
        }
        self.open_inputs(paths.into_iter().map(Input::File));
    }

    fn open_inputs(&mut self, inputs: impl IntoIterator<Item = Input>) {
        self.images.open(inputs, &self.fresh_choices());
        (self.notice, self.workspace) = (None, Workspace::Image);
    }

    pub(super) fn open_folder(&mut self, folder: Folder) {
        self.images.all.iter_mut().for_each(|document| document.is_surveyed = false);
        // The survey before this one may be stuck in a file.
        self.workers.surveyor = Worker::spawn(&self.ctx);
        (self.folder, self.folder_view, self.workspace) = (Some(folder), Default::default(), Workspace::Folder);
    }

    fn open_row(&mut self, path: PathBuf, page: usize) {
        let Some(folder) = &self.folder else { return };
        let open_before = self.images.all.len();
        self.images.open([Input::File(path)], &folder.choices);
        let is_new = self.images.all.len() > open_before;
        if let Some(document) = self.images.arriving_mut() {
            (document.choices.page, self.notice) = (page, None);
            document.is_surveyed |= is_new;
        }
    }

    pub(super) fn paste(&mut self, pixels: Arc<ColorImage>) {
        self.output("The pasted image".into(), move || {
            let channels = if pixels.pixels().iter().all(|pixel| pixel.is_opaque()) { 3 } else { 4 };
            let samples =
                pixels.pixels().iter().flat_map(|pixel| pixel.to_srgba_unmultiplied().into_iter().take(channels));
            let info = ImageInfo::new(pixels.width(), pixels.height(), SampleType::U8, channels);
            Ok(Done::Pasted(Same::new(Image::interleaved(info, samples.collect())?)))
        });
    }

    fn ask_for_path(&mut self, purpose: Purpose) {
        let near = self.images.shown().and_then(|document| document.input.path());
        let near = near.or(self.settings.recent.first().map(PathBuf::as_path));
        self.dialog = Some(if self.settings.type_paths {
            Dialog::typed(purpose)
        } else {
            Dialog::system(purpose, near, &self.ctx)
        });
    }

    fn export(&mut self, command: Command, snapshot: Snapshot) {
        let mut copy = |what, make: fn(&Snapshot) -> Result<String>, snapshot: Snapshot| {
            self.output("Copying".into(), move || Ok(Done::Copied { what, text: make(&snapshot)? }));
        };
        match command {
            Command::Export(export) => self.ask_for_path(Purpose::Save(export, snapshot.into())),
            Command::CopyTable => copy("table", Snapshot::counts_text, snapshot),
            Command::CopyStatistics => {
                copy("statistics", |snapshot| snapshot.table_text(Export::Statistics(Format::Csv)), snapshot);
            }
            _ if snapshot.has_drawn_mask() => self.ask_for_path(Purpose::SaveMaskForCommand(snapshot.into())),
            _ => copy("command", |snapshot| snapshot.command(None), snapshot),
        }
    }

    pub(super) fn show_dialogs(&mut self) {
        if self.is_help_open {
            self.is_help_open = views::help(&self.ctx);
        }
        let Some(paths) = self.dialog.as_mut().and_then(|dialog| dialog.show(&self.ctx)) else { return };
        self.ctx.request_repaint();
        let Some((dialog, path)) = self.dialog.take().zip(paths.first().cloned()) else { return };
        let used =
            self.images.all.iter().flat_map(|document| [document.input.path(), document.choices.mask_path.as_deref()]);
        let (inputs, name): (Vec<_>, _) = (used.flatten().map(Path::to_owned).collect(), format::file_name(&path));
        let saved = |path: &Path, note: String| {
            Done::Saved(format!("Saved {}{}{note}", format::file_name(path), if note.is_empty() { "" } else { "; " }))
        };
        match dialog.purpose {
            Purpose::Open | Purpose::OpenFolder => self.open(paths),
            Purpose::OpenMask => {
                self.images
                    .shown_mut()
                    .into_iter()
                    .for_each(|document| document.choices.mask_path = Some(path.clone()));
            }
            Purpose::Save(export, snapshot) => {
                self.output(name, move || Ok(saved(&path, snapshot.save(export, &path, &inputs)?)));
            }
            Purpose::SaveTable(table) => {
                self.output(name, move || table.save(&path).map(|()| saved(&path, String::new())));
            }
            Purpose::SaveMaskForCommand(snapshot) => self.output(name, move || {
                snapshot.save(Export::Mask, &path, &inputs)?;
                Ok(Done::Copied { what: "command", text: snapshot.command(Some(&path))? })
            }),
        }
    }

    fn output(&mut self, name: String, job: impl FnOnce() -> Result<Done> + Send + 'static) {
        let mut query = Query::default();
        query.ask((), &self.workers.writer, |(), _| job());
        self.outputs.push((name, query));
    }

    pub(super) fn take_in_outputs(&mut self) {
        self.outputs.iter_mut().for_each(|(_, query)| query.poll());
        for (name, query) in self.outputs.extract_if(.., |(_, query)| query.running().is_none()).collect::<Vec<_>>() {
            match query.answer().map(|done| &**done) {
                Some(Done::Saved(message)) => self.notice = Some(Notice::Done(message.clone())),
                Some(Done::Copied { what, text }) => {
                    self.ctx.copy_text(text.clone());
                    self.notice = Some(Notice::Done(format!("Copied the {what}")));
                }
                Some(Done::Pasted(image)) => self.open_inputs([Input::Pasted(image.clone())]),
                None => self.notice = query.error().map(|why| Notice::fault(&name, why)),
            }
        }
    }
}
