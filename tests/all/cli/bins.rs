//! The options of `count`, on the small inputs where histograms tend to go wrong.

use half::f16;
use serde_json::json;

use super::Desk;

#[test]
fn both_ends_of_an_integer_range_count() {
    Desk::with_row(&[0u8, 127, 255]).check("count a.npy --bins 2", json!([{"counts": [2, 1], "edges": [0, 128, 256]}]));
    let desk = Desk::with_row(&[-6i32, -5, -3, -2, 4, 5, 6]);
    let uneven = json!([{"counts": [2, 1, 0, 2], "edges": [-5, -2, 1, 4, 6], "below": 1, "above": 1}]);
    desk.check("count a.npy --range -5:5 --bins 4", uneven);
    desk.check("count a.npy --range -5:5 --bins 2 --open-end", json!([{"counts": [3, 1], "above": 2}]));
    desk.check(
        "count a.npy --range -5:5 --bins 2 --outside clamp",
        json!([{"counts": [4, 3], "below": 0, "above": 0}]),
    );
}

#[test]
fn a_sample_on_an_edge_is_in_the_bin_above_it() {
    let desk = Desk::with_row(&[-4i16, -3, 2, 3, 39, 40, 41]);
    desk.check(
        "count a.npy --edges -3,2.5,40",
        json!([{"counts": [2, 3], "edges": [-3, 3, 41], "below": 1, "above": 1}]),
    );
    let desk = Desk::with_row(&(0..=50).map(|step| step as f32 / 10.0).collect::<Vec<_>>());
    let mut counts = [1; 50];
    counts[49] = 2;
    desk.check("count a.npy --range 0:5 --bins 50", json!([{"counts": counts[..], "closed": true}]));
    Desk::with_row(&[1u8, 2, 3, 4, 8, 16])
        .check("count a.npy --log --range 1:16 --bins 4", json!([{"counts": [1, 2, 1, 2]}]));
}

#[test]
fn whole_types_have_exact_edges() {
    Desk::with_row(&[i16::MIN, -1, 0, i16::MAX])
        .check("count a.npy --range full --bins 2", json!([{"counts": [2, 2]}]));
    let wide = Desk::with_row(&[0, (1 << 63) - 1, 1 << 63, u64::MAX]).run("count a.npy --range full --bins 2").ok();
    assert_eq!(wide.column("upper"), ["9223372036854775808", "18446744073709551616"]);
    assert_eq!(wide.column("count"), ["2", "2"]);
    let every: Vec<u16> = (0..=u16::MAX).collect();
    assert_eq!(Desk::with_row(&every).run("count a.npy --bins each").ok().column("count"), vec!["1"; 65_536]);
}

#[test]
fn a_count_is_exact_past_what_a_single_float_holds() {
    Desk::with_row(&vec![9u8; (1 << 24) + 1]).check("count a.npy --bins 1", json!([{"counts": [(1 << 24) + 1]}]));
}

#[test]
fn automatic_bins_make_no_comb_and_hold_a_constant() {
    Desk::with_row(&(300..1000).chain(1000..1002).collect::<Vec<u16>>())
        .check("count a.npy", json!([{"counts": vec![3; 234]}]));
    Desk::with_row(&[-2f32; 3]).check("count a.npy --bins 1", json!([{"counts": [3], "edges": [-2.5, -1.5]}]));
}

#[test]
fn what_is_not_finite_or_is_nodata_sets_no_range() {
    let desk = Desk::with_row(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -3e38, 10.0, 11.0, 14.0]);
    let wanted =
        json!([{"edges": [10.0, 12.0, 14.0], "counts": [2, 1], "nan": 1, "below": 1, "above": 1, "excluded": 1}]);
    desk.check("count a.npy --nodata -3e38 --bins 2", wanted);
    let halves = Desk::with_row(&[-1.0, 0.5, 1.0, 65504.0].map(f16::from_f32));
    halves.check("count a.npy --range -1:1 --bins 2", json!([{"counts": [1, 2], "above": 1}]));
}

#[test]
fn regions_masks_and_transparency_choose_pixels() {
    let desk = Desk::new();
    desk.npy("a.npy", &[3, 4], &(0..12).collect::<Vec<u8>>());
    desk.npy("mask.npy", &[3, 4], &[0u8, 0, 0, 0, 0, 1, 0, 0, 0, 0, 7, 7]);
    desk.check("count a.npy --region 1,1,2,2 --range 0:11 --bins 3", json!([{"counts": [0, 2, 2]}]));
    desk.check(
        "count a.npy --region 1,1,2,2 --mask mask.npy --range 0:11 --bins 3",
        json!([{"counts": [0, 1, 1], "excluded": 2}]),
    );
    desk.npy("rgba.npy", &[1, 2, 4], &[1u8, 200, 3, 0, 130, 5, 6, 1]);
    desk.check("count rgba.npy --channels R --bins 2 --skip-transparent", json!([{"counts": [0, 1], "excluded": 1}]));
    let each_its_own = json!([{"name": "g", "counts": [1, 0, 0, 1]}, {"name": "r", "counts": [1, 0], "above": 1}]);
    desk.check("count rgba.npy --channels green,0 --bins 4,2 --range full,0:9", each_its_own);
}

#[test]
fn each_page_has_its_own_histogram_unless_they_are_pooled() {
    let desk = Desk::new();
    desk.npy("a.npy", &[3, 1, 20], &[[0u8; 20], [100; 20], [255; 20]].concat());
    desk.check("count a.npy --bins 2", json!([{"counts": [20, 0]}, {"counts": [20, 0]}, {"counts": [0, 20]}]));
    assert_eq!(desk.run("count a.npy --bins 2 --page 2").ok().column("page"), ["2", "2"]);
    let pooled = desk.run("count a.npy --bins 2 --pool").ok();
    assert_eq!(
        pooled.out,
        "file,page,channel,bin,lower,upper,count\na.npy,,gray,0,0,128,40\na.npy,,gray,1,128,256,20\n"
    );
}

#[test]
fn an_edge_file_reads_the_same_however_it_was_saved() {
    let desk = Desk::with_row(&[0.25f64, 0.5, 3.0]);
    let wanted = desk.run("count a.npy --edges 0,0.5,1e1").ok().out;
    let utf16: Vec<u8> = "\u{feff}0\r\n0.5\r\n10\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in
        [&b"0\n0.5\n10"[..], b"\xef\xbb\xbf0\r\n\r\n0.5\r\n10\r\n\r\n", b"0, 0.5,\t10,\n", b"0\r0.5\r10\r", &utf16]
    {
        desk.write("edges.txt", text);
        assert_eq!(desk.run("count a.npy --edges-from edges.txt").ok().out, wanted);
    }
}

#[test]
fn hundreds_of_bands_share_one_automatic_range() {
    let (desk, bands) = (Desk::new(), 200);
    let mut samples: Vec<u16> = (0..bands as u16).map(|band| 1000 + band).collect::<Vec<_>>().repeat(1 << 15);
    samples[0] = 1399;
    desk.npy("a.npy", &[1, 128, 256, bands], &samples);
    let counted = &desk.json("count a.npy --bins 2")[0]["channels"];
    assert_eq!([&counted[0]["counts"], &counted[199]["counts"]], [&json!([32_767, 1]), &json!([32_768, 0])]);
    assert_eq!(counted[199]["edges"], json!([1000, 1200, 1400]));
}
