//! Goes through the files of a call, with progress, and reports those that fail.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};
use histoscope::export::{Origin, path_text};
use histoscope::image::{Image, Pool, Stack};
use histoscope::survey::{Files, OpenFile, Progress, Survey};
use histoscope::{Engine, Error};

use super::console::Console;
use super::destination::Destination;
use super::options::open_or_standard_input;
use super::wrong_call;

#[derive(Args)]
pub struct Inputs {
    /// Images, or folders to search for them
    #[arg(value_name = "PATH", required_unless_present = "files_from", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Read more paths from a file, one a line, or from standard input for -
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files_from: Option<PathBuf>,
    /// Count all pages and files as one
    #[arg(long)]
    pub pool: bool,
}

pub struct Batch<'a> {
    files: Files,
    list: Option<&'a Path>,
    page: Option<usize>,
    progress: Progress,
    console: &'a Console,
}

impl<'a> Batch<'a> {
    pub fn new(inputs: &'a Inputs, page: Option<usize>, console: &'a Console) -> Result<Self> {
        let mut batch = Self { list: inputs.files_from.as_deref(), ..Self::of(&inputs.paths, page, console) };
        if let Some(list) = batch.list {
            let added = open_or_standard_input(list).and_then(|list| batch.files.add_list(list));
            added.with_context(|| format!("the list {}", path_text(list)))?;
        }
        Ok(batch)
    }

    fn of(paths: &[PathBuf], page: Option<usize>, console: &'a Console) -> Self {
        let paths = paths.iter().map(|path| if cfg!(unix) && path == "-" { Path::new("/dev/stdin") } else { path });
        Self { files: Files::find(paths), list: None, page, progress: Progress::default(), console }
    }

    /// A destination that is none of these files, nor of the `others` that the call reads.
    pub fn destination(&self, output: Option<&Path>, others: &[&Option<PathBuf>]) -> Result<Destination> {
        let others = others.iter().filter_map(|path| path.as_deref()).chain(self.list).map(Path::to_owned);
        Destination::open(output, output.into_iter().flat_map(|output| self.files.inputs(output)).chain(others))
    }

    /// Hands `consume` what `work` makes of each file that it can. Returns whether there was any.
    pub fn each_file<T: Send>(
        &self,
        engine: &mut Engine,
        work: impl Fn(&mut Engine, &OpenFile<'_>) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> histoscope::Result<()>,
    ) -> Result<bool> {
        let mut any_done = false;
        self.watch(|survey| {
            survey.each_file(engine, work, |path, outcome| match outcome {
                Ok(result) => {
                    any_done = true;
                    self.console.mark_done();
                    self.console.without_bar(|| consume(result))
                }
                Err(why) => {
                    self.console.fail(&why.context(path_text(path)));
                    Ok(())
                }
            })
        })?;
        if !any_done {
            self.explain_nothing_done()?;
        }
        Ok(any_done)
    }

    /// What `work` makes of all the files that can be pooled, if there are any.
    pub fn pooled<T>(&self, work: impl FnOnce(&dyn Pool) -> histoscope::Result<T>) -> Result<Option<(Origin, T)>> {
        let left_out = |path: &Path, why: Error| self.console.fail(&anyhow::Error::new(why).context(path_text(path)));
        match self.watch(|survey| survey.pooled(work, left_out)) {
            // Only an empty pool ends this way: a file's own fault goes to `left_out`.
            Err(Error::Unsupported(_)) => self.explain_nothing_done().map(|()| None),
            outcome => Ok(outcome.inspect(|_| self.console.mark_done()).map(Some)?),
        }
    }

    pub fn has_several_files(&self) -> bool {
        self.files.len() > 1
    }

    fn explain_nothing_done(&self) -> Result<()> {
        match self.files.len() {
            _ if self.console.has_failed() => Ok(()),
            0 => bail!("found no images: there are no files"),
            1 => bail!("found no images: the one file is in no known format"),
            files => bail!("found no images: none of the {files} files is in a known format"),
        }
    }

    fn watch<T>(&self, work: impl FnOnce(Survey<'_>) -> T) -> T {
        let status = || match (self.files.len(), self.progress.files_done(), self.progress.passes()) {
            (1, _, ..=1.0) => (self.progress.passes(), String::new()),
            (1, _, passes) => (passes.fract(), format!("pass {}", passes.ceil())),
            (files, done, _) => (done as f64 / files as f64, format!("{done} of {files} files")),
        };
        self.console.showing(status, || work(Survey { files: &self.files, page: self.page, progress: &self.progress }))
    }
}

/// Runs `walk` over a file's pages, and names the page at which it fails. `walk` counts those that are done.
pub fn naming_the_page(file: &OpenFile<'_>, walk: impl FnOnce(&mut usize) -> histoscope::Result<()>) -> Result<()> {
    let mut done = 0;
    walk(&mut done).map_err(|why| match file.origin(done) {
        Origin { page: Some(page), pages: 2.., .. } => anyhow::Error::new(why).context(format!("page {page}")),
        _ => why.into(),
    })
}

/// Reads one image whole. `None` if it has failed, which is then reported.
pub fn read_image(path: &Path, page: Option<usize>, console: &Console) -> Result<Option<Image>> {
    if path.is_dir() {
        return Err(wrong_call(format!("{} is a folder; this command takes one image", path_text(path))));
    }
    let read = |_: &mut Engine, file: &OpenFile<'_>| match file.pages() {
        1 => Ok(Image::read(&*file.page(0)?)?),
        pages => Err(wrong_call(format!("it has {pages} pages; choose one with --page, from 0 to {}", pages - 1))),
    };
    let mut image = None;
    Batch::of(&[path.into()], page, console).each_file(&mut Engine::cpu(), read, |read| {
        image = Some(read);
        Ok(())
    })?;
    Ok(image)
}
