//! "Copy as command": the line, given to a real shell, must make the request that it came from.
#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use histoscope::decode::ImageFile;
use histoscope::export::{CountCommand, CountFormat, Format, Origin, parse_channel_list};
use histoscope::image::{Mask, Rect};
use histoscope::request::{Bins, Nodata, Outside, Range};
use histoscope::{Engine, Request};

use super::Desk;

#[test]
fn a_default_request_needs_no_options() {
    assert_eq!(
        CountCommand::new(Path::new("a/b.png"), &Request::default()).line().unwrap(),
        "histoscope count a/b.png"
    );
}

#[test]
fn the_line_gives_the_same_bytes_whatever_the_names() {
    let desk = Desk::new();
    let samples: Vec<f32> = (0..24).map(|at| at as f32 * 0.1 - 0.5).collect();
    desk.npy("-m k.npy", &[2, 3], &[1u8, 1, 0, 1, 1, 1]);
    let requests = [
        Request {
            channels: vec!["luma".into(), "2".into()],
            bins: vec![Bins::Count(3), Bins::Auto],
            ranges: vec![Range::new(-0.1f32, 0.7f32), "p1:p99.5".parse().unwrap()],
            open_end: true,
            outside: Outside::Clamp,
            region: Some(Rect::new(1, 0, 2, 2)),
            mask: Some(Arc::new(Mask::from_fn(3, 2, |x, y| (x, y) != (2, 0)))),
            nodata: Nodata::Value((-1e32).into()),
            skip_transparent: true,
            ..Request::default()
        },
        Request {
            edges: Some(vec![(-1).into(), 0.1f32.into(), 1e21.into()]),
            nodata: Nodata::None,
            ..Request::default()
        },
        Request { log: true, ..Request::default() },
    ];
    for name in [&b"it's $(touch x) `touch y`; *!\n\\\".npy"[..], b"caf\xe9\xff1.npy", b"~", b"./-a.npy"] {
        let path = Path::new(OsStr::from_bytes(name));
        desk.npy(path, &[2, 3, 4], &samples);
        for request in &requests {
            let format = CountFormat { format: Format::Json, cumulative: true };
            let command = CountCommand {
                mask_path: Some(Path::new("-m k.npy")),
                page: Some(0),
                format,
                ..CountCommand::new(path, request)
            };
            let counted =
                Engine::cpu().count(&*ImageFile::open(desk.path(path)).unwrap().page(0).unwrap(), request).unwrap();
            let mut wanted = Vec::new();
            format.write_whole(&mut wanted, &Origin { file: path.into(), page: Some(0), pages: 1 }, &counted).unwrap();
            let line = command.line().unwrap();
            assert_eq!(desk.shell(&line).ok().out, String::from_utf8(wanted).unwrap(), "{line}");
        }
    }
}

#[test]
fn a_channel_with_a_comma_stays_one_channel() {
    let request = Request { channels: vec!["DAPI, 405".into(), "GFP".into()], ..Request::default() };
    let words = shlex::split(&CountCommand::new(Path::new("a"), &request).line().unwrap()).unwrap();
    assert_eq!(parse_channel_list(&words[4]).unwrap(), request.channels);
}

#[test]
fn a_drawn_mask_is_not_dropped_silently() {
    let request = Request { mask: Some(Arc::new(Mask::empty(1, 1))), ..Request::default() };
    assert!(CountCommand::new(Path::new("a"), &request).line().unwrap_err().to_string().contains("mask"));
}
