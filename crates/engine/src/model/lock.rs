//! The one lock that a run holds while it may replace or change a model.
//!
//! It is on the model's directory itself, so a killed run leaves nothing behind, and the directory
//! above need not be writable.

use std::path::Path;

use hiero_io::directory::DirectoryLock;
use hiero_io::{Error, Result};

/// Fails if another run holds the lock.
pub fn lock_model(directory: &Path) -> Result<DirectoryLock> {
    DirectoryLock::on(directory)?.ok_or_else(|| busy(directory))
}

/// The error for a model that another run is writing.
pub(crate) fn busy(directory: &Path) -> Error {
    Error::file(directory.display(), "another run is training or tuning this model")
}
