//! `merge`.

use histoscope::image::Sample;

use super::Desk;

fn check_shards<T: Sample>(options: &str, mut sample: impl FnMut() -> T) {
    let desk = Desk::new();
    for index in 0..6 {
        let samples: Vec<T> = (0..60 * (index + 1)).map(|_| sample()).collect();
        desk.npy(format!("set/{}/{index}.npy", index % 3), &[index + 1, 20, 3], &samples);
    }
    desk.run(&format!("count set/0 --pool {options} -o 0.json")).ok();
    desk.run(&format!("count set/1 {options} -o 1.json")).ok();
    desk.run(&format!("count set/2 --cumulative {options} -o 2.json")).ok();
    desk.run("merge 1.json 2.json -o rest.json").ok();
    for format in ["csv", "wide", "json"] {
        let whole = desk.run(&format!("count set --pool {options} --format {format}")).ok();
        let merged = desk.run(&format!("merge 0.json rest.json --format {format}")).ok();
        assert_eq!((merged.out, merged.messages), (whole.out, whole.messages));
    }
}

#[test]
fn shards_and_a_merge_equal_one_run() {
    let mut random = fastrand::Rng::with_seed(3);
    check_shards("--nodata 7", || random.u8(..));
    check_shards("--range full --bins 7", || random.u64(..));
    check_shards("--range 0.1:0.9 --bins 997", || random.f32());
    check_shards("--range 1e-300:0.9 --log --bins 997 --open-end", || random.f64());
}

/// Users keep their results. This file is never regenerated: a new version gets a new one.
#[test]
fn results_of_version_1_still_merge() {
    let desk = Desk::new();
    desk.fixture("counts-version-1.json");
    let ran = desk.run("merge counts-version-1.json").ok();
    assert_eq!(ran.column("upper"), ["9223372036854775808", "18446744073709551616", "0.7", "1.0"]);
    assert_eq!(ran.column("count"), ["9007199254740994", "2", "9007199254740990", "4"]);
    assert_eq!(desk.json("merge counts-version-1.json")[0]["pages"], 5);
}

#[test]
fn a_result_reads_the_same_however_it_was_saved() {
    let desk = Desk::with_row(&[0.25f64, 1.0]);
    desk.run("count a.npy --bins 3 -o a.json").ok();
    let pretty = serde_json::to_string_pretty(&desk.json("count a.npy --bins 3")[0]).unwrap();
    desk.write("b.json", format!("\u{feff}{}\r\n\r\n", pretty.replace('\n', "\r\n").replace("1.0", "1")));
    assert_eq!(desk.run("merge a.json b.json").ok().column("count"), ["2", "0", "2"]);
}

#[test]
fn one_result_that_does_not_fit_means_no_sum() {
    let desk = Desk::with_row(&[0.5f32, 1.0]);
    desk.npy("double.npy", &[1], &[0.5f64]);
    let result = |words: &str| desk.run(&format!("{words} --format json")).ok().out;
    let good = result("count a.npy --range 0:1 --bins 2");
    desk.write("good.json", &good);
    let huge =
        good.replace("\"pixels\":2", "\"pixels\":18446744073709551615").replace("[0,2]", "[0,18446744073709551615]");
    for (text, said) in [
        (result("count a.npy --range 0:2 --bins 2"), "other edges (2 bins over [0.0, 2.0])"),
        (result("count a.npy --range 0:1 --bins 2 --open-end"), "other edges (2 bins over [0.0, 1.0))"),
        (result("count double.npy --range 0:1 --bins 2"), "gray as f64"),
        (result("count a.npy --range 0:1 --bins 2 --channels luma"), "luma as f32"),
        (result("stats a.npy"), "not a result"),
        (desk.run("count a.npy").out, "not a result"),
        (String::new(), "no result"),
        (good[..good.len() - 9].into(), "ends early"),
        (good.replace("[0,2]", "[1,2]"), "adds up to 3"),
        (good.replace("[0,2]", "[2]"), "one more than its counts"),
        (good.replace("\"format_version\":1", "\"format_version\":99"), "version 99"),
        (huge, "2^64"),
    ] {
        desk.write("bad.json", text);
        assert_eq!(desk.run("merge good.json bad.json").fails(1, &["bad.json: ", said]).out, "");
    }
}
