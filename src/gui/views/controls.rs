//! What is counted: the page, the channels, the bins and the filters.

use std::str::FromStr;

use eframe::egui::{Button, Label, RichText, ScrollArea, Slider, Ui};

use super::Commands;
use crate::Result;
use crate::gui::command::Command;
use crate::gui::format;
use crate::gui::model::{Choices, Document, Page, Region, selector};
use crate::gui::theme::Palette;
use crate::gui::widgets::{Field, close_button, row, section};
use crate::image::{ImageInfo, Role};
use crate::request::{Bins, Channel, Nodata, Outside, Range, parse_edge_list};

pub fn controls(ui: &mut Ui, document: &mut Document, commands: &mut Commands<'_>) {
    let Some(page) = document.page().cloned() else { return };
    let choices = &mut document.choices;
    ui.weak(summary(&page));
    if page.pages() > 1 {
        row(ui, "Page", |ui| {
            ui.spacing_mut().slider_width = (ui.available_width() - 50.0).max(40.0);
            ui.add(Slider::new(&mut choices.page, 0..=page.pages() - 1));
        });
        ui.checkbox(&mut choices.pool, format!("Count all {} pages as one", page.pages()));
    }
    section(ui, "Channels", true, |ui| channels(ui, &page.info, choices));
    section(ui, "Bins", true, |ui| bins(ui, &page.info, choices));
    section(ui, "Filters", true, |ui| filters(ui, &page.info, choices, commands));
    section(
        ui,
        "More",
        choices.request.edges.is_some() || choices.request.open_end || choices.request.outside != Outside::Drop,
        |ui| {
            more(ui, choices);
        },
    );
}

fn summary(page: &Page) -> String {
    let ImageInfo { width, height, sample_type, channels, .. } = &page.info;
    let declared = channels[0].declared.as_ref().map(|range| format!(" ({} to {})", range.start(), range.end()));
    let format = page.file.as_ref().map(|file| format!(", {}", file.format()));
    let streamed = if page.image.is_none() { ", streamed" } else { "" };
    format!("{width} × {height}, {sample_type}{}{}{streamed}", declared.unwrap_or_default(), format.unwrap_or_default())
}

fn channels(ui: &mut Ui, info: &ImageInfo, choices: &mut Choices) {
    let (palette, chosen) = (Palette::of(ui), choices.request.channels_of(info).unwrap_or_default());
    let chips = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for channel in Channel::available(info) {
            let is_on = chosen.iter().any(|chosen| chosen.signal == channel.signal);
            let colour = palette.channel(&channel);
            let button = match is_on {
                true => Button::new(RichText::new(&channel.name).color(palette.strong))
                    .selected(true)
                    .fill(colour.gamma_multiply(0.3))
                    .stroke((1.0, colour)),
                false => Button::new(RichText::new(&channel.name).color(palette.weak)).selected(false),
            };
            let response = ui
                .add(button.min_size([26.0, 20.0].into()))
                .on_hover_text("Click to add or remove; right-click for this one alone");
            if response.clicked() || response.secondary_clicked() {
                // Channels on different scales cannot share an axis.
                let same_scale = chosen.iter().all(|other| !other.has_own_scale()) && !channel.has_own_scale();
                let others =
                    chosen.iter().filter(|other| same_scale && response.clicked() && other.signal != channel.signal);
                let mut wanted: Vec<_> = others.collect();
                if !is_on || wanted.is_empty() {
                    wanted.push(&channel);
                }
                wanted.sort_by_key(|channel| (channel.signal.sources().len(), channel.signal.sources()[0]));
                choices.set_channels(wanted.into_iter().map(|channel| selector(channel, info)).collect(), same_scale);
            }
        }
    };
    ScrollArea::vertical()
        .id_salt("channels")
        .max_height(120.0)
        .min_scrolled_height(20.0)
        .show(ui, |ui| ui.horizontal_wrapped(chips));
}

fn list_text(values: &[impl ToString]) -> String {
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

fn parse_list<T: FromStr<Err = crate::Error>>(text: &str) -> Result<Vec<T>> {
    if text.is_empty() { Ok(Vec::new()) } else { text.split(',').map(str::parse).collect() }
}

/// A row of ready-made values, of which the one that is clicked is returned.
fn presets<T: FromStr<Err = crate::Error> + PartialEq>(
    ui: &mut Ui,
    current: &[T],
    texts: &[(&str, &str)],
) -> Option<Vec<T>> {
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let mut click = |&(label, text): &(&str, &str)| {
            let value = parse_list(text).ok()?;
            ui.selectable_label(value == current, RichText::new(label).small()).clicked().then_some(value)
        };
        texts.iter().fold(None, |clicked, preset| click(preset).or(clicked))
    });
    row.inner
}

fn bins(ui: &mut Ui, info: &ImageInfo, choices: &mut Choices) {
    let request = &mut choices.request;
    let help = "A number of bins, each for one a value, or auto. A list gives one for each channel.";
    let typed =
        Field { label: "Bin count", current: list_text(&request.bins), hint: "auto", help }.ui(ui, parse_list::<Bins>);
    let most = if info.sample_type.is_float() { ("4096", "4096") } else { ("each value", "each") };
    if let Some(bins) =
        presets(ui, &request.bins, &[("auto", ""), ("64", "64"), ("256", "256"), ("1024", "1024"), most]).or(typed)
    {
        request.log &= !bins.contains(&Bins::Each);
        (request.bins, request.edges) = (bins, None);
    }
    let help =
        "LO:HI with both ends included, percentiles such as p1:p99, auto or full. A list gives one for each channel.";
    let typed = Field { label: "Range", current: list_text(&request.ranges), hint: "default", help }
        .ui(ui, parse_list::<Range>);
    let widest = if info.sample_type.is_float() { ("0 to 1", "0:1") } else { ("full", "full") };
    if let Some(ranges) =
        presets(ui, &request.ranges, &[("default", ""), ("min–max", "auto"), ("p1–p99", "p1:p99"), widest]).or(typed)
    {
        (request.ranges, request.edges, choices.zoom) = (ranges, None, None);
    }
    if ui.checkbox(&mut request.log, "Logarithmic bins").changed() {
        request.bins.retain(|&bins| bins != Bins::Each);
        (request.edges, choices.zoom) = (None, None);
    }
}

fn filters(ui: &mut Ui, info: &ImageInfo, choices: &mut Choices, commands: &mut Commands<'_>) {
    let current = choices.region.as_ref().map(|region| region.bounds().to_string()).unwrap_or_default();
    let field = Field {
        label: "Region",
        current,
        hint: "whole image",
        help: "X,Y,WIDTH,HEIGHT on the stored pixel grid; or drag on the image",
    };
    if let Some(rect) = field.ui(ui, |text| (!text.is_empty()).then(|| text.parse()).transpose()) {
        let shape =
            if matches!(choices.region, Some(Region::Ellipse(_))) { Region::Ellipse } else { Region::Rectangle };
        choices.region = rect.map(shape);
    }
    row(ui, "Mask", |ui| match choices.mask_path.clone() {
        None => commands.button(ui, Command::OpenMask),
        Some(path) => {
            choices.mask_path.take_if(|_| close_button(ui, "Remove the mask").clicked());
            ui.add(Label::new(format::file_name(&path)).truncate());
        }
    });
    let request = &mut choices.request;
    let current = if request.nodata == Nodata::FromFile { String::new() } else { request.nodata.to_string() };
    let hint = &info.nodata.map_or("none".into(), |value| format!("{}, from the file", format::number(value)));
    let field = Field {
        label: "Nodata",
        current,
        hint,
        help: "The value that stands for a missing sample: a number, nan or none",
    };
    if let Some(nodata) = field.ui(ui, |text| if text.is_empty() { Ok(Nodata::FromFile) } else { text.parse() }) {
        request.nodata = nodata;
    }
    if info.position_of(Role::Alpha).is_some() || request.skip_transparent {
        ui.checkbox(&mut request.skip_transparent, "Skip transparent pixels");
    }
}

fn more(ui: &mut Ui, choices: &mut Choices) {
    let request = &mut choices.request;
    let current = request.edges.as_deref().map(list_text).unwrap_or_default();
    let field = Field {
        label: "Edges",
        current,
        hint: "such as 0,10,100",
        help: "The bins' edges in ascending order, instead of a count and a range",
    };
    if let Some(edges) = field.ui(ui, |text| (!text.is_empty()).then(|| parse_edge_list(text)).transpose()) {
        (request.bins, request.ranges, request.log, choices.zoom) = Default::default();
        request.edges = edges;
    }
    ui.checkbox(&mut request.open_end, "Open end")
        .on_hover_text("The upper end is above the range, as in CUB and OpenCV");
    let mut clamps = request.outside == Outside::Clamp;
    ui.checkbox(&mut clamps, "Clamp to the end bins")
        .on_hover_text("Samples below and above the range join the first and last bin");
    request.outside = if clamps { Outside::Clamp } else { Outside::Drop };
    let field = Field {
        label: "Percentiles",
        current: list_text(&choices.percentiles),
        hint: "none",
        help: "Those in the statistics and on the plot",
    };
    if let Some(percentiles) = field.ui(ui, parse_list) {
        choices.percentiles = percentiles;
    }
}
