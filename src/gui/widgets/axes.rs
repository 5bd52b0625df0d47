//! An empty plot with given ticks, for a view to draw into.

use eframe::egui::{FontId, Rect, Response, Role, Ui, WidgetInfo, emath::GuiRounding};
use egui_plot::{AxisHints, GridMark, Plot, PlotBounds, VPlacement};

use crate::gui::chart::{Drawing, Tick};
use crate::gui::theme::Palette;

pub struct Axes<'a> {
    pub name: &'a str,
    pub across: Vec<Tick>,
    /// Other labels for the same places as `across`, or none.
    pub along_top: Vec<Tick>,
    pub up: Vec<Tick>,
}

impl Axes<'_> {
    /// It fills the space that is left, and gives the frame to draw in, on whole pixels.
    pub fn show(&self, ui: &mut Ui) -> (Response, Rect) {
        let palette = Palette::of(ui);
        let marks = |ticks: &[Tick]| ticks.iter().map(|tick| GridMark { value: tick.place, step_size: 1.0 }).collect();
        let mut across = vec![labelled(AxisHints::new_x(), &self.across, palette)];
        if !self.along_top.is_empty() {
            across.push(labelled(AxisHints::new_x().placement(VPlacement::Top), &self.along_top, palette));
        }
        let shown = Plot::new(self.name)
            .custom_x_axes(across)
            .custom_y_axes(vec![labelled(AxisHints::new_y().min_thickness(46.0), &self.up, palette)])
            .x_grid_spacer(|_| marks(&self.across))
            .y_grid_spacer(|_| marks(&self.up))
            .grid_color(palette.grid)
            .grid_spacing(0.0..=1.0)
            .allow_zoom(false)
            .allow_drag(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .allow_axis_zoom_drag(false)
            .allow_double_click_reset(false)
            .show_x(false)
            .show_y(false)
            .show(ui, |plot| plot.set_plot_bounds(PlotBounds::from_min_max([0.0; 2], [1.0; 2])));
        shown.response.widget_info(|| WidgetInfo::labeled(Role::Figure, true, self.name));
        (shown.response, shown.transform.frame().round_to_pixels(ui.pixels_per_point()))
    }
}

fn labelled<'a>(axis: AxisHints<'a>, ticks: &'a [Tick], palette: Palette) -> AxisHints<'a> {
    axis.formatter(|mark, _| {
        ticks.iter().find(|tick| tick.place == mark.value).map(|tick| tick.label.clone()).unwrap_or_default()
    })
    .label_spacing(0.0..=1.0)
    .tick_label_color(palette.weak)
    .tick_label_font(FontId::proportional(Drawing::TEXT_SIZE))
}
