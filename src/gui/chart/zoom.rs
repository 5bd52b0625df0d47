//! A magnified part of the plot, and the finer bins that it is counted in.

use super::{Axis, Span};
use crate::Request;
use crate::image::Number;
use crate::request::{Bins, Outside};

const AUTOMATIC_BINS: i128 = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zoom {
    pub axis: Axis,
    /// The positions at the left and right of the frame.
    pub view: [f64; 2],
}

impl Zoom {
    /// Magnified by `factor` about the position `anchor`, moved by `shift`, and kept inside `limits`.
    pub fn changed(self, factor: f64, anchor: f64, shift: f64, limits: [f64; 2]) -> Self {
        let [from, to] = self.view;
        let length = ((to - from) / factor).max(self.axis.shortest_view(anchor)).min(limits[1] - limits[0]);
        let from = (anchor - (anchor - from) / (to - from) * length + shift).min(limits[1] - length).max(limits[0]);
        Self { view: [from, from + length], ..self }
    }
}

pub fn has_even_bins(request: &Request) -> bool {
    request.edges.is_none() && !request.log
}

/// `request` with its bins spent on the part of `range` that is in view; `None` if that changes nothing.
pub fn rebin(request: &Request, range: Span, zoom: Zoom) -> Option<Request> {
    let mut span =
        range.intersect(zoom.axis.span_of(zoom.view)).filter(|&span| span != range && request.edges.is_none())?;
    let mut bins = request.bins_of(0);
    if let (Number::Int(low), Number::Int(high), false) = (span.low, span.high, request.log || bins == Bins::Each) {
        let most = if let Bins::Count(count) = bins { count as i128 } else { AUTOMATIC_BINS };
        // Whole widths leave no comb, and a fixed grid keeps the bins still while the view is moved.
        let (first, end, width) = (range.low.floor(), range.high.floor() + 1, (high - low) / most + 1);
        let start = low - (low - first) % width;
        let count = (high - start) / width + 1;
        let start = start.min(end - count * width).max(first);
        span = Span { low: start.into(), high: ((start + count * width).min(end) - 1).into() };
        bins = if width == 1 { Bins::Each } else { Bins::Count(count as usize) };
    }
    Some(Request {
        bins: vec![bins],
        ranges: vec![span.into()],
        open_end: false,
        outside: Outside::Drop,
        ..request.clone()
    })
}
