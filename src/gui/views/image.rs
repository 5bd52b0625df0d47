//! The image: zooming, panning, and the values under the pointer.

use eframe::egui::epaint::Vertex;
use eframe::egui::text::LayoutJob;
use eframe::egui::{
    Align, Align2, Color32, CursorIcon, FontId, Frame, Label, Layout, Margin, Mesh, Painter, PointerButton, Rect,
    Response, Role, Sense, StrokeKind, TextFormat, Ui, UiBuilder, Vec2, WidgetInfo, pos2,
};

use super::display_menu::display_menu;
use super::region_editor::RegionEditor;
use super::{Commands, MOST_LISTED, Tool};
use crate::gui::command::Command;
use crate::gui::format;
use crate::gui::model::{Document, Page, Region};
use crate::gui::picture::{Framing, Picture, Transform};
use crate::gui::theme::Palette;
use crate::gui::widgets::zoom_factor;
use crate::request::{Channel, Signal};

/// From this many points a pixel on, each shows its values.
const SCALE_FOR_VALUES: f64 = 44.0;

#[derive(Default)]
pub struct ImageView {
    editor: RegionEditor,
    /// What the latest frame showed.
    pub transform: Option<Transform>,
    pub framing: Option<Framing>,
    pub hovered: Option<[usize; 2]>,
}

impl ImageView {
    pub fn set_tool(&mut self, tool: Tool) {
        self.editor.tool = tool;
        self.abandon_polygon();
    }

    /// Whether one was being drawn.
    pub fn abandon_polygon(&mut self) -> bool {
        !std::mem::take(&mut self.editor.corners).is_empty()
    }

    pub fn ui(&mut self, ui: &mut Ui, document: &mut Document, commands: &mut Commands<'_>) {
        let Some(page) = document.page().cloned() else { return };
        Frame::NONE.inner_margin(Margin { left: 10, right: 10, top: 6, bottom: 0 }).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| self.toolbar(ui, &page, document, commands));
        });
        self.picture(ui, document);
    }

    /// The image with no toolbar.
    pub fn picture(&mut self, ui: &mut Ui, document: &mut Document) {
        let Some(page) = document.page().cloned() else { return };
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::click_and_drag());
        response
            .widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("Picture of {}", document.input.name())));
        let mut transform = document.viewport.transform(response.rect, &page.info);
        if let Some((factor, shift)) = self.movement(ui, &response) {
            document.viewport =
                transform.changed(factor, response.hover_pos().unwrap_or(response.rect.center()), shift);
            transform = document.viewport.transform(response.rect, &page.info);
        } else if self.editor.tool != Tool::Pan && !ui.input(|input| input.key_down(eframe::egui::Key::Space)) {
            self.editor.interact(ui, &response, &transform, &mut document.choices.region);
        }
        self.transform = Some(transform);
        self.framing = transform.framing(ui.pixels_per_point(), ui.input(|input| input.max_texture_side));
        let hovered = response.hover_pos().and_then(|pointer| transform.pixel_at(pointer));
        // The plot, which marks this pixel's bin, has been drawn already.
        if std::mem::replace(&mut self.hovered, hovered) != hovered {
            ui.request_repaint();
        }

        painter.rect_filled(response.rect, 0.0, Palette::of(ui).stage);
        if let Some(picture) = document.answers.picture.answer() {
            paint_picture(&painter, &transform, picture);
            paint_values(&painter, &transform, picture, document.choices.display.bands_of(&page.info));
        }
        if let Some([x, y]) = hovered.filter(|_| transform.scale >= 6.0) {
            let square = transform.screen_rect(crate::image::Rect::new(x, y, 1, 1));
            painter.rect_stroke(square, 0.0, (1.0, Palette::of(ui).lit), StrokeKind::Inside);
        }
        self.editor.paint(&painter, &transform, document.choices.region.as_ref(), response.hover_pos());
        let values = hovered.map(|pixel| (None, readout(pixel, &page, document)));
        overlay(ui, response.rect, Layout::top_down(Align::Min), values);
        overlay(ui, response.rect, Layout::bottom_up(Align::Min), clipping(document, Palette::of(ui)));
    }

    fn toolbar(&self, ui: &mut Ui, page: &Page, document: &mut Document, commands: &mut Commands<'_>) {
        ui.spacing_mut().item_spacing.x = 3.0;
        for tool in [Tool::Pan, Tool::Rectangle, Tool::Ellipse, Tool::Polygon] {
            commands.toggle(ui, Command::Tool(tool), tool == self.editor.tool);
        }
        ui.separator();
        display_menu(ui, &page.info, &mut document.choices.display);
        commands.toggle(ui, Command::ToggleClipped, document.choices.show_clipped);
        if ui.available_size_before_wrap().x < 75.0 {
            return;
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            commands.labelled(ui, Command::ActualSize, "1:1");
            commands.labelled(ui, Command::FitImage, "Fit");
            if let Some(transform) = self.transform.filter(|_| ui.available_width() > 50.0) {
                ui.weak(format!(
                    "{}% ",
                    format::rounded(transform.scale * f64::from(ui.pixels_per_point()) * 100.0, 2)
                ));
            }
        });
    }

    /// The zoom factor and the shift that the user asks for in this frame, if any.
    fn movement(&self, ui: &Ui, response: &Response) -> Option<(f64, Vec2)> {
        let pans = self.editor.tool == Tool::Pan || ui.input(|input| input.key_down(eframe::egui::Key::Space));
        if response.dragged() && (pans || !response.dragged_by(PointerButton::Primary)) {
            ui.set_cursor_icon(CursorIcon::Grabbing);
            return Some((1.0, response.drag_delta()));
        }
        Some((zoom_factor(ui), Vec2::ZERO)).filter(|(factor, _)| response.hovered() && *factor != 1.0)
    }
}

fn paint_picture(painter: &Painter, transform: &Transform, picture: &Picture) {
    let mut mesh = Mesh::with_texture(picture.texture.id());
    let corners =
        Region::Rectangle(picture.area).handles().into_iter().zip([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]);
    let color = Color32::WHITE;
    mesh.vertices.extend(corners.map(|(corner, (u, v))| Vertex {
        pos: transform.to_screen(corner),
        uv: pos2(u, v),
        color,
    }));
    mesh.indices.extend([0, 1, 2, 0, 2, 3]);
    painter.with_clip_rect(transform.screen_rect(transform.image)).add(mesh);
}

fn paint_values(painter: &Painter, transform: &Transform, picture: &Picture, bands: [usize; 3]) {
    let Some(area) = transform.visible(1).filter(|_| transform.scale >= SCALE_FOR_VALUES) else { return };
    let (palette, mut bands) = (Palette::of(painter.ctx()), bands.to_vec());
    bands.sort_unstable();
    bands.dedup();
    let (seen, line) = (transform.screen_rect(area), (1.0, palette.checker[1].gamma_multiply(0.25)));
    let side = transform.scale as f32;
    for step in 1..area.width.max(area.height) {
        let (painter, corner) = (painter.with_clip_rect(seen), seen.min + Vec2::splat(step as f32 * side));
        painter.vline(corner.x, seen.y_range(), line);
        painter.hline(seen.x_range(), corner.y, line);
    }
    for (x, y) in (area.y..area.y + area.height).flat_map(|y| (area.x..area.x + area.width).map(move |x| (x, y))) {
        let values = bands.iter().filter_map(|&band| picture.patch.value([x, y], Signal::Stored(band)));
        let lines: Vec<_> = values.map(format::number).collect();
        if lines.iter().all(|line| line.len() as f64 * 6.2 < transform.scale) {
            let is_light = picture.colour_of([x, y]).is_some_and(|colour| colour.intensity() > 0.55);
            let (middle, ink) = (
                transform.to_screen([x as f64 + 0.5, y as f64 + 0.5]),
                if is_light { palette.ink_shadow } else { palette.ink },
            );
            painter.text(middle, Align2::CENTER_CENTER, lines.join("\n"), FontId::proportional(11.0), ink);
        }
    }
}

/// The pixel's stored values: of all stored channels if they are few, and of those on the plot.
fn readout([x, y]: [usize; 2], page: &Page, document: &Document) -> String {
    let stored = Channel::available(&page.info).into_iter().take(page.info.channels.len());
    let mut channels: Vec<_> = stored.filter(|_| page.info.channels.len() <= MOST_LISTED).collect();
    for plotted in document.measurement().iter().flat_map(|measurement| &measurement.channels) {
        if channels.iter().all(|listed| listed.signal != plotted.signal) {
            channels.push(plotted.clone());
        }
    }
    let values = channels.iter().take(MOST_LISTED + 1).filter_map(|channel| {
        let value = document.value_at([x, y], channel.signal)?;
        let physical = channel
            .calibration
            .as_ref()
            .map(|calibration| format!(" ({})", format::calibrated(value.to_f64(), calibration)));
        Some(format!("{} = {value}{}", channel.name, physical.unwrap_or_default()))
    });
    match values.collect::<Vec<_>>().join(", ") {
        values if values.is_empty() => format!("x {x}, y {y}: zoom in for its values"),
        values => format!("x {x}, y {y}: {values}"),
    }
}

/// The high end first, each with the colour of its marks.
fn clipping(document: &Document, palette: Palette) -> Vec<(Option<Color32>, String)> {
    let Some((measurement, (limits, counted))) =
        document.measurement().and_then(|measurement| Some((measurement, measurement.clipped.as_ref()?)))
    else {
        return Vec::new();
    };
    let line = |start: String, count: fn(&crate::Histogram) -> u64| {
        let channels = measurement
            .channels
            .iter()
            .zip(&counted.channels)
            .filter(|(channel, _)| channel.role != crate::image::Role::Alpha);
        let shares = channels
            .take(MOST_LISTED)
            .map(|(_, histogram)| format!("{} {}", histogram.name, format::part(count(histogram), histogram)));
        format!("{start}: {}", shares.collect::<Vec<_>>().join(", "))
    };
    vec![
        (
            Some(palette.clipped_high),
            line(format!("{} or more", format::number(limits.high)), |histogram| histogram.above),
        ),
        (
            Some(palette.clipped_low),
            line(format!("{} or less", format::number(limits.low)), |histogram| histogram.below),
        ),
    ]
}

/// Lines on dark plates, each perhaps after a dot of some colour.
fn overlay(ui: &mut Ui, frame: Rect, layout: Layout, lines: impl IntoIterator<Item = (Option<Color32>, String)>) {
    let palette = Palette::of(ui);
    let mut ui = ui.new_child(UiBuilder::new().max_rect(frame.shrink(6.0)).layout(layout));
    ui.spacing_mut().item_spacing.y = 2.0;
    for (dot, line) in lines {
        let mut text = LayoutJob::default();
        let indent = if dot.is_some() { 14.0 } else { 0.0 };
        text.append(&line, indent, TextFormat::simple(FontId::proportional(13.0), palette.ink));
        let plate = Frame::NONE.fill(palette.ink_shadow).corner_radius(4).inner_margin(Margin::symmetric(6, 3));
        let label = plate.show(&mut ui, |ui| ui.add(Label::new(text).wrap())).inner;
        if let Some(colour) = dot {
            ui.painter().circle_filled(label.rect.min + Vec2::new(4.5, 7.5), 4.5, colour);
        }
    }
}
