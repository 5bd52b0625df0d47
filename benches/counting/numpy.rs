//! Hands a row of the `wide` table to `numpy_peer.py`.

use anyhow::Result;
use histoscope::image::{Image, Layout};
use histoscope::request::{End, Nodata, Outside, Range, Signal};
use histoscope::{Counted, Request};
use serde_json::json;

use crate::content::mask_bytes;
use crate::python::Python;
use crate::wide::Operation;

const SCRIPT: &str = include_str!("numpy_peer.py");

/// The time, and the counts of all channels in the bins of `ours`.
pub fn count(image: &Image, request: &Request, ours: &Counted) -> Result<(f64, Vec<u64>)> {
    let (python, info) = (Python::on(image.view())?, image.info());
    python.give("edges", &ours.channels[0].edges.iter().map(|edge| edge.to_f64()).collect::<Vec<_>>())?;
    if let Some(mask) = &request.mask {
        python.give("mask", &mask_bytes(mask))?;
    }
    let area = request.region.unwrap_or(info.bounds());
    let channels = request.channels_of(info)?.into_iter().map(|channel| match channel.signal {
        Signal::Stored(position) => json!(position),
        Signal::Derived(..) => json!(channel.name),
    });
    let range = match request.ranges.first() {
        None if info.sample_type.bytes() > 1 => "extremes",
        Some(Range::Between(End::Percentile(_), _)) => "percentiles",
        _ => "given",
    };
    let job = json!({
        "operation": "Count",
        "is_planar": matches!(image.view().layout(), Layout::Planar { .. }),
        "region": [area.x, area.y, area.width, area.height],
        "channels": channels.collect::<Vec<_>>(),
        "range": range,
        "has_mask": request.mask.is_some(),
        "nodata": if let Nodata::Value(value) = request.nodata { Some(value) } else { None },
        "skip_transparent": request.skip_transparent,
        "is_log": request.log,
        "clamps": request.outside == Outside::Clamp,
    });
    python.run(SCRIPT, &[job.to_string()])
}

/// The time, and the numbers by which the result is checked.
pub fn other(image: &Image, operation: Operation) -> Result<(f64, Vec<f64>)> {
    Python::on(image.view())?.run(SCRIPT, &[json!({ "operation": format!("{operation:?}") }).to_string()])
}
