//! A rectangle of pixels.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A rectangle on the stored pixel grid, whose origin is the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// The first column.
    pub x: usize,
    /// The first row.
    pub y: usize,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Rect {
    /// The rectangle with this top left corner and size.
    pub const fn new(x: usize, y: usize, width: usize, height: usize) -> Self {
        Self { x, y, width, height }
    }

    /// The number of pixels inside.
    pub const fn pixels(self) -> u64 {
        self.width as u64 * self.height as u64
    }

    /// The pixels in both rectangles, if there are any.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let right = (self.x + self.width).min(other.x + other.width);
        let bottom = (self.y + self.height).min(other.y + other.height);
        (x < right && y < bottom).then(|| Self::new(x, y, right - x, bottom - y))
    }

    /// Whether this lies inside an image of the given size.
    pub fn fits(self, width: usize, height: usize) -> bool {
        let ends_by = |start: usize, length, end| start.checked_add(length).is_some_and(|stop| stop <= end);
        ends_by(self.x, self.width, width) && ends_by(self.y, self.height, height)
    }

    /// The same pixels, measured from the corner of `outer`, which must contain them.
    pub(crate) fn within(self, outer: Self) -> Self {
        Self { x: self.x - outer.x, y: self.y - outer.y, ..self }
    }

    /// Cuts this into parts of at most `most_pixels`: bands of whole rows, unless one row is too long.
    pub(crate) fn parts(self, most_pixels: usize) -> impl Iterator<Item = Self> {
        let columns = self.width.min(most_pixels).max(1);
        let rows = (most_pixels / columns).max(1);
        (0..self.height).step_by(rows).flat_map(move |y| {
            (0..self.width)
                .step_by(columns)
                .map(move |x| Self::new(self.x + x, self.y + y, columns.min(self.width - x), rows.min(self.height - y)))
        })
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}

impl FromStr for Rect {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers: Result<Vec<usize>, _> = text.split(',').map(|part| part.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[x, y, width, height]) => Ok(Self::new(x, y, width, height)),
            _ => Err(Error::Request(format!(
                "\"{text}\" is not a region; give X,Y,WIDTH,HEIGHT as four whole numbers, none negative"
            ))),
        }
    }
}
