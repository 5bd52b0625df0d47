//! The real binary, run as a user runs it.

mod bench;
mod bins;
mod copied_command;
mod equalize;
mod faults;
mod flags;
mod folders;
mod merge;
mod output;
mod stats;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use histoscope::image::Sample;
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_histoscope");

/// An empty folder to run the binary in.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A desk with one row of gray samples in `a.npy`.
    fn with_row<T: Sample>(samples: &[T]) -> Self {
        let desk = Self::new();
        desk.npy("a.npy", &[samples.len()], samples);
        desk
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn npy<T: Sample>(&self, name: impl AsRef<Path>, shape: &[usize], samples: &[T]) {
        let (kind, shape) =
            (&T::TYPE.to_string()[..1], shape.iter().map(|axis| format!("{axis},")).collect::<String>());
        let header = format!("{{'descr': '<{kind}{}', 'fortran_order': False, 'shape': ({shape})}}", size_of::<T>());
        self.write(
            name,
            [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), bytemuck::cast_slice(samples)].concat(),
        );
    }

    /// Copies a file of `tests/fixtures` here.
    pub fn fixture(&self, name: &str) {
        self.write(name, fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap());
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(&self.0).args(words.split_whitespace());
        command
    }

    pub fn run(&self, words: &str) -> Ran {
        self.command(words).output().unwrap().into()
    }

    /// Runs a line of shell, in which `histoscope` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> Ran {
        let script = format!("histoscope() {{ \"$0\" \"$@\"; }}; {line}");
        Command::new("sh").current_dir(&self.0).args(["-c", &script, BINARY]).output().unwrap().into()
    }

    /// The objects that a call writes when it is asked for JSON. It has to succeed.
    #[track_caller]
    fn json(&self, words: &str) -> Vec<Value> {
        self.run(&format!("{words} --format json")).ok().objects()
    }

    /// Checks the given fields of every channel that a call writes, in order, over all pages.
    #[track_caller]
    fn check(&self, words: &str, wanted: Value) {
        let pages = self.json(words);
        let channels: Vec<_> = pages.iter().flat_map(|page| page["channels"].as_array().unwrap()).collect();
        assert_eq!(channels.len(), wanted.as_array().unwrap().len(), "{words}");
        for (channel, wanted) in channels.into_iter().zip(wanted.as_array().unwrap()) {
            for (field, value) in wanted.as_object().unwrap() {
                assert_eq!(&channel[field], value, "{field} of `{words}`");
            }
        }
    }
}

#[derive(Debug)]
pub struct Ran {
    status: Option<i32>,
    pub out: String,
    messages: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), out: text(output.stdout), messages: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.messages);
        self
    }

    /// Checks the exit status, and that the messages say all of `words`.
    #[track_caller]
    fn fails(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.messages);
        words.iter().for_each(|word| assert!(self.messages.contains(word), "no \"{word}\" in: {}", self.messages));
        self
    }

    fn objects(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One column of the output, read as CSV.
    #[track_caller]
    fn column(&self, name: &str) -> Vec<String> {
        let mut table = csv::Reader::from_reader(self.out.as_bytes());
        let at = table.headers().unwrap().iter().position(|header| header == name).unwrap();
        table.records().map(|row| row.unwrap()[at].to_owned()).collect()
    }
}
