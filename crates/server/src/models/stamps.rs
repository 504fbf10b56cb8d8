//! Notices that a model's files have changed, without reading them.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hiero_engine::internal::{JOURNAL, JOURNAL_LOCK};

/// What changes when a file is written or replaced.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stamp {
    path: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
}

impl Stamp {
    fn new(path: PathBuf, metadata: &Metadata) -> Self {
        Self {
            path,
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            created: metadata.created().ok(),
        }
    }

    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().map(|metadata| Self::new(path.to_owned(), &metadata))
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Stamps {
    /// Of all that needs the model to be opened again if it changes.
    pub model: Vec<Stamp>,
    /// Of the learned pairs.
    pub journal: Option<Stamp>,
}

impl Stamps {
    pub fn of(directory: &Path, glossary: Option<&Path>) -> Self {
        let mut model = Vec::from_iter(glossary.and_then(Stamp::of));
        // A hybrid's Transformer and a pivot's first system are one level down.
        add_files(directory, 1, &mut model);
        // The journal is replaced through a hidden temporary file.
        let is_of_journal = |stamp: &Stamp| {
            let name = stamp.path.file_name().unwrap_or_default().to_string_lossy();
            stamp.path.parent() == Some(directory)
                && (name.contains(JOURNAL) || name == JOURNAL_LOCK || name.starts_with('.'))
        };
        model.retain(|stamp| !is_of_journal(stamp));
        model.sort();
        Self { model, journal: Stamp::of(&directory.join(JOURNAL)) }
    }
}

fn add_files(directory: &Path, depth: usize, stamps: &mut Vec<Stamp>) {
    for path in fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()) {
        match path.metadata() {
            Ok(metadata) if !metadata.is_dir() => stamps.push(Stamp::new(path, &metadata)),
            Ok(_) if depth > 0 => add_files(&path, depth - 1, stamps),
            _ => {}
        }
    }
}
