//! The layouts, the names in them, and the file that they go to.

use std::io::Read;
use std::process::Stdio;

use histoscope::decode::ImageFile;
use histoscope::export::{CountFormat, Format, Origin, StatsFormat};
use histoscope::{Engine, Request};
use serde_json::json;

use super::{Desk, Ran};

#[test]
fn csv_is_one_plain_table_and_owns_up_to_what_it_leaves_out() {
    let desk = Desk::with_row(&[0.05f32, 0.1, 0.1, 7.0, f32::NAN]);
    let ran = desk.run("count a.npy a.npy --range 0:0.2 --bins 2 --cumulative").ok();
    let rows = "a.npy,0,gray,0,0.0,0.1,1,1\na.npy,0,gray,1,0.1,0.2,2,3\n";
    assert_eq!(ran.out, format!("file,page,channel,bin,lower,upper,count,cumulative\n{rows}{rows}"));
    assert_eq!(ran.messages, "histoscope: 4 samples are in no bin: 2 above the range, 2 NaN\n");
    desk.check("count a.npy --range 0:0.2 --bins 2 --cumulative", json!([{"counts": [1, 2], "cumulative": [1, 3]}]));
}

#[test]
fn a_wide_table_has_a_column_for_each_histogram_on_shared_edges() {
    let desk = Desk::with_row(&[1u16, 9]);
    desk.npy("b.npy", &[1, 2, 3], &[0u16, 1, 9, 0, 9, 9]);
    desk.npy("c.npy", &[2, 1, 20], &[[0u16; 20], [9; 20]].concat());
    let wide = |files| desk.run(&format!("count {files} --range 0:9 --bins 2 --format wide")).ok().out;
    assert_eq!(wide("b.npy"), "lower,upper,r,g,b\n0,5,2,1,0\n5,10,0,1,2\n");
    assert_eq!(wide("c.npy"), "lower,upper,page 0:gray,page 1:gray\n0,5,20,0\n5,10,0,20\n");
    assert_eq!(
        wide("a.npy b.npy --channels 0 --cumulative"),
        "lower,upper,a.npy:gray cumulative,b.npy:r cumulative\n0,5,1,2\n5,10,2,2\n"
    );
    assert_eq!(desk.run("count a.npy b.npy --format wide").fails(2, &["shared edges", "b.npy"]).out, "");
}

#[test]
fn the_library_writes_the_bytes_that_the_command_does() {
    let desk = Desk::new();
    desk.fixture("rgba16.png");
    let (file, request) = (ImageFile::open(desk.path("rgba16.png")).unwrap(), Request::default());
    let origin = Origin { file: "rgba16.png".into(), page: Some(0), pages: 1 };
    let counted = Engine::cpu().count(&*file.page(0).unwrap(), &request).unwrap();
    let described = Engine::cpu().describe(&*file.page(0).unwrap(), &request, &[]).unwrap();
    for (format, name) in [(Format::Csv, "csv"), (Format::Wide, "wide"), (Format::Json, "json")] {
        let (mut counts, mut stats) = (Vec::new(), Vec::new());
        CountFormat { format, cumulative: false }.write_whole(&mut counts, &origin, &counted).unwrap();
        StatsFormat { format }.write_whole(&mut stats, &origin, &described).unwrap();
        assert_eq!(desk.run(&format!("count rgba16.png --format {name}")).ok().out.as_bytes(), counts);
        assert_eq!(desk.run(&format!("stats rgba16.png --format {name}")).ok().out.as_bytes(), stats);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_survive_as_text() {
    use std::os::unix::ffi::OsStrExt;

    let names: [(&[u8], &str, &str); 5] = [
        (b"a, \"b\"\r\nc.npy", "a, \"b\"\r\nc.npy", "a, \"b\"\r\nc.npy"),
        ("画像 é.npy".as_bytes(), "画像 é.npy", "画像 é.npy"),
        (b"caf\xe9.npy", r"caf\xE9.npy", r"caf\xE9.npy"),
        (b"=1+1.npy", "=1+1.npy", "./=1+1.npy"),
        (b"-x.npy", "-x.npy", "./-x.npy"),
    ];
    let desk = Desk::with_row(&[1u8]);
    for (bytes, in_json, in_csv) in names {
        let name = std::ffi::OsStr::from_bytes(bytes);
        desk.npy(name, &[1], &[1u8]);
        let run = |words: &str| Ran::from(desk.command(words).arg("--").arg(name).output().unwrap()).ok();
        for words in ["count --bins 1", "stats", "stats --format wide"] {
            assert_eq!(run(words).column("file"), [in_csv]);
        }
        assert_eq!(run("count --bins 1 --format wide a.npy").column(&format!("{in_csv}:gray")), ["1"]);
        for words in ["count --format json", "stats --format json"] {
            assert_eq!(run(words).objects()[0]["file"], in_json);
        }
    }
}

#[test]
fn an_output_file_holds_what_standard_output_would() {
    let desk = Desk::with_row(&[1u8, 2]);
    desk.write("out.csv", "old");
    assert_eq!(desk.run("count a.npy -o out.csv").ok().out, "");
    assert_eq!(desk.read("out.csv"), desk.run("count a.npy").out);
    desk.run("count a.npy -o out.json").ok();
    assert_eq!(desk.read("out.json"), desk.run("count a.npy --format json").out);
    assert_eq!(desk.names(), ["a.npy", "out.csv", "out.json"]);
}

#[test]
fn an_output_never_replaces_an_input() {
    let desk = Desk::with_row(&[1u8, 2]);
    desk.npy("mask.npy", &[2], &[1u8, 1]);
    desk.write("edges.txt", "0,9");
    desk.write("list.txt", "a.npy");
    std::fs::hard_link(desk.path("a.npy"), desk.path("same")).unwrap();
    for words in [
        "count a.npy -o ./a.npy",
        "count a.npy -o same",
        "stats . -o a.npy",
        "stats a.npy --mask mask.npy -o mask.npy",
        "count a.npy --edges-from edges.txt -o edges.txt",
        "count --files-from list.txt -o list.txt",
        "count --files-from list.txt -o a.npy",
        "equalize a.npy -o a.npy",
        "bench a.npy -o a.npy",
        "merge list.txt -o list.txt",
    ] {
        desk.run(words).fails(2, &["would replace the input"]);
    }
    // The table of an earlier run is no input, though it lies in the folder.
    (0..2).for_each(|_| drop(desk.run("stats . -o table.csv").ok()));
}

#[test]
fn a_failed_run_leaves_the_old_file() {
    let desk = Desk::with_row(&(0..=u16::MAX).collect::<Vec<_>>());
    desk.write("out.csv", "old");
    desk.run("count missing.png -o out.csv").fails(1, &["missing.png"]);
    desk.run("count a.npy -o nowhere/out.csv").fails(1, &["cannot write nowhere/out.csv", "no folder"]);
    #[cfg(unix)]
    desk.shell("trap '' XFSZ; ulimit -f 64; histoscope count a.npy --bins each -o out.csv")
        .fails(1, &["cannot write out.csv"]);
    assert_eq!((desk.names(), desk.read("out.csv")), (vec!["a.npy".into(), "out.csv".into()], "old".into()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_run_leaves_nothing() {
    let desk = Desk::with_row(&[1u8]);
    desk.shell("mkfifo pipe").ok();
    let mut child = desk.command("count a.npy pipe -o out.csv").spawn().unwrap();
    // This returns once the run has its output open and is waiting for its second file.
    let _pipe = std::fs::File::create(desk.path("pipe")).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(desk.names(), ["a.npy", "pipe"]);
}

#[test]
#[cfg(unix)]
fn a_link_and_its_permissions_outlast_a_new_output() {
    let desk = Desk::with_row(&[1u8]);
    let ran =
        desk.shell("echo old > real; chmod 640 real; ln -s real link; histoscope count a.npy -o link; ls -l real").ok();
    assert!(
        ran.out.starts_with("-rw-r-----") && desk.path("link").is_symlink() && desk.read("real").starts_with("file,")
    );
    desk.shell("echo first > log; histoscope count a.npy -o /dev/stdout >> log").ok();
    assert!(desk.read("log").starts_with("first\nfile,"));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let desk = Desk::new();
    desk.npy("a.npy", &[2000, 1, 20], &[7u8; 40_000]);
    for words in [
        "count a.npy",
        "count a.npy --format json",
        "count a.npy --format wide",
        "stats a.npy",
        "stats a.npy --format json",
    ] {
        let mut child = desk.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(Ran::from(child.wait_with_output().unwrap()).ok().messages, "", "{words}");
    }
}

#[test]
fn results_that_wait_on_disk_come_out_in_order() {
    let desk = Desk::new();
    desk.npy("a.npy", &[5, 1, 20], &(0..100).map(|at| at / 20).collect::<Vec<u16>>());
    let ran = desk.run("count a.npy a.npy --range full --bins each").ok();
    let occupied: Vec<_> = ran.out.lines().filter(|row| row.ends_with(",20") && row.starts_with("a.npy")).collect();
    let wanted: Vec<_> =
        (0..10).map(|at| at % 5).map(|page| format!("a.npy,{page},gray,{page},{page},{},20", page + 1)).collect();
    assert_eq!((occupied, ran.out.lines().count()), (wanted.iter().map(String::as_str).collect(), 1 + 10 * 65_536));
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Desk::new().run(&format!("completions {shell}")).ok().out.contains("skip-transparent"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn long_work_shows_progress_on_a_terminal_and_nowhere_else() {
    let desk = Desk::with_row(&[1u8]);
    desk.shell("mkfifo pipe").ok();
    // `script` lends the run a terminal. The run waits for the pipe, which is fed once the bar has shown.
    let line = format!("'{}' count a.npy pipe -o out.csv", super::BINARY);
    let mut script = std::process::Command::new("script");
    script.current_dir(desk.path(".")).args(["-qefc", &line, "/dev/null"]).env("TERM", "xterm");
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("util-linux's script");
    let (mut terminal, mut shown) = (child.stdout.take().unwrap(), Vec::new());
    while !shown.ends_with(b" of 2 files") {
        shown.push(0);
        terminal.read_exact(shown.last_chunk_mut::<1>().unwrap()).unwrap();
    }
    desk.shell("cat a.npy > pipe").ok();
    terminal.read_to_end(&mut shown).unwrap();
    assert!(child.wait().unwrap().success() && desk.read("out.csv").contains("\npipe,0,gray,1,1,2,1\n"));
    assert_eq!(desk.shell("(sleep 1; cat a.npy) | histoscope count -").ok().messages, "");
}
