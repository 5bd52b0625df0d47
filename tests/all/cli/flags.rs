//! The odd ones out.

use super::Desk;

const SIDE: usize = 48;

/// A bell of values around `middle`.
fn bell(random: &mut fastrand::Rng, middle: f32, width: f32) -> Vec<f32> {
    (0..SIDE * SIDE).map(|_| middle + width * (random.f32() + random.f32() + random.f32() - 1.5)).collect()
}

fn bytes(values: Vec<f32>) -> Vec<u8> {
    values.into_iter().map(|value| value as u8).collect()
}

fn flag_names(flags: &str) -> Vec<&str> {
    flags.split("; ").filter_map(|flag| flag.split_once(':')).map(|(name, _)| name).collect()
}

#[test]
fn each_odd_image_gets_its_reason_and_the_rest_get_none() {
    let (desk, random) = (Desk::new(), &mut fastrand::Rng::with_seed(7));
    let square = |name: &str, samples: &[u8]| desk.npy(format!("{name}.npy"), &[SIDE, SIDE], samples);
    for index in 0..30 {
        square(&format!("usual{index}"), &bytes(bell(random, 115.0 + index as f32 / 3.0, 50.0)));
    }
    square("blank", &[120; SIDE * SIDE]);
    square("dark", &bytes(bell(random, 30.0, 15.0)));
    square("bright", &bytes(bell(random, 220.0, 15.0)));
    square("clipped", &bytes(bell(random, 120.0, 50.0)).into_iter().map(|value| value.min(155)).collect::<Vec<_>>());
    square("far", &bytes([&bell(random, 50.0, 20.0)[..1152], &bell(random, 190.0, 20.0)[..1152]].concat()));
    desk.npy("size.npy", &[SIDE / 2, SIDE * 2], &bytes(bell(random, 120.0, 50.0)));
    desk.npy(
        "depth.npy",
        &[SIDE, SIDE],
        &bell(random, 30_000.0, 9000.0).into_iter().map(|value| value as u16).collect::<Vec<_>>(),
    );
    desk.npy("channels.npy", &[SIDE, SIDE, 3], &bytes(bell(random, 120.0, 50.0)).repeat(3));

    let ran = desk.run("stats . --format wide").ok();
    assert_eq!(ran.column("file").len(), 38);
    for (file, flags) in ran.column("file").iter().zip(ran.column("flags")) {
        let name = file[2..].trim_end_matches(".npy");
        assert_eq!(flag_names(&flags), if name.starts_with("usual") { vec![] } else { vec![name] }, "{file}: {flags}");
    }
    assert!(ran.out.contains("size: 96x24 where most are 48x48") && ran.out.contains("depth: u16 where most are u8"));
}

#[test]
fn an_opaque_alpha_is_not_blank_and_does_not_hide_a_blank() {
    let desk = Desk::new();
    desk.npy("a.npy", &[1, 2, 4], &[1u8, 2, 3, 255, 4, 5, 6, 255]);
    desk.npy("b.npy", &[1, 2, 4], &[1u8, 2, 3, 255, 1, 2, 3, 0]);
    assert_eq!(desk.run("stats . --format wide").ok().column("flags"), ["", "blank: no channel varies"]);
}

#[test]
fn one_odd_page_is_found_among_more_than_are_sampled() {
    let (desk, random) = (Desk::new(), &mut fastrand::Rng::with_seed(8));
    let page =
        |index| (0..64).map(|at| at * 3 / if index == 2345 { 20 } else { 1 } + random.u8(0..8)).collect::<Vec<u8>>();
    desk.npy("a.npy", &[3000, 2, 32], &(0..3000).flat_map(page).collect::<Vec<_>>());
    let flags = desk.run("stats a.npy").ok().column("flags");
    let flagged: Vec<_> = flags
        .iter()
        .enumerate()
        .flat_map(|(page, flags)| flag_names(flags).into_iter().map(move |name| (page, name)))
        .collect();
    assert_eq!(flagged, [(2345, "dark")]);
}
