//! Which files a survey covers: those that were named, listed, or found in folders.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::decode::{EXTENSIONS, ImageFile};
use crate::export::decode_text;

/// Paths in a stable order: as they were given, and by name inside each folder.
///
/// Nothing is opened to make the list. Whether a file is an image shows when its turn comes.
#[derive(Debug, Default)]
pub struct Files {
    /// All paths, end to end. This is the only memory that grows with the number of files.
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    end: usize,
    /// Whether somebody meant this very file, so that it has to be an image.
    is_named: bool,
}

impl Files {
    /// The given files, and all that is under the given folders.
    pub fn find(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut files = Self::default();
        paths.into_iter().for_each(|path| files.add(path.as_ref(), true));
        files
    }

    /// Adds the paths in `list`: one a line or, as `find -print0` writes them, each ended by a zero byte.
    pub fn add_list(&mut self, list: impl Read) -> io::Result<()> {
        let mut text = Vec::new();
        decode_text(list).read_to_end(&mut text)?;
        let breaks: &[u8] = if text.contains(&0) { b"\0" } else { b"\r\n" };
        let paths =
            || text.split(|byte| breaks.contains(byte)).filter(|line| !line.trim_ascii().is_empty()).map(path_of);
        // `find` lists a folder and its files as well, which must not count twice.
        let opened_up: HashSet<PathBuf> = paths().filter_map(|path| path.parent().map(Path::to_owned)).collect();
        paths().filter(|path| !opened_up.contains(path)).for_each(|path| self.add(&path, false));
        Ok(())
    }

    /// The number of paths, images or not.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The path at `index`.
    pub fn path(&self, index: usize) -> PathBuf {
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].end);
        path_of(&self.bytes[start..self.entries[index].end])
    }

    /// The files that writing `output` must not replace. An earlier table in a surveyed folder may be.
    pub fn inputs<'a>(&'a self, output: &Path) -> impl Iterator<Item = PathBuf> + use<'a> {
        let is_image =
            output.is_file() && (has_image_name(output) || !matches!(ImageFile::open(output), Err(Error::NotAnImage)));
        (0..self.len()).filter(move |&index| is_image || self.entries[index].is_named).map(|index| self.path(index))
    }

    /// What to report of a file that failed: nothing, if it just is no image.
    pub(super) fn fault(&self, index: usize, why: Error) -> Option<Error> {
        (!matches!(why, Error::NotAnImage) || self.entries[index].is_named || has_image_name(&self.path(index)))
            .then_some(why)
    }

    fn add(&mut self, path: &Path, is_named: bool) {
        match path.is_dir().then(|| fs::canonicalize(path)) {
            Some(Ok(real)) => self.walk(path, &real, &mut Walk { root: &real, outside: HashSet::new() }),
            _ => self.push(path, is_named),
        }
    }

    fn push(&mut self, path: &Path, is_named: bool) {
        self.bytes.extend(path.as_os_str().as_encoded_bytes());
        self.entries.push(Entry { end: self.bytes.len(), is_named });
    }

    /// `real` is `folder` with its links resolved.
    fn walk(&mut self, folder: &Path, real: &Path, walk: &mut Walk<'_>) {
        // What cannot be listed goes in as a file, and so is reported in its turn.
        let Ok(entries) = sorted_entries(folder) else { return self.push(folder, true) };
        for (name, kind) in entries {
            let path = folder.join(&*name);
            let target =
                if kind.is_symlink() { fs::metadata(&path).map(|target| target.file_type()) } else { Ok(kind) };
            match target {
                Ok(target) if target.is_dir() => {
                    let real = if kind.is_symlink() { fs::canonicalize(&path) } else { Ok(real.join(&*name)) };
                    match real {
                        Ok(real) if walk.enters(&real, kind.is_symlink()) => self.walk(&path, &real, walk),
                        Ok(_) => {}
                        Err(_) => self.push(&path, true),
                    }
                }
                Ok(target) if target.is_file() => self.push(&path, false),
                Err(_) if has_image_name(&path) => self.push(&path, false),
                _ => {}
            }
        }
    }
}

/// Lets links lead anywhere but in circles, or to the same folder twice.
struct Walk<'a> {
    root: &'a Path,
    /// The folders outside `root` that links have led to.
    outside: HashSet<PathBuf>,
}

impl Walk<'_> {
    fn enters(&mut self, real: &Path, by_link: bool) -> bool {
        if real.starts_with(self.root) {
            !by_link
        } else {
            !self.root.starts_with(real) && self.outside.insert(real.into())
        }
    }
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<(Box<OsStr>, fs::FileType)>> {
    let entry = |entry: fs::DirEntry| Ok((entry.file_name().into_boxed_os_str(), entry.file_type()?));
    let mut entries = fs::read_dir(folder)?.map(|found| entry(found?)).collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// An empty file or an error page that is called `.jpg` is a damaged image, not some other file.
fn has_image_name(path: &Path) -> bool {
    // macOS leaves `._name.jpg` beside each file, and ENVI and Analyze keep their headers in `.hdr`.
    let is_sidecar = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    let is_ending =
        |ending: &&str| *ending != "hdr" && path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    !is_sidecar && EXTENSIONS.iter().any(is_ending)
}

fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
