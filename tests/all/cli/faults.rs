//! Wrong calls and bad files: what is said, and the exit status.

use super::Desk;

#[test]
fn a_wrong_call_names_what_is_wrong_and_what_is_allowed() {
    let desk = Desk::new();
    desk.npy("a.npy", &[2, 3], &[0.5f32; 6]);
    desk.npy("small.npy", &[1, 1], &[1u8]);
    desk.npy("stack.npy", &[2, 1, 20], &[1u8; 40]);
    let calls: &[(&str, &[&str])] = &[
        ("count a.npy --range 9:1", &["reversed", "1:9"]),
        ("count a.npy --range 9", &["not a range", "LO:HI"]),
        ("count a.npy --edges 1,3,2", &["2 follows 3", "ascending"]),
        ("count a.npy --edges 1,2 --bins 3", &["edges already set the bins"]),
        ("count a.npy --bins 0", &["0 bins", "1 to 16777216"]),
        ("count a.npy --bins -4", &["not a bin count"]),
        ("count a.npy --bins 16777217", &["2^24"]),
        ("count a.npy --bins each", &["a.npy", "needs integer samples"]),
        ("count a.npy --bins 2,3", &["2 bin counts", "one for each"]),
        ("count a.npy --log --range 0:1", &["above 0"]),
        ("count a.npy --region 1,1,3,1", &["outside the image", "at most 3"]),
        ("count a.npy --region -1,0,1,1", &["none negative"]),
        ("count a.npy --mask small.npy", &["1 × 1", "3 × 2"]),
        ("count a.npy --mask stack.npy", &["stack.npy", "2 pages"]),
        ("count a.npy --channels q", &["no channel \"q\"", "gray"]),
        ("count a.npy --channels q --pool", &["no channel \"q\""]),
        ("count a.npy --page 1", &["no page 1", "only page 0"]),
        ("count a.npy --page -1", &["the first page is 0"]),
        ("count a.npy --device tpu", &["no device", "cpu"]),
        ("count a.npy --strategy quick", &["quick", "striped"]),
        ("count a.npy --device cpu --strategy shared", &["GPU strategy"]),
        ("count a.npy -o .", &["a folder"]),
        ("stats a.npy --percentiles 101", &["0 to 100"]),
        ("count", &["PATH"]),
        ("cuont a.npy", &["cuont", "count"]),
    ];
    for (words, said) in calls {
        assert_eq!(desk.run(words).fails(2, said).out, "", "{words}");
    }
}

#[test]
fn a_bad_file_costs_only_itself() {
    let desk = Desk::with_row(&[1u8]);
    desk.write("notes.txt", "no image");
    let ran = desk
        .run("count missing.png a.npy notes.txt a.npy --bins 1")
        .fails(1, &["missing.png: ", "notes.txt: not an image"]);
    assert_eq!(ran.column("file"), ["a.npy", "a.npy"]);
    desk.run("count missing.png a.npy --channels q").fails(1, &["missing.png", "no channel"]);
    // The call was right for one file, so it is the other that failed.
    desk.npy("rgb.npy", &[1, 1, 3], &[1u8, 2, 3]);
    assert_eq!(desk.run("stats a.npy rgb.npy --channels b").fails(1, &["a.npy: "]).column("max"), ["3"]);
}

#[test]
fn a_file_that_fails_on_a_late_page_gives_no_rows() {
    let desk = Desk::with_row(&[1u8]);
    let pages = b"P5 2 1 255 ab".repeat(600);
    desk.write("whole.pgm", &pages);
    assert_eq!(desk.json("count whole.pgm").len(), 600);
    desk.write("cut.pgm", &pages[..pages.len() - 1]);
    for words in ["count cut.pgm a.npy", "stats cut.pgm a.npy", "count cut.pgm a.npy --pool"] {
        let ran = desk.run(words).fails(1, &["cut.pgm: ", "damaged"]);
        assert!(!ran.out.contains("cut.pgm") && ran.out.contains("a.npy"), "{words}");
    }
}

#[test]
fn a_named_device_is_never_swapped_for_another() {
    let desk = Desk::with_row(&[1u8]);
    assert_eq!(desk.run("count a.npy --device cuda:99").fails(1, &[]).out, "");
    let counted = &desk.json("count a.npy --strategy reference")[0];
    assert_eq!([&counted["device"], &counted["strategy"]], ["cpu", "reference"]);
    assert!(desk.run("devices").ok().out.starts_with("cpu "));
}

#[test]
#[cfg(unix)]
fn a_name_cannot_break_a_message_or_steer_the_terminal() {
    let ran = super::Ran::from(Desk::new().command("count").arg("a\n\x1b[2Jb").output().unwrap());
    assert_eq!(ran.fails(1, &[r"a\n\u{1b}[2Jb: "]).messages.lines().count(), 1);
}
