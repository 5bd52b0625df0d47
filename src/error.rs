//! The library's one error type, split by whose move is next.

/// Why something could not be done. Messages name the cause; the caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is wrong, by itself or for this image. The message says what is allowed.
    #[error("{0}")]
    Request(String),
    /// The file breaks the rules of its format, or ends early.
    #[error("damaged {format} file: {cause}")]
    Damaged {
        /// The format's name, such as "PNG".
        format: &'static str,
        /// What is wrong with the file.
        cause: String,
    },
    /// The file is not an image in any known format, so a survey of a folder may pass over it.
    #[error("not an image in a known format")]
    NotAnImage,
    /// The file may be sound, but is of a kind that is not read.
    #[error("{0}")]
    Unsupported(String),
    /// The work is past a stated limit, which the message names.
    #[error("{0}")]
    Limit(String),
    /// A GPU is missing or has failed.
    #[error("{0}")]
    Device(String),
    /// The caller asked for the work to stop.
    #[error("cancelled")]
    Cancelled,
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A result with this library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns early with a formatted [`Error::Request`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Request(format!($($message)*)))
    };
}
pub(crate) use refuse;
