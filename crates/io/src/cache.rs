//! A cache of results on disk. Each is named after a hash of all its inputs, so a run that is
//! repeated or resumed computes only what is missing.

use std::path::{Path, PathBuf};

use crate::durable::rename_durably;
use crate::error::{Error, Result};

/// The path of one cached file or directory. It exists only once the result is complete.
pub struct CacheEntry {
    directory: PathBuf,
    name: String,
}

impl CacheEntry {
    /// The entry `stem-HASH` under `directory`. `stem` may begin with a subdirectory.
    pub fn new(directory: &Path, stem: &str, hash: u64) -> Self {
        Self { directory: directory.to_owned(), name: format!("{stem}-{hash:08x}") }
    }

    /// The entry's path relative to the cache directory.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The entry's full path.
    pub fn path(&self) -> PathBuf {
        self.directory.join(&self.name)
    }

    /// Calls `make` with the entry's path, unless an earlier run has made it. `make` must write
    /// atomically. Returns whether the entry was there already.
    pub fn reuse_or_make(&self, make: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
        let path = self.path();
        if path.exists() { Ok(true) } else { make(&path).map(|()| false) }
    }

    /// Like [`Self::reuse_or_make`], for a `make` that does not write atomically. `make` is given
    /// the path `NAME.partial`, relative to the cache directory, where it may find the work of an
    /// interrupted run. If it succeeds, that path is renamed to the entry's.
    pub fn reuse_or_stage(&self, make: impl FnOnce(&str) -> Result<()>) -> Result<bool> {
        self.reuse_or_make(|path| {
            let partial = format!("{}.partial", self.name);
            make(&partial)?;
            rename_durably(&self.directory.join(partial), path)
                .map_err(|cause| Error::io(path.display(), cause))
        })
    }
}
