//! Channels, bins, ranges and filters.

use super::*;

#[test]
fn with_no_file_the_sample_is_counted_and_the_idle_window_asks_for_no_frames() {
    let mut window = Window::opening(Desk::new(), &[]);
    assert_eq!(
        window.app().counted().unwrap().channels.iter().map(Histogram::counted).collect::<Vec<_>>(),
        [3_840_000; 3]
    );
    window.expect("counted 3,840,000");
    window.harness.run_steps(40);
    let delays = window.harness.output().viewport_output.values().map(|viewport| viewport.repaint_delay);
    assert_eq!(delays.collect::<Vec<_>>(), [Duration::MAX]);
}

#[test]
fn bins_and_range_recount_and_the_tally_follows() {
    let mut window = Window::ramp();
    window.fill("Bin count", "4");
    assert_eq!(window.histogram().counts, [6400; 4]);
    window.fill("Range", "10:49");
    assert_eq!(window.histogram().counts, [1000; 4]);
    ["counted 4,000", "below 1,000", "above 20,600", "NaN 0", "excluded 0"]
        .iter()
        .for_each(|tally| window.expect(tally));
    window.click("More");
    window.click("Clamp to the end bins");
    assert_eq!(window.histogram().counts, [2000, 1000, 1000, 21_600]);
    window.click("Clamp to the end bins");
    window.click("Open end");
    assert_eq!(window.histogram().counted(), 3900);
    window.fill("Edges", "0, 1, 100");
    assert_eq!(window.histogram().counts, [100, 9900]);
    window.click("p1–p99");
    assert_eq!(window.histogram().below, 200);
}

#[test]
fn logarithmic_bins_double_in_width() {
    let mut window = Window::showing(&[8], &[1u16, 2, 3, 4, 7, 8, 15, 16]);
    window.fill("Bin count", "4");
    window.click("Logarithmic bins");
    assert_eq!(window.histogram().counts, [1, 2, 2, 3]);
}

#[test]
fn a_wrong_setting_is_explained_and_the_counts_stay() {
    let mut window = Window::ramp();
    window.fill("Range", "9:3");
    window.expect("the range 9:3 is reversed; give the lower end first, as in 3:9");
    window.fill("Region", "200,0,100,10");
    assert!(window.mentions("the region 200,0,100,10 reaches outside the image"));
    assert_eq!(window.histogram().counts, [100; 256]);
    window.fill("Region", "200,0,50,10");
    assert!(!window.mentions("reaches outside"));
    assert_eq!(window.histogram().counted(), 500);
}

#[test]
fn channels_are_added_and_removed_and_hue_stands_alone() {
    let mut window = Window::showing(&[1, 2, 3], &[255u8, 0, 0, 0, 255, 0]);
    let names = |window: &Window| {
        window.app().counted().unwrap().channels.iter().map(|own| own.name.clone()).collect::<Vec<_>>()
    };
    window.click("luma");
    window.click("r");
    assert_eq!(names(&window), ["g", "b", "luma"]);
    let luma = &window.app().counted().unwrap().channels[2];
    assert_eq!([luma.counts[54], luma.counts[182]], [1, 1]);
    window.click("hue");
    assert_eq!(names(&window), ["hue"]);
    assert_eq!(window.cell("max"), "120");
}

#[test]
fn nodata_and_transparency_exclude_pixels_and_are_named() {
    let mut window = Window::showing(&[1, 3, 4], &[5u8, 5, 5, 0, 7, 1, 1, 255, 9, 1, 1, 255]);
    window.click("Skip transparent pixels");
    window.fill("Nodata", "7");
    assert_eq!((window.histogram().counted(), window.histogram().excluded), (1, 2));
    window.expect("excluded 2 / 1 / 1 / 1");
    window.expect("Filters: nodata 7; no transparent pixels");
}

#[test]
fn filters_stay_with_their_own_image() {
    let mut window = Window::ramp();
    window.desk.npy("mask.npy", &[100, 256], &ramp().iter().map(|&x| u8::from(x < 10)).collect::<Vec<_>>());
    window.desk.npy("b.npy", &[100, 256], &ramp());
    window.click("Choose mask…");
    window.answer("mask.npy");
    window.fill("Nodata", "3");
    assert_eq!(window.histogram().counted(), 900);
    window.open("b.npy");
    assert_eq!(window.histogram().counted(), 25_600);
    assert!(!window.mentions("Filters:"));
    window.click("a.npy");
    assert_eq!(window.histogram().counted(), 900);
    window.expect("Filters: mask mask.npy; nodata 3");
    window.click("Remove the mask");
    assert_eq!(window.histogram().counted(), 25_500);
}

#[test]
fn statistics_and_findings_come_from_the_samples() {
    let mut window = Window::showing(&[256], &(0..256u16).map(|value| value * 16).collect::<Vec<_>>());
    window.fill("Bin count", "3");
    assert_eq!(
        ["min", "max", "mean", "median", "p1", "entropy"].map(|row| window.cell(row)),
        ["0", "4080", "2040", "2040", "40.8", "8.00 bits"]
    );
    window.expect("values fit 12 bits");
    window.expect("only multiples of 16");
    window.click("More");
    window.fill("Percentiles", "25");
    assert_eq!(window.cell("p25"), "1020");
}

#[test]
fn floats_have_exact_statistics_beside_their_nans() {
    let window = Window::showing(&[5], &[0.5f32, f32::NAN, 1.5, 4.0, f32::INFINITY]);
    assert_eq!(["mean", "median", "infinite"].map(|row| window.cell(row)), ["2", "1.5", "1"]);
    ["counted 3", "above 1", "NaN 1"].iter().for_each(|tally| window.expect(tally));
}

#[test]
fn the_page_slider_and_the_whole_stack() {
    let mut window = Window::showing(&[3, 1, 20], &[[1u16; 20], [2; 20], [6; 20]].concat());
    window.press(Key::PageDown);
    assert_eq!(window.cell("mean"), "2");
    window.harness.get_by_role_and_label(Role::Slider, "Page").increment_accesskit();
    window.settle();
    assert_eq!(window.cell("mean"), "6");
    window.click("Count all 3 pages as one");
    assert_eq!((window.cell("mean").as_str(), window.histogram().counts.as_slice()), ("3", &[20, 20, 0, 0, 0, 20][..]));
}

#[test]
fn many_bands_get_a_row_of_statistics_each_and_all_their_values_under_the_pointer() {
    let mut window = Window::showing(&[1, 2, 13], &(1000..1026u16).collect::<Vec<_>>());
    let last: Vec<_> = window.texts().into_iter().skip_while(|text| text != "1012").take(3).collect();
    assert_eq!(last, ["1012", "1025", "1018.5"]);
    window.point_at(window.on_image(1.5, 0.5));
    assert!(window.mentions("x 1, y 0: 0 = 1013, 1 = 1014,") && window.mentions("12 = 1025"));
}

#[test]
fn every_control_has_a_name_for_screen_readers() {
    let mut window = Window::showing(&[2, 2, 2, 4], &[7u16; 32]);
    let controls = [
        Role::Button,
        Role::CheckBox,
        Role::RadioButton,
        Role::TextInput,
        Role::Slider,
        Role::SpinButton,
        Role::ComboBox,
    ];
    for opened in ["More", "Options", "Joint", "Display: automatic", "Edit", "Kernel lab"] {
        window.click(opened);
        let nodes = window.harness.query_all_by(|node| controls.contains(&node.role()));
        let unnamed: Vec<_> =
            nodes.filter(|node| node.accesskit_node().label().unwrap_or_default().is_empty()).collect();
        assert!(unnamed.is_empty(), "with {opened}: {unnamed:#?}");
        window.press(Key::Escape);
    }
}
