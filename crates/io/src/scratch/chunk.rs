//! A *chunk* is an immutable array that is held in memory or in a file, and is read a range at a
//! time. [`Scratch`](super::Scratch) keeps working data in chunks, and puts them in files once
//! their share of the memory limit is full.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;

use crate::{Error, Result};

/// A file that is locked for each seek and read or write, with its name in errors.
#[derive(Debug)]
pub(crate) struct SharedFile {
    name: String,
    file: Mutex<File>,
}

impl SharedFile {
    pub fn new(name: impl ToString, file: File) -> Arc<Self> {
        Arc::new(Self { name: name.to_string(), file: Mutex::new(file) })
    }

    pub fn lock(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An immutable array. One in a file is read and not mapped, so it takes no resident memory.
pub struct Chunk<T>(Storage<T>);

enum Storage<T> {
    Memory {
        items: Vec<T>,
        /// The total size of the scratch space's chunks in memory. Dropping this chunk lowers it.
        bytes_in_memory: Arc<AtomicUsize>,
    },
    File {
        file: Arc<SharedFile>,
        /// The offset in bytes.
        start: u64,
        /// The number of items.
        len: usize,
    },
}

impl<T: Pod> Chunk<T> {
    pub(super) fn in_memory(items: Vec<T>, bytes_in_memory: Arc<AtomicUsize>) -> Self {
        Self(Storage::Memory { items, bytes_in_memory })
    }

    pub(crate) fn in_file(file: Arc<SharedFile>, start: u64, len: usize) -> Self {
        Self(Storage::File { file, start, len })
    }

    /// The number of items.
    #[expect(clippy::len_without_is_empty, reason = "no caller needs it")]
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Memory { items, .. } => items.len(),
            Storage::File { len, .. } => *len,
        }
    }

    /// The items in `range`, which must be within bounds.
    pub fn read(&self, range: Range<usize>) -> Result<Cow<'_, [T]>> {
        match &self.0 {
            Storage::Memory { items, .. } => Ok(Cow::Borrowed(&items[range])),
            Storage::File { .. } if range.is_empty() => Ok(Cow::Borrowed(&[])),
            Storage::File { file: shared, start, .. } => {
                let mut items = bytemuck::zeroed_vec(range.len());
                let mut file = shared.lock();
                file.seek(SeekFrom::Start(start + (range.start * size_of::<T>()) as u64))
                    .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut items)))
                    .map_err(|cause| Error::io(&shared.name, cause))?;
                Ok(Cow::Owned(items))
            }
        }
    }

    /// All the items.
    pub fn read_all(&self) -> Result<Cow<'_, [T]>> {
        self.read(0..self.len())
    }
}

impl<T> Drop for Chunk<T> {
    fn drop(&mut self) {
        if let Storage::Memory { items, bytes_in_memory } = &self.0 {
            bytes_in_memory.fetch_sub(size_of_val(&items[..]), Ordering::Relaxed);
        }
    }
}
