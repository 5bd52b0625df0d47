//! Round values to label an axis with.

use std::f64::consts::LN_10;

#[derive(Clone)]
pub struct Tick {
    /// From 0 at the left or bottom of the frame to 1.
    pub place: f64,
    pub value: f64,
    pub label: String,
}

/// At most about `count` multiples of 1, 2 or 5 times a power of ten, at least `least_step` apart.
pub fn linear_ticks([from, to]: [f64; 2], count: f32, least_step: f64) -> Vec<f64> {
    let rough = ((to - from) / f64::from(count.max(1.0))).max(least_step);
    let decade = 10f64.powf(rough.log10().floor());
    let Some(step) = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * decade).into_iter().find(|&step| step >= rough) else {
        return Vec::new();
    };
    let first = (from / step).ceil();
    (0..200).map(|index| (first + f64::from(index)) * step + 0.0).take_while(|&value| value <= to).collect()
}

/// Zero and the powers of ten from `smallest` on, of both signs. `density` is the ticks for each factor of e.
pub fn decade_ticks([from, to]: [f64; 2], smallest: f64, density: f64) -> Vec<f64> {
    let for_each_decade = density * LN_10;
    let factors: &[f64] = if for_each_decade >= 2.8 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let every = (0.7 / for_each_decade).ceil().max(1.0) as usize;
    let decades = (smallest.log10().ceil() as i32..=from.abs().max(to.abs()).log10().floor() as i32).step_by(every);
    let sizes = decades.flat_map(|decade| factors.iter().map(move |factor| factor * 10f64.powi(decade)));
    sizes.flat_map(|size| [size, -size]).chain([0.0]).filter(|value| (from..=to).contains(value)).collect()
}
