//! The timing panel, the race and the sweeps. Only what was run and checked is asserted, never a speed.

use serde_json::Value;

use super::*;

fn objects(window: &Window, name: &str) -> Vec<Value> {
    window.desk.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_panel_times_the_chosen_strategy_and_checks_it() {
    let mut window = Window::ramp();
    window.menu("Strategy", "reference");
    assert_eq!(window.app().counted().unwrap().strategy, histoscope::Strategy::Reference);
    assert_eq!((window.cell("strategy").as_str(), window.cell("upload").as_str()), ("reference", "none"));
    window.expect("equal");
}

#[test]
fn the_race_is_sorted_checked_and_exported() {
    let mut window = Window::ramp();
    window.key(Modifiers::COMMAND, Key::R);
    window.expect(histoscope::Strategy::Striped.idea());
    window.click("JSON…");
    window.answer("race.json");
    let mut entries = objects(&window, "race.json");
    assert!(
        entries.len() >= 3
            && entries.iter().all(|entry| entry["matches"] == true && entry["count_us"].as_f64() > Some(0.0))
    );

    entries.retain(|entry| entry["strategy"] != "auto");
    entries.sort_by(|a, b| a["count_us"].as_f64().partial_cmp(&b["count_us"].as_f64()).unwrap());
    let names: Vec<_> = entries
        .iter()
        .map(|entry| format!("{} {}", entry["device"].as_str().unwrap(), entry["strategy"].as_str().unwrap()))
        .collect();
    assert_eq!(window.texts().into_iter().filter(|text| names.contains(text)).collect::<Vec<_>>(), names);
    window.click("64");
    window.expect("The request has changed since this race.");
}

#[test]
fn a_sweep_has_every_strategy_at_every_point() {
    let mut window = Window::ramp();
    window.menu("Lab", "Sweep bin count");
    window.click("JSON…");
    window.answer("sweep.json");
    let all = objects(&window, "sweep.json");
    let points: Vec<_> =
        all.iter().filter(|entry| entry["strategy"] == "striped").map(|entry| entry["point"].clone()).collect();
    assert_eq!(points, ["4", "16", "64", "256"]);
    window.expect(&format!("Counting speed over bins: all {} results equal the reference.", all.len()));
    window.click("CSV…");
    window.answer("sweep.csv");
    let table = window.desk.read("sweep.csv");
    assert!(table.starts_with("sweep,point,device,strategy,") && table.lines().count() == all.len() + 1);
}

#[test]
#[ignore = "needs an adapter"]
fn wgpu_is_timed_beside_the_cpu_and_a_strategy_that_cannot_serve_is_greyed_out() {
    let mut window = Window::showing(&[256, 256], &(0..=u16::MAX).collect::<Vec<_>>());
    window.click("Device");
    let adapter = window.texts().into_iter().find(|text| text.starts_with("wgpu:0: ")).unwrap();
    window.click(&adapter);
    assert_eq!(
        (window.app().counted().unwrap().device, &window.histogram().counts),
        (Device::Wgpu(0), &vec![256; 256])
    );
    assert!(window.texts().iter().filter(|text| *text == "equal").count() >= 2 && window.mentions("With transfer, "));
    window.click("each value");
    window.click("Strategy");
    assert!(window.harness.get_by_role_and_label(Role::Button, "shared").accesskit_node().is_disabled());
    window.click("global");
    assert_eq!(window.app().counted().unwrap().strategy, histoscope::Strategy::Global);
    assert_eq!(window.histogram().counts, [1; 65_536]);
}
