//! What the mouse and the keys do.

use eframe::egui::{Context, Grid, Id, Modal, Ui};

use crate::gui::command::SHORTCUTS;
use crate::gui::widgets::heading;

const MOUSE: [(&str, &str); 11] = [
    ("Wheel or pinch", "Zoom the image or the plot"),
    ("Right or middle drag", "Pan the image or the plot"),
    ("Drag on the image", "Draw a region"),
    ("Drag a region", "Move it, or reshape it by a handle"),
    ("Click beside a region", "Clear it"),
    ("Clicks with Polygon", "Add corners; Enter closes it"),
    ("Drag across the plot", "Light up those pixels"),
    ("Drag a grip on the plot", "Move an end of the range"),
    ("Double-click the plot", "Reset its zoom"),
    ("Up and Down", "Step through a folder's table"),
    ("Double-click a row", "Show that image large"),
];

/// Whether it stays open.
pub fn help(ctx: &Context) -> bool {
    let keys: Vec<_> =
        SHORTCUTS.iter().filter_map(|&(.., command)| Some((command.shortcut_text(ctx)?, command.label()))).collect();
    let modal = Modal::new(Id::unique("help")).show(ctx, |ui| {
        heading(ui, concat!("Histoscope ", env!("CARGO_PKG_VERSION")));
        ui.horizontal_top(|ui| {
            list(ui, &MOUSE);
            keys.chunks(keys.len().div_ceil(2)).for_each(|keys| list(ui, keys));
        });
        ui.button("Close").clicked()
    });
    !modal.inner && !modal.should_close()
}

fn list(ui: &mut Ui, lines: &[(impl AsRef<str>, &str)]) {
    Grid::new(lines[0].1).show(ui, |ui| {
        for (input, effect) in lines {
            ui.weak(input.as_ref());
            ui.label(*effect);
            ui.end_row();
        }
    });
    ui.add_space(12.0);
}
