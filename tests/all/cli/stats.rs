//! `stats`, and its findings.

use serde_json::json;

use super::Desk;

#[test]
fn statistics_come_from_the_samples() {
    let wanted = json!([{"mean": 5.0, "stddev": 3.0, "median": 5, "mode": 2, "percentiles": {"25": 3.5, "100": 8}}]);
    Desk::with_row(&[8u8, 2, 5]).check("stats a.npy --percentiles 25,100,25", wanted);
    Desk::with_row(&[0.125f32, 0.25, 0.375, 0.5, 1e9]).check("stats a.npy", json!([{"median": 0.375, "mode": null}]));
    let desk = Desk::new();
    desk.npy("rgb.npy", &[1, 3, 3], &[0u8, 0, 255, 100, 100, 100, 255, 255, 0]);
    desk.check("stats rgb.npy --channels luma", json!([{"min": 18, "median": 100, "max": 237}]));
}

#[test]
fn what_is_undefined_is_an_empty_cell() {
    let ran = Desk::with_row(&[f64::NAN, 1.5]).run("stats a.npy --percentiles 99.9").ok();
    let header = "file,page,channel,width,height,sample_type,pixels,count,min,max,mean,stddev,median,mode,p99.9,\
                  entropy,otsu,nan,infinite,excluded,findings,flags";
    let row = "a.npy,0,gray,2,1,f64,2,1,1.5,1.5,1.5,,1.5,,1.5,0.0,,1,0,0,every sample is 1.5,\
               blank: no channel varies; nan: 1 NaN among the samples";
    assert_eq!(ran.out, format!("{header}\n{row}\n"));
}

#[test]
fn a_wide_table_has_a_row_for_each_image_whatever_its_channels() {
    let desk = Desk::with_row(&[1u8, 3]);
    desk.npy("b.npy", &[1, 1, 3], &[10u8, 20, 30]);
    let ran = desk.run("stats a.npy b.npy --format wide").ok();
    assert_eq!(ran.column("file"), ["a.npy", "b.npy"]);
    assert_eq!(ran.column("gray_mean"), ["2.0", ""]);
    assert_eq!(ran.column("b_max"), ["", "30"]);
}

#[test]
fn findings_tell_how_values_were_stored() {
    let check = |samples: Vec<u16>, wanted: &[&str]| {
        Desk::with_row(&samples).check("stats a.npy", json!([{"findings": wanted}]));
    };
    check((0..4096).collect(), &["values fit 12 bits"]);
    check((0..4096).map(|value| value << 4).collect(), &["only multiples of 16"]);
    check((0..256).map(|value| value * 257).collect(), &["8-bit data scaled by 257"]);
    check([0, 65_535].repeat(200), &["only 2 distinct values"]);
    check((0..=65_535).collect(), &[]);
    // Too few values to tell a pattern from chance.
    check(vec![2, 4, 60_000], &[]);
    Desk::with_row(&(-2048..2048).collect::<Vec<i32>>())
        .check("stats a.npy", json!([{"findings": ["values fit 12 bits"]}]));
}

#[test]
fn a_pile_at_an_end_is_counted_exactly() {
    let bytes: Vec<u8> = (0..969).map(|at| (at % 250) as u8).chain([250; 31]).collect();
    Desk::with_row(&bytes).check("stats a.npy", json!([{"findings": ["3.1% at the maximum"]}]));
    // Values that only come near an end share its cell in the first pass, and must not count.
    let ramp = (1..7000).map(|at| at as f32 / 7000.0);
    let floats: Vec<f32> = ramp.chain([0.0; 500]).chain([-0.0; 500]).chain([0.99999; 1501]).chain([1.0; 500]).collect();
    Desk::with_row(&floats)
        .check("stats a.npy", json!([{"findings": ["10.0% at the minimum", "5.0% at the maximum"]}]));
}
