//! The output directory of a long run: checks of its contents, and the lock that keeps a second run
//! out.
//!
//! The lock is an advisory file lock. It ends with its process, so a killed run never blocks the
//! next. Readers take no lock. A *marker* is a file, named by the caller, that shows that a
//! directory belongs to such a run.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::durable::create_directory;
use crate::error::{Error, Result};
use crate::pending_file::is_pending_file;

/// An exclusive lock on a directory, held until this value is dropped.
pub struct DirectoryLock {
    /// `None` on a system that cannot open a directory as a file.
    _file: Option<File>,
}

impl DirectoryLock {
    /// Makes `directory` if it is missing, and locks it through the file `marker` in it, which is
    /// created if need be and never truncated. `None` if another run holds the lock.
    pub fn through_marker(directory: &Path, marker: &str) -> Result<Option<Self>> {
        let file = create_directory(directory)
            .and_then(|()| File::options().append(true).create(true).open(directory.join(marker)))
            .map_err(|cause| Error::io(directory.display(), cause))?;
        Ok(try_lock(&file).then_some(Self { _file: Some(file) }))
    }

    /// Locks an existing `directory` through the file `marker` in it, and waits for as long as
    /// another run holds that lock. The file is created if need be.
    pub fn waiting_for(directory: &Path, marker: &str) -> Result<Self> {
        let path = directory.join(marker);
        let lock = || {
            let file = File::options().append(true).create(true).open(&path)?;
            // As in `try_lock`, a file system without locks is no reason to fail.
            file.lock().ok();
            // The run that held the lock may have put another directory under this name.
            Ok(is_same_file(&file, &path)?.then_some(file))
        };
        let file = std::iter::repeat_with(lock).find_map(io::Result::transpose).transpose();
        Ok(Self { _file: file.map_err(|cause| Error::io(directory.display(), cause))? })
    }

    /// Locks an existing `directory` itself, which adds no file to it. `None` if another run holds
    /// the lock.
    #[cfg(unix)]
    pub fn on(directory: &Path) -> Result<Option<Self>> {
        let io_error = |cause| Error::io(directory.display(), cause);
        let file = File::open(directory).map_err(io_error)?;
        // A run that has just ended may have put another directory under this name.
        let is_locked = try_lock(&file) && is_same_file(&file, directory).map_err(io_error)?;
        Ok(is_locked.then_some(Self { _file: Some(file) }))
    }

    /// On this system a directory cannot be locked, so this always succeeds.
    #[cfg(not(unix))]
    pub fn on(_: &Path) -> Result<Option<Self>> {
        Ok(Some(Self { _file: None }))
    }
}

/// Whether `path` still names the open `file`.
#[cfg(unix)]
fn is_same_file(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let own = file.metadata()?.ino();
    Ok(path.metadata().is_ok_and(|named| named.ino() == own))
}

/// On this system, a directory that has an open file cannot be renamed.
#[cfg(not(unix))]
fn is_same_file(_: &File, _: &Path) -> io::Result<bool> {
    Ok(true)
}

/// Returns false only if another process holds the lock. Any other failure counts as success, so
/// that hiero still works on network file systems that have no locks.
fn try_lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock))
}

/// The sorted names in `directory`, or none if it does not exist.
pub fn entry_names(directory: &Path) -> Result<Vec<String>> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
    let mut names: Vec<String> = match fs::read_dir(directory) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        entries => (entries.and_then(|entries| entries.map(name).collect()))
            .map_err(|cause| Error::io(directory.display(), cause))?,
    };
    names.sort();
    Ok(names)
}

/// Whether a run may use `directory`: it is missing, empty, or has the `marker` of an earlier run.
pub fn is_empty_or_marked(directory: &Path, marker: &str) -> Result<bool> {
    Ok(directory.join(marker).exists() || entry_names(directory)?.is_empty())
}

/// The first file or directory under `directory` that is not among the `expected` paths. Those
/// paths and the result are relative to `directory`. The temporary files of killed runs are
/// ignored.
///
/// If `a/b` is expected, then `a` may hold only `b`. If `a` is expected, it may hold anything.
pub fn first_unexpected_entry(
    directory: &Path,
    expected: &[impl AsRef<Path>],
) -> Result<Option<PathBuf>> {
    let expected: Vec<&Path> = expected.iter().map(AsRef::as_ref).collect();
    for name in entry_names(directory)?.iter().filter(|name| !is_pending_file(name)) {
        let expected_inside: Vec<_> =
            expected.iter().filter_map(|path| path.strip_prefix(name).ok()).collect();
        if expected_inside.is_empty() {
            return Ok(Some(name.into()));
        } else if !expected_inside.contains(&Path::new(""))
            && let Some(inner) = first_unexpected_entry(&directory.join(name), &expected_inside)?
        {
            return Ok(Some(Path::new(name).join(inner)));
        }
    }
    Ok(None)
}

/// Removes `directory` with all that it holds, if it exists.
pub fn remove_directory(directory: &Path) -> io::Result<()> {
    if directory.exists() { fs::remove_dir_all(directory) } else { Ok(()) }
}
