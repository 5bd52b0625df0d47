//! `equalize`, and the image files that it writes.

use histoscope::Engine;
use histoscope::decode::ImageFile;
use histoscope::image::Image;

use super::Desk;

fn read(desk: &Desk, name: &str) -> Image {
    Image::read(&*ImageFile::open(desk.path(name)).unwrap().page(0).unwrap()).unwrap()
}

fn values(image: &Image) -> Vec<i128> {
    let (view, channels) = (image.view(), image.info().channels.len());
    let pixels = (0..view.height()).flat_map(|y| (0..view.width()).map(move |x| (x, y)));
    pixels.flat_map(|(x, y)| (0..channels).map(move |channel| view.get(x, y, channel).unwrap().floor())).collect()
}

#[test]
fn values_spread_over_the_whole_range() {
    let desk = Desk::with_row(&[50u8, 50, 51, 52, 52, 60]);
    desk.run("equalize a.npy -o b.png").ok();
    assert_eq!(values(&read(&desk, "b.png")), [0, 0, 64, 191, 191, 255]);
}

#[test]
fn every_format_reads_back_as_it_was_written() {
    let desk = Desk::new();
    for (input, endings) in [
        ("rgb.bmp", "png tif ppm npy"),
        ("rgb16.ppm", "png tif ppm npy"),
        ("rgba16.png", "png tif npy"),
        ("palette.png", "png tif"),
        ("packed12.tif", "tif pgm npy"),
        ("signed12.j2k", "tif npy"),
        ("rgb-nir.tif", "tif"),
        ("cmyk.jpg", "tif"),
    ] {
        if input.ends_with("j2k") && !cfg!(feature = "jpeg-2000") {
            continue;
        }
        desk.fixture(input);
        let wanted = Engine::cpu().equalize(&read(&desk, input)).unwrap();
        let roles = |image: &Image| image.info().channels.iter().map(|channel| channel.role).collect::<Vec<_>>();
        for output in endings.split(' ').map(|ending| format!("out.{ending}")) {
            desk.run(&format!("equalize {input} -o {output}")).ok();
            let written = read(&desk, &output);
            assert_eq!((values(&written), roles(&written)), (values(&wanted), roles(&wanted)), "{input} as {output}");
        }
    }
}

#[test]
fn a_png_is_scaled_to_its_full_depth_and_a_photo_stays_upright() {
    let desk = Desk::new();
    desk.write("a.pgm", "P2 3 1 1023 5 6 7\n");
    desk.run("equalize a.pgm -o b.png").ok();
    assert_eq!(values(&read(&desk, "b.png")), [0, 32_800, 65_535]);
    desk.fixture("turned.jpg");
    for output in ["b.png", "b.tif"] {
        desk.run(&format!("equalize turned.jpg -o {output}")).ok();
        assert_eq!(read(&desk, output).info().orientation, read(&desk, "turned.jpg").info().orientation, "{output}");
    }
}

#[test]
fn what_cannot_be_written_is_refused_and_leaves_no_file() {
    let desk = Desk::with_row(&[1i16, 2]);
    desk.npy("float.npy", &[1], &[1f32]);
    desk.npy("stack.npy", &[2, 1, 20], &[1u8; 40]);
    desk.run("equalize a.npy -o b.jpg").fails(2, &["b.jpg", ".png"]);
    desk.run("equalize a.npy -o b.png").fails(2, &["PNG cannot hold", ".tif"]);
    desk.run("equalize float.npy -o b.png").fails(2, &["float.npy", "integer"]);
    desk.run("equalize stack.npy -o b.png").fails(2, &["2 pages", "--page"]);
    assert_eq!(desk.names(), ["a.npy", "float.npy", "stack.npy"]);
}
