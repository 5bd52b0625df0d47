//! Folders, lists of files, and pools.

use histoscope::export::StatsFormat;
use histoscope::survey::{Files, Progress, Row, Survey};
use histoscope::{Engine, Error, Request};
use serde_json::json;

use super::Desk;

const IMAGES: [&str; 4] = ["set/a.npy", "set/b/deep/c.npy", "set/b/no_ending", "set/d.npy"];

fn desk_with_set() -> Desk {
    let desk = Desk::new();
    IMAGES.iter().enumerate().rev().for_each(|(index, name)| desk.npy(name, &[2], &[index as u8, 9]));
    desk.write("set/notes.txt", "no image");
    desk.write("set/._a.npy", b"\0\x05\x16\x07");
    desk
}

#[test]
#[cfg(unix)]
fn a_folder_gives_its_images_in_order_and_names_the_damaged() {
    let desk = desk_with_set();
    let ran = desk.run("stats set").ok();
    assert_eq!((ran.column("file"), ran.messages), (IMAGES.map(String::from).into(), String::new()));
    desk.write("set/b/cut.png", b"\x89PNG\r\n\x1a\n");
    desk.write("set/b/empty.jpg", b"");
    assert_eq!(desk.run("count set --bins 1").fails(1, &["cut.png: damaged", "empty.jpg: "]).column("file"), IMAGES);
    desk.write("other/notes.txt", "no image");
    desk.run("count other").fails(1, &["found no images"]);
    desk.run("count other --pool").fails(1, &["found no images"]);
}

#[test]
#[cfg(unix)]
fn links_are_followed_but_no_folder_counts_twice() {
    let desk = desk_with_set();
    desk.npy("away/e.npy", &[1], &[1u8]);
    let links = "ln -s .. set/b/up; ln -s .. set/top; ln -s b set/again; ln -s ../away set/x; ln -s ../away set/y; ln -s . away/self";
    desk.shell(&format!("{links}; ln -s knot set/knot; mkfifo set/pipe")).ok();
    assert_eq!(desk.run("stats set").ok().column("file"), [&IMAGES[..], &["set/x/e.npy"]].concat());
}

#[test]
#[cfg(unix)]
fn a_list_reads_the_same_however_it_was_saved() {
    let desk = desk_with_set();
    let wanted = desk.run("stats set").ok().out;
    let utf16: Vec<u8> = format!("\u{feff}{}", IMAGES.join("\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts =
        [IMAGES.join("\n"), format!("\u{feff}{}\r\n \r\n", IMAGES.join("\r\n\r\n")), IMAGES.join("\0"), "set\n".into()];
    for text in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        desk.write("list.txt", text);
        assert_eq!(desk.run("stats --files-from list.txt").ok().out, wanted);
    }
    assert_eq!(desk.shell("find set | LC_ALL=C sort | histoscope stats --files-from -").ok().out, wanted);
}

#[test]
fn a_pool_weighs_samples_and_not_files() {
    let desk = Desk::with_row(&[0u16, 0, 0]);
    desk.npy("b.npy", &[1], &[100u16]);
    desk.check("stats . --pool", json!([{"count": 4, "mean": 25.0, "stddev": 50.0, "median": 0}]));
    desk.check("count . --pool --bins 2", json!([{"edges": [0, 51, 101], "counts": [3, 1]}]));
    let pool = &desk.json("count . --pool")[0];
    assert_eq!(
        json!([pool["file"], pool["page"], pool["pages"], pool["width"], pool["height"]]),
        json!(["(pooled)", null, 2, null, 1])
    );
}

#[test]
fn what_cannot_be_pooled_is_named_and_left_out() {
    let desk = Desk::with_row(&[1u8, 3]);
    desk.npy("deep.npy", &[1], &[1u16]);
    desk.npy("rgb.npy", &[1, 1, 3], &[9u8; 3]);
    let ran = desk.run("stats . --pool").fails(1, &["deep.npy: cannot be pooled", "rgb.npy: cannot be pooled"]);
    assert_eq!((ran.column("mean"), ran.messages.lines().count()), (vec!["2.0".into()], 2));
}

#[test]
#[cfg(unix)]
fn a_pipe_serves_every_pass() {
    let desk = Desk::with_row(&[1.0f32, 2.0, 9.0]);
    for options in ["", "--pool"] {
        assert_eq!(desk.shell(&format!("cat a.npy | histoscope stats - {options}")).ok().column("median"), ["2.0"]);
    }
}

#[test]
fn the_rows_of_the_library_are_those_of_the_command_and_can_be_cancelled() {
    let desk = desk_with_set();
    let (files, progress, request) = (Files::find([desk.path("set")]), Progress::default(), Request::default());
    let survey = Survey { files: &files, page: None, progress: &progress };
    let (mut rows, mut table) = (Vec::new(), Vec::new());
    survey.rows(&mut Engine::cpu(), &request, &[], |_, found| found.map(|found| rows.extend(found))).unwrap();
    assert_eq!(progress.files_done(), files.len());
    assert_eq!(rows[0].described.channels[0].outline.bars[..4], [0.5, 0.0, 0.5, 0.0]);
    Row::write_all(&mut table, StatsFormat::default(), &rows, &Row::norm_of(&rows)).unwrap();
    assert_eq!(table, desk.command("stats").arg(desk.path("set")).output().unwrap().stdout);

    let mut seen = 0;
    let cancelled = survey.rows(&mut Engine::cpu(), &request, &[], |_, _| {
        seen += 1;
        progress.cancel();
        Ok(())
    });
    assert!(matches!((cancelled, seen), (Err(Error::Cancelled), 1)));
}
