//! The verified bytes of a store, which may be a file that another program can still write to.
//!
//! hiero replaces a file by renaming, which leaves a mapping of the old one as it was. `cp` writes
//! into the file itself, and its mapping changes with it. So whoever reads a mapping calls
//! [`Mapping::check_unchanged`] after the reading, and before it hands out the result.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

use memmap2::{Mmap, MmapMut};

use super::checksum;
use super::envelope::{checked_length, damaged, stored_checksum};
use super::truncation::TruncationGuard;
use crate::{Error, Result};

/// All mappings of files, for [`check_all_unchanged`].
static OPEN: Mutex<Vec<Weak<Mapping>>> = Mutex::new(Vec::new());

pub(super) struct Mapping {
    pub name: String,
    /// Declared before `bytes`, so that its addresses are unguarded before they are unmapped.
    source: Option<SourceFile>,
    bytes: Mmap,
}

struct SourceFile {
    file: File,
    guard: TruncationGuard,
    /// Its metadata when the checksum was last right. `None` once it has been wrong.
    verified: Mutex<Option<Stamp>>,
}

/// The metadata that any write to a file changes.
#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// Unlike the time of modification, this cannot be set back, as `cp -p` does.
    #[cfg(unix)]
    status_changed: (i64, i64),
}

impl Stamp {
    fn of(file: &File) -> io::Result<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let metadata = file.metadata()?;
        Ok(Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            status_changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

impl Mapping {
    #[expect(unsafe_code)]
    pub fn of_file(name: &str, file: &File) -> io::Result<Arc<Self>> {
        let (file, stamp) = (file.try_clone()?, Stamp::of(file)?);
        // SAFETY: the mapping is read-only, and all its readers check their indices. If another
        // program changes the file, what was read is discarded, as the module's head explains.
        let bytes = unsafe { Mmap::map(&file) }?;
        let guard = TruncationGuard::new(&bytes);
        let source = Some(SourceFile { file, guard, verified: Some(stamp).into() });
        let mapping = Arc::new(Self { name: name.to_owned(), source, bytes });
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|other| other.strong_count() > 0);
        open.push(Arc::downgrade(&mapping));
        Ok(mapping)
    }

    pub fn of_copy(name: &str, bytes: &[u8]) -> io::Result<Arc<Self>> {
        let mut copy = MmapMut::map_anon(bytes.len())?;
        copy.copy_from_slice(bytes);
        Ok(Arc::new(Self { name: name.to_owned(), source: None, bytes: copy.make_read_only()? }))
    }

    /// Checks the bytes against the checksum in their trailer, and returns it.
    pub fn verify(&self) -> Result<u32> {
        let (length, expected) = (checked_length(self), stored_checksum(self));
        let found = match &self.source {
            Some(source) => checksum::on_all_threads(&source.file, length)
                .map_err(|cause| Error::io(&self.name, cause))?,
            None => crc32fast::hash(&self[..length]),
        };
        if found != expected {
            return Err(damaged(&self.name, "its checksum does not match"));
        }
        Ok(found)
    }

    /// Checks that the bytes still have the `checksum` that [`Self::verify`] gave. It costs one
    /// system call, unless the file's metadata have changed, as they also do when it is renamed.
    pub fn check_unchanged(&self, checksum: u32) -> Result<()> {
        let Some(SourceFile { file, guard, verified }) = &self.source else { return Ok(()) };
        // NFS answers so for a file that another machine has removed.
        let stamp = Stamp::of(file).map_err(|cause| Error::io(&self.name, cause))?;
        let mut verified = verified.lock().unwrap_or_else(PoisonError::into_inner);
        if verified.as_ref().is_some_and(|verified| *verified != stamp) {
            let found = checksum::on_this_thread(file, checked_length(self));
            *verified = found.is_ok_and(|found| found == checksum).then_some(stamp);
        }
        if verified.is_none() || guard.has_faulted() {
            return Err(self.overwritten());
        }
        Ok(())
    }

    fn overwritten(&self) -> Error {
        let message = "the file was overwritten or became unreadable while it was in use; to \
                       replace a file that is in use, move the new one over it, and do not copy it";
        Error::file(&self.name, message)
    }

    /// Whether it may have changed since it was last checked.
    fn is_touched(&self) -> bool {
        self.source.as_ref().is_some_and(|SourceFile { file, guard, verified }| {
            let verified = verified.lock().unwrap_or_else(PoisonError::into_inner);
            guard.has_faulted() || verified.is_none() || *verified != Stamp::of(file).ok()
        })
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Names a mapped file of this process that has been written to, as the cause of a panic.
pub fn check_all_unchanged() -> Result<()> {
    let open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let touched = open.iter().filter_map(Weak::upgrade).find(|mapping| mapping.is_touched());
    touched.map_or(Ok(()), |mapping| Err(mapping.overwritten()))
}
