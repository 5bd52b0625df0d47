//! A region that is drawn on the image. A pixel is inside when its centre is.

use std::f64::consts::TAU;
use std::ops::Range;

use crate::image::{Mask, Rect};

/// A place on the stored pixel grid, whose whole numbers are the pixels' corners.
pub type Point = [f64; 2];

#[derive(Clone, Debug, PartialEq)]
pub enum Region {
    Rectangle(Rect),
    /// The ellipse that fills this rectangle.
    Ellipse(Rect),
    Polygon(Vec<Point>),
}

impl Region {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Rectangle(_) => "rectangle",
            Self::Ellipse(_) => "ellipse",
            Self::Polygon(_) => "polygon",
        }
    }

    pub fn bounds(&self) -> Rect {
        match self {
            Self::Rectangle(rect) | Self::Ellipse(rect) => *rect,
            Self::Polygon(points) => {
                let along = |axis: usize| points.iter().map(move |point| point[axis]);
                let [left, top] = [0, 1].map(|axis| along(axis).fold(f64::MAX, f64::min).floor() as usize);
                let [right, bottom] = [0, 1].map(|axis| along(axis).fold(0.0, f64::max).ceil() as usize);
                Rect::new(left, top, right - left, bottom - top)
            }
        }
    }

    /// The points by which it can be reshaped: a polygon's own, else the corners of the bounds in turn.
    pub fn handles(&self) -> Vec<Point> {
        match self {
            Self::Polygon(points) => points.clone(),
            Self::Rectangle(rect) | Self::Ellipse(rect) => corners(*rect).into(),
        }
    }

    pub fn outline(&self) -> Vec<Point> {
        let Self::Ellipse(rect) = self else { return self.handles() };
        let ([x, y], [a, b]) = centre_and_radii(*rect);
        (0..96)
            .map(|step| (f64::from(step) / 96.0 * TAU).sin_cos())
            .map(|(sin, cos)| [x + a * cos, y + b * sin])
            .collect()
    }

    /// The smallest rectangle of whole pixels that two opposite corners give, at least 1 × 1, inside `image`.
    pub fn between(a: Point, b: Point, image: Rect) -> Rect {
        let side = |axis: usize, length: usize| {
            let start = (a[axis].min(b[axis]).round() as usize).min(length - 1);
            (start, (a[axis].max(b[axis]).round() as usize).clamp(start + 1, length) - start)
        };
        let ((x, width), (y, height)) = (side(0, image.width), side(1, image.height));
        Rect::new(x, y, width, height)
    }

    pub fn with_handle_at(&self, handle: usize, to: Point, image: Rect) -> Self {
        let stretched = |rect: &Rect| Self::between(corners(*rect)[(handle + 2) % 4], to, image);
        match self {
            Self::Rectangle(rect) => Self::Rectangle(stretched(rect)),
            Self::Ellipse(rect) => Self::Ellipse(stretched(rect)),
            Self::Polygon(points) => Self::Polygon(
                points.iter().enumerate().map(|(index, &point)| if index == handle { to } else { point }).collect(),
            ),
        }
    }

    /// Moved by whole pixels, as far as `image` allows.
    pub fn moved(&self, by: Point, image: Rect) -> Self {
        let from = self.bounds();
        let shift = |start: usize, by: f64, room: usize| ((start as f64 + by).round() as usize).min(room);
        let x = shift(from.x, by[0], image.width.saturating_sub(from.width));
        let y = shift(from.y, by[1], image.height.saturating_sub(from.height));
        match self {
            Self::Rectangle(_) => Self::Rectangle(Rect { x, y, ..from }),
            Self::Ellipse(_) => Self::Ellipse(Rect { x, y, ..from }),
            Self::Polygon(points) => {
                let (right, down) = (x as f64 - from.x as f64, y as f64 - from.y as f64);
                Self::Polygon(points.iter().map(|[x, y]| [x + right, y + down]).collect())
            }
        }
    }

    pub fn contains(&self, [x, y]: Point) -> bool {
        x >= 0.0 && y >= 0.0 && self.spans(y as usize).iter().any(|span| span.contains(&(x as usize)))
    }

    /// The pixels of an image of this size that are inside, and that `also` keeps.
    pub fn mask(&self, width: usize, height: usize, also: Option<&Mask>) -> Mask {
        let (mut mask, bounds) = (Mask::empty(width, height), self.bounds());
        for y in bounds.y..bounds.y + bounds.height {
            for span in self.spans(y) {
                match also {
                    None => mask.keep_span(y, span),
                    Some(also) => span.filter(|&x| also.keeps(x, y)).for_each(|x| mask.keep_span(y, x..x + 1)),
                }
            }
        }
        mask
    }

    /// The columns of one row that are inside.
    fn spans(&self, row: usize) -> Vec<Range<usize>> {
        let y = row as f64 + 0.5;
        let mut crossings: Vec<f64> = match self {
            Self::Ellipse(rect) => {
                let ([x, middle], [a, b]) = centre_and_radii(*rect);
                let reach = a * (1.0 - ((y - middle) / b).powi(2)).sqrt();
                if reach.is_nan() { Vec::new() } else { vec![x - reach, x + reach] }
            }
            _ => {
                let points = self.handles();
                let sides =
                    points.iter().zip(points.iter().cycle().skip(1)).filter(|(a, b)| (a[1] <= y) != (b[1] <= y));
                sides.map(|(a, b)| a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])).collect()
            }
        };
        crossings.sort_by(f64::total_cmp);
        let first_centre_from = |x: f64| (x - 0.5).ceil() as usize;
        crossings
            .as_chunks()
            .0
            .iter()
            .map(|&[enter, leave]| first_centre_from(enter)..first_centre_from(leave))
            .collect()
    }
}

fn corners(rect: Rect) -> [Point; 4] {
    let [left, top] = [rect.x as f64, rect.y as f64];
    let [right, bottom] = [left + rect.width as f64, top + rect.height as f64];
    [[left, top], [right, top], [right, bottom], [left, bottom]]
}

fn centre_and_radii(rect: Rect) -> (Point, [f64; 2]) {
    let [a, b] = [rect.width as f64 / 2.0, rect.height as f64 / 2.0];
    ([rect.x as f64 + a, rect.y as f64 + b], [a, b])
}
