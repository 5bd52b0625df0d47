//! Draws, moves and reshapes the region on the image.

use eframe::egui::{
    CursorIcon, Key, Painter, PointerButton, Pos2, Rect, Response, Shape, Stroke, StrokeKind, Ui, Vec2,
};

use crate::gui::model::{Point, Region};
use crate::gui::picture::Transform;
use crate::gui::theme::Palette;
use crate::gui::widgets::working_position;

/// How near to a handle the pointer must be, and how far apart the corners of a freehand line are.
const REACH: f32 = 8.0;

/// A polygon with more corners than this was drawn freehand, and has no handles.
const MOST_HANDLES: usize = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    Pan,
    #[default]
    Rectangle,
    Ellipse,
    Polygon,
}

#[derive(Default)]
pub struct RegionEditor {
    pub tool: Tool,
    /// The corners of a polygon that is not closed yet.
    pub corners: Vec<Point>,
    drag: Option<Drag>,
}

/// Each keeps the region as it was when the drag began.
enum Drag {
    New(Point),
    Move(Region, Point),
    Reshape(Region, usize),
    Freehand,
}

impl RegionEditor {
    pub fn interact(&mut self, ui: &Ui, response: &Response, transform: &Transform, region: &mut Option<Region>) {
        let Some(pointer) = working_position(response).or(response.hover_pos()) else {
            return self.close_on_enter(ui);
        };
        if response.drag_started_by(PointerButton::Primary) {
            let start = ui.input(|input| input.pointer.press_origin()).unwrap_or(pointer);
            self.drag = Some(self.drag_from(start, transform, region.as_ref()));
            if matches!(self.drag, Some(Drag::Freehand)) {
                self.corners.push(transform.to_stored_inside(start));
            }
        }
        let point = transform.to_stored_inside(pointer);
        match &self.drag {
            Some(Drag::New(start)) => {
                let shape = if self.tool == Tool::Ellipse { Region::Ellipse } else { Region::Rectangle };
                *region = Some(shape(Region::between(*start, point, transform.image)));
            }
            Some(Drag::Move(from, start)) => {
                let [x, y] = transform.to_stored(pointer);
                *region = Some(from.moved([x - start[0], y - start[1]], transform.image));
            }
            Some(Drag::Reshape(from, handle)) => *region = Some(from.with_handle_at(*handle, point, transform.image)),
            Some(Drag::Freehand) => self.add_corner(pointer, transform, region),
            None if response.clicked() => self.click(pointer, response.double_clicked(), transform, region),
            None => ui.set_cursor_icon(match self.drag_from(pointer, transform, region.as_ref()) {
                Drag::Move(..) => CursorIcon::Move,
                Drag::Reshape(..) => CursorIcon::Grab,
                _ => CursorIcon::Crosshair,
            }),
        }
        if !response.dragged() && matches!(self.drag.take(), Some(Drag::Freehand)) {
            self.corners.clear();
        }
        self.close_on_enter(ui);
    }

    fn close_on_enter(&mut self, ui: &Ui) {
        if ui.input(|input| input.key_pressed(Key::Enter)) {
            self.corners.clear();
        }
    }

    fn drag_from(&self, start: Pos2, transform: &Transform, region: Option<&Region>) -> Drag {
        let region = region.filter(|_| self.corners.is_empty());
        let is_near = |handle: &Point| transform.to_screen(*handle).distance(start) <= REACH;
        match region.map(|region| (region, handles(region).iter().position(is_near))) {
            Some((region, Some(handle))) => Drag::Reshape(region.clone(), handle),
            Some((region, None)) if region.contains(transform.to_stored(start)) => {
                Drag::Move(region.clone(), transform.to_stored(start))
            }
            _ if self.tool == Tool::Polygon => Drag::Freehand,
            _ => Drag::New(transform.to_stored_inside(start)),
        }
    }

    fn click(&mut self, pointer: Pos2, is_double: bool, transform: &Transform, region: &mut Option<Region>) {
        let is_near = |corner: Option<&Point>| {
            corner.is_some_and(|&corner| transform.to_screen(corner).distance(pointer) <= REACH)
        };
        if self.corners.len() >= 3 && (is_near(self.corners.first()) || is_double && is_near(self.corners.last())) {
            return self.corners.clear();
        }
        match self.drag_from(pointer, transform, region.as_ref()) {
            Drag::Freehand => self.add_corner(pointer, transform, region),
            Drag::New(_) => *region = None,
            Drag::Move(..) | Drag::Reshape(..) => {}
        }
    }

    fn add_corner(&mut self, pointer: Pos2, transform: &Transform, region: &mut Option<Region>) {
        if self.corners.last().is_none_or(|&last| transform.to_screen(last).distance(pointer) > REACH / 2.0) {
            self.corners.push(transform.to_stored_inside(pointer));
        }
        *region = (self.corners.len() >= 3).then(|| Region::Polygon(self.corners.clone()));
    }

    pub fn paint(&self, painter: &Painter, transform: &Transform, region: Option<&Region>, pointer: Option<Pos2>) {
        let palette = Palette::of(painter.ctx());
        let on_screen = |points: &[Point]| points.iter().map(|&point| transform.to_screen(point)).collect::<Vec<_>>();
        let (outline, handles) = match region {
            Some(region) if self.corners.is_empty() => (on_screen(&region.outline()), on_screen(&handles(region))),
            _ if self.corners.is_empty() => return,
            _ => (on_screen(&self.corners).into_iter().chain(pointer).collect(), on_screen(&self.corners[..1])),
        };
        for stroke in [Stroke::new(3.0, palette.ink_shadow), Stroke::new(1.2, palette.ink)] {
            painter.extend(
                outline
                    .iter()
                    .zip(outline.iter().cycle().skip(1))
                    .map(|(&from, &to)| Shape::line_segment([from, to], stroke)),
            );
        }
        for handle in handles {
            let square = Rect::from_center_size(handle, Vec2::splat(6.0));
            painter.rect(square, 1.0, palette.ink, (1.0, palette.ink_shadow), StrokeKind::Outside);
        }
    }
}

fn handles(region: &Region) -> Vec<Point> {
    Some(region.handles()).filter(|handles| handles.len() <= MOST_HANDLES).unwrap_or_default()
}
