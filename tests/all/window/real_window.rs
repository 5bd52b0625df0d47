//! The real binary on a display of its own, with the system's file dialog.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::*;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Screen<'a> {
    display: String,
    desk: &'a Desk,
}

impl Screen<'_> {
    /// With no session bus the dialog is zenity's, on this display, and the user's own settings are left alone.
    fn prepare<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let nowhere = format!("unix:path={}", self.desk.path("no-bus").display());
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").env("DBUS_SESSION_BUS_ADDRESS", nowhere);
        command.envs(
            ["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"].map(|name| (name, self.desk.path(""))),
        )
    }

    fn xdotool(&self, words: &[&str]) -> Option<String> {
        let output = self.prepare(Command::new("xdotool").args(words)).output().expect("xdotool is installed");
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    }

    fn active_title(&self) -> Option<String> {
        self.xdotool(&["getactivewindow", "getwindowname"])
    }

    /// Presses `keys` in the window that shows `image`, and types `name` into the dialog that opens.
    fn use_dialog(&self, image: &str, keys: &str, name: &str) {
        let is_dialog = || self.active_title().is_some_and(|title| !title.ends_with("Histoscope"));
        let is_ready = || self.active_title().is_some_and(|title| title.starts_with(image));
        repeat_until("the dialog", is_dialog, || drop(is_ready().then(|| self.xdotool(&["key", keys]))));
        let enter_path = || {
            self.xdotool(&["key", "ctrl+l", "ctrl+a", "type", "--delay", "30", self.desk.path(name).to_str().unwrap()]);
            self.xdotool(&["sleep", "1", "key", "Return"]);
        };
        repeat_until("the dialog's end", || !is_dialog(), enter_path);
    }
}

/// A window takes no keys for a while after it appears, and nothing says when that ends.
fn repeat_until(what: &str, holds: impl Fn() -> bool, attempt: impl Fn()) {
    let start = Instant::now();
    for round in 0.. {
        if holds() {
            return;
        }
        assert!(start.elapsed() < LONGEST_WAIT / 2, "waited in vain for {what}");
        if round % 20 == 5 {
            attempt();
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

#[test]
#[ignore = "needs Xvfb, openbox, xdotool and zenity"]
fn real_window_opens_and_exports_through_the_file_dialog() {
    let desk = Desk::new();
    desk.npy("a.npy", &[100, 256], &ramp());
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"]).stdout(Stdio::piped());
    let mut server = Running(server.spawn().expect("Xvfb is installed"));
    let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let screen = Screen { display: format!(":{number}"), desk: &desk };
    let _manager = Running(screen.prepare(&mut Command::new("openbox")).spawn().expect("openbox is installed"));
    repeat_until("the window manager", || screen.xdotool(&["get_desktop"]).is_some(), || {});
    let window = Running(screen.prepare(&mut desk.command("")).spawn().unwrap());

    screen.use_dialog("Sample image", "ctrl+o", "a.npy");
    screen.use_dialog("a.npy", "ctrl+e", "out.csv");
    repeat_until("the export", || desk.path("out.csv").exists(), || {});
    let counted = desk.command("count").arg(desk.path("a.npy")).output().unwrap().stdout;
    assert_eq!((desk.read("out.csv").lines().count(), desk.read("out.csv").into_bytes()), (257, counted));

    let window = std::cell::RefCell::new(window);
    let status = || window.borrow_mut().0.try_wait().unwrap();
    repeat_until("the window to close", || status().is_some(), || drop(screen.xdotool(&["key", "ctrl+q"])));
    assert!(status().unwrap().success() && desk.read("histoscope/app.ron").contains("a.npy"));
}
