//! The one lock that a run holds while it may replace or change a model.
//!
//! The lock is on the model's directory itself. So a killed run leaves no lock file behind, and the
//! parent directory need not be writable.

use std::path::Path;

use hiero_io::directory::DirectoryLock;
use hiero_io::{Error, Result};

/// Locks the model in `directory`. Fails if another run holds the lock.
pub fn lock_model(directory: &Path) -> Result<DirectoryLock> {
    DirectoryLock::on(directory)?.ok_or_else(|| busy_error(directory))
}

/// The error for a model that another run is writing.
pub(crate) fn busy_error(directory: &Path) -> Error {
    Error::file(directory.display(), "another run is training or tuning this model")
}
