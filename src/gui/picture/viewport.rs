//! Which part of the image is where on screen.

use eframe::egui::{self, Pos2, Vec2, pos2};

use crate::gui::model::Point;
use crate::image::{ImageInfo, Orientation, Rect};

/// The largest that a pixel is drawn, in points.
const LARGEST_SCALE: f64 = 160.0;

/// A picture covers whole blocks of this many texture pixels, so that a small move needs no new one.
const BLOCK: usize = 128;

/// The point of the upright image that is in the middle, and the points for each pixel. `None` fits the image.
#[derive(Clone, Copy, Default)]
pub struct Viewport(Option<(Point, f64)>);

/// What a picture should cover, and how coarsely.
#[derive(Clone, Copy, PartialEq)]
pub struct Framing {
    pub area: Rect,
    /// The stored pixels along each side of a texture pixel.
    pub step: usize,
    /// Whether single pixels are large enough to be drawn as squares.
    pub is_magnified: bool,
}

/// Between the stored pixel grid and the screen.
#[derive(Clone, Copy)]
pub struct Transform {
    pub frame: egui::Rect,
    pub scale: f64,
    pub image: Rect,
    centre: Point,
    orientation: Orientation,
}

impl Viewport {
    pub fn transform(self, frame: egui::Rect, info: &ImageInfo) -> Transform {
        let fitted =
            Transform { frame, scale: 1.0, image: info.bounds(), centre: [0.0; 2], orientation: info.orientation };
        let (centre, scale) = self.0.unwrap_or((fitted.upright_size().map(|side| side / 2.0), fitted.fitting_scale()));
        Transform { centre, scale, ..fitted }
    }
}

impl Transform {
    fn upright_size(&self) -> Point {
        self.transposed([self.image.width as f64, self.image.height as f64])
    }

    fn fitting_scale(&self) -> f64 {
        let ([width, height], room) =
            (self.upright_size(), (self.frame.size() - Vec2::splat(12.0)).max(Vec2::splat(1.0)));
        (f64::from(room.x) / width).min(f64::from(room.y) / height).min(LARGEST_SCALE)
    }

    fn transposed(&self, [x, y]: Point) -> Point {
        if self.orientation.transpose { [y, x] } else { [x, y] }
    }

    fn mirrored(&self, [x, y]: Point) -> Point {
        let [width, height] = self.upright_size();
        [if self.orientation.flip_x { width - x } else { x }, if self.orientation.flip_y { height - y } else { y }]
    }

    fn upright_at(&self, position: Pos2) -> Point {
        let from_middle = position - self.frame.center();
        [0, 1].map(|axis| self.centre[axis] + f64::from(from_middle[axis]) / self.scale)
    }

    pub fn to_screen(self, stored: Point) -> Pos2 {
        let upright = self.mirrored(self.transposed(stored));
        let [x, y] = [0, 1].map(|axis| ((upright[axis] - self.centre[axis]) * self.scale) as f32);
        pos2(x, y) + self.frame.center().to_vec2()
    }

    pub fn to_stored(self, position: Pos2) -> Point {
        self.transposed(self.mirrored(self.upright_at(position)))
    }

    /// The nearest point of the image.
    pub fn to_stored_inside(self, position: Pos2) -> Point {
        let [x, y] = self.to_stored(position);
        [x.clamp(0.0, self.image.width as f64), y.clamp(0.0, self.image.height as f64)]
    }

    pub fn pixel_at(&self, position: Pos2) -> Option<[usize; 2]> {
        let [x, y] = self.to_stored(position);
        ((0.0..self.image.width as f64).contains(&x) && (0.0..self.image.height as f64).contains(&y))
            .then_some([x as usize, y as usize])
    }

    pub fn screen_rect(&self, area: Rect) -> egui::Rect {
        let [left, top, right, bottom] =
            [area.x, area.y, area.x + area.width, area.y + area.height].map(|side| side as f64);
        egui::Rect::from_two_pos(self.to_screen([left, top]), self.to_screen([right, bottom]))
    }

    /// Magnified by `factor` about `anchor`, and then moved by `shift`.
    pub fn changed(&self, factor: f64, anchor: Pos2, shift: Vec2) -> Viewport {
        let scale = (self.scale * factor).clamp((self.fitting_scale() / 2.0).min(0.5), LARGEST_SCALE);
        let (fixed, size, from_middle) =
            (self.upright_at(anchor), self.upright_size(), anchor + shift - self.frame.center());
        Viewport(Some((
            [0, 1].map(|axis| (fixed[axis] - f64::from(from_middle[axis]) / scale).clamp(0.0, size[axis])),
            scale,
        )))
    }

    /// The pixels in view, reaching out to whole multiples of `block`.
    pub fn visible(&self, block: usize) -> Option<Rect> {
        let (a, b) = (self.to_stored(self.frame.min), self.to_stored(self.frame.max));
        let [x, y] = [0, 1].map(|axis| a[axis].min(b[axis]) as usize / block * block);
        let [right, bottom] = [0, 1].map(|axis| (a[axis].max(b[axis]).ceil() as usize).next_multiple_of(block));
        Rect::new(x, y, right - x, bottom - y).intersect(self.image)
    }

    pub fn framing(&self, pixels_per_point: f32, longest_texture: usize) -> Option<Framing> {
        let (scale, seen) = (self.scale * f64::from(pixels_per_point), self.visible(1)?);
        let fitting = seen.width.max(seen.height).div_ceil(longest_texture.saturating_sub(3 * BLOCK).max(BLOCK));
        let step = ((1.0 / scale).round() as usize).max(fitting);
        Some(Framing { area: self.visible(BLOCK * step)?, step, is_magnified: scale >= 2.0 })
    }
}
