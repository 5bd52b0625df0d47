//! A channel's distribution in a few numbers: enough to draw it small and to compare it with others.

use super::Cell;
use super::findings::bits_for;
use crate::image::{Number, Role};
use crate::request::Channel;

pub(super) const QUANTILES: usize = 16;
const MOST_BARS: usize = 64;

/// A rough picture of a channel. It comes with the statistics, at no further pass over the samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// What the channel means.
    pub role: Role,
    /// The bits that the file declares for it.
    pub bits: u32,
    /// Where the bars start and end: the declared range up to 8 bits, else about the samples' extremes.
    pub range: [f64; 2],
    /// The share of the samples in each of at most 64 even bins. Empty if nothing was counted.
    pub bars: Vec<f32>,
    /// The values in the middle of each sixteenth of the samples.
    pub(super) quantiles: [f64; QUANTILES],
}

impl Outline {
    pub(crate) fn new(cells: &[Cell], channel: &Channel) -> Self {
        let (value_type, declared) = (channel.value_type, [*channel.declared.start(), *channel.declared.end()]);
        let bits =
            if value_type.is_float() { value_type.bits() } else { bits_for(declared[0].floor(), declared[1].floor()) };
        let mut outline =
            Self { role: channel.role, bits, range: [0.0; 2], bars: Vec::new(), quantiles: [0.0; QUANTILES] };
        let (Some(first), Some(last)) = (cells.first(), cells.last()) else { return outline };
        let extremes = [first.first, last.last].map(|key| value_type.value_of_key(key));
        let [low, high] = if channel.defaults_to_declared_range() { declared } else { extremes }.map(Number::to_f64);
        // Integers get a whole width, or the bars would show a comb that is not in the data.
        let (width, bars) = if value_type.is_float() {
            (high / MOST_BARS as f64 - low / MOST_BARS as f64, MOST_BARS)
        } else {
            let width = ((high - low + 1.0) / MOST_BARS as f64).ceil();
            (width, ((high - low + 1.0) / width).ceil() as usize)
        };
        outline.range = [low, if value_type.is_float() { high } else { low + width * bars as f64 }];

        let lowest = extremes[0].to_f64();
        // An integer's distance from the lowest is that of its key, which is far quicker to convert.
        let value = |key: u64| match value_type.is_float() {
            true => value_type.value_of_key(key).to_f64(),
            false => lowest + (key - first.first) as f64,
        };
        let total = cells.iter().map(|cell| cell.count).sum::<u64>() as f64;
        let rank_of = |quantile: usize| (total * (quantile as f64 + 0.5) / QUANTILES as f64).ceil() as u64;
        let (mut counts, mut seen, mut found, mut next_rank) = (vec![0; bars], 0, 0, rank_of(0));
        for cell in cells {
            let middle =
                if cell.first == cell.last { value(cell.first) } else { value(cell.first).midpoint(value(cell.last)) };
            counts[(((middle - low) / width) as u32 as usize).min(bars - 1)] += cell.count;
            seen += cell.count;
            while seen >= next_rank && found < QUANTILES {
                outline.quantiles[found] = middle;
                found += 1;
                next_rank = rank_of(found);
            }
        }
        outline.bars = counts.into_iter().map(|count| (count as f64 / total) as f32).collect();
        outline
    }
}
