//! Pointing at, selecting in and zooming the histogram.

use eframe::egui::vec2;
use histoscope::image::Number;

use super::*;

#[test]
fn pointing_at_a_bin_gives_its_values_and_count() {
    let mut window = Window::ramp();
    window.click("64");
    window.point_at(window.on_plot(41));
    window.expect("Bin 10: 40 to 43");
    window.expect("gray 400 (1.56%)");
    window.click("Cumulative");
    window.point_at(window.on_plot(126));
    window.expect("gray 12,800 (50%) up to here");
}

#[test]
fn pointing_at_a_pixel_names_its_bin() {
    let mut window = Window::ramp();
    window.click("64");
    window.point_at(window.on_image(41.5, 3.5));
    window.expect("This pixel: gray in bin 10, 40 to 43");
}

#[test]
fn dragging_across_bins_lights_exactly_their_pixels() {
    let mut window = Window::ramp();
    window.drag(window.on_plot(127), window.on_plot(64));
    window.expect("Selected 64 to 127: gray 6,400 (25%)");
    let lit: Vec<_> = (0..256).filter(|&x| window.shade(x, 50) == 255).collect();
    assert_eq!(lit, (64..128).collect::<Vec<_>>());
    window.click("Use as range");
    assert_eq!((window.histogram().counted(), window.shade(100, 50)), (6400, 100));
}

#[test]
fn a_selection_of_float_bins_holds_what_those_bins_do() {
    let mut window =
        Window::showing(&[9], &[0f32, 0.25, 0.25f32.next_down(), 0.5, 0.75, 0.75f32.next_down(), 1.0, f32::NAN, 0.3]);
    window.fill("Bin count", "4");
    window.drag(window.on_plot(0.3), window.on_plot(0.6));
    window.expect("Selected 0.25 to 0.75: gray 4 (50%)");
    assert_eq!((0..9).filter(|&x| window.shade(x, 0) == 255).collect::<Vec<_>>(), [1, 3, 5, 8]);
}

#[test]
fn zooming_counts_again_down_to_single_values() {
    let samples: Vec<u16> = (0..=u16::MAX).chain([30_000; 7]).collect();
    let mut window = Window::showing(&[samples.len()], &samples);
    window.zoom(window.on_plot(30_000), 7.0);
    let finer = window.histogram();
    let width = (finer.edges.get(1).floor() - finer.edges.first().floor()) as u64;
    assert!(width < 50 && finer.counts.iter().all(|&count| count == width || count == width + 7), "no comb");
    window.zoom(window.on_plot(30_000), 300.0);
    let single = window.histogram();
    assert!(single.bins().all(|bin| bin.count == if bin.lower == 30_000.into() { 8 } else { 1 }));
    assert_eq!((single.counts.iter().max(), single.pixels()), (Some(&8), 65_543));
    let first = single.edges.first().floor();
    window.drag_with(PointerButton::Secondary, window.on_plot(30_005), window.on_plot(29_995));
    assert_eq!(window.histogram().edges.first().floor(), first + 10);
    window.click("Reset zoom");
    assert_eq!(window.histogram().edges.get(1), 256.into());
}

#[test]
fn zooming_into_floats_and_huge_integers_keeps_every_sample() {
    let mut floats = Window::showing(&[4], &[0.0f64, 0.5, 0.500_01, 1.0]);
    floats.zoom(floats.on_plot(0.5), 1000.0);
    assert_eq!(
        (floats.histogram().counts.iter().filter(|&&count| count == 1).count(), floats.histogram().below),
        (2, 1)
    );

    let start = 1u64 << 62;
    let mut huge = Window::showing(&[4], &[start, start + 500, start + 501, start + 1000]);
    huge.zoom(huge.on_plot(start + 500), 30.0);
    let occupied: Vec<_> = huge.histogram().bins().filter(|bin| bin.count > 0).map(|bin| bin.lower).collect();
    assert_eq!(occupied, [Number::from(start + 500), (start + 501).into()]);
}

#[test]
fn the_grips_set_the_range_and_can_widen_it_again() {
    let mut window = Window::ramp();
    let mut move_grip = |name: &str, value: i32| {
        let grip = window.harness.get_by_label(name).rect().center();
        let edge_to_grip = if name.starts_with("Start") { -4.0 } else { 4.0 };
        window.drag(grip, Pos2::new(window.on_plot(value).x, grip.y) + vec2(edge_to_grip, 0.0));
        (window.histogram().below, window.histogram().above)
    };
    assert_eq!(move_grip("Start of the range", 50), (5000, 0));
    assert_eq!(move_grip("End of the range", 199), (5000, 5600));
    assert_eq!(move_grip("Start of the range", 20), (2000, 5600));
}

#[test]
fn a_logarithmic_axis_spaces_the_decades_evenly() {
    let mut window = Window::showing(&[2], &[0u16, 50_000]);
    window.menu("Options", "Log x");
    let [a, b, c] = [100, 1000, 10_000].map(|value| window.on_plot(value).x);
    assert!((b - a - (c - b)).abs() < 0.1 && b - a > 100.0);
}

#[test]
fn odd_images_are_drawn_in_every_mode() {
    let mut windows = [
        Window::showing(&[1], &[7u8]),
        Window::showing(&[2], &[f32::NAN; 2]),
        Window::showing(&[3], &[f64::MIN, 5e-324, f64::MAX]),
        Window::showing(&[1, 2, 2], &[i64::MIN, -1, 0, i64::MAX]),
    ];
    for (window, counted) in windows.iter_mut().zip([1, 0, 3, 2]) {
        window.click("Options");
        ["Log x", "Stack the channels", "Mark the percentiles", "Mark the Otsu threshold"]
            .iter()
            .for_each(|option| window.click(option));
        [Key::Escape, Key::L, Key::C, Key::P, Key::Num2, Key::Num3, Key::Num1]
            .into_iter()
            .for_each(|key| window.press(key));
        assert_eq!(window.histogram().counted(), counted);
        let middle = window.harness.get_by_label("Histogram plot").rect().center();
        window.drag(middle, middle + vec2(90.0, 0.0));
        [1e9, 1e9, 1e-30].into_iter().for_each(|factor| window.zoom(middle, factor));
        assert!(!window.mentions("Not counted"), "{:#?}", window.texts());
    }
}

#[test]
fn a_sprinkling_of_selected_pixels_is_fainter_than_a_solid_area() {
    let value = |index: usize| if index % 2000 >= 1000 || index == 500 * 2000 + 500 { 200u8 } else { 0 };
    let mut window = Window::showing(&[2000, 2000], &(0..4_000_000).map(value).collect::<Vec<_>>());
    window.drag(window.on_plot(190), window.on_plot(210));
    window.expect("Selected 190 to 210: gray 2,000,001 (50%)");
    let [none, one, all] = [100, 500, 1500].map(|x| window.shade(x, 500));
    assert!(none == 0 && (80..128).contains(&one) && all == 255, "{none}, {one}, {all}");
}
