//! A file that is being written beside its destination. Where the system allows, it has no name
//! until it is whole, so that a killed run leaves nothing behind.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::sync_name;

/// How the name of a file that is not in its place yet begins and ends.
const PARTIAL: [&str; 2] = [".hiero-", ".partial"];

/// Whether `name` is that of a file that a killed write left behind.
pub(crate) fn is_partial_file(name: &str) -> bool {
    name.starts_with(PARTIAL[0]) && name.ends_with(PARTIAL[1])
}

pub(crate) struct Partial {
    pub file: File,
    name: Option<TempPath>,
    destination: PathBuf,
}

impl Partial {
    pub fn beside(destination: &Path) -> io::Result<Self> {
        let (file, name) = match nameless::create(directory(destination)) {
            Some(file) => (file, None),
            None => {
                // Created by us so that it has the usual permissions; `tempfile`'s own are private.
                let (file, name) = named(destination, |path| File::create_new(path))?.into_parts();
                (file, Some(name))
            }
        };
        Ok(Self { file, name, destination: destination.to_owned() })
    }

    pub fn put_in_place(self) -> io::Result<()> {
        let link = || named(&self.destination, |path| nameless::link(&self.file, path));
        let name = self.name.map_or_else(|| link().map(NamedTempFile::into_temp_path), Ok)?;
        name.persist(&self.destination)?;
        sync_name(&self.destination)
    }
}

fn directory(destination: &Path) -> &Path {
    destination.parent().unwrap_or(destination)
}

fn named<T>(
    destination: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new()
        .prefix(PARTIAL[0])
        .suffix(PARTIAL[1])
        .make_in(directory(destination), make)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    /// NFS has no such files.
    pub fn create(directory: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(directory, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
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
