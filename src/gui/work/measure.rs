//! One round of counting: everything that the plot and the tally show, from one consistent request.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Counter, Progress};
use crate::engine::Tabulated;
use crate::gui::chart::{Axis, Chart, Ingredients, PlotOptions, Span, Zoom, has_even_bins, rebin};
use crate::gui::format;
use crate::gui::model::{Comparison, Input, Page, Pin, Region, Same, Samples, Subject};
use crate::image::Number;
use crate::request::{Channel, Percentile, Range, Signal};
use crate::{Counted, Described, Device, Request, Result, Strategy};

/// All that a measurement depends on.
#[derive(Clone, PartialEq)]
pub struct Question {
    pub page: Same<Page>,
    pub samples: Samples,
    pub request: Request,
    pub region: Option<Region>,
    /// Where the request's mask came from.
    pub mask_path: Option<PathBuf>,
    pub percentiles: Vec<Percentile>,
    pub device: Device,
    pub strategy: Strategy,
    pub plot: PlotOptions,
    pub zoom: Option<Zoom>,
    pub selection: Option<Span>,
    pub clipping: bool,
    pub pins: Vec<Same<Pin>>,
}

impl Question {
    pub fn is_pooled(&self) -> bool {
        matches!(self.samples, Samples::Stack(_))
    }

    /// The image's name, and which part of it is counted.
    pub fn title(&self, input: &Input) -> String {
        let page = match self.page.pages() {
            1 => None,
            pages if self.is_pooled() => Some(format!("all {pages} pages")),
            _ => Some(format!("page {}", self.page.index)),
        };
        [input.name()].into_iter().chain(page).chain(self.parts()).collect::<Vec<_>>().join(", ")
    }

    /// The region and the mask, in words.
    pub fn parts(&self) -> impl Iterator<Item = String> {
        let region = self.region.as_ref().map(|region| format!("{} {}", region.name(), region.bounds()));
        region.into_iter().chain(self.mask_path.as_ref().map(|path| format!("mask {}", format::file_name(path))))
    }
}

pub struct Measurement {
    /// What is on screen: the question's request with its region, and re-binned if the plot is zoomed.
    pub subject: Subject,
    pub channels: Vec<Channel>,
    pub counted: Arc<Counted>,
    /// The chosen range, which zooming leaves alone.
    pub range: Span,
    channel_ranges: Vec<Span>,
    /// Both are there for channels of at most 16 bits. Wider ones are described by another worker.
    pub table: Option<Arc<Tabulated>>,
    pub described: Option<Arc<Described>>,
    /// One bin, of the selected values.
    pub selected: Option<Arc<Counted>>,
    /// The values that count as clipped, and counts whose `below` and `above` are at or past them.
    pub clipped: Option<(Span, Arc<Counted>)>,
    pub comparisons: Vec<Comparison>,
    pub chart: Chart,
    /// Why `auto` is counting on the CPU.
    pub fallback: Option<String>,
}

impl Measurement {
    /// The bins on screen, in a few words.
    pub fn caption(&self) -> String {
        let edges = &self.counted.channels[0].edges;
        let bins = self.counted.channels.iter().map(|histogram| histogram.edges.bins()).max().unwrap_or(0);
        let width = match (edges.first(), edges.get(1)) {
            _ if !has_even_bins(&self.subject.request) || self.chart.is_evened => String::new(),
            _ if self.counted.channels.iter().any(|histogram| histogram.edges != *edges) => String::new(),
            (Number::Int(lower), Number::Int(upper))
                if edges.last().floor() - lower < bins as i128 || upper == lower =>
            {
                String::new()
            }
            (Number::Int(lower), Number::Int(upper)) => format!(" of width {}", upper - lower),
            (lower, upper) => format!(" of width {}", format::rounded(upper.to_f64() - lower.to_f64(), 3)),
        };
        let evened = if self.chart.is_evened { ", heights evened for width" } else { "" };
        format!("{}, {} bins{width}{evened}", Span::of(&self.counted), format::count(bins as u64))
    }

    /// The chosen range of each channel.
    pub fn ranges(&self) -> Vec<(Signal, Span)> {
        let stored_scale =
            self.channels.iter().zip(&self.channel_ranges).filter(|(channel, _)| !channel.has_own_scale());
        stored_scale.map(|(channel, &range)| (channel.signal, range)).collect()
    }
}

impl Counter {
    pub fn measure(&mut self, question: &Question, progress: &Progress) -> Result<Measurement> {
        self.choose(question.device, question.strategy)?;
        self.begin_measurement();
        let info = &question.page.info;
        let request = match &question.region {
            Some(region) => self.within(region, &question.request, info),
            None => question.request.clone(),
        };
        request.validate()?;
        let channels = request.channels_of(info)?;
        let mut subject = Subject { samples: question.samples.clone(), request };
        let table = self.table(&subject, info, progress)?;
        let described = table.as_ref().map(|_| self.describe(&subject, &question.percentiles, progress)).transpose()?;

        let mut counted = self.count_as_chosen(&subject, progress)?;
        let own_range = Span::of(&counted);
        if let Some(wider) = room_for_pins(own_range, &subject.request, &question.pins, &channels) {
            subject.request.ranges = vec![wider.into()];
            counted = self.count_as_chosen(&subject, progress)?;
        }
        let range = Span::of(&counted);
        let channel_ranges = counted.channels.iter().map(|histogram| Span::of_all(&histogram.edges)).collect();
        let is_cut = counted.channels.iter().any(|histogram| histogram.below + histogram.above > 0);

        let log_x = question.plot.log_x || subject.request.log;
        let zoom = question.zoom.filter(|zoom| zoom.axis.is_log() == log_x);
        let axis = zoom.map_or_else(
            || Axis::for_edges(&counted.channels.iter().map(|histogram| &histogram.edges).collect::<Vec<_>>(), log_x),
            |zoom| zoom.axis,
        );
        if let Some(finer) = zoom.and_then(|zoom| rebin(&subject.request, range, zoom)) {
            subject.request = finer;
            counted = self.count_as_chosen(&subject, progress)?;
        }
        let view = zoom.map_or_else(|| axis.home(range), |zoom| zoom.view);
        let outside = match Some(axis.span_of(view)).filter(|_| is_cut && has_even_bins(&subject.request)) {
            Some(span) => {
                let request = Request { ranges: vec![span.into()], ..subject.unbinned().request };
                self.count(&subject.with(request), progress).ok()
            }
            None => None,
        };

        let selected = question.selection.map(|span| self.count(&subject.in_one_bin(span), progress)).transpose()?;
        let limits = clipping_limits(own_range, &question.request, described.as_deref());
        let clipped =
            question.clipping.then(|| self.count(&subject.in_one_bin(limits.interior()), progress)).transpose()?;
        let compare = |pin: &Same<Pin>| pin.compare(&counted, |subject| self.count(subject, progress));
        let comparisons = question.pins.iter().map(compare).collect::<Result<Vec<_>>>()?;
        let chart = Chart::new(&Ingredients {
            counted: &counted,
            request: &subject.request,
            described: described.as_deref(),
            outside: outside.as_deref(),
            comparisons: &comparisons,
            options: question.plot,
            axis,
            range,
            view,
        });
        let (clipped, fallback) = (clipped.map(|counted| (limits, counted)), self.engine.fallback().map(str::to_owned));
        Ok(Measurement {
            subject,
            channels,
            counted,
            range,
            channel_ranges,
            table,
            described,
            selected,
            clipped,
            comparisons,
            chart,
            fallback,
        })
    }
}

/// An automatic range widens to hold the pinned histograms too, so that they are compared whole.
fn room_for_pins(range: Span, request: &Request, pins: &[Same<Pin>], channels: &[Channel]) -> Option<Span> {
    let is_automatic = has_even_bins(request) && request.ranges.iter().all(|&range| range == Range::Auto);
    let names: Vec<_> = channels.iter().map(|channel| channel.name.as_str()).collect();
    let matching = pins.iter().filter(|pin| is_automatic && !pin.matches(&names).is_empty());
    Some(matching.fold(range, |all, pin| all.hull(pin.range))).filter(|&wider| wider != range)
}

/// The ends of the range. An automatic one may reach past the highest sample, which is then the end.
fn clipping_limits(range: Span, request: &Request, described: Option<&Described>) -> Span {
    let is_given = request.edges.is_some() || request.ranges.iter().any(|&range| range != Range::Auto);
    let channels = described.into_iter().flat_map(|described| &described.channels);
    let highest = channels.filter_map(|channel| channel.max).reduce(|a, b| if b > a { b } else { a });
    let is_wide = range.high.to_f64() - range.low.to_f64() > 255.0;
    Span { high: highest.filter(|_| is_wide && !is_given).unwrap_or(range.high), ..range }
}
