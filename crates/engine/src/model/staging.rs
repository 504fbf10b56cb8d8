//! Puts a model directory in place whole or not at all.
//!
//! The model is built inside `NAME.partial`, beside its destination, and renamed when it is done.
//! Only an empty directory, or one that holds a model and nothing else, is ever replaced.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hiero_io::directory::{
    DirectoryLock, entry_names, first_unexpected_entry, is_empty_or_marked, remove_directory,
};
use hiero_io::{Error, Result, sync_name};
use itertools::Itertools;

use crate::model::files::{HISTORY, MANIFEST};
use crate::model::lock::{busy, lock_model};
use crate::model::manifest::Manifest;

/// Marks a work directory as ours, and is locked while a run uses it.
const LOCK: &str = "hiero-training.lock";

const REPLACED: &str = "replaced";

/// A model directory in the making.
pub(crate) struct StagedDirectory {
    destination: PathBuf,
    work: PathBuf,
    /// `None` once the work directory is removed.
    lock: Option<DirectoryLock>,
    /// That of the directory that will be replaced, if there is one yet.
    model_lock: Option<DirectoryLock>,
}

impl StagedDirectory {
    /// Checks that a model may be put at `destination`, and makes an empty place to build it in.
    pub fn create(destination: &Path) -> Result<Self> {
        if destination == Path::new("-") {
            return Err(Error::file("standard output", "a model is a directory; name one"));
        }
        let model_lock = lock_replaceable(destination)?;
        let failed = |cause| Error::io(destination.display(), cause);
        let absolute = resolved(destination).map_err(failed)?;
        if std::env::current_dir().is_ok_and(|current| current == absolute) {
            return Err(Error::file(
                destination.display(),
                "this is the current directory; name a new one inside it",
            ));
        }
        let work = absolute.with_added_extension("partial");
        if !is_empty_or_marked(&work, LOCK)? {
            return Err(Error::file(
                work.display(),
                "training needs this name for its work, and it holds something else",
            ));
        }
        let lock = DirectoryLock::through_marker(&work, LOCK)?.ok_or_else(|| busy(destination))?;
        let staged = Self { destination: absolute, work, lock: Some(lock), model_lock };
        remove_directory(&staged.path())
            .and_then(|()| fs::create_dir(staged.path()))
            .and_then(|()| fs::create_dir_all(staged.steps()))
            .map_err(failed)?;
        Ok(staged)
    }

    /// Where the model's files are to be written.
    pub fn path(&self) -> PathBuf {
        self.work.join("model")
    }

    /// Where finished steps are kept, from one run to the next, until the model is in place.
    pub fn steps(&self) -> PathBuf {
        self.work.join("steps")
    }

    /// Moves the model to its destination.
    pub fn commit(mut self) -> Result<()> {
        match self.model_lock {
            Some(_) => check_replaceable(&self.destination)?,
            None => self.model_lock = lock_replaceable(&self.destination)?,
        }
        // Syncing any name in the model syncs them all.
        sync_name(&self.path().join(MANIFEST))
            .and_then(|()| self.swap())
            .and_then(|()| sync_name(&self.destination))
            .map_err(|cause| Error::io(self.destination.display(), cause))?;
        // NFS keeps the earlier model's files while they are in use. The next run removes them.
        self.clear().ok();
        Ok(())
    }

    fn swap(&self) -> io::Result<()> {
        if self.destination.exists() {
            #[cfg(any(target_os = "linux", target_os = "macos"))]
            {
                use rustix::fs::{CWD, RenameFlags, renameat_with};
                if renameat_with(CWD, self.path(), CWD, &self.destination, RenameFlags::EXCHANGE)
                    .is_ok()
                {
                    return Ok(());
                }
            }
            // NFS cannot exchange. Between the two renames, the old model is whole in the work directory.
            remove_directory(&self.work.join(REPLACED))?;
            fs::rename(&self.destination, self.work.join(REPLACED))?;
        }
        fs::rename(self.path(), &self.destination)
    }

    /// Removes the work directory. The lock goes last: without it, what a kill leaves here would
    /// look like someone else's.
    fn clear(&mut self) -> io::Result<()> {
        let Some(lock) = self.lock.take() else { return Ok(()) };
        self.contents().iter().try_for_each(|directory| remove_directory(directory))?;
        fs::remove_file(self.work.join(LOCK))?;
        drop(lock);
        fs::remove_dir(&self.work)
    }

    fn contents(&self) -> [PathBuf; 3] {
        [self.steps(), self.path(), self.work.join(REPLACED)]
    }
}

impl Drop for StagedDirectory {
    /// A run that failed with nothing worth keeping leaves nothing behind.
    fn drop(&mut self) {
        let is_empty =
            |directory: PathBuf| entry_names(&directory).is_ok_and(|names| names.is_empty());
        if self.contents().into_iter().all(is_empty) {
            self.clear().ok();
        }
    }
}

/// A symbolic link stays, and the model goes where it points, even if nothing is there.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path: PathBuf = path.components().collect();
    match (path.canonicalize(), path.read_link()) {
        (Err(cause), Ok(target)) if cause.kind() == io::ErrorKind::NotFound => {
            resolved(&path.with_file_name(target))
        }
        (found, _) => found.or_else(|_| std::path::absolute(path)),
    }
}

/// Locks `directory`, if it exists, and checks that it may be replaced.
fn lock_replaceable(directory: &Path) -> Result<Option<DirectoryLock>> {
    let lock = directory.is_dir().then(|| lock_model(directory)).transpose()?;
    check_replaceable(directory).map(|()| lock)
}

fn check_replaceable(directory: &Path) -> Result<()> {
    let names =
        Manifest::read_unchecked(directory).and_then(|manifest| manifest.file_names(directory));
    let names = names.into_iter().flat_map(|names| names.into_iter().chain([HISTORY.to_owned()]));
    first_unexpected_entry(directory, &names.collect_vec())?.map_or(Ok(()), |name| {
        Err(Error::file(
            directory.display(),
            format!("it holds {name:?}, which is not part of a whole hiero model; name a new or empty directory"),
        ))
    })
}
