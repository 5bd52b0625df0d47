//! The `histoscope` program: the window, and the commands that give the same numbers.

mod cli;

fn main() -> std::process::ExitCode {
    cli::run()
}
