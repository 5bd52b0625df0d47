//! The command line. Arguments become a validated request; the library does the rest.

mod args;
mod batch;
mod bench;
mod console;
mod count;
mod destination;
mod devices;
mod equalize;
mod merge;
mod options;
mod stats;
mod window;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::args::{Arguments, Command};
use self::console::Console;
use self::destination::Destination;

pub fn run() -> ExitCode {
    let (arguments, console) = (Arguments::parse(), Console::new());
    let outcome = match arguments.command {
        None => window::run(arguments.window),
        Some(Command::Count(arguments)) => count::run(&arguments, &console),
        Some(Command::Stats(arguments)) => stats::run(&arguments, &console),
        Some(Command::Bench(arguments)) => bench::run(&arguments, &console),
        Some(Command::Equalize(arguments)) => equalize::run(&arguments, &console),
        Some(Command::Merge(arguments)) => merge::run(&arguments, &console),
        Some(Command::Devices) => devices::run(),
        Some(Command::Completions { shell }) => print_completions(shell),
    };
    console.finish(outcome)
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // Given a closed pipe, the generator would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "histoscope", &mut script);
    Ok(Destination::standard_output().write_all(&script)?)
}

/// An error that ends the program with status 2.
fn wrong_call(message: impl Into<String>) -> anyhow::Error {
    histoscope::Error::Request(message.into()).into()
}
