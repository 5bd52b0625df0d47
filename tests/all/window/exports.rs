//! What leaves the window equals what the command line writes.

use super::*;

impl Window {
    /// What the command line writes for `a.npy`, named as the window names it.
    fn command_line(&self, command: &str, options: &str) -> String {
        let mut call = self.desk.command(command);
        String::from_utf8(call.arg(self.desk.path("a.npy")).args(options.split_whitespace()).output().unwrap().stdout)
            .unwrap()
    }

    fn export(&mut self, item: &str, name: &str) -> String {
        self.menu("File", item);
        self.answer(name);
        self.desk.read(name)
    }
}

#[test]
fn open_change_settings_and_export() {
    let desk = Desk::new();
    desk.npy("a.npy", &[10, 30, 3], &(0..900u16).map(|index| index * 7 % 1000).collect::<Vec<_>>());
    let mut window = Window::opening(desk, &[]);
    window.open("a.npy");
    window.click("g");
    window.fill("Bin count", "7");
    window.fill("Range", "100:899");
    let options = "--channels r,b --bins 7 --range 100:899";
    let csv = window.export("Export CSV…", "out.csv");
    assert_eq!((csv.lines().count(), &csv), (15, &window.command_line("count", options)));
    assert!(window.mentions("Saved out.csv; ") && window.mentions("below the range"));
    assert_eq!(
        window.export("Export JSON…", "out.json"),
        window.command_line("count", &format!("{options} --format json"))
    );
    assert_eq!(
        window.export("Export statistics as CSV…", "stats.csv"),
        window.command_line("stats", "--channels r,b --percentiles 1,99")
    );
    window.click("Cumulative");
    assert_eq!(
        window.export("Export wide CSV…", "wide.csv"),
        window.command_line("count", &format!("{options} --cumulative --format wide"))
    );
}

#[cfg(unix)]
#[test]
fn the_copied_command_gives_what_is_on_screen() {
    let mut window = Window::showing(&[2, 100, 256], &(0..51_200u16).collect::<Vec<_>>());
    window.press(Key::PageDown);
    window.drag(window.on_image(20, 10), window.on_image(120, 70));
    window.zoom(window.on_plot(35_000), 5.0);
    window.menu("Edit", "Copy as command");
    assert!(window.clipboard.contains("--region 20,10,100,60 --page 1"), "{}", window.clipboard);
    assert_eq!(window.desk.shell(&window.clipboard).ok().out, window.export("Export CSV…", "rectangle.csv"));

    window.press(Key::E);
    window.drag(window.on_image(130, 5), window.on_image(250, 90));
    window.click("Count all 2 pages as one");
    window.menu("Edit", "Copy as command");
    window.answer("it's a mask.png");
    assert!(window.histogram().excluded > 0);
    assert_eq!(window.desk.shell(&window.clipboard).ok().out, window.export("Export CSV…", "ellipse.csv"));
}

#[test]
fn the_table_is_copied_with_tabs() {
    let mut window = Window::ramp();
    window.fill("Bin count", "2");
    window.send(Event::Copy);
    assert_eq!(window.clipboard.lines().skip(1).collect::<Vec<_>>(), ["0\t128\t12800", "128\t256\t12800"]);
    window.menu("Edit", "Copy statistics");
    assert!(window.clipboard.contains("\t25600\t0\t255\t127.5\t"), "{}", window.clipboard);
}

#[test]
fn an_export_never_replaces_an_open_image_or_any_file_unasked() {
    let mut window = Window::ramp();
    let before = std::fs::read(window.desk.path("a.npy")).unwrap();
    window.key(Modifiers::COMMAND, Key::E);
    let path = window.answer("a.npy");
    window.expect("This file exists already.");
    window.click("Replace");
    assert!(window.mentions("the output would replace the input"));
    assert_eq!(std::fs::read(path).unwrap(), before);
}

#[test]
fn the_plot_is_exported_with_its_markers_and_names_as_text() {
    let (desk, name) = (Desk::new(), if cfg!(unix) { "<b>&.npy" } else { "b&.npy" });
    desk.npy(name, &[4], &[10u8, 10, 10, 200]);
    let mut window = Window::opening(desk, &[name]);
    window.menu("Options", "Mark the Otsu threshold");
    window.click("Mark the percentiles");
    window.press(Key::Escape);
    let svg = window.export("Export plot as SVG…", "plot.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts: Vec<_> = document.descendants().filter_map(|node| node.text()).collect();
    assert!([name, "Otsu 10", "median 10", "p99 194.3"].iter().all(|text| texts.contains(text)), "{texts:?}");

    window.menu("Options", "Mark the Otsu threshold");
    window.click("Mark the percentiles");
    window.press(Key::Escape);
    window.menu("File", "Export plot as PNG…");
    let png = ::image::open(window.answer("plot.png")).unwrap().into_rgb8();
    let is_blue = |x, y| png.get_pixel(x, y)[2] > png.get_pixel(x, y)[0].saturating_add(40);
    let tallest =
        |columns: std::ops::Range<u32>| columns.map(|x| (140..980).filter(|&y| is_blue(x, y)).count()).max().unwrap();
    assert_eq!(png.dimensions(), (1920, 1080));
    assert!(tallest(0..960).abs_diff(3 * tallest(960..1920)) <= 6 && tallest(960..1920) > 200);
}
