//! Small parts that several views use.

mod axes;
mod field;

use eframe::egui::{
    Align, CollapsingHeader, Color32, Event, Label, Layout, Pos2, Rect, Response, RichText, Role, Sense, Shape, Stroke,
    Ui, Vec2, WidgetInfo, WidgetText, vec2,
};

pub use axes::Axes;
pub use field::Field;

use super::theme::Palette;

pub fn heading(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).strong().size(14.0));
}

pub fn section(ui: &mut Ui, title: &str, is_open: bool, contents: impl FnOnce(&mut Ui)) {
    ui.add_space(4.0);
    CollapsingHeader::new(RichText::new(title).strong().size(14.0)).default_open(is_open).show_unindented(ui, contents);
}

/// A row of a form: a label of fixed width, and then `contents`, which it names.
pub fn row<R>(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let row = ui.horizontal(|ui| {
        ui.allocate_ui_with_layout(vec2(62.0, 20.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(62.0);
            ui.weak(label);
        });
        ui.name_inputs(label, contents)
    });
    row.inner
}

pub fn swatch(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(9.0, 9.0), Sense::hover());
    ui.painter().rect_filled(rect, 2.0, colour);
}

/// A label in a given place, cut short if it must be.
pub fn cell(ui: &mut Ui, rect: Rect, align: Align, text: impl Into<WidgetText>) -> Response {
    let layout =
        if align == Align::Max { Layout::right_to_left(Align::Center) } else { Layout::left_to_right(Align::Center) };
    ui.new_child(eframe::egui::UiBuilder::new().max_rect(rect).layout(layout)).add(Label::new(text).truncate())
}

fn cross(ui: &Ui, rect: Rect, colour: Color32) {
    ui.painter().line_segment([rect.left_top(), rect.right_bottom()], Stroke::new(1.3, colour));
    ui.painter().line_segment([rect.right_top(), rect.left_bottom()], Stroke::new(1.3, colour));
}

/// A small cross. `name` says what clicking it does.
pub fn close_button(ui: &mut Ui, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(18.0), Sense::click());
    let colour = if response.hovered() || response.has_focus() {
        ui.visuals().strong_text_color()
    } else {
        ui.visuals().weak_text_color()
    };
    cross(ui, rect.shrink(5.5), colour);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    response.on_hover_text(name)
}

/// A tick or a cross, with its meaning in a word.
pub fn agreement(ui: &mut Ui, matches: bool) {
    let (palette, (rect, _)) = (Palette::of(ui), ui.allocate_exact_size(Vec2::splat(9.0), Sense::hover()));
    if matches {
        let points = [[0.0, 0.55], [0.35, 0.9], [1.0, 0.1]].map(|point| rect.lerp_inside(Vec2::from(point)));
        ui.painter().add(Shape::line(points.into(), Stroke::new(1.6, palette.good)));
        ui.colored_label(palette.good, "equal");
    } else {
        cross(ui, rect, palette.error);
        ui.colored_label(palette.error, "differs");
    }
}

/// The factor by which the wheel or a pinch magnifies in this frame.
pub fn zoom_factor(ui: &Ui) -> f64 {
    f64::from(ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 160.0).exp()))
}

/// Where the pointer works on a widget. In the frame that ends a drag or click, that is where the button
/// was let go, which the pointer may already have left.
pub fn working_position(response: &Response) -> Option<Pos2> {
    let release = |event: &Event| match *event {
        Event::PointerButton { pos, pressed: false, .. } => Some(pos),
        _ => None,
    };
    let latest = response.interact_pointer_pos()?;
    Some(response.ctx.input(|input| input.events.iter().find_map(release)).unwrap_or(latest))
}
