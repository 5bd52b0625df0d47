//! From a band's values to brightness.

use super::{Display, Patch, Stretch};
use crate::engine::{Row, RowReader};
use crate::gui::chart::Span;
use crate::image::Role;
use crate::request::{Channel, Filter, Signal};

/// A stretch is found from about this many rows and columns, evenly spread.
const SAMPLED_SIDE: usize = 512;

/// The share that an automatic stretch gives up at each end.
const TAIL: f64 = 0.001;

const CURVE_STEPS: usize = 4096;

/// Some of a band's finite values, in order. They only ever decide how it looks.
pub struct Levels(Vec<f64>);

impl Levels {
    pub fn sample(patch: &Patch, band: usize, filter: &Filter) -> Self {
        let (mut values, mut reader) = (Vec::new(), RowReader::default());
        if let Some(first) = patch.rows_in(patch.area) {
            let (view, every) = (first.view, first.view.width().div_ceil(SAMPLED_SIDE));
            for y in (0..view.height()).step_by(view.height().div_ceil(SAMPLED_SIDE)) {
                let (keys, kept) = reader.read(Row { y, every, ..first }, Signal::Stored(band), filter);
                let kept = keys.iter().zip(kept).filter(|(_, kept)| **kept);
                values.extend(
                    kept.map(|(&key, _)| view.sample_type().value_of_key(key).to_f64())
                        .filter(|value| value.is_finite()),
                );
            }
        }
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }

    /// Without the tails, unless nothing else would be left.
    pub fn bulk(&self) -> Option<[f64; 2]> {
        let ends = |skipped: usize| Some([*self.0.get(skipped)?, self.0[self.0.len() - 1 - skipped]]);
        ends((self.0.len() as f64 * TAIL) as usize).filter(|[low, high]| low < high).or(ends(0))
    }

    fn up_to(&self, value: f64) -> usize {
        self.0.partition_point(|&level| level <= value)
    }
}

pub struct Tone<'a> {
    low: f64,
    scale: f64,
    /// Present when equalising: brightness then follows a value's rank.
    ranks: Option<&'a Levels>,
    curve: Vec<u8>,
}

impl<'a> Tone<'a> {
    /// `bulk` is what an automatic stretch should span, and `range` what the user chose.
    pub fn new(
        display: Display,
        channel: &Channel,
        levels: &'a Levels,
        bulk: Option<[f64; 2]>,
        range: Option<Span>,
    ) -> Self {
        let declared = if channel.value_type.is_float() {
            [0.0, 1.0]
        } else {
            [channel.declared.start().to_f64(), channel.declared.end().to_f64()]
        };
        let automatic = match levels.0.last() {
            _ if !channel.defaults_to_declared_range() => bulk,
            // A mask of a few labels would be all black.
            Some(&highest) if channel.role == Role::Gray && highest * 8.0 < declared[1] => Some([declared[0], highest]),
            _ => None,
        };
        let automatic = automatic.filter(|[low, high]| low < high).unwrap_or(declared);
        let [low, high] = match display.stretch {
            Stretch::Automatic => automatic,
            Stretch::Full => declared,
            Stretch::Range => range.map_or(automatic, |range| [range.low.to_f64(), range.high.to_f64()]),
            Stretch::Equalised => {
                [levels.0.first().map_or(0, |&lowest| levels.up_to(lowest)) as f64, levels.0.len() as f64]
            }
        };
        let shade = |step: usize| {
            let light = (step as f32 / (CURVE_STEPS - 1) as f32).powf(1.0 / display.gamma);
            (if display.invert { 1.0 - light } else { light } * 255.0).round() as u8
        };
        Self {
            low,
            scale: (CURVE_STEPS - 1) as f64 / (high - low),
            ranks: (display.stretch == Stretch::Equalised).then_some(levels),
            curve: (0..CURVE_STEPS).map(shade).collect(),
        }
    }

    pub fn shade(&self, value: f64) -> u8 {
        let value = self.ranks.map_or(value, |levels| levels.up_to(value) as f64);
        self.curve[(((value - self.low) * self.scale + 0.5) as usize).min(CURVE_STEPS - 1)]
    }
}
