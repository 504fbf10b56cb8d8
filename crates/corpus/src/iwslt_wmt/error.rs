//! The error of the parsers, which know the line but not the name of the file.

use hiero_io::Error;

pub(super) struct MarkupError {
    /// The line, counted from 1, or `None` if the error concerns the whole file.
    pub line: Option<usize>,
    pub message: String,
}

impl MarkupError {
    pub fn at(line: usize, message: impl ToString) -> Self {
        Self { line: Some(line), message: message.to_string() }
    }

    pub fn in_file(self, name: &str) -> Error {
        match self.line {
            Some(line) => Error::line(name, line, self.message),
            None => Error::file(name, self.message),
        }
    }
}
