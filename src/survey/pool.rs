//! A survey's files as one pool.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use super::{OpenFile, Survey};
use crate::decode::ImageFile;
use crate::export::Origin;
use crate::image::{Pool, Stack};
use crate::{Error, Result};

pub struct FilePool<'a> {
    survey: Survey<'a>,
    left_out: &'a (dyn Fn(&Path, Error) + Sync),
    /// The pages that each file adds.
    pages: Vec<AtomicUsize>,
    /// A pipe can be opened only once, and a pool is read in several passes.
    pipes: Mutex<HashMap<usize, Arc<ImageFile>>>,
}

impl<'a> FilePool<'a> {
    pub fn new(survey: Survey<'a>, left_out: &'a (dyn Fn(&Path, Error) + Sync)) -> Self {
        let pages = (0..survey.files.len()).map(|_| AtomicUsize::new(0)).collect();
        Self { survey, left_out, pages, pipes: Mutex::default() }
    }

    pub fn origin(&self) -> Origin {
        let pages = self.pages.iter().map(|pages| pages.load(Relaxed));
        let pooled = Origin::pooled(pages.clone().sum());
        let mut members = pages.enumerate().filter(|&(_, pages)| pages > 0);
        match (members.next(), members.next()) {
            (Some((only, _)), None) => Origin { file: self.survey.files.path(only), ..pooled },
            _ => pooled,
        }
    }

    fn file(&self, member: usize, path: &Path) -> Result<Arc<ImageFile>> {
        if path.is_file() {
            return Ok(ImageFile::open(path)?.into());
        }
        let pipes = || self.pipes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = pipes().get(&member) {
            return Ok(file.clone());
        }
        let file = ImageFile::open(path)?.into();
        Ok(pipes().entry(member).or_insert(file).clone())
    }
}

impl Pool for FilePool<'_> {
    fn members(&self) -> usize {
        self.pages.len()
    }

    fn open(&self, member: usize) -> Result<Box<dyn Stack + '_>> {
        let Survey { files, page, progress } = self.survey;
        progress.check()?;
        progress.set_files_done(member);
        let file = OpenFile::new(|path| self.file(member, path), files.path(member), page, progress)?;
        self.pages[member].store(file.pages(), Relaxed);
        Ok(Box::new(file))
    }

    fn leave_out(&self, member: usize, why: Error) -> Result<()> {
        self.survey.progress.check()?;
        self.pages[member].store(0, Relaxed);
        if let Some(why) = self.survey.files.fault(member, why) {
            (self.left_out)(&self.survey.files.path(member), why);
        }
        Ok(())
    }
}
