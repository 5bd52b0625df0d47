//! `bench`.

use super::Desk;

#[test]
fn every_strategy_of_a_device_races_and_matches() {
    let desk = Desk::with_row(&(0..5000).collect::<Vec<u16>>());
    let entries = desk.json("bench a.npy --device cpu --bins 7 --region 1,0,4000,1");
    let strategies: Vec<_> = entries.iter().map(|entry| entry["strategy"].as_str().unwrap()).collect();
    assert_eq!(strategies[..3], ["auto", "reference", "striped"]);
    for entry in &entries {
        assert!(
            entry["matches"] == true && entry["device"] == "cpu" && entry["count_us"].as_f64() > Some(0.0),
            "{entry}"
        );
        assert_eq!([&entry["upload_us"], &entry["download_us"]], [0.0, 0.0]);
    }
    assert_eq!(desk.run("bench a.npy --strategy striped").ok().column("strategy"), ["striped"]);
    let table = desk.run("bench a.npy --device cpu --format table").ok().out;
    assert_eq!(table.lines().filter(|line| line.starts_with("cpu") && line.ends_with("match")).count(), entries.len());
}

#[test]
fn with_no_file_it_races_on_a_generated_image() {
    let ran = Desk::new().run("bench --strategy striped --region 0,0,300,200").ok();
    assert!(ran.messages.contains("generated"));
    assert_eq!(ran.column("matches"), ["true"]);
}
