//! What the user has chosen for one image. No filter passes to another.

use std::path::PathBuf;

use super::Region;
use crate::Request;
use crate::gui::chart::{Span, Zoom};
use crate::gui::picture::Display;
use crate::image::ImageInfo;
use crate::request::{Channel, Percentile, Signal};

#[derive(Clone, Default, PartialEq)]
pub struct Choices {
    /// Its own region and mask stay empty; the next two fields give them.
    pub request: Request,
    pub region: Option<Region>,
    pub mask_path: Option<PathBuf>,
    pub page: usize,
    pub pool: bool,
    pub percentiles: Vec<Percentile>,
    pub zoom: Option<Zoom>,
    /// The values whose pixels are lit up.
    pub selection: Option<Span>,
    pub show_clipped: bool,
    pub display: Display,
    /// The channels of the joint histogram, where they are not the first two.
    pub joint: Option<[String; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PlotTab {
    #[default]
    Histogram,
    Waveform,
    Joint,
}

impl Choices {
    pub fn set_range(&mut self, span: Span) {
        (self.request.ranges, self.request.edges, self.request.open_end) = (vec![span.into()], None, false);
    }

    /// Takes over how `earlier` was binned and shown, and none of its filters.
    pub fn look_like(&mut self, earlier: &Self) {
        let Request { nodata, skip_transparent, .. } = self.request;
        self.request = Request { nodata, skip_transparent, ..earlier.request.clone() };
        (self.display, self.show_clipped, self.joint) = (earlier.display, earlier.show_clipped, earlier.joint.clone());
    }

    /// Zoom and selection are in the values of the channels that were shown, so they end with them.
    pub fn set_channels(&mut self, channels: Vec<String>, same_scale: bool) {
        self.request.channels = channels;
        self.request.bins.truncate(1);
        self.request.ranges.truncate(1);
        if !same_scale {
            (self.zoom, self.selection) = (None, None);
            let request = &mut self.request;
            (request.bins, request.ranges, request.edges, request.log) = Default::default();
        }
    }
}

/// What a request calls `channel`: its name, or its position where the name would find another or hold a comma.
pub fn selector(channel: &Channel, info: &ImageInfo) -> String {
    let is_plain = !channel.name.contains(',')
        && Channel::find(&channel.name, info).is_ok_and(|found| found.signal == channel.signal);
    match channel.signal {
        Signal::Stored(position) if !is_plain => position.to_string(),
        _ => channel.name.clone(),
    }
}
