//! Counts a waveform or a joint histogram, and shades it.

use eframe::egui::{Color32, ColorImage, Context, TextureHandle, TextureOptions};

use super::{Counter, Progress};
use crate::binning::Edges;
use crate::engine::{Plane, Strips};
use crate::gui::model::{Page, Same};
use crate::gui::theme::Palette;
use crate::image::Rect;
use crate::request::Channel;
use crate::{Device, Request, Result, Strategy};

#[derive(Clone, PartialEq)]
pub enum ScopeKind {
    Waveform { parade: bool },
    Joint,
}

/// A two-dimensional view of one page.
#[derive(Clone, PartialEq)]
pub struct Scope {
    pub page: Same<Page>,
    pub request: Request,
    pub kind: ScopeKind,
    pub device: Device,
    pub palette: Palette,
}

pub struct ScopeImage {
    pub channels: Vec<Channel>,
    /// For a waveform, each channel's bins; for a joint histogram, those across and those up.
    pub edges: Vec<Edges>,
    /// For a waveform, one for each channel, with its columns as the image is shown.
    pub planes: Vec<Plane>,
    pub strips: Vec<Rect>,
    /// Side by side.
    pub textures: Vec<TextureHandle>,
    /// Pearson's coefficient of a joint histogram's bin numbers.
    pub correlation: Option<f64>,
}

impl Counter {
    pub fn scope(&mut self, scope: &Scope, ctx: &Context, progress: &Progress) -> Result<ScopeImage> {
        self.choose(scope.device, Strategy::Auto)?;
        let (page, request, engine) = (&scope.page, &scope.request, &mut self.engine);
        page.image.iter().try_for_each(|image| engine.keep(image))?;
        let channels = request.channels_of(&page.info)?;
        let ScopeKind::Waveform { parade } = scope.kind else {
            let joint = page.with_source(request, progress, |source| engine.joint(source, request))?;
            let (strengths, plane) = (Strengths::of(&joint.plane, |_| 1.0), joint.plane);
            let image = shade(&plane, |column, row| scope.palette.density(strengths.get(column, row)));
            let (correlation, edges) = (correlation(&plane), joint.edges.into());
            return Ok(ScopeImage {
                channels,
                edges,
                planes: vec![plane],
                strips: Vec::new(),
                textures: vec![ctx.load_texture("joint", image, TextureOptions::NEAREST)],
                correlation,
            });
        };
        let orientation = page.info.orientation;
        let direction = if orientation.transpose { Strips::Rows } else { Strips::Columns };
        let waveform = page.with_source(request, progress, |source| engine.waveform(source, request, direction))?;
        let (mut strips, (edges, mut planes)): (_, (Vec<_>, Vec<_>)) =
            (waveform.strips, waveform.channels.into_iter().unzip());
        if orientation.flip_x {
            strips.reverse();
            planes
                .iter_mut()
                .for_each(|plane| plane.counts = plane.counts.rchunks(plane.rows).flatten().copied().collect());
        }
        // Strips differ in width by a pixel, which would show as stripes that are not in the image.
        let areas: Vec<_> = strips.iter().map(|strip| strip.pixels().max(1) as f32).collect();
        let traces: Vec<_> = planes
            .iter()
            .zip(&channels)
            .map(|(plane, channel)| (Strengths::of(plane, |column| areas[column]), scope.palette.channel(channel)))
            .collect();
        let textures = traces.chunks(if parade { 1 } else { traces.len() }).map(|traces| {
            let colour = |column, row| {
                scope
                    .palette
                    .blend_traces(traces.iter().map(|(strengths, colour)| (*colour, strengths.get(column, row))))
            };
            ctx.load_texture("waveform", shade(&planes[0], colour), TextureOptions::LINEAR)
        });
        let textures = textures.collect();
        Ok(ScopeImage { channels, edges, planes, strips, textures, correlation: None })
    }
}

/// A plane's cells from 0 to 1, on a curve that shows a single pixel and is not flattened by a few full cells.
struct Strengths {
    rows: usize,
    cells: Vec<f32>,
}

impl Strengths {
    /// `area` is what the counts of a column are divided by.
    fn of(plane: &Plane, area: impl Fn(usize) -> f32) -> Self {
        let densities = || plane.counts.iter().enumerate().map(|(cell, &count)| count as f32 / area(cell / plane.rows));
        let mut occupied: Vec<_> = densities().filter(|&density| density > 0.0).collect();
        occupied.sort_unstable_by(f32::total_cmp);
        let full = occupied.get(occupied.len() * 99 / 100).copied().unwrap_or(1.0);
        let strength =
            |density: f32| if density == 0.0 { 0.0 } else { 0.1 + 0.9 * (density / full).min(1.0).powf(0.45) };
        Self { rows: plane.rows, cells: densities().map(strength).collect() }
    }

    fn get(&self, column: usize, row: usize) -> f32 {
        if row < self.rows { self.cells[column * self.rows + row] } else { 0.0 }
    }
}

fn shade(plane: &Plane, colour: impl Fn(usize, usize) -> Color32) -> ColorImage {
    let cells = (0..plane.rows).rev().flat_map(|row| (0..plane.columns).map(move |column| (column, row)));
    ColorImage::new([plane.columns, plane.rows], cells.map(|(column, row)| colour(column, row)).collect())
}

fn correlation(plane: &Plane) -> Option<f64> {
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        let cells = plane.counts.iter().enumerate();
        cells.map(|(cell, &count)| count as f64 * term((cell / plane.rows) as f64, (cell % plane.rows) as f64)).sum()
    };
    let total = sum(&|_, _| 1.0);
    let (mean_x, mean_y) = (sum(&|x, _| x) / total, sum(&|_, y| y) / total);
    let spread = (sum(&|x, _| (x - mean_x).powi(2)) * sum(&|_, y| (y - mean_y).powi(2))).sqrt();
    Some(sum(&|x, y| (x - mean_x) * (y - mean_y)) / spread).filter(|r| r.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wider_strip_of_the_same_content_is_no_brighter() {
        let plane = Plane { columns: 2, rows: 3, counts: vec![2, 0, 18, 3, 0, 27] };
        let strengths = Strengths::of(&plane, |column| [20.0, 30.0][column]);
        assert_eq!(strengths.cells[..3], strengths.cells[3..]);
        assert!(strengths.get(0, 0) > 0.1 && strengths.get(0, 1) == 0.0 && strengths.get(0, 2) == 1.0);
    }
}
