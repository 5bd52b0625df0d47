//! Looking at the image, and drawing regions on it.

use super::*;

#[test]
fn a_rectangle_is_drawn_moved_reshaped_and_cleared() {
    let mut window = Window::ramp();
    window.drag(window.on_image(10, 20), window.on_image(50, 60));
    assert_eq!((window.histogram().counted(), window.cell("mean").as_str()), (1600, "29.5"));
    window.drag(window.on_image(30, 40), window.on_image(130, 45));
    window.expect("Filters: rectangle 110,25,40,40");
    assert_eq!(window.histogram().counts[110..150], [40; 40]);
    window.drag(window.on_image(150, 65), window.on_image(300, 35));
    window.expect("Filters: rectangle 110,25,146,10");
    window.click_at(window.on_image(20, 80));
    assert_eq!(window.histogram().counted(), 25_600);
}

#[test]
fn counts_follow_a_drag_before_it_ends() {
    let mut window = Window::ramp();
    window.button(window.on_image(0, 0), PointerButton::Primary, true);
    for side in [20, 30, 70] {
        window.point_at(window.on_image(side, side));
        assert_eq!(window.histogram().counted(), (side * side) as u64);
    }
}

#[test]
fn an_ellipse_holds_the_pixels_whose_centres_are_inside() {
    let mut window = Window::ramp();
    window.click("Ellipse");
    window.drag(window.on_image(20, 10), window.on_image(120, 70));
    let is_inside = |x: usize, y: usize| ((x as f64 - 69.5) / 50.0).powi(2) + ((y as f64 - 39.5) / 30.0).powi(2) < 1.0;
    let wanted: Vec<_> = (0..256).map(|x| (0..100).filter(|&y| is_inside(x, y)).count() as u64).collect();
    assert_eq!((&window.histogram().counts, window.histogram().pixels()), (&wanted, 6000));
}

#[test]
fn a_polygon_is_clicked_corner_by_corner() {
    let mut window = Window::ramp();
    window.press(Key::G);
    for (x, y) in [(10, 10), (90, 10), (90, 30), (30, 30), (30, 80), (10, 80), (10, 10)] {
        window.click_at(window.on_image(x, y));
    }
    let counts = &window.histogram().counts;
    assert_eq!((counts[9], counts[10], counts[29], counts[30], counts[89], counts[90]), (0, 70, 70, 20, 20, 0));
    window.drag(window.on_image(20, 50), window.on_image(120, 50));
    assert_eq!((window.histogram().counts[110], window.histogram().counted()), (70, 2600));
    window.press(Key::Escape);
    assert_eq!(window.histogram().counted(), 25_600);
}

#[test]
fn zooming_and_panning_reach_single_pixels_with_their_stored_values() {
    let mut window = Window::showing(&[1500, 2000], &(0..3_000_000u32).collect::<Vec<_>>());
    window.zoom(window.on_image(1234.5, 700.5), 300.0);
    assert!(window.on_image(1235, 700).x - window.on_image(1234, 700).x > 50.0);
    window.expect("x 1234, y 700: gray = 1401234");
    let (from, to) = (window.on_image(1234.5, 700.5), window.on_image(1231.5, 699.5));
    window.drag_with(PointerButton::Secondary, from, to);
    window.point_at(from);
    window.expect("x 1237, y 701: gray = 1403237");
    window.press(Key::A);
    assert_eq!(window.on_image(1240, 700).x - window.on_image(1230, 700).x, 10.0);
    [Key::Plus, Key::Plus, Key::Minus].into_iter().for_each(|key| window.press(key));
    assert_eq!(window.on_image(1240, 700).x - window.on_image(1230, 700).x, 20.0);
    assert_eq!(window.histogram().counted(), 3_000_000);
}

#[test]
fn a_turned_photo_stands_upright_and_keeps_its_stored_coordinates() {
    let desk = Desk::new();
    desk.fixture("turned.jpg");
    let mut window = Window::opening(desk, &["turned.jpg"]);
    assert_eq!(window.on_image(0, 0).x, window.on_image(9, 0).x);
    window.drag(window.on_image(1, 2), window.on_image(9, 7));
    window.expect("Filters: rectangle 1,2,8,5");
}

#[test]
fn calibrated_values_stand_beside_stored_ones() {
    let desk = Desk::new();
    desk.fixture("ct.dcm");
    let file = histoscope::decode::ImageFile::open(desk.path("ct.dcm")).unwrap();
    let image = histoscope::image::Image::read(&*file.page(0).unwrap()).unwrap();
    let (stored, calibration) =
        (image.view().get(3, 2, 0).unwrap(), image.info().channels[0].calibration.clone().unwrap());
    let mut window = Window::opening(desk, &["ct.dcm"]);
    window.point_at(window.on_image(3.5, 2.5));
    assert!(window.mentions(&format!("gray = {stored} ({}", stored.to_f64() * calibration.scale + calibration.offset)));
}

#[test]
fn twelve_bits_are_stretched_and_no_display_changes_a_count() {
    let mut window = Window::showing(&[4, 256], &(0..1024u16).map(|index| index % 256 * 16).collect::<Vec<_>>());
    let counted = window.app().counted().cloned();
    assert_eq!([0, 100, 255].map(|x| window.shade(x, 0)), [0, 100, 255]);
    window.menu("Display: automatic", "No stretch");
    assert_eq!(window.shade(255, 0), 16);
    window.click("Invert");
    assert_eq!(window.shade(255, 0), 239);
    assert_eq!(window.app().counted().cloned(), counted);
}

#[test]
fn the_previews_show_the_stretch_to_the_range_and_equalisation() {
    let samples: Vec<u8> = (0..200).map(|x: u32| (x * x / 400) as u8).collect();
    let mut window = Window::showing(&[200], &samples);
    window.fill("Range", "25:76");
    window.menu("Display: automatic", "Stretch to range");
    assert_eq!([50, 100, 120, 199].map(|x| window.shade(x, 0)), [0, 0, 55, 255]);
    window.click("Equalised");
    window.desk.run("equalize a.npy -o equalised.pgm").ok();
    let file = std::fs::read(window.desk.path("equalised.pgm")).unwrap();
    assert!(file[file.len() - 200..].iter().enumerate().all(|(x, &level)| window.shade(x, 0).abs_diff(level) <= 1));
}

#[test]
fn any_band_of_a_multiband_image_can_be_shown() {
    let mut window = Window::showing(&[1, 1, 6], &[10u8, 20, 30, 40, 50, 60]);
    assert_eq!(window.app().colour_of_pixel(0, 0).unwrap().to_array(), [10, 20, 30, 255]);
    window.click("Display: automatic");
    window.menu("Red: 0", "Band 4");
    assert_eq!(window.app().colour_of_pixel(0, 0).unwrap().to_array(), [50, 20, 30, 255]);
}

#[test]
fn one_clipped_pixel_shows_in_a_reduced_view() {
    let mut samples = vec![100u8; 2000 * 2000];
    (samples[1001 * 2000 + 1003], samples[7 * 2000 + 9], samples[7 * 2000 + 10]) = (255, 0, 0);
    let mut window = Window::showing(&[2000, 2000], &samples);
    window.click("Clipped pixels");
    let [high, low, plain] =
        [(1003, 1001), (9, 7), (500, 500)].map(|(x, y)| window.app().colour_of_pixel(x, y).unwrap());
    assert!(high.r() > 200 && high.b() < 60 && low.b() > 200 && low.r() < 60);
    assert_eq!(plain.to_array(), [100, 100, 100, 255]);
    window.expect("0 or less: gray 2 (0.00005%)");
    window.expect("255 or more: gray 1 (0.000025%)");
}

#[test]
fn a_label_mask_is_visible_and_a_dark_photo_stays_dark() {
    let mask = Window::showing(&[4], &[0u8, 1, 2, 3]);
    assert_eq!([0, 1, 2, 3].map(|x| mask.shade(x, 0)), [0, 85, 170, 255]);
    assert_eq!(Window::showing(&[1, 2, 3], &[0u8, 0, 0, 3, 3, 3]).shade(1, 0), 3);
}
