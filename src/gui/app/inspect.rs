//! What is on screen, for those who drive the window from outside.

use eframe::egui::{Color32, Pos2};

use super::App;
use crate::engine::Plane;
use crate::gui::work::Task;
use crate::image::Number;
use crate::{Counted, Described};

impl App {
    /// Whether any work is under way.
    pub fn is_busy(&mut self) -> bool {
        self.is_working(|_| true)
    }

    /// Of the image's own tasks, only those whose names `include` takes are looked at.
    pub(super) fn is_working(&mut self, include: fn(&str) -> bool) -> bool {
        let mut tasks = self.images.shown_mut().into_iter().flat_map(|document| document.tasks());
        let is_working = tasks.any(|(name, task)| include(name) && task.running().is_some());
        drop(tasks);
        is_working
            || self.images.arriving_mut().is_some()
            || self.hardware.listings.running().is_some()
            || self.folder.as_ref().is_some_and(|folder| folder.is_busy())
            || !self.outputs.is_empty()
    }

    /// The histograms on screen.
    pub fn counted(&self) -> Option<&Counted> {
        Some(&self.images.shown()?.measurement()?.counted)
    }

    /// The statistics on screen.
    pub fn described(&self) -> Option<&Described> {
        Some(self.images.shown()?.described()?)
    }

    /// The counts of the waveform or joint histogram on screen.
    pub fn planes(&self) -> Option<&[Plane]> {
        Some(&self.images.shown()?.answers.scope.answer()?.planes)
    }

    /// The colour in which a stored pixel is shown.
    pub fn colour_of_pixel(&self, x: usize, y: usize) -> Option<Color32> {
        self.images.shown()?.answers.picture.answer()?.colour_of([x, y])
    }

    /// Where a point of the stored pixel grid is on screen. Whole numbers are the pixels' corners.
    pub fn position_in_image(&self, x: f64, y: f64) -> Option<Pos2> {
        Some(self.image_view.transform?.to_screen([x, y]))
    }

    /// Where a value is on the histogram's axis, near the top of the plot.
    pub fn position_in_plot(&self, value: impl Into<Number>) -> Option<Pos2> {
        self.histogram_view.position_of(value.into())
    }
}
