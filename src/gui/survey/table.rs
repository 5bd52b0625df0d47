//! A listing, filtered and sorted.

use std::path::Path;
use std::sync::Arc;

use super::{Entry, Listing};
use crate::Result;
use crate::export::{OutputFile, StatsFormat};
use crate::gui::model::Same;
use crate::stats::Statistics;
use crate::survey::Row;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Column {
    #[default]
    Name,
    Mean,
    Min,
    Max,
    Flags,
}

impl Column {
    /// Over all channels but alpha.
    pub fn value(self, entry: &Entry) -> Option<f64> {
        let channels = &entry.row.as_ref().ok()?.described.channels;
        let is_colour =
            |channel: &&Statistics| channel.outline.role != crate::image::Role::Alpha || channels.len() == 1;
        let channels = channels.iter().filter(is_colour);
        match self {
            Self::Mean => {
                let (sum, count) = channels
                    .filter_map(|channel| channel.mean)
                    .fold((0.0, 0.0), |(sum, count), mean| (sum + mean, count + 1.0));
                (count > 0.0).then_some(sum / count)
            }
            Self::Min => channels.filter_map(|channel| Some(channel.min?.to_f64())).reduce(f64::min),
            Self::Max => channels.filter_map(|channel| Some(channel.max?.to_f64())).reduce(f64::max),
            Self::Name | Self::Flags => None,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Order {
    pub column: Column,
    pub descending: bool,
    /// Words that a row's name or flags must all hold, in any letter case.
    pub filter: String,
    pub flagged_only: bool,
}

pub struct Table {
    pub listing: Same<Listing>,
    /// Positions in the listing, in the order shown.
    shown: Vec<usize>,
    pub flagged: usize,
}

impl Table {
    pub fn new(listing: Same<Listing>, order: &Order) -> Self {
        let (entries, filter) = (&listing.entries, order.filter.to_lowercase());
        let passes = |entry: &Entry| {
            let holds = |word| entry.name.to_lowercase().contains(word) || entry.flags.to_lowercase().contains(word);
            (!order.flagged_only || !entry.flags.is_empty()) && filter.split_whitespace().all(holds)
        };
        let mut shown: Vec<_> = (0..entries.len()).filter(|&index| passes(&entries[index])).collect();
        // Rows with no value stay at the end.
        let mut valued = shown.len();
        match order.column {
            // A survey goes by name.
            Column::Name => {}
            Column::Flags => shown.sort_by_key(|&index| (entries[index].flags.is_empty(), &entries[index].flags)),
            column => {
                let values: Vec<_> = entries
                    .iter()
                    .map(|entry| column.value(entry).filter(|value| !value.is_nan()).unwrap_or(f64::NAN))
                    .collect();
                shown.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
                valued = shown.partition_point(|&index| !values[index].is_nan());
            }
        }
        if order.descending {
            shown[..valued].reverse();
        }
        Self { flagged: entries.iter().filter(|entry| !entry.flags.is_empty()).count(), listing, shown }
    }

    pub fn len(&self) -> usize {
        self.shown.len()
    }

    /// The line of the entry that `name` was taken from.
    pub fn find(&self, name: &Arc<str>) -> Option<usize> {
        self.shown.iter().position(|&index| Arc::ptr_eq(&self.listing.entries[index].name, name))
    }

    pub fn get(&self, line: usize) -> Option<&Entry> {
        Some(&self.listing.entries[*self.shown.get(line)?])
    }

    /// Writes the rows that are shown, as `histoscope stats` does.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut out = OutputFile::create(path, self.listing.files.inputs(path))?;
        let rows = (0..self.len()).filter_map(|line| self.get(line)?.row.as_deref().ok());
        Row::write_all(&mut out, StatsFormat::default(), rows, &self.listing.norm)?;
        out.commit()
    }
}
