//! Timing by the clock, and Markdown for the results.

use std::time::{Duration, Instant};

use anyhow::Result;

/// The median of at least five runs, after one that warms up.
pub fn median_us<T>(mut work: impl FnMut() -> histoscope::Result<T>) -> Result<f64> {
    work()?;
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || times.len() < 101 && start.elapsed() < Duration::from_millis(200) {
        let run = Instant::now();
        std::hint::black_box(work()?);
        times.push(run.elapsed().as_secs_f64() * 1e6);
    }
    Ok(median(times))
}

/// NaN if there are none.
pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or(f64::NAN)
}

pub fn print_header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

/// The geometric mean of the named ratios, with the lowest and the highest.
pub fn print_summary(what: &str, ratios: &[(String, f64)]) {
    let by_ratio = |a: &&(String, f64), b: &&(String, f64)| a.1.total_cmp(&b.1);
    let Some((lowest, highest)) = ratios.iter().min_by(by_ratio).zip(ratios.iter().max_by(by_ratio)) else { return };
    let mean = (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!(
        "\n{what}, {} rows: {mean:.2}× (lowest {:.2}×, {}; highest {:.2}×, {})",
        ratios.len(),
        lowest.1,
        lowest.0,
        highest.1,
        highest.0
    );
}
