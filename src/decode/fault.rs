//! Turns whatever goes wrong in a decoder, a panic included, into an error that names the format.

use std::cell::Cell;
use std::fmt::Display;
use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Error, Result};

thread_local! {
    /// Whether a panic on this thread will be reported as an error, and so should not be printed.
    static QUIET: Cell<bool> = const { Cell::new(false) };
}

/// An [`Error::Damaged`] whose format [`guard`] fills in.
pub fn damage(cause: impl Display) -> Error {
    Error::Damaged { format: "", cause: cause.to_string().trim().to_owned() }
}

/// Returns early with a formatted [`Error::Damaged`].
macro_rules! damaged {
    ($($cause:tt)*) => {
        return Err($crate::decode::fault::damage(format_args!($($cause)*)))
    };
}
pub(super) use damaged;

/// Returns early with a formatted [`Error::Unsupported`].
macro_rules! unsupported {
    ($($message:tt)*) => {
        return Err($crate::Error::Unsupported(format!($($message)*)))
    };
}
pub(super) use unsupported;

/// Runs a decoder of `format`.
pub fn guard<T>(format: &'static str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let damaged = |cause| Error::Damaged { format, cause };
    catch(decode).map_err(|error| match error {
        Error::Damaged { cause, .. } => damaged(cause),
        Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => damaged("it ends early".into()),
        // Decompressors report bad data as I/O errors; only the system's own have a code.
        Error::Io(error) if error.raw_os_error().is_none() => damaged(error.to_string()),
        other => other,
    })
}

/// Runs part of a decoder, on whichever thread. Its panic is an error, and prints nothing.
pub fn catch<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    with_quiet(true, decode).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        damaged!("the decoder gave up: {}", message.unwrap_or("no reason given"))
    })
}

/// Runs `work` and catches its panic, which is printed unless `quiet`.
pub fn with_quiet<T>(quiet: bool, work: impl FnOnce() -> T) -> std::thread::Result<T> {
    let before = set_quiet(quiet);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    set_quiet(before);
    outcome
}

/// Says whether this thread's panics go unprinted from now on, and returns whether they did.
pub fn set_quiet(quiet: bool) -> bool {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !QUIET.get() {
                print(panic);
            }
        }));
    });
    QUIET.replace(quiet)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_damage_in_the_named_format() {
        let error = guard::<()>("PNG", || panic!("index {} out of range", 7)).unwrap_err();
        assert_eq!(error.to_string(), "damaged PNG file: the decoder gave up: index 7 out of range");
        assert!(!QUIET.get());
    }
}
