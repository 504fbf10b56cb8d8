//! Puts a new model's directory in place atomically.
//!
//! The model is built in a *work directory*, `NAME.partial`, beside its destination, and is renamed
//! when it is done. Only an empty directory, or one that holds a model and nothing else, is ever
//! replaced.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hiero_io::directory::{
    DirectoryLock, entry_names, first_unexpected_entry, is_empty_or_marked, remove_directory,
};
use hiero_io::{Error, Result, sync_parent_directory};
use itertools::Itertools;

use crate::model::files::{FIRST_LEG, HISTORY, JOURNAL, JOURNAL_LOCK, MANIFEST};
use crate::model::handover::hand_over;
use crate::model::journal::Journal;
use crate::model::lock::{busy_error, lock_model};
use crate::model::manifest::Manifest;

/// The file that marks a work directory as hiero's. It is locked while a run uses the directory.
const LOCK: &str = "hiero-training.lock";
/// Where the old model is moved within the work directory, if it cannot be exchanged atomically.
const REPLACED: &str = "replaced";

/// A model's directory that is still being built.
pub(crate) struct StagedDirectory {
    destination: PathBuf,
    work: PathBuf,
    /// The lock on the work directory, or `None` once that is removed.
    lock: Option<DirectoryLock>,
    /// The lock on the destination, if that exists.
    destination_lock: Option<DirectoryLock>,
}

impl StagedDirectory {
    /// Checks that a model may be put at `destination`, and makes an empty place to build it in.
    pub fn create(destination: &Path) -> Result<Self> {
        if destination == Path::new("-") {
            return Err(Error::file("standard output", "a model is a directory; name one"));
        }
        let destination_lock = lock_replaceable(destination)?;
        let io_error = |cause| Error::io(destination.display(), cause);
        let absolute = resolve_links(destination).map_err(io_error)?;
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
        let lock =
            DirectoryLock::through_marker(&work, LOCK)?.ok_or_else(|| busy_error(destination))?;
        let staged = Self { destination: absolute, work, lock: Some(lock), destination_lock };
        remove_directory(&staged.path())
            .and_then(|()| fs::create_dir(staged.path()))
            .and_then(|()| fs::create_dir_all(staged.stage_cache()))
            .map_err(io_error)?;
        Ok(staged)
    }

    /// Where the model's files are to be written.
    pub fn path(&self) -> PathBuf {
        self.work.join("model")
    }

    /// Where the outputs of finished stages are kept until the model is in place, so that an
    /// interrupted run can resume.
    pub fn stage_cache(&self) -> PathBuf {
        self.work.join("steps")
    }

    /// Moves the model to its destination.
    pub fn commit(mut self) -> Result<()> {
        match self.destination_lock {
            Some(_) => check_replaceable(&self.destination)?,
            None => self.destination_lock = lock_replaceable(&self.destination)?,
        }
        // This lock keeps the old model from acknowledging more pairs until it is gone.
        let is_model = self.destination.join(MANIFEST).exists();
        let _learning = is_model.then(|| Journal::new(&self.destination)?.lock()).transpose()?;
        hand_over(&self.destination, &self.path())?;
        // This syncs the directory that holds the manifest, and so the names of all files in it.
        sync_parent_directory(&self.path().join(MANIFEST))
            .and_then(|()| self.swap())
            .and_then(|()| sync_parent_directory(&self.destination))
            .map_err(|cause| Error::io(self.destination.display(), cause))?;
        // NFS keeps the earlier model's files while they are in use. The next run removes them.
        self.remove_work_directory().ok();
        Ok(())
    }

    /// Renames the new model to the destination. An old model there ends up in the work directory.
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
            // NFS has no atomic exchange. Between the two renames, the old model is intact in the
            // work directory.
            remove_directory(&self.work.join(REPLACED))?;
            fs::rename(&self.destination, self.work.join(REPLACED))?;
        }
        fs::rename(self.path(), &self.destination)
    }

    /// Removes the work directory. The marker file is removed last, so that the next run still
    /// recognizes the directory if this one is killed meanwhile.
    fn remove_work_directory(&mut self) -> io::Result<()> {
        let Some(lock) = self.lock.take() else { return Ok(()) };
        self.contents().iter().try_for_each(|directory| remove_directory(directory))?;
        fs::remove_file(self.work.join(LOCK))?;
        drop(lock);
        fs::remove_dir(&self.work)
    }

    /// The subdirectories that the work directory may have.
    fn contents(&self) -> [PathBuf; 3] {
        [self.stage_cache(), self.path(), self.work.join(REPLACED)]
    }
}

impl Drop for StagedDirectory {
    /// Removes the work directory of a failed run, unless it holds something to resume from.
    fn drop(&mut self) {
        let is_empty =
            |directory: PathBuf| entry_names(&directory).is_ok_and(|names| names.is_empty());
        if self.contents().into_iter().all(is_empty) {
            self.remove_work_directory().ok();
        }
    }
}

/// The absolute form of `path`, with symbolic links followed, even dangling ones. So a link at the
/// destination stays, and the model is put where it points.
fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    let path: PathBuf = path.components().collect();
    match (path.canonicalize(), path.read_link()) {
        (Err(cause), Ok(target)) if cause.kind() == io::ErrorKind::NotFound => {
            resolve_links(&path.with_file_name(target))
        }
        (canonical, _) => canonical.or_else(|_| std::path::absolute(path)),
    }
}

/// Locks `directory`, if it exists, and checks that it may be replaced.
fn lock_replaceable(directory: &Path) -> Result<Option<DirectoryLock>> {
    let lock = directory.is_dir().then(|| lock_model(directory)).transpose()?;
    check_replaceable(directory).map(|()| lock)
}

/// Checks that `directory` holds nothing but the files that its manifest lists, the earlier
/// versions that tuning keeps in [`HISTORY`], and learned pairs that can be read.
fn check_replaceable(directory: &Path) -> Result<()> {
    let names =
        Manifest::read_unchecked(directory).and_then(|manifest| manifest.file_names(directory));
    let unlisted = [HISTORY, JOURNAL, JOURNAL_LOCK].map(str::to_owned);
    let of_first_leg = [JOURNAL, JOURNAL_LOCK].map(|name| format!("{FIRST_LEG}/{name}"));
    let names = names
        .into_iter()
        .flat_map(|names| [names, unlisted.to_vec(), of_first_leg.to_vec()].concat());
    if directory.is_dir() {
        Journal::new(directory)?.read_all()?;
    }
    first_unexpected_entry(directory, &names.collect_vec())?.map_or(Ok(()), |name| {
        Err(Error::file(
            directory.display(),
            format!("it holds {name:?}, which is not part of a whole hiero model; name a new or empty directory"),
        ))
    })
}
