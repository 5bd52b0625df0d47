//! A drawing as SVG.

use std::io::{self, Write};

use eframe::egui::{Align, Color32, Vec2};

use crate::gui::chart::{Drawing, Text};

pub fn write(out: &mut impl Write, drawing: &Drawing, Vec2 { x: width, y: height }: Vec2) -> io::Result<()> {
    let size = Drawing::TEXT_SIZE;
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="{size}">"#
    )?;
    // Blocks of one colour are one path, so that no seam shows between them.
    for blocks in drawing.blocks.chunk_by(|a, b| a.1 == b.1) {
        write!(out, r#"<path {} d=""#, fill(blocks[0].1))?;
        blocks.iter().try_for_each(|(rect, _)| {
            write!(out, "M{} {}H{}V{}H{0}z", rect.left(), rect.top(), rect.right(), rect.bottom())
        })?;
        writeln!(out, r#""/>"#)?;
    }
    for Text { at, anchor, text, colour } in &drawing.texts {
        let side = match anchor.x() {
            Align::Min => "start",
            Align::Center => "middle",
            Align::Max => "end",
        };
        let baseline = at.y + size * (0.92 - 1.15 * anchor.y().to_factor());
        writeln!(
            out,
            r#"<text x="{:.1}" y="{baseline:.1}" text-anchor="{side}" {}>{}</text>"#,
            at.x,
            fill(*colour),
            escape(text)
        )?;
    }
    writeln!(out, "</svg>")
}

fn fill(colour: Color32) -> String {
    let [r, g, b, alpha] = colour.to_srgba_unmultiplied();
    format!(r##"fill="#{r:02x}{g:02x}{b:02x}" fill-opacity="{:.2}""##, f32::from(alpha) / 255.0)
}

/// XML has no way to write most control characters.
fn escape(text: &str) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_forbidden, "\u{fffd}")
}
