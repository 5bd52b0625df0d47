//! The values whose pixels are lit up.

use std::ops::Range;

use eframe::egui::Color32;

use crate::gui::theme::Palette;
use crate::gui::work::Measurement;
use crate::image::Role;
use crate::request::Signal;

/// It is made from the edges of the bin that was counted, so the pixels that are lit are those that were counted.
#[derive(Clone, PartialEq)]
pub struct Mark {
    pub signal: Signal,
    pub keys: Range<u128>,
    pub colour: Color32,
}

impl Mark {
    pub fn all_of(measurement: &Measurement, palette: Palette) -> Vec<Self> {
        let mut marks = Vec::new();
        for (index, channel) in measurement.channels.iter().enumerate() {
            let (signal, value_type) = (channel.signal, channel.value_type);
            let ends =
                |counted: &crate::Counted| [0, 1].map(|edge| counted.channels[index].edges.key_bound(edge, value_type));
            if let Some((_, counted)) = measurement.clipped.as_ref().filter(|_| channel.role != Role::Alpha) {
                let ([low, high], numbers) = (ends(counted), value_type.number_keys());
                marks.push(Self { signal, keys: u128::from(*numbers.start())..low, colour: palette.clipped_low });
                marks.push(Self { signal, keys: high..u128::from(*numbers.end()) + 1, colour: palette.clipped_high });
            }
            if let Some([low, high]) = measurement.selected.as_deref().map(ends) {
                marks.push(Self { signal, keys: low..high, colour: palette.lit });
            }
        }
        marks
    }
}
