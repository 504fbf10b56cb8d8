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

/// Checks that two files, each given as its name and number of lines, pair up line by line.
pub fn check_line_counts(first: (&str, usize), second: (&str, usize)) -> Result<()> {
    if first.1 == second.1 {
        return Ok(());
    }
    let has = |(name, count): (&str, usize)| {
        format!("{name} has {count} line{}", if count == 1 { "" } else { "s" })
    };
    Err(Error::Invalid(format!(
        "{} but {}; they must pair up line by line",
        has(first),
        has(second)
    )))
}
