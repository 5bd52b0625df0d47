//! Notices when an open file is written again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use eframe::egui::Context;
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use std::sync::{Arc, Mutex, PoisonError};

/// A file is read again only once it has been left alone for this long, so that it is likely whole.
const QUIET_TIME: Duration = Duration::from_millis(300);

pub struct Watcher {
    watcher: notify::Result<RecommendedWatcher>,
    /// From each file's real path, which events name, to the path by which it was opened.
    files: Arc<Mutex<HashMap<PathBuf, PathBuf>>>,
    events: Receiver<PathBuf>,
    last_changes: HashMap<PathBuf, Instant>,
}

impl Watcher {
    pub fn new(ctx: &Context) -> Self {
        let (files, (sender, events)) = (Arc::<Mutex<HashMap<PathBuf, PathBuf>>>::default(), channel());
        let (watched, ctx) = (files.clone(), ctx.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let writes = event.into_iter().filter(|event| event.kind.is_modify() || event.kind.is_create());
            let watched = watched.lock().unwrap_or_else(PoisonError::into_inner);
            for path in writes.flat_map(|event| event.paths).filter_map(|path| watched.get(&path)) {
                if sender.send(path.clone()).is_ok() {
                    ctx.request_repaint();
                }
            }
        });
        Self { watcher, files, events, last_changes: HashMap::new() }
    }

    pub fn watch(&mut self, path: &Path) -> Result<(), String> {
        // A pipe has no real path, and never changes.
        let Ok(real) = path.canonicalize() else { return Ok(()) };
        // Programs often save by replacing a file, which only its folder sees.
        let folder = real.parent().unwrap_or(&real).to_owned();
        self.files.lock().unwrap_or_else(PoisonError::into_inner).insert(real, path.to_owned());
        let watcher = self.watcher.as_mut().map_err(|why| why.to_string())?;
        watcher.watch(&folder, RecursiveMode::NonRecursive).map_err(|why| why.to_string())
    }

    /// The files that have changed and come to rest.
    pub fn changed(&mut self, ctx: &Context) -> Vec<PathBuf> {
        self.last_changes.extend(self.events.try_iter().map(|path| (path, Instant::now())));
        let rested =
            self.last_changes.extract_if(|_, time| time.elapsed() >= QUIET_TIME).map(|(path, _)| path).collect();
        if !self.last_changes.is_empty() {
            ctx.request_repaint_after(QUIET_TIME / 3);
        }
        rested
    }
}
