//! Replaces the *tuned files* of a model in place: its weights, its rerankers and its manifest,
//! `model.toml`. The change is atomic, and it can be undone.
//!
//! It works like a database's rollback journal. The old files are first copied to
//! `earlier-tunings/rollback`, and while that directory exists, readers take them from there. The
//! new files are then put in place, and one rename of `rollback` to a version number commits the
//! change. Undoing is the opposite rename, followed by a rollback. If a run is killed in between,
//! the next run that takes the lock does the rollback.

use std::fs;
use std::path::{Path, PathBuf};

use hiero_io::directory::{DirectoryLock, entry_names, remove_directory};
use hiero_io::{
    Error, Result, create_directory, rename_durably, sync_parent_directory, write_file,
    write_together,
};
use hiero_rerank::Reranker;

use crate::model::files::{FIRST_LEG, HISTORY, HYBRID, RERANKER, ROLLBACK, TUNED_FILES};
use crate::model::lock::lock_model;
use crate::model::manifest::Manifest;

/// The name of a version's directory while it is being written or removed. Readers ignore it.
const UNFINISHED: &str = "unfinished";

/// A model that only this run may write to.
pub struct LockedModel {
    directory: PathBuf,
    _lock: DirectoryLock,
}

impl LockedModel {
    /// Locks the model in `directory`, and rolls back a change that was interrupted.
    pub fn open(directory: &Path) -> Result<Self> {
        // A pivot model holds its first system in a subdirectory and records that system's
        // checksum, which a change here would break.
        let as_first_leg = directory.canonicalize().ok().filter(|path| path.ends_with(FIRST_LEG));
        if as_first_leg
            .is_some_and(|path| Manifest::read(&path.join("..")).is_ok_and(|outer| outer.pivots))
        {
            let message = "it is part of a pivot model; tune the first system, and combine again";
            return Err(Error::file(directory.display(), message));
        }
        let locked = Self { directory: directory.to_owned(), _lock: lock_model(directory)? };
        locked.roll_back().map(|()| locked)
    }

    /// Replaces the tuned files of the `old` manifest by `files`, and keeps the old ones as a
    /// version.
    pub fn update(&self, old: &Manifest, files: Vec<(&str, Vec<u8>)>) -> Result<()> {
        let outcome = self.try_update(old, files);
        if outcome.is_err() {
            // If the rollback fails too, readers still find the old files in its directory.
            self.roll_back().ok();
        }
        outcome
    }

    fn try_update(&self, old: &Manifest, files: Vec<(&str, Vec<u8>)>) -> Result<()> {
        let (unfinished, rollback) = (self.version_path(UNFINISHED), self.version_path(ROLLBACK));
        let mut names = old.file_names(&self.directory)?;
        names.retain(|name| TUNED_FILES.contains(&name.as_str()));
        create_directory(&unfinished).map_err(|cause| self.io_error(cause))?;
        names.iter().try_for_each(|name| copy(name, &self.directory, &unfinished))?;
        rename_durably(&unfinished, &rollback).map_err(|cause| self.io_error(cause))?;

        names.retain(|name| files.iter().all(|(new, _)| new != name));
        let files = files.into_iter().map(|(name, bytes)| (self.directory.join(name), bytes));
        write_together(&files.collect::<Vec<_>>())?;
        for unused in names.iter().map(|name| self.directory.join(name)) {
            let removed = fs::remove_file(&unused).and_then(|()| sync_parent_directory(&unused));
            removed.map_err(|cause| self.io_error(cause))?;
        }
        let number = self.latest_version()?.map_or(1, |latest| latest.saturating_add(1));
        rename_durably(&rollback, &self.version_path(number)).map_err(|cause| self.io_error(cause))
    }

    /// Restores the version before the last update that has not been undone.
    pub fn undo(&self) -> Result<()> {
        let Some(latest) = self.latest_version()? else {
            Manifest::read(&self.directory)?;
            let message = "there is nothing to undo: no tuning has changed it";
            return Err(Error::file(self.directory.display(), message));
        };
        check_tuned_files(&self.version_path(latest))?;
        rename_durably(&self.version_path(latest), &self.version_path(ROLLBACK))
            .map_err(|cause| self.io_error(cause))?;
        self.roll_back()
    }

    /// If there is a rollback directory, copies its files back into the model and removes it.
    fn roll_back(&self) -> Result<()> {
        let (unfinished, rollback) = (self.version_path(UNFINISHED), self.version_path(ROLLBACK));
        remove_directory(&unfinished).map_err(|cause| self.io_error(cause))?;
        if rollback.is_dir() {
            for name in TUNED_FILES.into_iter().filter(|name| rollback.join(name).exists()) {
                if fs::read(rollback.join(name)).ok() != fs::read(self.directory.join(name)).ok() {
                    copy(name, &rollback, &self.directory)?;
                }
            }
            let removed =
                rename_durably(&rollback, &unfinished).and_then(|()| remove_directory(&unfinished));
            removed.map_err(|cause| self.io_error(cause))?;
        }
        // This removes the history only if it is empty.
        fs::remove_dir(self.directory.join(HISTORY)).ok();
        Ok(())
    }

    fn latest_version(&self) -> Result<Option<u64>> {
        let names = entry_names(&self.directory.join(HISTORY))?;
        Ok(names.iter().filter_map(|name| name.parse().ok()).max())
    }

    fn version_path(&self, name: impl ToString) -> PathBuf {
        self.directory.join(HISTORY).join(name.to_string())
    }

    fn io_error(&self, cause: std::io::Error) -> Error {
        Error::io(self.directory.display(), cause)
    }
}

/// Checks that the [`TUNED_FILES`] in `directory` are undamaged and belong together.
fn check_tuned_files(directory: &Path) -> Result<()> {
    let manifest = Manifest::read(directory)?;
    // Only the error matters here: it reports damaged weights.
    manifest.has_edited_weights(directory)?;
    let rerankers = [(RERANKER, manifest.reranked), (HYBRID, manifest.hybrid.is_some())];
    rerankers.into_iter().filter(|&(_, is_used)| is_used).try_for_each(|(name, _)| {
        manifest.check_file(directory, name, Reranker::open(&directory.join(name))?.checksum())
    })
}

/// Copies the file `name` between two directories. A hard link would not do, since a program that
/// overwrote one version would destroy the other too.
fn copy(name: &str, from: &Path, to: &Path) -> Result<()> {
    let path = from.join(name);
    let mut file = fs::File::open(&path).map_err(|cause| Error::io(path.display(), cause))?;
    write_file(&to.join(name), |out| std::io::copy(&mut file, out).map(drop))
}
