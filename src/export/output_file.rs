//! A file that appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::path_text;
use crate::Result;
use crate::error::refuse;

/// Collects its bytes in a file with no name, which [`OutputFile::commit`] puts in place. If it is
/// dropped, or the process is killed first, nothing is left and an older file is untouched.
#[derive(Debug)]
pub struct OutputFile {
    file: BufWriter<File>,
    /// `None` for a device or pipe, which is written directly.
    place: Option<Place>,
}

#[derive(Debug)]
struct Place {
    path: PathBuf,
    /// Those of the file that is replaced.
    permissions: Option<Permissions>,
}

impl OutputFile {
    /// Refuses a `path` that is one of `inputs`, under whatever name, or that cannot be written.
    pub fn create(path: impl AsRef<Path>, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let path = path.as_ref();
        let place = match fs::metadata(path) {
            Ok(old) if old.is_dir() => refuse!("this is a folder; name a file to write"),
            Ok(old) => {
                if let Some(input) =
                    inputs.into_iter().find(|input| old.is_file() && is_same_file(path, input.as_ref()))
                {
                    refuse!("the output would replace the input {}; give it another name", path_text(input.as_ref()));
                }
                // This also refuses a write-protected file, which a rename would replace regardless.
                let file = File::options().append(true).open(path)?;
                if !old.is_file() || is_standard_output(path) {
                    return Ok(Self { file: BufWriter::new(file), place: None });
                }
                Place { path: fs::canonicalize(path)?, permissions: Some(old.permissions()) }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Place { path: std::path::absolute(path)?, permissions: None }
            }
            Err(error) => return Err(error.into()),
        };
        if !place.folder().is_dir() {
            let message = format!("there is no folder {}", path_text(place.folder()));
            return Err(io::Error::new(io::ErrorKind::NotFound, message).into());
        }
        Ok(Self { file: BufWriter::new(tempfile::tempfile_in(place.folder())?), place: Some(place) })
    }

    /// Gives the file its name, once all of it is on the disk.
    pub fn commit(self) -> Result<()> {
        let mut file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        let Some(place) = self.place else { return Ok(()) };
        let named = link_into(place.folder(), &file).or_else(|_| copy_into(place.folder(), &mut file))?;
        if let Some(permissions) = place.permissions {
            // Some file systems have no permissions to set.
            _ = fs::set_permissions(&named, permissions);
        }
        Ok(named.persist(&place.path).map_err(io::Error::from)?)
    }
}

impl Place {
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// Only a regular file is opened to compare it: opening a pipe would wait for its writer.
fn is_same_file(output: &Path, input: &Path) -> bool {
    input.is_file() && same_file::is_same_file(output, input).unwrap_or(false)
}

/// `-o /dev/stdout >> log` must add to the log, not replace it.
fn is_standard_output(path: &Path) -> bool {
    same_file::Handle::stdout().is_ok_and(|stdout| same_file::Handle::from_path(path).is_ok_and(|file| file == stdout))
}

#[cfg(target_os = "linux")]
fn link_into(folder: &Path, file: &File) -> io::Result<TempPath> {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::os::fd::AsRawFd;

    file.sync_all()?;
    let unnamed = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(linkat(CWD, &unnamed, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    Ok(tempfile::Builder::new().make_in(folder, link)?.into_temp_path())
}

#[cfg(not(target_os = "linux"))]
fn link_into(_folder: &Path, _file: &File) -> io::Result<TempPath> {
    Err(io::ErrorKind::Unsupported.into())
}

/// For file systems on which a file with no name cannot be given one.
fn copy_into(folder: &Path, file: &mut File) -> io::Result<TempPath> {
    let mut named = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    file.rewind()?;
    io::copy(file, named.as_file_mut())?;
    named.as_file().sync_all()?;
    Ok(named.into_temp_path())
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for OutputFile {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.file.seek(target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_shows_until_the_commit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.csv");
        fs::write(&path, "old").unwrap();
        let written = || {
            let mut out = OutputFile::create(&path, None::<&Path>).unwrap();
            out.write_all(b"new").and_then(|()| out.flush()).map(|()| out).unwrap()
        };
        drop(written());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        written().commit().unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_copy_holds_all_that_was_written() {
        let folder = tempfile::tempdir().unwrap();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(b"counts").unwrap();
        assert_eq!(fs::read(copy_into(folder.path(), &mut file).unwrap()).unwrap(), b"counts");
    }
}
