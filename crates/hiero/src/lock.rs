//! The one lock that a run holds while it may replace or change a model.
//!
//! It is on the model's directory itself, so a killed run leaves nothing behind, and the directory
//! above need not be writable. Readers take no lock.

use std::fs::File;
use std::path::Path;

use hiero_text::{Error, Result, claim};

/// The lock lasts until this is dropped.
pub(crate) struct ModelLock {
    /// `None` where a directory cannot be opened as a file.
    _directory: Option<File>,
}

impl ModelLock {
    #[cfg(unix)]
    pub fn take(directory: &Path) -> Result<Self> {
        use std::os::unix::fs::MetadataExt;
        let failed = |cause| Error::io(directory.display(), cause);
        let file = File::open(directory).map_err(failed)?;
        // A run that has just ended may have put another directory under this name.
        let is_taken = claim(&file)
            && file.metadata().map_err(failed)?.ino()
                == directory.metadata().map_err(failed)?.ino();
        is_taken.then_some(Self { _directory: Some(file) }).ok_or_else(|| busy(directory))
    }

    #[cfg(not(unix))]
    pub fn take(_: &Path) -> Result<Self> {
        Ok(Self { _directory: None })
    }
}

/// The error for a model that another run is writing.
pub(crate) fn busy(directory: &Path) -> Error {
    Error::file(directory.display(), "another run is training or tuning this model")
}
