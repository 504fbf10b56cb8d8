//! Writes files atomically: a reader, or a crash, sees the old file or the whole new one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::compression::write_as_named;
use crate::partial::Partial;
use crate::{Error, Result};

const SYNC_INTERVAL: Duration = Duration::from_millis(100);

/// Writes `path` through `fill`, as [`OutputFile`] does.
pub fn write_file(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    OutputFile::create(path)?.write(fill)
}

/// Writes some small files, each with its bytes, and replaces none until all are on the disk.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let fill = |(path, bytes): &(PathBuf, Vec<u8>)| {
        OutputFile::create(path)?.fill(|out| out.write_all(bytes))
    };
    let filled: Vec<_> = files.iter().map(fill).collect::<Result<_>>()?;
    filled.into_iter().try_for_each(put_in_place)
}

/// A whole file, unless it was a stream, and what errors call it.
type Filled = (Option<Partial>, String);

fn put_in_place((file, name): Filled) -> Result<()> {
    file.map_or(Ok(()), Partial::put_in_place).map_err(|cause| Error::io(name, cause))
}

enum Destination {
    /// Standard output, a pipe or a device, which must be written to and not replaced.
    Stream(Box<dyn Write + Send>),
    File(PathBuf),
}

/// A place for output that is known to be writable, so that a wrong path fails before long work.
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
        let failed = |cause| Error::io(&name, cause);
        let destination = match fs::metadata(path) {
            Ok(found) if found.is_dir() => {
                return Err(Error::file(&name, "this is a directory; name a file to write"));
            }
            Ok(found) if !found.is_file() || is_descriptor(path) => Destination::Stream(Box::new(
                File::options().append(true).open(path).map_err(failed)?,
            )),
            _ => Destination::File(resolved(path).map_err(failed)?),
        };
        if let Destination::File(path) = &destination {
            // The error's kind alone, since its text names the temporary file.
            Partial::beside(path).map_err(|cause| {
                Error::file(&name, format!("cannot write here: {}", cause.kind()))
            })?;
        }
        Ok(Self { name, destination })
    }

    /// As [`Self::create`], but refuses to replace one of the command's `other` files.
    pub fn apart_from(
        path: &Path,
        others: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self> {
        let output = Self::create(path)?;
        let is_same = |other: &Path| matches!(&output.destination, Destination::File(path) if resolved(other).is_ok_and(|other| other == *path));
        if others.into_iter().any(|other| is_same(other.as_ref())) {
            return Err(Error::file(
                &output.name,
                "the command also uses this file for something else; name another to write",
            ));
        }
        Ok(output)
    }

    /// The file that will be replaced, with links resolved, unless the output is a stream.
    pub fn resolved_path(&self) -> Option<&Path> {
        match &self.destination {
            Destination::File(path) => Some(path),
            Destination::Stream(_) => None,
        }
    }

    /// Writes the contents through `fill`, and only then puts the file in place.
    pub fn write(self, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<()> {
        self.fill(fill).and_then(put_in_place)
    }

    fn fill(self, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<Filled> {
        let filled = match self.destination {
            Destination::Stream(stream) => write_as_named(&self.name, stream, fill).map(|()| None),
            Destination::File(path) => Partial::beside(&path).and_then(|partial| {
                while_syncing(&partial.file, || write_as_named(&self.name, &partial.file, fill))?;
                Ok(Some(partial))
            }),
        };
        Ok((filled.map_err(|cause| Error::io(&self.name, cause))?, self.name))
    }
}

/// Whether `path` stands for something that is open already, as `/dev/stdout` does.
fn is_descriptor(path: &Path) -> bool {
    let directory = path.parent().and_then(|directory| directory.canonicalize().ok());
    directory.is_some_and(|it| it.starts_with("/proc") || it == *"/dev" || it == *"/dev/fd")
}

/// A symbolic link stays, and the file that it points to is replaced.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

/// Calls `write`, and returns when `file` is on the disk. The disk works meanwhile, and not all at the end.
fn while_syncing(file: &File, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    std::thread::scope(|scope| {
        let (writing, written) = mpsc::channel::<()>();
        let syncing = std::thread::Builder::new().spawn_scoped(scope, move || {
            while written.recv_timeout(SYNC_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                file.sync_data()?;
            }
            file.sync_all()
        })?;
        write()?;
        drop(writing);
        syncing.join().expect("syncing does not panic")
    })
}
