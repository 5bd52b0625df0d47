//! What the eye is told must be true of the counts.

use super::*;
use crate::Engine;
use crate::gui::theme::Palette;
use crate::image::View;
use crate::request::Bins;

fn chart(samples: &[u16], bins: Bins, options: PlotOptions) -> Chart {
    let image = View::interleaved(samples, samples.len(), 1, 1).unwrap();
    let request = Request { bins: vec![bins], ..Request::default() };
    let counted = Engine::cpu().count(&image, &request).unwrap();
    let described = Engine::cpu().describe(&image, &request, &[]).unwrap();
    let (axis, range) = (Axis::for_edges(&[&counted.channels[0].edges], false), Span::of(&counted));
    Chart::new(&Ingredients {
        counted: &counted,
        request: &request,
        described: Some(&described),
        outside: None,
        comparisons: &[],
        options,
        axis,
        range,
        view: axis.ends(range),
    })
}

fn figure(chart: &Chart) -> Figure<'_> {
    Figure { chart, channels: &[], described: None, selection: None, view: chart.view, palette: Palette::DARK }
}

/// Each value three times, but for a gap at 20,000 and a spike at 50,000.
fn gap_and_spike() -> Vec<u16> {
    (0..=u16::MAX).filter(|&value| value != 20_000).flat_map(|value| [value; 3]).chain([50_000; 997]).collect()
}

#[test]
fn one_gap_and_one_spike_among_65536_bins_each_keep_a_column() {
    let chart = chart(&gap_and_spike(), Bins::Each, PlotOptions::default());
    let runs = figure(&chart).runs(&chart.series[0], 512);
    let drawn: Vec<_> = runs.iter().map(|run| (run.columns, run.low, run.high)).collect();
    let level = |from, to| ([from, to], 3.0, 3.0);
    assert_eq!(
        drawn,
        [level(0, 156), ([156, 157], 0.0, 3.0), level(157, 391), ([391, 392], 3.0, 1000.0), level(392, 512)]
    );
}

#[test]
fn a_spike_sets_the_height_only_on_request_or_on_a_log_scale() {
    let top = |options| chart(&gap_and_spike(), Bins::Each, options).tops[0];
    assert_eq!(top(PlotOptions::default()), 3.0);
    assert_eq!(top(PlotOptions { fit_spikes: true, ..PlotOptions::default() }), 1000.0);
    assert_eq!(top(PlotOptions { log_y: true, ..PlotOptions::default() }), 1000.0);
}

#[test]
fn bins_that_hold_two_or_three_values_show_no_comb() {
    for step in [1, 16, 257] {
        let samples: Vec<u16> = (0..=255).map(|value| value * step).collect();
        let chart = chart(&samples, Bins::Count(100), PlotOptions::default());
        let steps = &chart.series[0].steps;
        assert_eq!(steps.len(), 100);
        assert!(steps.iter().all(|step| (step.high - 2.56).abs() < 0.02), "{steps:?}");
    }
}

#[test]
fn shares_add_up_to_one_and_the_cumulative_curve_ends_there() {
    let heights = |mode| {
        let chart = chart(&[0, 1, 1, 3], Bins::Each, PlotOptions { mode, ..PlotOptions::default() });
        chart.series[0].steps.iter().map(|step| step.high).collect::<Vec<_>>()
    };
    assert_eq!(heights(Mode::Share), [0.25, 0.5, 0.0, 0.25]);
    assert_eq!(heights(Mode::Cumulative), [0.25, 0.75, 0.75, 1.0]);
}
