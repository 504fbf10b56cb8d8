//! Results that are named after a hash of all that they depend on, so that a run which is repeated
//! or resumed makes only what is missing.

use std::path::{Path, PathBuf};

use crate::durable::rename_durably;
use crate::error::{Error, Result};

/// The place of one such result, a file or a directory. It exists only once the result is whole.
pub struct CacheEntry {
    directory: PathBuf,
    name: String,
}

impl CacheEntry {
    /// The entry `stem-HASH` under `directory`. `stem` may begin with a subdirectory.
    pub fn new(directory: &Path, stem: &str, hash: u64) -> Self {
        Self { directory: directory.to_owned(), name: format!("{stem}-{hash:08x}") }
    }

    /// Its path from the cache's directory.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its full path.
    pub fn path(&self) -> PathBuf {
        self.directory.join(&self.name)
    }

    /// Calls `make` with the entry's path, unless an earlier run has made it. `make` must write
    /// atomically. Returns whether the entry was there already.
    pub fn reuse_or_make(&self, make: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
        let path = self.path();
        if path.exists() { Ok(true) } else { make(&path).map(|()| false) }
    }

    /// The same for a `make` that writes bit by bit. It is given the name `NAME.partial` in the
    /// cache's directory, where it may find what an interrupted run left, and that is then renamed.
    pub fn reuse_or_stage(&self, make: impl FnOnce(&str) -> Result<()>) -> Result<bool> {
        self.reuse_or_make(|path| {
            let partial = format!("{}.partial", self.name);
            make(&partial)?;
            rename_durably(&self.directory.join(partial), path)
                .map_err(|cause| Error::io(path.display(), cause))
        })
    }
}
