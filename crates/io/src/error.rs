//! The error type that all crates share. Every error about a file names it.

use std::io;

/// The result of anything that can meet bad input.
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
        /// What the operating system said.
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
    /// A request that cannot be met, whatever file it came from.
    #[error("{0}")]
    Invalid(String),
    /// Flags that do not go together, whatever their files hold.
    #[error("{0}")]
    #[doc(hidden)]
    Usage(String),
    /// The deadline of a call passed before this work began.
    #[error("the deadline has passed")]
    TimedOut,
}

/// Whose fault an [`Error`] is, so that a server can tell a bad request from its own failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The caller's text, options or settings cannot be accepted. Other calls may still succeed.
    InvalidInput,
    /// A file is malformed, damaged or unfit for its use, be it a corpus or a part of a model.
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
    /// An I/O error on `file`, unless `cause` only carries an error of this type.
    pub fn io(file: impl ToString, cause: io::Error) -> Self {
        cause.downcast().unwrap_or_else(|cause| Self::Io { file: file.to_string(), cause })
    }

    /// An error at a line of `file`, counted from 1.
    pub fn line(file: impl ToString, line: usize, message: impl ToString) -> Self {
        Self::Line { file: file.to_string(), line, message: message.to_string() }
    }

    /// The same error again, for another of the results that it spoils.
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

/// For an error that is met while writing something else. [`Error::io`] gives it back.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
