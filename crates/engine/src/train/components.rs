//! The context in which a system's alignments, LMs and grammar are built.
//!
//! Each is cached in a file whose name has a hash of all its inputs. So a run that follows an
//! interrupted one reuses exactly those files that are still valid.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use hiero_io::scratch::Scratch;
use hiero_io::{CacheEntry, Result};

use crate::event::{Event, Observer};
use crate::train::training::Training;

/// What the stages `align`, `lm` and `extract` need besides their text.
#[derive(Clone, Copy)]
pub(crate) struct BuildContext<'a> {
    pub training: &'a Training,
    /// The directory in which finished files are kept.
    pub cache: &'a Path,
    /// The memory that is left beside the training data, and the disk space to spill to.
    pub scratch: &'a Scratch,
    pub observer: Observer<'a>,
}

impl BuildContext<'_> {
    /// The path of the cached file `name` for these `inputs`. `make` writes it, unless an earlier
    /// run has finished it.
    pub fn cached(
        &self,
        name: &str,
        inputs: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), inputs).hash(&mut hasher);
        let entry = CacheEntry::new(self.cache, name, hasher.finish());
        if entry.reuse_or_make(make)? {
            (self.observer)(Event::Note(&format!("reusing {name} from an interrupted run")));
        }
        Ok(entry.path())
    }
}

/// A grammar or an LM that has been built, but is not yet in the model's directory.
pub(crate) struct ComponentFile {
    /// The name that it will have in the model.
    pub name: &'static str,
    /// Its path in the cache.
    pub path: PathBuf,
}

impl AsRef<Path> for ComponentFile {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}
