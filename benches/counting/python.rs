//! Runs a peer's script in a folder that holds its arrays.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use histoscope::image::View;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::content::{bytes_of, dtype_of};

pub struct Python {
    folder: TempDir,
    /// The dtype, height, width and channels.
    layout: Vec<String>,
}

impl Python {
    /// With `view` as the file `samples`.
    pub fn on(view: View<'_>) -> Result<Self> {
        let shape = [view.height(), view.width(), view.channels()].map(|length| length.to_string());
        let python = Self { folder: tempfile::tempdir()?, layout: [dtype_of(view)].into_iter().chain(shape).collect() };
        python.give("samples", bytes_of(view)).map(|()| python)
    }

    pub fn give<T: bytemuck::Pod>(&self, name: &str, array: &[T]) -> Result<()> {
        Ok(std::fs::write(self.folder.path().join(name), bytemuck::cast_slice(array))?)
    }

    /// The JSON that `script` prints, given the layout and then `arguments`.
    pub fn run<T: DeserializeOwned>(&self, script: &str, arguments: &[String]) -> Result<T> {
        let mut python = Command::new("python3");
        python.args(["-c", script]).args(&self.layout).args(arguments).current_dir(&self.folder);
        let output = python.stderr(Stdio::inherit()).output().context("python3")?;
        ensure!(output.status.success(), "the peer failed");
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}
