//! The memory mapping of a *store* (one of hiero's binary files, which end with their checksum),
//! and the detection of writes to that file by other programs.
//!
//! hiero replaces a file by renaming, which leaves a mapping of the old one as it was. But `cp`
//! writes into the existing file, and the mapping changes with it. So a reader must call
//! [`Mapping::check_unchanged`] after it has read from a mapping, and before it returns the result.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

use memmap2::{Mmap, MmapMut};

use super::checksum;
use super::layout::{checksummed_length, stored_checksum};
use super::truncation::TruncationGuard;
use crate::error::damaged_file;
use crate::{Error, Result};

/// All mappings of files, for [`check_all_unchanged`].
static FILE_MAPPINGS: Mutex<Vec<Weak<Mapping>>> = Mutex::new(Vec::new());

pub(super) struct Mapping {
    pub name: String,
    /// `None` for a copy in memory. Declared before `bytes`, so that the guard is dropped before
    /// the addresses are unmapped.
    source: Option<SourceFile>,
    bytes: Mmap,
}

struct SourceFile {
    file: File,
    /// Turns a read past the end of a truncated file into zeros and a flag, instead of a crash.
    guard: TruncationGuard,
    /// The file's stamp when it was opened, or when its checksum last matched. It stays `None`
    /// after a mismatch.
    verified: Mutex<Option<FileStamp>>,
}

/// The metadata that any write to a file changes.
#[derive(PartialEq)]
struct FileStamp {
    length: u64,
    modified: Option<SystemTime>,
    /// The ctime, in seconds and nanoseconds. `cp -p` sets the mtime back, but cannot set this.
    #[cfg(unix)]
    status_changed: (i64, i64),
}

impl FileStamp {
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
        let (file, stamp) = (file.try_clone()?, FileStamp::of(file)?);
        // SAFETY: the mapping is read-only, and all its readers check their indices. If another
        // program changes the file, what was read is discarded, as the module's comment explains.
        let bytes = unsafe { Mmap::map(&file) }?;
        let guard = TruncationGuard::new(&bytes);
        let source = Some(SourceFile { file, guard, verified: Some(stamp).into() });
        let mapping = Arc::new(Self { name: name.to_owned(), source, bytes });
        let mut mappings = FILE_MAPPINGS.lock().unwrap_or_else(PoisonError::into_inner);
        mappings.retain(|other| other.strong_count() > 0);
        mappings.push(Arc::downgrade(&mapping));
        Ok(mapping)
    }

    pub fn of_copy(name: &str, bytes: &[u8]) -> io::Result<Arc<Self>> {
        let mut copy = MmapMut::map_anon(bytes.len())?;
        copy.copy_from_slice(bytes);
        Ok(Arc::new(Self { name: name.to_owned(), source: None, bytes: copy.make_read_only()? }))
    }

    /// Checks the bytes against the checksum in their trailer, and returns that checksum.
    pub fn verify(&self) -> Result<u32> {
        let (length, expected) = (checksummed_length(self), stored_checksum(self));
        let actual = match &self.source {
            Some(source) => checksum::parallel_checksum(&source.file, length)
                .map_err(|cause| Error::io(&self.name, cause))?,
            None => crc32fast::hash(&self[..length]),
        };
        if actual != expected {
            return Err(damaged_file(&self.name, "its checksum does not match"));
        }
        Ok(actual)
    }

    /// Checks that the bytes still have the `checksum` that [`Self::verify`] returned. This costs
    /// one system call if the file's stamp is the same. Otherwise the checksum is computed again,
    /// since a harmless rename changes the stamp too.
    pub fn check_unchanged(&self, checksum: u32) -> Result<()> {
        let Some(SourceFile { file, guard, verified }) = &self.source else { return Ok(()) };
        // On NFS, this fails if another machine has removed the file.
        let stamp = FileStamp::of(file).map_err(|cause| Error::io(&self.name, cause))?;
        let mut verified = verified.lock().unwrap_or_else(PoisonError::into_inner);
        if verified.as_ref().is_some_and(|verified| *verified != stamp) {
            let actual = checksum::serial_checksum(file, checksummed_length(self));
            *verified = actual.is_ok_and(|actual| actual == checksum).then_some(stamp);
        }
        if verified.is_none() || guard.has_faulted() {
            return Err(self.overwritten_error());
        }
        Ok(())
    }

    fn overwritten_error(&self) -> Error {
        let message = "the file was overwritten or became unreadable while it was in use; to \
                       replace a file that is in use, move the new one over it, and do not copy it";
        Error::file(&self.name, message)
    }

    /// Whether the file may have changed since it was last checked. No checksum is computed.
    fn may_have_changed(&self) -> bool {
        self.source.as_ref().is_some_and(|SourceFile { file, guard, verified }| {
            let verified = verified.lock().unwrap_or_else(PoisonError::into_inner);
            guard.has_faulted() || verified.is_none() || *verified != FileStamp::of(file).ok()
        })
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Fails if any file that this process has mapped may have been written to. Call it after a panic,
/// which such a write could have caused.
pub fn check_all_unchanged() -> Result<()> {
    let mappings = FILE_MAPPINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let changed =
        mappings.iter().filter_map(Weak::upgrade).find(|mapping| mapping.may_have_changed());
    changed.map_or(Ok(()), |mapping| Err(mapping.overwritten_error()))
}
