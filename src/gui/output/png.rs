//! A drawing as pixels.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use eframe::egui::{Color32, ColorImage, FontDefinitions, FontFamily, Vec2, vec2};

use crate::gui::chart::{Drawing, Text};
use crate::image::{Image, ImageInfo, SampleType};
use crate::{Error, Result};

pub fn rasterise(drawing: &Drawing, size: Vec2, scale: f32) -> Result<Image> {
    let [width, height] = [size.x, size.y].map(|side| (side * scale) as usize);
    let mut canvas = ColorImage::filled([width, height], Color32::WHITE);
    let mut blend = |x: i64, y: i64, colour: Color32| {
        if (0..width as i64).contains(&x) && (0..height as i64).contains(&y) {
            let pixel = &mut canvas[(x as usize, y as usize)];
            *pixel = pixel.blend(colour);
        }
    };
    for &(rect, colour) in &drawing.blocks {
        let [left, top, right, bottom] =
            [rect.left(), rect.top(), rect.right(), rect.bottom()].map(|side| (side * scale).round() as i64);
        (top..bottom).for_each(|y| (left..right).for_each(|x| blend(x, y, colour)));
    }
    let fonts = FontDefinitions::default();
    let font = FontRef::try_from_slice(fonts.font_data[&fonts.families[&FontFamily::Proportional][0]].bytes())
        .map_err(|why| Error::Unsupported(format!("the window's font cannot be read: {why}")))?;
    let font = font.as_scaled(Drawing::TEXT_SIZE * 1.15 * scale);
    for Text { at, anchor, text, colour } in &drawing.texts {
        let advance = |c: char| font.h_advance(font.glyph_id(c));
        let mut pen = anchor.anchor_size(*at * scale, vec2(text.chars().map(advance).sum(), font.height())).min;
        for c in text.chars() {
            let glyph =
                font.glyph_id(c).with_scale_and_position(font.scale(), point(pen.x, (pen.y + font.ascent()).round()));
            if let Some(outline) = font.outline_glyph(glyph) {
                let corner = outline.px_bounds().min;
                outline.draw(|x, y, cover| {
                    blend(
                        corner.x as i64 + i64::from(x),
                        corner.y as i64 + i64::from(y),
                        colour.gamma_multiply(cover.clamp(0.0, 1.0).powf(0.75)),
                    );
                });
            }
            pen.x += advance(c);
        }
    }
    let samples = canvas.pixels().iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()]);
    Image::interleaved(ImageInfo::new(width, height, SampleType::U8, 3), samples.collect())
}
