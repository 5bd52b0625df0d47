//! The image on screen. Only the part in view is turned into colours, at the size at which it is seen.

mod display;
mod marks;
mod painter;
mod patch;
mod tone;
mod viewport;

use std::sync::Arc;

use eframe::egui::{Color32, ColorImage, TextureHandle};

pub use display::{Display, Stretch};
pub use painter::Painter;
pub use patch::Patch;
pub use viewport::{Framing, Transform, Viewport};

use super::chart::Span;
use super::model::{Choices, Page, Same};
use super::theme::Palette;
use super::work::Measurement;
use crate::Request;
use crate::image::Rect;
use crate::request::Signal;
use marks::Mark;

/// All that a picture depends on.
#[derive(Clone, PartialEq)]
pub struct PictureRequest {
    page: Same<Page>,
    framing: Framing,
    display: Display,
    /// The chosen range of each channel on the plot, for [`Stretch::Range`].
    ranges: Vec<(Signal, Span)>,
    marks: Vec<Mark>,
    /// The pixels that can be marked. Those outside a mask from a file are dimmed.
    counted: Request,
    dims_masked: bool,
    palette: Palette,
}

impl PictureRequest {
    pub fn new(
        page: Same<Page>,
        framing: Framing,
        choices: &Choices,
        measurement: Option<&Measurement>,
        palette: Palette,
    ) -> Self {
        let marks = measurement.map_or_else(Vec::new, |measurement| Mark::all_of(measurement, palette));
        let dims_masked = choices.mask_path.is_some();
        // Leaving out what plays no part saves painting again whenever a region moves.
        let counted = measurement
            .filter(|_| dims_masked || !marks.is_empty())
            .map(|measurement| measurement.subject.unbinned().request);
        let counted = Request { nodata: choices.request.nodata, channels: Vec::new(), ..counted.unwrap_or_default() };
        let ranges = measurement
            .filter(|_| choices.display.stretch == Stretch::Range)
            .map(Measurement::ranges)
            .unwrap_or_default();
        Self { page, framing, display: choices.display, ranges, marks, counted, dims_masked, palette }
    }
}

pub struct Picture {
    pub texture: TextureHandle,
    colours: Arc<ColorImage>,
    /// The stored pixels that the texture covers. It may reach a little past the image.
    pub area: Rect,
    /// The samples that it was made from.
    pub patch: Patch,
}

impl Picture {
    pub fn colour_of(&self, [x, y]: [usize; 2]) -> Option<Color32> {
        let (area, [columns, rows]) = (self.area, self.colours.resolution());
        let place = (x.checked_sub(area.x)? * columns / area.width, y.checked_sub(area.y)? * rows / area.height);
        (place.0 < columns && place.1 < rows).then(|| self.colours[place])
    }
}
