//! A histogram that is kept to be laid over others.

use std::sync::Arc;

use super::Subject;
use crate::engine::Tabulated;
use crate::gui::chart::Span;
use crate::gui::work::Measurement;
use crate::{Counted, Histogram, Request, Result};

pub struct Pin {
    pub name: String,
    pub range: Span,
    /// Whether it is a folder's pooled histogram, which stands behind the others.
    is_backdrop: bool,
    channels: Vec<String>,
    kept: Kept,
}

/// What lets a pin be counted again, exactly, in the bins on screen.
enum Kept {
    Table(Arc<Tabulated>),
    Samples(Subject),
    /// Counting a folder of wide samples again would take too long, so it stays in its own bins.
    Counts(Arc<Counted>),
}

/// A pin on the bins of the histograms on screen.
pub struct Comparison {
    pub name: String,
    pub is_backdrop: bool,
    /// For each channel on screen that the pin has too: its position, and the pin's histogram.
    pub histograms: Vec<(usize, Histogram)>,
    /// The largest gap between the two cumulative shares, in any channel: Kolmogorov and Smirnov's distance.
    pub distance: Option<f64>,
}

impl Comparison {
    pub fn label(&self) -> String {
        match self.distance {
            Some(distance) => format!("{}: distance {distance:.3}", self.name),
            None if self.histograms.is_empty() => format!("{}: no channel in common", self.name),
            None => self.name.clone(),
        }
    }
}

impl Pin {
    pub fn new(name: String, measurement: &Measurement) -> Self {
        let kept = measurement.table.clone().map_or_else(|| Kept::Samples(measurement.subject.unbinned()), Kept::Table);
        let channels = measurement.channels.iter().map(|channel| channel.name.clone()).collect();
        Self { name, range: measurement.range, is_backdrop: false, channels, kept }
    }

    pub fn backdrop(counted: Counted, table: Option<Tabulated>) -> Self {
        let (range, channels) =
            (Span::of(&counted), counted.channels.iter().map(|histogram| histogram.name.clone()).collect());
        let kept = table.map_or_else(|| Kept::Counts(counted.into()), |table| Kept::Table(table.into()));
        Self { name: "Whole folder".into(), range, is_backdrop: true, channels, kept }
    }

    /// Pairs of a position among `shown` and one in the pin: by name, or failing that a lone channel with all.
    pub fn matches(&self, shown: &[&str]) -> Vec<(usize, usize)> {
        let find = |(index, name): (usize, &&str)| Some((index, self.channels.iter().position(|own| own == name)?));
        let by_name: Vec<_> = shown.iter().enumerate().filter_map(find).collect();
        match (by_name.is_empty() && !self.is_backdrop, shown.len(), self.channels.len()) {
            (true, _, 1) => (0..shown.len()).map(|index| (index, 0)).collect(),
            (true, 1, own) => (0..own).map(|index| (0, index)).collect(),
            _ => by_name,
        }
    }

    pub fn compare(
        &self,
        shown: &Counted,
        mut count: impl FnMut(&Subject) -> Result<Arc<Counted>>,
    ) -> Result<Comparison> {
        let names: Vec<_> = shown.channels.iter().map(|histogram| histogram.name.as_str()).collect();
        let (mut histograms, mut latest) = (Vec::new(), None::<(usize, Arc<Counted>)>);
        for (index, own) in self.matches(&names) {
            let edges = &shown.channels[index].edges;
            let counted = match latest.filter(|(earlier, _)| shown.channels[*earlier].edges == *edges) {
                Some((_, counted)) => counted,
                None => {
                    let binned = |request| Request {
                        edges: Some(edges.iter().collect()),
                        open_end: !edges.is_closed(),
                        ..request
                    };
                    match &self.kept {
                        Kept::Table(table) => table.count(&binned(Request::default()))?.into(),
                        Kept::Samples(subject) => count(&subject.with(binned(subject.request.clone())))?,
                        Kept::Counts(counted) => counted.clone(),
                    }
                }
            };
            histograms.push((index, counted.channels[own].clone()));
            latest = Some((index, counted));
        }
        let on_shared_bins = histograms.iter().filter(|_| !matches!(self.kept, Kept::Counts(_)));
        let distances = on_shared_bins.filter_map(|(index, own)| distance(&shown.channels[*index], own));
        Ok(Comparison {
            name: self.name.clone(),
            is_backdrop: self.is_backdrop,
            distance: distances.reduce(f64::max),
            histograms,
        })
    }
}

fn distance(a: &Histogram, b: &Histogram) -> Option<f64> {
    let shares = |histogram: &Histogram| {
        let (below, total) = (histogram.below, (histogram.below + histogram.counted() + histogram.above) as f64);
        [0].into_iter().chain(histogram.cumulative()).map(move |sum| (below + sum) as f64 / total)
    };
    shares(a).zip(shares(b)).map(|(a, b)| (a - b).abs()).reduce(f64::max).filter(|gap| !gap.is_nan())
}
