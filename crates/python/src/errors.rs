//! hiero's errors as Python's own exceptions.

use std::io;

use hiero_io::Error;
use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyValueError};

/// An `OSError` of the class that its cause calls for, or else a `ValueError`.
pub(crate) fn exception(error: Error) -> PyErr {
    let Error::Io { file, cause, .. } = &error else {
        return PyValueError::new_err(error.to_string());
    };
    match cause.raw_os_error().filter(|_| cfg!(unix)) {
        Some(number) => {
            let message = cause.to_string().replace(&format!(" (os error {number})"), "");
            PyOSError::new_err((number, message, file.clone()))
        }
        None => io::Error::new(cause.kind(), error.to_string()).into(),
    }
}
