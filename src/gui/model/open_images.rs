//! The list of open images. One takes the screen only once it has been read, so a bad file changes nothing.

use super::{Choices, Document, Input, Settings};
use crate::Error;
use crate::gui::work::{Task, Workers};

/// Images that are not on screen keep their pixels while all of them together take no more than this.
const SPARE_BYTES: u64 = 96 << 20;

#[derive(Default)]
pub struct OpenImages {
    pub all: Vec<Document>,
    shown: Option<u64>,
    /// The one to show next, and those to try if it cannot be read, last first.
    arriving: Vec<u64>,
    opened: u64,
}

impl OpenImages {
    fn position(&self, id: Option<u64>) -> Option<usize> {
        self.all.iter().position(|document| Some(document.id) == id)
    }

    pub fn shown(&self) -> Option<&Document> {
        Some(&self.all[self.position(self.shown)?])
    }

    pub fn shown_mut(&mut self) -> Option<&mut Document> {
        self.position(self.shown).map(|index| &mut self.all[index])
    }

    pub fn arriving_mut(&mut self) -> Option<&mut Document> {
        self.position(self.arriving.last().copied()).map(|index| &mut self.all[index])
    }

    /// Adds those of `inputs` that are not open yet, and goes to the first.
    pub fn open(&mut self, inputs: impl IntoIterator<Item = Input>, choices: &Choices) {
        let id_of = |input: Input| match self.all.iter().find(|document| document.input == input) {
            Some(document) => document.id,
            None => {
                self.opened += 1;
                self.all.push(Document::new(self.opened, input, choices.clone()));
                self.opened
            }
        };
        let ids: Vec<_> = inputs.into_iter().map(id_of).collect();
        self.head_for(ids.into_iter().rev().collect());
    }

    pub fn show(&mut self, id: u64) {
        self.head_for(vec![id]);
    }

    fn head_for(&mut self, ids: Vec<u64>) {
        let shown = self.shown;
        if let Some(passed) =
            self.arriving_mut().filter(|document| Some(document.id) != shown && ids.last() != Some(&document.id))
        {
            passed.put_away(false);
        }
        self.arriving = ids;
    }

    /// Goes `by` places down the list, and around its ends.
    pub fn step(&mut self, by: isize) {
        if let Some(from) = self.position(self.arriving.last().copied().or(self.shown)) {
            self.show(self.all[(from as isize + by).rem_euclid(self.all.len() as isize) as usize].id);
        }
    }

    pub fn close(&mut self, id: u64) {
        let Some(index) = self.position(Some(id)) else { return };
        self.all.remove(index);
        self.arriving.retain(|&arriving| arriving != id);
        if self.shown.take_if(|shown| *shown == id).is_some() && self.arriving.is_empty() {
            self.arriving.extend(self.all.get(index).or(self.all.last()).map(|next| next.id));
        }
    }

    /// Moves the arriving image on. When that ends, it gives the image and how it ended.
    pub fn advance(&mut self, workers: &Workers, settings: &Settings) -> Option<(Input, Result<(), String>)> {
        let document = self.arriving_mut()?;
        document.answers.page.poll();
        document.ask_for_page(workers, settings);
        let (id, input) = (document.id, document.input.clone());
        if document.page().is_some() {
            self.arriving.clear();
            self.take_screen(id);
            return Some((input, Ok(())));
        }
        let error = document.answers.page.error()?;
        let (is_cancelled, why) = (matches!(error, Error::Cancelled), error.to_string());
        self.close(id);
        if is_cancelled {
            self.arriving.clear();
        }
        (!is_cancelled).then_some((input, Err(why)))
    }

    fn take_screen(&mut self, id: u64) {
        // Rows of a folder are looked at to compare them.
        let kind = |document: &Document| {
            let info = &document.page().filter(|_| document.is_surveyed)?.info;
            Some((info.sample_type, info.channels.clone()))
        };
        let earlier = self.shown().and_then(|document| Some((kind(document)?, document.choices.clone())));
        self.shown = Some(id);
        if let Some(((earlier_kind, choices), document)) = earlier.zip(self.shown_mut())
            && kind(document) == Some(earlier_kind)
        {
            document.choices.look_like(&choices);
        }
        // The sample and a row of the folder are only ever looked at in passing.
        self.all.retain(|document| document.id == id || !document.is_surveyed && document.input != Input::Sample);
        let mut kept = 0;
        for document in self.all.iter_mut().rev().filter(|document| document.id != id) {
            let bytes = document.page().map_or(0, |page| page.overview.image.info().bytes());
            let fits = kept + bytes <= SPARE_BYTES;
            kept += if fits { bytes } else { 0 };
            document.put_away(fits);
        }
    }
}
