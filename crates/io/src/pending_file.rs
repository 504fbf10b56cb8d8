//! The temporary file of an atomic write. It is created in its destination's directory, so that it
//! can be renamed. Where the system has `O_TMPFILE`, it has no name until it is complete, so a
//! killed run leaves nothing behind.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::sync_parent_directory;

const NAME_PREFIX: &str = ".hiero-";
const NAME_SUFFIX: &str = ".partial";

/// Whether `name` is the temporary name of a pending file, which a killed run may leave behind.
pub(crate) fn is_pending_file(name: &str) -> bool {
    name.starts_with(NAME_PREFIX) && name.ends_with(NAME_SUFFIX)
}

/// A file that replaces its destination when it is committed, and is deleted if it is dropped.
pub(crate) struct PendingFile {
    pub file: File,
    /// `None` for an unnamed file.
    temporary_path: Option<TempPath>,
    destination: PathBuf,
}

impl PendingFile {
    pub fn create(destination: &Path) -> io::Result<Self> {
        let (file, temporary_path) = match unnamed::create(directory_of(destination)) {
            Some(file) => (file, None),
            None => {
                // A file that `tempfile` created itself would be readable only by its owner.
                let named = with_temporary_name(destination, |path| File::create_new(path))?;
                let (file, path) = named.into_parts();
                (file, Some(path))
            }
        };
        Ok(Self { file, temporary_path, destination: destination.to_owned() })
    }

    /// Renames the file over its destination, and returns when the new name is on the disk.
    pub fn commit(self) -> io::Result<()> {
        let temporary_path = match self.temporary_path {
            Some(path) => path,
            // A hard link cannot replace a file, so an unnamed file needs a temporary name first.
            None => with_temporary_name(&self.destination, |path| unnamed::link(&self.file, path))?
                .into_temp_path(),
        };
        temporary_path.persist(&self.destination)?;
        sync_parent_directory(&self.destination)
    }
}

fn directory_of(destination: &Path) -> &Path {
    destination.parent().unwrap_or(destination)
}

/// Calls `create` with random paths in the directory of `destination`, until one is unused.
fn with_temporary_name<T>(
    destination: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new()
        .prefix(NAME_PREFIX)
        .suffix(NAME_SUFFIX)
        .make_in(directory_of(destination), create)
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    /// `None` if the file system lacks `O_TMPFILE`, as NFS does, or if `/proc` is not mounted.
    pub fn create(directory: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(directory, flags, Mode::from_raw_mode(0o666)).ok()?);
        descriptor_path(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
