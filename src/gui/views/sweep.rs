//! A sweep as a line for each strategy.

use eframe::egui::{RichText, Ui};
use egui_plot::{Corner, GridMark, Legend, Line, LineStyle, Plot, PlotPoint, Points};

use crate::bench::{Entry, Sweep};
use crate::gui::format;
use crate::gui::theme::Palette;
use crate::gui::work::SweepPoint;
use crate::{Backend, Device, Strategy};

pub fn sweep(ui: &mut Ui, kind: Sweep, points: &[SweepPoint]) {
    let palette = Palette::of(ui);
    let entries =
        || points.iter().enumerate().flat_map(|(index, point)| point.entries.iter().map(move |entry| (index, entry)));
    let mut entrants: Vec<(Device, Strategy)> = Vec::new();
    for (_, entry) in entries() {
        if !entrants.contains(&(entry.device, entry.strategy)) {
            entrants.push((entry.device, entry.strategy));
        }
    }
    match entries().filter(|(_, entry)| !entry.matches).count() {
        0 => ui.weak(format!(
            "Counting speed over {}: all {} results equal the reference.",
            kind.name(),
            entries().count()
        )),
        wrong => ui.label(
            RichText::new(format!("{wrong} results differ from the reference, and are left out.")).color(palette.error),
        ),
    };
    if entrants.iter().any(|entrant| entrant.0 != Device::Cpu) {
        ui.weak("Solid lines are CUDA's, dotted ones wgpu's and dashed ones the CPU's. Click a name to hide its line.");
    }
    let name_at = |x: f64| points.get(x.round() as usize).map_or("", |point| &point.name);
    let speed = |y: f64| format::rounded(10f64.powf(y), 3);
    let last = points.len() as f64 - 1.0;
    Plot::new(("sweep", kind.name()))
        .legend(Legend::default().position(Corner::RightTop))
        .allow_zoom(false)
        .allow_drag(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .include_x(-0.15)
        // The legend has room beside the last point.
        .include_x(last + (last * 0.3).max(1.0))
        .y_axis_label("GB/s")
        .grid_color(palette.line)
        .x_grid_spacer(|_| (0..points.len()).map(|index| GridMark { value: index as f64, step_size: 2.0 }).collect())
        .y_grid_spacer(|input| {
            let decades = input.bounds.0.floor() as i32..=input.bounds.1.ceil() as i32;
            let values = decades.flat_map(|decade| [1f64, 2.0, 5.0].map(|factor| f64::from(decade) + factor.log10()));
            let values = values.filter(|value| (input.bounds.0..=input.bounds.1).contains(value));
            values.map(|value| GridMark { value, step_size: input.bounds.1 - input.bounds.0 }).collect()
        })
        .x_axis_formatter(|mark, _| name_at(mark.value).into())
        .y_axis_formatter(|mark, _| speed(mark.value))
        .label_formatter(|hover| match hover {
            egui_plot::HoverPosition::NearDataPoint { plot_name, position: PlotPoint { x, y }, .. } => {
                Some(format!("{plot_name}\n{}: {} GB/s", name_at(*x), speed(*y)))
            }
            _ => None,
        })
        .show(ui, |plot| {
            for &(device, strategy) in &entrants {
                let is_own = |entry: &Entry| {
                    (entry.device, entry.strategy) == (device, strategy) && entry.matches && entry.gb_per_s > 0.0
                };
                let own: Vec<_> = entries()
                    .filter(|(_, entry)| is_own(entry))
                    .map(|(x, entry)| [x as f64, entry.gb_per_s.log10()])
                    .collect();
                let place = device.backend().and_then(|backend| Strategy::on(backend).position(|own| own == strategy));
                let (name, colour) = (format!("{device} {strategy}"), palette.strategy(place.unwrap_or(0)));
                let style = match device.backend() {
                    Some(Backend::Cuda) => LineStyle::Solid,
                    Some(Backend::Cpu) => LineStyle::dashed_loose(),
                    _ => LineStyle::dotted_dense(),
                };
                plot.line(Line::new(&name, own.clone()).color(colour).style(style).width(1.6));
                plot.points(Points::new(name, own).color(colour).radius(3.0));
            }
        });
}
