//! Upright rectangles and text: all that a histogram is drawn with, on screen and in files alike.

use eframe::egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect};

#[derive(Default)]
pub struct Drawing {
    pub blocks: Vec<(Rect, Color32)>,
    /// They lie over all blocks.
    pub texts: Vec<Text>,
}

pub struct Text {
    pub at: Pos2,
    pub anchor: Align2,
    pub text: String,
    pub colour: Color32,
}

impl Drawing {
    pub const TEXT_SIZE: f32 = 12.0;

    pub fn block(&mut self, rect: Rect, colour: Color32) {
        if rect.is_positive() {
            self.blocks.push((rect, colour));
        }
    }

    pub fn text(&mut self, at: Pos2, anchor: Align2, text: impl Into<String>, colour: Color32) {
        self.texts.push(Text { at, anchor, text: text.into(), colour });
    }

    /// A mesh has no soft edges, so neighbouring blocks meet without a seam.
    pub fn paint(self, painter: &Painter) {
        let mut mesh = Mesh::default();
        self.blocks.into_iter().for_each(|(rect, colour)| mesh.add_colored_rect(rect, colour));
        painter.add(mesh);
        for Text { at, anchor, text, colour } in self.texts {
            painter.text(at, anchor, text, FontId::proportional(Self::TEXT_SIZE), colour);
        }
    }
}
