//! Changes to directories that survive a power failure. Syncing a file does not make its name
//! durable: the directory that holds the name must be synced too.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

/// Renames `from` to `to`, and returns when the new name is on the disk.
pub fn rename_durably(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to).and_then(|()| sync_parent_directory(to))
}

/// Creates `directory` and its missing ancestors, and returns when they are on the disk.
pub fn create_directory(directory: &Path) -> io::Result<()> {
    let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
    let missing: Vec<&Path> = directory.ancestors().take_while(is_missing).collect();
    fs::create_dir_all(directory)?;
    missing.into_iter().try_for_each(sync_parent_directory)
}

/// Syncs the parent directory of `path`, so that the creation or removal of `path` is on the disk.
pub fn sync_parent_directory(path: &Path) -> io::Result<()> {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    match File::open(parent.unwrap_or(Path::new("."))).and_then(|parent| parent.sync_all()) {
        // A directory cannot be synced on Windows, on some network file systems, or without the
        // permission to read it.
        Err(cause)
            if matches!(
                cause.kind(),
                ErrorKind::PermissionDenied | ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}
