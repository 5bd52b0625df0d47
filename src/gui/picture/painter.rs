//! Paints a quick draft from a few pixels, and then the picture from all of them.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use eframe::egui::{Color32, ColorImage, Context, TextureFilter, TextureOptions};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::tone::{Levels, Tone};
use super::{Patch, Picture, PictureRequest};
use crate::engine::{Row, RowReader};
use crate::gui::model::{Page, Same};
use crate::gui::work::Progress;
use crate::image::{Number, Rect, Role, Sample, with_sample_type};
use crate::request::{Channel, Filter, Nodata, Signal};
use crate::{Error, Request, Result};

/// Fewer samples than this are painted so quickly that no draft is needed.
const DRAFT_FROM_SAMPLES: u64 = 2 << 20;

/// How long a draft must stand before all pixels are read.
const DRAFT_TIME: Duration = Duration::from_millis(120);

/// How far a square with hardly any selected pixels turns to their colour.
const FAINTEST_LIGHT: f32 = 0.35;

/// The side of the squares that show through where there is no value, in texture pixels.
const CHECKER: usize = 8;

/// In the common pool, a count would wait until a whole picture was painted.
static THREADS: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> = LazyLock::new(|| ThreadPoolBuilder::new().build());

#[derive(Default)]
pub struct Painter {
    levels_of: Option<(Same<Page>, Nodata)>,
    levels: HashMap<usize, Levels>,
    /// The part of a streamed page that was last read for a closer look.
    detail: Option<(Rect, usize, Patch)>,
}

/// What is the same for every pixel of one picture.
struct Brush<'a> {
    request: &'a PictureRequest,
    /// The distinct channels to read: the bands, and then alpha if there is one.
    channels: Vec<usize>,
    /// For red, green and blue, the place in `channels` and the tone.
    tones: Vec<(usize, Tone<'a>)>,
    /// The value of alpha that hides nothing.
    opaque: Option<f64>,
    present: Filter,
    counted: Filter,
}

impl Painter {
    pub fn paint(
        &mut self,
        request: &PictureRequest,
        ctx: &Context,
        progress: &Progress,
        show: &dyn Fn(Picture),
    ) -> Result<Picture> {
        let (page, nodata) = (&request.page, request.counted.nodata);
        let (info, area, step) = (&page.info, request.framing.area, request.framing.step);
        if self.levels_of != Some((page.clone(), nodata)) {
            *self = Self { levels_of: Some((page.clone(), nodata)), ..Self::default() };
        }
        let present = Filter::new(&Request { nodata, ..Request::default() }, info)?;
        for band in request.display.bands_of(info) {
            self.levels.entry(band).or_insert_with(|| Levels::sample(&page.overview, band, &present));
        }
        let brush = Brush::new(request, &self.levels, present)?;
        let picture = |patch: &Patch, is_draft, progress| {
            let threads = THREADS.as_ref().map_err(std::io::Error::other)?;
            let (colours, area) = threads.install(|| brush.paint(patch, is_draft, progress))?;
            let magnification =
                if step == 1 && request.framing.is_magnified { TextureFilter::Nearest } else { TextureFilter::Linear };
            let texture = ctx.load_texture(
                "picture",
                colours.clone(),
                TextureOptions { magnification, ..TextureOptions::LINEAR },
            );
            Ok(Picture { texture, colours, area, patch: patch.clone() })
        };
        if let Some((.., detail)) = self.detail.as_ref().filter(|detail| (detail.0, detail.1) == (area, step)) {
            return picture(detail, false, None);
        }
        let (spacing, samples) = (page.overview.spacing, area.pixels() * brush.channels.len() as u64);
        if spacing <= step && (step < 2 * spacing || samples / ((spacing * spacing) as u64) < DRAFT_FROM_SAMPLES) {
            return picture(&page.overview, false, None);
        }
        show(picture(&page.overview, true, None)?);
        progress.pause(DRAFT_TIME)?;
        if spacing <= step {
            return picture(&page.overview, false, Some(progress));
        }
        let part = Request { region: Some(area), ..Request::default() };
        let detail = page.with_source(&part, progress, |source| Patch::read(source, area, step))?;
        picture(&self.detail.insert((area, step, detail)).2, false, None)
    }
}

impl<'a> Brush<'a> {
    fn new(request: &'a PictureRequest, levels: &'a HashMap<usize, Levels>, present: Filter) -> Result<Self> {
        let (info, available) = (&request.page.info, Channel::available(&request.page.info));
        let (bands, mut channels, mut tones) = (request.display.bands_of(info), Vec::new(), Vec::new());
        for band in bands {
            // Red, green and blue share a stretch, which keeps their balance.
            let peers = if Some(bands) == info.rgb() { bands } else { [band; 3] };
            let bulk =
                peers.iter().filter_map(|peer| levels[peer].bulk()).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
            let own_range = request.ranges.iter().find(|(signal, _)| *signal == Signal::Stored(band));
            let range = own_range.or(request.ranges.first()).map(|&(_, range)| range);
            let place = channels.iter().position(|&channel| channel == band).unwrap_or_else(|| {
                channels.push(band);
                channels.len() - 1
            });
            tones.push((place, Tone::new(request.display, &available[band], &levels[&band], bulk, range)));
        }
        let alpha = info.position_of(Role::Alpha).filter(|alpha| !bands.contains(alpha));
        channels.extend(alpha);
        let full =
            |alpha: usize| if info.sample_type.is_float() { Number::Int(1) } else { *available[alpha].declared.end() };
        // The counts on screen may be those of another page, whose region or mask need not fit this one.
        let counted = Filter::new(&request.counted, info).unwrap_or_else(|_| present.clone());
        Ok(Self { request, channels, tones, opaque: alpha.map(|alpha| full(alpha).to_f64()), present, counted })
    }

    /// Each colour is the mean of a square of the patch's pixels or, in a draft, one pixel of it.
    fn paint(&self, patch: &Patch, is_draft: bool, progress: Option<&Progress>) -> Result<(Arc<ColorImage>, Rect)> {
        let first = patch.rows_in(self.request.framing.area).ok_or(Error::Cancelled)?;
        let side = (self.request.framing.step / patch.spacing).max(1);
        let (width, height) = (first.view.width().div_ceil(side), first.view.height().div_ceil(side));
        let (read_side, every) = if is_draft { (1, side) } else { (side, 1) };
        let mut colours = vec![Color32::BLACK; width * height];
        colours.par_chunks_mut(width).enumerate().try_for_each_init(
            RowReader::default,
            |reader, (line, colours)| {
                let rows = (line * side..first.view.height()).take(read_side).map(|y| Row { y, every, ..first });
                self.paint_line(line, &rows.collect::<Vec<_>>(), read_side, reader, colours);
                progress.map_or(Ok(()), Progress::check)
            },
        )?;
        let area =
            Rect::new(first.origin[0], first.origin[1], width * side * patch.spacing, height * side * patch.spacing);
        Ok((ColorImage::new([width, height], colours).into(), area))
    }

    fn paint_line(&self, line: usize, rows: &[Row<'_>], side: usize, reader: &mut RowReader, colours: &mut [Color32]) {
        let palette = &self.request.palette;
        let means: Vec<_> =
            self.channels.iter().map(|&channel| self.means(rows, channel, side, reader, colours.len())).collect();
        for (x, colour) in colours.iter_mut().enumerate() {
            let [r, g, b] = [0, 1, 2].map(|band| self.tones[band].1.shade(means[self.tones[band].0][x]));
            let is_missing = self.tones.iter().all(|(place, _)| means[*place][x].is_nan());
            let opacity =
                if is_missing { 0.0 } else { self.opaque.map_or(1.0, |opaque| means[means.len() - 1][x] / opaque) };
            *colour = Color32::from_rgb(r, g, b);
            if opacity < 1.0 {
                *colour =
                    palette.checker[(x / CHECKER + line / CHECKER) % 2].lerp_to_gamma(*colour, opacity.max(0.0) as f32);
            }
        }
        let dim = |colour: &mut Color32| *colour = Color32::BLACK.lerp_to_gamma(*colour, 0.4);
        if self.request.marks.iter().any(|mark| mark.colour == palette.lit) {
            colours.iter_mut().for_each(dim);
        } else if !self.request.marks.is_empty() {
            // Red and blue marks would be lost among a photo's own colours.
            colours
                .iter_mut()
                .for_each(|colour| *colour = Color32::from_gray((colour.intensity() * 255.0).round() as u8));
        }
        if let Some(mask) = self.counted.mask.as_ref().filter(|_| self.request.dims_masked) {
            let Row { origin, spacing, every, y, .. } = rows[0];
            let is_kept = |x: usize| mask.keeps(origin[0] + x * side * every * spacing, origin[1] + y * spacing);
            colours.iter_mut().enumerate().filter(|(x, _)| !is_kept(*x)).for_each(|(_, colour)| dim(colour));
        }
        self.paint_marks(rows, side, reader, colours);
    }

    /// One marked pixel is enough to show in its square, so that none is lost in a reduced view.
    fn paint_marks(&self, rows: &[Row<'_>], side: usize, reader: &mut RowReader, colours: &mut [Color32]) {
        let lit = self.request.palette.lit;
        let (mut is_selected, mut selected) = (Vec::new(), vec![0u32; colours.len()]);
        for &row in rows {
            is_selected.clear();
            for marks in self.request.marks.chunk_by(|a, b| a.signal == b.signal) {
                let (keys, kept) = reader.read(row, marks[0].signal, &self.counted);
                is_selected.resize(keys.len(), false);
                for mark in marks {
                    let marked = keys.iter().zip(kept).map(|(&key, &kept)| kept && mark.keys.contains(&key.into()));
                    if mark.colour == lit {
                        is_selected.iter_mut().zip(marked).for_each(|(any, is_marked)| *any |= is_marked);
                    } else {
                        marked
                            .enumerate()
                            .filter(|(_, is_marked)| *is_marked)
                            .for_each(|(x, _)| colours[x / side] = mark.colour);
                    }
                }
            }
            for (count, square) in selected.iter_mut().zip(is_selected.chunks(side)) {
                *count += square.iter().map(|&is_selected| u32::from(is_selected)).sum::<u32>();
            }
        }
        // A square's light grows with its share of selected pixels, or a sprinkling would look like a solid area.
        for (colour, count) in colours.iter_mut().zip(selected).filter(|(_, count)| *count > 0) {
            *colour = colour.lerp_to_gamma(
                lit,
                FAINTEST_LIGHT + (1.0 - FAINTEST_LIGHT) * count as f32 / (side * rows.len()) as f32,
            );
        }
    }

    /// The mean of each square, or NaN where none of its pixels has a value.
    fn means(&self, rows: &[Row<'_>], channel: usize, side: usize, reader: &mut RowReader, width: usize) -> Vec<f64> {
        let mut sums = vec![(0.0, 0u32); width];
        for &row in rows {
            let (keys, kept) = reader.read(row, Signal::Stored(channel), &self.present);
            with_sample_type!(row.view.sample_type(), T => {
                for ((sum, count), (keys, kept)) in sums.iter_mut().zip(keys.chunks(side).zip(kept.chunks(side))) {
                    for (&key, &kept) in keys.iter().zip(kept) {
                        let value = T::from_key(key).to_f64();
                        if kept && !value.is_nan() {
                            (*sum, *count) = (*sum + value, *count + 1);
                        }
                    }
                }
            });
        }
        sums.into_iter().map(|(sum, count)| sum / f64::from(count)).collect()
    }
}
