//! From edges to histograms.

use std::sync::Arc;

use super::Counted;
use super::study::Study;
use crate::Result;
use crate::binning::{EdgeTable, Edges, Guess, Table};
use crate::histogram::{Folder, Histogram};
use crate::image::SampleType;
use crate::request::{Channel, Outside, Request};

impl Study<'_, '_> {
    pub fn count(&mut self, request: &Request) -> Result<Counted> {
        let edges = self.edges(request)?;
        let is_named_kernel = self.is_named_kernel();
        let mut histograms: Vec<Option<Histogram>> = vec![None; edges.len()];
        let mut tables = TableMaker::new(is_named_kernel);
        let mut uncounted = Vec::new();
        for (index, channel) in self.known.channels.iter().enumerate() {
            match &self.known.values[index] {
                Some(values) if channel.value_type.bytes() == 1 || !is_named_kernel => {
                    histograms[index] = Some(values.histogram(&channel.name, &edges[index], self.known.shape.pixels));
                }
                _ => uncounted.push((index, tables.make(&edges[index], channel.value_type))),
            }
        }
        let channels = self.known.channels.clone();
        self.tally(&uncounted, self.strategy(), |lane, pixels, slots| {
            let (index, table) = &uncounted[lane];
            histograms[*index] = Some(fold(&channels[*index], &edges[*index], table, slots, pixels));
        })?;
        let channels = histograms.into_iter().flatten().map(|histogram| settle_outside(histogram, request)).collect();
        Ok(Counted { shape: self.known.shape, device: self.known.device, strategy: self.known.ran, channels })
    }
}

/// Chooses the table for each channel's edges. Neighbours with equal edges get the same one, which
/// lets a GPU count them in one launch.
pub(super) struct TableMaker {
    fewest_slots: bool,
    latest: Option<(Edges, Table)>,
}

impl TableMaker {
    /// With more 16-bit bins than this, a slot for each value costs less than working out the bin.
    const MOST_16_BIT_BINS: usize = 49_152;

    /// `fewest_slots` suits kernels that hold few, at some cost in speed.
    pub fn new(fewest_slots: bool) -> Self {
        Self { fewest_slots, latest: None }
    }

    pub fn make(&mut self, edges: &Edges, value_type: SampleType) -> Table {
        if value_type.bytes() == 1 || value_type.is_narrow() && edges.bins() > Self::MOST_16_BIT_BINS {
            return Table::Values(value_type);
        }
        if let Some((_, table)) =
            self.latest.as_ref().filter(|(made, table)| table.sample_type() == value_type && made == edges)
        {
            return table.clone();
        }
        let table = EdgeTable::for_edges(edges, value_type);
        let by_value = value_type.is_narrow() && !self.fewest_slots && matches!(table.guess, Guess::Guided(_));
        let table = if by_value { Table::Values(value_type) } else { Table::Edges(Arc::new(table)) };
        self.latest.insert((edges.clone(), table)).1.clone()
    }
}

pub(super) fn fold(channel: &Channel, edges: &Edges, table: &Table, slots: Vec<u64>, pixels: u64) -> Histogram {
    Folder::of_slots(&channel.name, edges, table, slots).finish(pixels)
}

pub(super) fn settle_outside(mut histogram: Histogram, request: &Request) -> Histogram {
    if request.outside == Outside::Clamp {
        histogram.clamp();
    }
    histogram
}
