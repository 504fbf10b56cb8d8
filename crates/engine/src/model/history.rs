//! Changes the learned files of a model in place: all of them or none, and so that it can be undone.
//!
//! It works like a database's rollback journal. The files are first copied to
//! `earlier-tunings/rollback`, and while that directory exists, readers take them from there. The
//! new files are then put in place, and one rename of `rollback` to a number commits the change.
//! Undoing is the opposite rename. Whoever next holds the lock finishes what a kill interrupted.

use std::fs;
use std::path::{Path, PathBuf};

use hiero_io::directory::{DirectoryLock, entry_names, remove_directory};
use hiero_io::{
    Error, Result, create_directory, rename_durably, sync_name, write_file, write_together,
};
use hiero_rerank::Reranker;

use crate::model::files::{FIRST_LEG, HISTORY, HYBRID, RERANKER, ROLLBACK, TUNED_FILES};
use crate::model::lock::lock_model;
use crate::model::manifest::Manifest;

/// Where a state is while it is being written or removed.
const UNFINISHED: &str = "unfinished";

/// A model that only this run may write to.
pub struct LockedModel {
    directory: PathBuf,
    _lock: DirectoryLock,
}

impl LockedModel {
    /// Locks the model in `directory`, and rolls back a change that was interrupted.
    pub fn open(directory: &Path) -> Result<Self> {
        let chain = directory.canonicalize().ok().filter(|path| path.ends_with(FIRST_LEG));
        if chain.is_some_and(|path| Manifest::read(&path.join("..")).is_ok_and(|it| it.pivots)) {
            let message = "it is part of a pivot model; tune the first system, and combine again";
            return Err(Error::file(directory.display(), message));
        }
        let model = Self { directory: directory.to_owned(), _lock: lock_model(directory)? };
        model.roll_back().map(|()| model)
    }

    /// Replaces the learned files of the `old` manifest by `files`, and keeps the old ones.
    pub fn update(&self, old: &Manifest, files: Vec<(&str, Vec<u8>)>) -> Result<()> {
        let outcome = self.try_update(old, files);
        if outcome.is_err() {
            // If this fails too, the model is still whole for its readers.
            self.roll_back().ok();
        }
        outcome
    }

    fn try_update(&self, old: &Manifest, files: Vec<(&str, Vec<u8>)>) -> Result<()> {
        let (unfinished, rollback) = (self.state(UNFINISHED), self.state(ROLLBACK));
        let mut names = old.file_names(&self.directory)?;
        names.retain(|name| TUNED_FILES.contains(&name.as_str()));
        create_directory(&unfinished).map_err(|cause| self.failure(cause))?;
        names.iter().try_for_each(|name| copy(name, &self.directory, &unfinished))?;
        rename_durably(&unfinished, &rollback).map_err(|cause| self.failure(cause))?;

        names.retain(|name| files.iter().all(|(new, _)| new != name));
        let files = files.into_iter().map(|(name, bytes)| (self.directory.join(name), bytes));
        write_together(&files.collect::<Vec<_>>())?;
        for unused in names.iter().map(|name| self.directory.join(name)) {
            let removed = fs::remove_file(&unused).and_then(|()| sync_name(&unused));
            removed.map_err(|cause| self.failure(cause))?;
        }
        let number = self.latest_state()?.map_or(1, |latest| latest.saturating_add(1));
        rename_durably(&rollback, &self.state(number)).map_err(|cause| self.failure(cause))
    }

    /// Goes back to the state before the last update that has not been undone.
    pub fn undo(&self) -> Result<()> {
        let Some(latest) = self.latest_state()? else {
            Manifest::read(&self.directory)?;
            let message = "there is nothing to undo: no tuning has changed it";
            return Err(Error::file(self.directory.display(), message));
        };
        check_learned(&self.state(latest))?;
        rename_durably(&self.state(latest), &self.state(ROLLBACK))
            .map_err(|cause| self.failure(cause))?;
        self.roll_back()
    }

    /// Puts the files of the rollback directory in their places, if there is one, and removes it.
    fn roll_back(&self) -> Result<()> {
        let (unfinished, rollback) = (self.state(UNFINISHED), self.state(ROLLBACK));
        remove_directory(&unfinished).map_err(|cause| self.failure(cause))?;
        if rollback.is_dir() {
            for name in TUNED_FILES.into_iter().filter(|name| rollback.join(name).exists()) {
                if fs::read(rollback.join(name)).ok() != fs::read(self.directory.join(name)).ok() {
                    copy(name, &rollback, &self.directory)?;
                }
            }
            let removed =
                rename_durably(&rollback, &unfinished).and_then(|()| remove_directory(&unfinished));
            removed.map_err(|cause| self.failure(cause))?;
        }
        // This fails, as it should, unless the history is empty.
        fs::remove_dir(self.directory.join(HISTORY)).ok();
        Ok(())
    }

    fn latest_state(&self) -> Result<Option<u64>> {
        let names = entry_names(&self.directory.join(HISTORY))?;
        Ok(names.iter().filter_map(|name| name.parse().ok()).max())
    }

    fn state(&self, name: impl ToString) -> PathBuf {
        self.directory.join(HISTORY).join(name.to_string())
    }

    fn failure(&self, cause: std::io::Error) -> Error {
        Error::io(self.directory.display(), cause)
    }
}

/// Checks that the [`TUNED_FILES`] files in `directory` are whole, and belong together.
fn check_learned(directory: &Path) -> Result<()> {
    let manifest = Manifest::read(directory)?;
    manifest.has_edited_weights(directory)?;
    let rerankers = [(RERANKER, manifest.reranked), (HYBRID, manifest.hybrid.is_some())];
    rerankers.into_iter().filter(|&(_, is_used)| is_used).try_for_each(|(name, _)| {
        manifest.check_file(directory, name, Reranker::open(&directory.join(name))?.checksum())
    })
}

/// Copies the file `name` between two directories. It is never a link, since writing over one name
/// of a linked file would destroy the other too.
fn copy(name: &str, from: &Path, to: &Path) -> Result<()> {
    let path = from.join(name);
    let mut file = fs::File::open(&path).map_err(|cause| Error::io(path.display(), cause))?;
    write_file(&to.join(name), |out| std::io::copy(&mut file, out).map(drop))
}
