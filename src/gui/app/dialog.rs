//! Asks for a path: in the system's file dialog, or in the window where there is none.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::{Duration, Instant};

use eframe::egui::{self, Context, Id, Key, Modal, TextEdit};
use rfd::{AsyncFileDialog, FileHandle};

use crate::decode::EXTENSIONS;
use crate::gui::format;
use crate::gui::output::{Export, Snapshot};
use crate::gui::survey::Table;

/// A system with no dialog answers as if the user had cancelled, but sooner than anyone could.
const QUICKEST_ANSWER: Duration = Duration::from_millis(400);

pub enum Purpose {
    Open,
    OpenFolder,
    OpenMask,
    Save(Export, Box<Snapshot>),
    /// A command line can name a drawn region only as a mask file.
    SaveMaskForCommand(Box<Snapshot>),
    SaveTable(Arc<Table>),
}

impl Purpose {
    fn title(&self) -> &'static str {
        match self {
            Self::Open => "Open images",
            Self::OpenFolder => "Open a folder",
            Self::OpenMask => "Open a mask",
            Self::Save(..) | Self::SaveTable(_) => "Export",
            Self::SaveMaskForCommand(_) => "Save the region as a mask, for the command to name",
        }
    }

    /// `None` for opening.
    fn suggested_path(&self) -> Option<PathBuf> {
        match self {
            Self::Open | Self::OpenFolder | Self::OpenMask => None,
            Self::Save(export, snapshot) => Some(snapshot.suggested_path(*export)),
            Self::SaveMaskForCommand(snapshot) => Some(snapshot.suggested_path(Export::Mask)),
            Self::SaveTable(_) => Some("survey.csv".into()),
        }
    }
}

pub struct Dialog {
    pub purpose: Purpose,
    /// The system's dialog, while it is open. It gives `None` if there is none.
    system: Option<Receiver<Option<Vec<PathBuf>>>>,
    text: String,
    is_new: bool,
}

impl Dialog {
    pub fn typed(purpose: Purpose) -> Self {
        let text = purpose.suggested_path().unwrap_or_default().to_string_lossy().into();
        Self { purpose, system: None, text, is_new: true }
    }

    /// It starts in the folder of `near`.
    pub fn system(purpose: Purpose, near: Option<&Path>, ctx: &Context) -> Self {
        let mut dialog = AsyncFileDialog::new().set_title(purpose.title());
        if let Some(folder) = near.and_then(|path| Some(std::path::absolute(path).ok()?.parent()?.to_owned())) {
            dialog = dialog.set_directory(folder);
        }
        let start = Instant::now();
        let images = |dialog: AsyncFileDialog| {
            let endings: Vec<_> =
                EXTENSIONS.iter().flat_map(|ending| [ending.to_string(), ending.to_uppercase()]).collect();
            dialog.add_filter("Images", &endings).add_filter("All files", &["*"])
        };
        let answer = match (&purpose, purpose.suggested_path()) {
            (_, Some(path)) => paths(dialog.set_file_name(format::file_name(&path)).save_file(), |file| vec![file]),
            (Purpose::OpenFolder, _) => paths(dialog.pick_folder(), |folder| vec![folder]),
            (Purpose::OpenMask, _) => paths(images(dialog).pick_file(), |file| vec![file]),
            _ => paths(images(dialog).pick_files(), |files| files),
        };
        let ((sender, receiver), ctx) = (channel(), ctx.clone());
        std::thread::spawn(move || {
            let paths = pollster::block_on(answer);
            if sender.send(Some(paths).filter(|paths| !paths.is_empty() || start.elapsed() > QUICKEST_ANSWER)).is_ok() {
                ctx.request_repaint();
            }
        });
        Self { system: Some(receiver), ..Self::typed(purpose) }
    }

    /// The paths, once the user has answered; none if they cancelled.
    pub fn show(&mut self, ctx: &Context) -> Option<Vec<PathBuf>> {
        match self.system.as_ref().map(Receiver::try_recv) {
            Some(Ok(Some(paths))) => return Some(paths),
            Some(Err(TryRecvError::Empty)) => return None,
            _ => self.system = None,
        }
        let modal = Modal::new(Id::unique("typed path")).show(ctx, |ui| self.typed_ui(ui));
        if modal.should_close() { Some(Vec::new()) } else { modal.inner }
    }

    fn typed_ui(&mut self, ui: &mut egui::Ui) -> Option<Vec<PathBuf>> {
        ui.heading(self.purpose.title());
        let field = ui
            .add(TextEdit::singleline(&mut self.text).desired_width(480.0).hint_text("Type or paste a path"))
            .accessible_name("Path");
        if std::mem::take(&mut self.is_new) {
            field.request_focus();
        }
        let (path, is_saving) = (typed_path(&self.text), self.purpose.suggested_path().is_some());
        let would_replace = is_saving && path.is_file();
        if would_replace {
            ui.colored_label(ui.visuals().warn_fg_color, "This file exists already.");
        }
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !would_replace;
        let verb = if would_replace {
            "Replace"
        } else if is_saving {
            "Save"
        } else {
            "Open"
        };
        let (is_confirmed, is_cancelled) =
            ui.horizontal(|ui| (ui.button(verb).clicked(), ui.button("Cancel").clicked())).inner;
        if (is_confirmed || is_entered) && !self.text.trim().is_empty() {
            return Some(vec![path]);
        }
        is_cancelled.then(Vec::new)
    }
}

fn paths<T: 'static>(
    answer: impl Future<Output = Option<T>> + Send + 'static,
    files: fn(T) -> Vec<FileHandle>,
) -> Pin<Box<dyn Future<Output = Vec<PathBuf>> + Send>> {
    Box::pin(async move { answer.await.into_iter().flat_map(files).map(PathBuf::from).collect() })
}

/// A path as people type or paste it: perhaps in quotes, or from their home folder.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim().trim_matches('"');
    text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| text.into())
}
