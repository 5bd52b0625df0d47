//! The plot on a page of its own, with a title, a legend and axes.

use eframe::egui::{Align2, Color32, Rect, Vec2, pos2, vec2};

use crate::gui::chart::{Drawing, Figure};

pub const SIZE: Vec2 = vec2(960.0, 540.0);

/// The pixels for each unit of [`SIZE`] in a PNG, and the fineness of the steps in an SVG.
pub const SCALE: f32 = 2.0;

/// `pins` names the pinned histograms, in order.
pub fn draw(figure: &Figure<'_>, title: &str, caption: &str, pins: &[String]) -> Drawing {
    let (palette, mut page) = (figure.palette, Drawing::default());
    let frame = Rect::from_min_max(pos2(70.0, 70.0), pos2(SIZE.x - 24.0, SIZE.y - 50.0));
    let upright = |x: f32| Rect::from_x_y_ranges(x.round()..=x.round() + 1.0, frame.y_range());
    let level = |y: f32| Rect::from_x_y_ranges(frame.x_range(), y.round()..=y.round() + 1.0);
    page.block(Rect::from_min_size(pos2(0.0, 0.0), SIZE), palette.canvas);
    for tick in figure.x_ticks(frame.width()) {
        let x = frame.left() + tick.place as f32 * frame.width();
        page.block(upright(x), palette.grid);
        page.text(pos2(x, frame.bottom() + 6.0), Align2::CENTER_TOP, tick.label, palette.text);
    }
    for tick in figure.calibrated_ticks(frame.width()) {
        let x = frame.left() + tick.place as f32 * frame.width();
        page.text(pos2(x, frame.top() - 4.0), Align2::CENTER_BOTTOM, tick.label, palette.weak);
    }
    for tick in figure.y_ticks(frame.height()) {
        let y = frame.bottom() - tick.place as f32 * frame.height();
        page.block(level(y), palette.grid);
        page.text(pos2(frame.left() - 8.0, y), Align2::RIGHT_CENTER, tick.label, palette.text);
    }
    let plot = figure.draw(frame, 1.0 / SCALE);
    page.blocks.extend(plot.blocks);
    page.texts.extend(plot.texts);
    page.block(upright(frame.left() - 1.0), palette.weak);
    page.block(level(frame.bottom()), palette.weak);
    page.text(pos2(frame.left(), 12.0), Align2::LEFT_TOP, title, palette.strong);
    page.text(pos2(frame.left() - 8.0, 32.0), Align2::RIGHT_TOP, figure.chart.options.mode.name(), palette.weak);
    page.text(
        pos2(frame.center().x, SIZE.y - 8.0),
        Align2::CENTER_BOTTOM,
        format!("Stored value: {caption}"),
        palette.weak,
    );

    let channels = figure.channels.iter().map(|channel| (channel.name.as_str(), palette.channel(channel)));
    let pins = pins.iter().enumerate().map(|(index, name)| (name.as_str(), palette.pin(index, None)));
    draw_legend(channels.chain(pins), frame, palette.text, &mut page);
    page
}

fn draw_legend<'a>(entries: impl Iterator<Item = (&'a str, Color32)>, frame: Rect, ink: Color32, page: &mut Drawing) {
    let mut x = frame.left();
    for (name, colour) in entries {
        page.block(Rect::from_min_size(pos2(x, 37.0), vec2(12.0, 4.0)), colour);
        page.text(pos2(x + 16.0, 32.0), Align2::LEFT_TOP, name, ink);
        x += 34.0 + name.chars().count() as f32 * Drawing::TEXT_SIZE * 0.55;
    }
}
