//! Where results go: standard output, or a file that appears whole.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use histoscope::export::{OutputFile, path_text};

/// A writer whose errors name it.
pub struct Destination {
    name: String,
    /// `None` for standard output.
    file: Option<OutputFile>,
}

impl Destination {
    pub fn standard_output() -> Self {
        Self { name: "standard output".into(), file: None }
    }

    /// It is opened before the work starts, so that a wrong path does not waste the work.
    pub fn open(path: Option<&Path>, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else { return Ok(Self::standard_output()) };
        let name = path_text(path);
        let file = OutputFile::create(path, inputs).with_context(|| format!("cannot write {name}"))?;
        Ok(Self { name, file: Some(file) })
    }

    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        self.file.map_or(Ok(()), OutputFile::commit).with_context(|| format!("cannot write {}", self.name))
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", self.name))
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file
            .as_mut()
            .map_or_else(|| io::stdout().write(bytes), |file| file.write(bytes))
            .map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_mut().map_or_else(|| io::stdout().flush(), Write::flush).map_err(|error| self.named(error))
    }
}

impl Seek for Destination {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let file = self.file.as_mut().ok_or(io::ErrorKind::NotSeekable.into());
        file.and_then(|file| file.seek(target)).map_err(|error| self.named(error))
    }
}
