//! Atomic file output. The contents go to a temporary file, which is synced and then renamed over
//! the destination. A reader, even after a crash, sees the old file or the whole new one.
//!
//! Standard output, pipes and devices cannot be replaced, so they are written directly.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::compression::write_compressed_by_extension;
use crate::pending_file::PendingFile;
use crate::{Error, Result};

const SYNC_INTERVAL: Duration = Duration::from_millis(100);

/// Writes `path` through `fill`, as [`OutputFile`] does.
pub fn write_file(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    OutputFile::create(path)?.write(fill)
}

/// Writes several small files, each given as its path and contents. No file is replaced until all
/// the new contents are on the disk.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let mut outputs = Vec::new();
    for (path, bytes) in files {
        outputs.push(OutputFile::create(path)?.write_uncommitted(|out| out.write_all(bytes))?);
    }
    outputs.into_iter().try_for_each(Uncommitted::commit)
}

/// Output that has been written in full, but has not yet replaced its destination.
struct Uncommitted {
    /// The name to use in errors.
    name: String,
    /// `None` for a stream, which has nothing to commit.
    file: Option<PendingFile>,
}

impl Uncommitted {
    fn commit(self) -> Result<()> {
        self.file.map_or(Ok(()), PendingFile::commit).map_err(|cause| Error::io(self.name, cause))
    }
}

enum Destination {
    /// Standard output, a pipe or a device, which must be written to and not replaced.
    Stream(Box<dyn Write + Send>),
    File(PathBuf),
}

/// An output path that has been checked to be writable, so that a wrong one fails before long work.
///
/// `-` is standard output, and a name that ends in `.gz`, `.bz2`, `.xz` or `.zst` is compressed.
pub struct OutputFile {
    name: String,
    destination: Destination,
}

impl OutputFile {
    /// Checks that `path` can be written. An existing file is left as it is until [`Self::write`].
    pub fn create(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            let destination = Destination::Stream(Box::new(io::stdout()));
            return Ok(Self { name: "standard output".to_owned(), destination });
        }
        let name = path.display().to_string();
        let io_error = |cause| Error::io(&name, cause);
        let destination = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => {
                return Err(Error::file(&name, "this is a directory; name a file to write"));
            }
            Ok(metadata) if !metadata.is_file() || is_descriptor(path) => Destination::Stream(
                Box::new(File::options().append(true).open(path).map_err(io_error)?),
            ),
            _ => Destination::File(resolved(path).map_err(io_error)?),
        };
        if let Destination::File(path) = &destination {
            // Only the error's kind is shown, since its text names the temporary file.
            PendingFile::create(path).map_err(|cause| {
                io_error(io::Error::new(
                    cause.kind(),
                    format!("cannot write here: {}", cause.kind()),
                ))
            })?;
        }
        Ok(Self { name, destination })
    }

    /// As [`Self::create`], but refuses to replace any of `others`, the command's other files.
    pub fn create_distinct_from(
        path: &Path,
        others: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self> {
        let output = Self::create(path)?;
        let Some(destination) = output.resolved_path() else { return Ok(output) };
        let is_destination = |other: &Path| resolved(other).is_ok_and(|other| other == destination);
        if others.into_iter().any(|other| is_destination(other.as_ref())) {
            return Err(Error::file(
                &output.name,
                "the command also uses this file for something else; name another to write",
            ));
        }
        Ok(output)
    }

    /// The file that will be replaced, with symbolic links followed. `None` for a stream.
    pub fn resolved_path(&self) -> Option<&Path> {
        match &self.destination {
            Destination::File(path) => Some(path),
            Destination::Stream(_) => None,
        }
    }

    /// Writes the contents through `fill`, and replaces the destination only if that succeeds.
    pub fn write(self, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<()> {
        self.write_uncommitted(fill)?.commit()
    }

    fn write_uncommitted(
        self,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<Uncommitted> {
        let file = match self.destination {
            Destination::Stream(stream) => {
                write_compressed_by_extension(&self.name, stream, fill).map(|()| None)
            }
            Destination::File(path) => PendingFile::create(&path).and_then(|pending| {
                while_syncing(&pending.file, || {
                    write_compressed_by_extension(&self.name, &pending.file, fill)
                })?;
                Ok(Some(pending))
            }),
        };
        let file = file.map_err(|cause| Error::io(&self.name, cause))?;
        Ok(Uncommitted { name: self.name, file })
    }
}

/// Whether `path` may name a file descriptor that is already open, as `/dev/stdout` does.
fn is_descriptor(path: &Path) -> bool {
    let directory = path.parent().and_then(|directory| directory.canonicalize().ok());
    directory.is_some_and(|directory| {
        directory.starts_with("/proc") || directory == *"/dev" || directory == *"/dev/fd"
    })
}

/// The absolute path, with symbolic links followed. Output thus replaces the file that a link
/// points to, and not the link.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

/// Calls `write`, and returns when `file` is on the disk. A second thread syncs the file at
/// intervals meanwhile, so that little is left for the final sync.
fn while_syncing(file: &File, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    std::thread::scope(|scope| {
        // Nothing is sent: dropping the sender signals that the writing has ended.
        let (sender, receiver) = mpsc::channel::<()>();
        let syncing = std::thread::Builder::new().spawn_scoped(scope, move || {
            while receiver.recv_timeout(SYNC_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                file.sync_data()?;
            }
            file.sync_all()
        })?;
        write()?;
        drop(sender);
        syncing.join().expect("syncing does not panic")
    })
}
