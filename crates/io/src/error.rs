//! The error type that all crates share. Every error about a file names it.

use std::io;

/// The result of an operation that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where. The message is complete: it needs no chain of causes.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{file}: {cause}")]
    #[non_exhaustive]
    Io {
        /// The file's name.
        file: String,
        /// The operating system's error.
        cause: io::Error,
    },
    /// One line of a file is wrong.
    #[error("{file}:{line}: {message}")]
    #[non_exhaustive]
    Line {
        /// The file's name.
        file: String,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it.
        message: String,
    },
    /// A file is wrong as a whole.
    #[error("{file}: {message}")]
    #[non_exhaustive]
    File {
        /// The file's name.
        file: String,
        /// What is wrong with it.
        message: String,
    },
    /// Text, options or settings that cannot be accepted. No single file is at fault.
    #[error("{0}")]
    Invalid(String),
    /// Command-line flags that cannot be used together.
    #[error("{0}")]
    #[doc(hidden)]
    Usage(String),
    /// The deadline of a call passed before this work began.
    #[error("the deadline has passed")]
    TimedOut,
}

/// The category of an [`Error`], by which a server can distinguish a bad request from its own
/// failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The caller's text, options or settings cannot be accepted, or files that are each well
    /// formed do not go together. Other calls may still succeed.
    InvalidInput,
    /// A file, such as a corpus or one of a model's, is malformed, damaged or unfit for its use.
    InvalidFile,
    /// The operating system failed a request, such as reading a file or starting a thread.
    Io,
    /// The deadline of the call passed.
    TimedOut,
}

impl Error {
    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Invalid(_) | Self::Usage(_) => ErrorKind::InvalidInput,
            Self::Line { .. } | Self::File { .. } => ErrorKind::InvalidFile,
            Self::Io { .. } => ErrorKind::Io,
            Self::TimedOut => ErrorKind::TimedOut,
        }
    }
}

#[doc(hidden)]
impl Error {
    /// An I/O error on `file`. If `cause` merely wraps an [`Error`], that error is returned.
    pub fn io(file: impl ToString, cause: io::Error) -> Self {
        cause.downcast().unwrap_or_else(|cause| Self::Io { file: file.to_string(), cause })
    }

    /// An error at a line of `file`, counted from 1.
    pub fn line(file: impl ToString, line: usize, message: impl ToString) -> Self {
        Self::Line { file: file.to_string(), line, message: message.to_string() }
    }

    /// A copy, for when one failure affects several results. [`io::Error`] is not `Clone`, so only
    /// its kind and message are copied.
    pub fn duplicate(&self) -> Self {
        match self {
            Self::Io { file, cause } => {
                Self::io(file, io::Error::new(cause.kind(), cause.to_string()))
            }
            Self::Line { file, line, message } => Self::line(file, *line, message),
            Self::File { file, message } => Self::file(file, message),
            Self::Invalid(message) => Self::Invalid(message.clone()),
            Self::Usage(message) => Self::Usage(message.clone()),
            Self::TimedOut => Self::TimedOut,
        }
    }

    /// An error about `file` as a whole.
    pub fn file(file: impl ToString, message: impl ToString) -> Self {
        Self::File { file: file.to_string(), message: message.to_string() }
    }
}

/// Lets an [`Error`] pass through code that returns [`io::Result`]. [`Error::io`] unwraps it.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// The error for a file whose contents hiero cannot have written.
pub(crate) fn damaged_file(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::file(name, format!("the file is damaged: {cause}"))
}

/// The message for a `kind` of file whose format `version` is above the `newest` that is supported.
pub(crate) fn too_new_message(kind: &str, version: u64, newest: u32) -> String {
    format!(
        "the {kind} is in format {version}, newer than this hiero reads (up to {newest}); upgrade hiero"
    )
}
