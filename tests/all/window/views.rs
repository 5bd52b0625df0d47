//! Pins, the waveform and the joint histogram.

use super::*;

#[test]
fn a_pin_is_compared_on_shared_bins() {
    let desk = Desk::new();
    desk.npy("a.npy", &[1000], &(1000..2000u16).collect::<Vec<_>>());
    desk.npy("b.npy", &[1000], &(1252..2252u16).collect::<Vec<_>>());
    let mut window = Window::opening(desk, &["a.npy", "b.npy"]);
    window.click("Pin");
    window.expect("a.npy: distance 0.000");
    window.key(Modifiers::COMMAND, Key::PageDown);
    window.expect("a.npy: distance 0.252");
    assert_eq!((window.histogram().edges.first(), window.histogram().counted()), (1000.into(), 1000));
    window.click("Close a.npy");
    window.expect("a.npy: distance 0.252");
    window.click("Unpin a.npy");
    assert_eq!(window.histogram().edges.first(), 1252.into());
}

#[test]
fn a_pinned_region_of_floats_is_compared_with_another_region() {
    let mut window = Window::showing(&[4], &[0.0f32, 1.0, 1.0, 2.0]);
    window.fill("Region", "0,0,2,1");
    window.press(Key::P);
    window.fill("Region", "2,0,2,1");
    window.expect("a.npy, rectangle 0,0,2,1: distance 0.500");
}

#[test]
fn the_parade_has_each_channel_by_column() {
    let samples: Vec<u8> = ramp().into_iter().flat_map(|x| [x, 255 - x, 9]).collect();
    let mut window = Window::showing(&[100, 256, 3], &samples);
    window.click("Waveform");
    let [red, green, blue] = window.app().planes().unwrap() else { panic!("there are three channels") };
    assert!((0..256).all(|x| [red.get(x, x), green.get(x, 255 - x), blue.get(x, 9)] == [100; 3]));
    window.click("Parade");
    let frame = window.harness.get_by_label("Waveform plot").rect();
    window.point_at(frame.lerp_inside([100.5 / 256.0, 1.0 - 100.5 / 256.0]));
    window.expect("x 100 to 100, value 100: r 100, g 0, b 0");
}

#[test]
fn the_joint_histogram_follows_its_channels_and_the_region() {
    let samples: Vec<u8> = ramp().into_iter().flat_map(|x| [x, 255 - x, x / 2]).collect();
    let mut window = Window::showing(&[100, 256, 3], &samples);
    window.click("Joint");
    assert_eq!(window.app().planes().unwrap()[0].get(5, 250), 100);
    window.expect("Pearson's r = -1.000");
    window.menu("Channel up", "Channel b");
    window.drag(window.on_image(0, 0), window.on_image(50, 20));
    assert_eq!(window.app().planes().unwrap()[0].get(41, 20), 20);
    window.expect("1,000 pixels in 256 × 256 bins");
}
