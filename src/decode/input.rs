//! A file's bytes, which any number of threads may read at once.
//!
//! Files are read by position rather than mapped: mapped pages count as the process's memory, and a
//! file that shrinks under a mapping kills the process.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::stream::zeroed;
use crate::Result;

/// A stretch of a file or of memory. Clones share the bytes.
#[derive(Clone)]
pub struct Input {
    store: Arc<Store>,
    start: u64,
    len: u64,
}

enum Store {
    File(File),
    Memory(Vec<u8>),
}

/// Reads an [`Input`] in order, through a buffer.
pub type Reader = BufReader<Cursor>;

impl From<Vec<u8>> for Input {
    fn from(bytes: Vec<u8>) -> Self {
        Self { start: 0, len: bytes.len() as u64, store: Arc::new(Store::Memory(bytes)) }
    }
}

impl Input {
    pub fn from_file(file: File) -> Result<Self> {
        Ok(Self { start: 0, len: file.metadata()?.len(), store: Arc::new(Store::File(file)) })
    }

    /// Keeps what `write` writes in a file that has no name and ends with the last clone.
    pub fn spool(write: impl FnOnce(&mut File) -> Result<()>) -> Result<Self> {
        let mut file = tempfile::tempfile()?;
        write(&mut file)?;
        Self::from_file(file)
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// The `len` bytes from `offset`, or as many of them as there are.
    pub fn part(&self, offset: u64, len: u64) -> Self {
        let offset = offset.min(self.len);
        Self { store: self.store.clone(), start: self.start + offset, len: len.min(self.len - offset) }
    }

    /// The `len` bytes from `offset`. It is an error if the input ends before them.
    pub fn whole_part(&self, offset: u64, len: u64) -> io::Result<Self> {
        Some(self.part(offset, len)).filter(|part| part.len == len).ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    pub fn read_at(&self, offset: u64, target: &mut [u8]) -> io::Result<()> {
        Cursor { input: self.clone(), position: offset }.read_exact(target)
    }

    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = zeroed(self.len)?;
        self.read_at(0, &mut bytes)?;
        Ok(bytes)
    }

    pub fn reader(&self) -> Reader {
        BufReader::with_capacity(self.len.clamp(1, 64 << 10) as usize, self.cursor())
    }

    /// Reads in order with no buffer.
    pub fn cursor(&self) -> Cursor {
        Cursor { input: self.clone(), position: 0 }
    }
}

/// A position in an [`Input`].
pub struct Cursor {
    input: Input,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let wanted = self.input.len.saturating_sub(self.position).min(target.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let (target, offset) = (&mut target[..wanted], self.input.start + self.position);
        let count = match &*self.input.store {
            Store::Memory(bytes) => (&bytes[offset as usize..]).read(target),
            #[cfg(unix)]
            Store::File(file) => std::os::unix::fs::FileExt::read_at(file, target, offset),
            #[cfg(windows)]
            Store::File(file) => std::os::windows::fs::FileExt::seek_read(file, target, offset),
        }?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.input.len.checked_add_signed(step),
        };
        self.position = position.ok_or_else(|| io::Error::other("an offset points outside the file"))?;
        Ok(self.position)
    }
}
