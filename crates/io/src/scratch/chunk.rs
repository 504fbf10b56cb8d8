//! An array that lies in memory or in a file, and is read a range at a time.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;

use crate::{Error, Result};

/// A file that threads take in turns, with the name that errors give it.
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

/// An immutable array. A file is read and not mapped, so it takes none of the process's memory.
pub struct Chunk<T>(Place<T>);

enum Place<T> {
    /// With the count of bytes in memory that it is part of.
    Memory(Vec<T>, Arc<AtomicUsize>),
    File {
        file: Arc<SharedFile>,
        start: u64,
        len: usize,
    },
}

impl<T: Pod> Chunk<T> {
    pub(super) fn in_memory(items: Vec<T>, held: Arc<AtomicUsize>) -> Self {
        Self(Place::Memory(items, held))
    }

    pub(crate) fn in_file(file: Arc<SharedFile>, start: u64, len: usize) -> Self {
        Self(Place::File { file, start, len })
    }

    /// The number of items.
    #[expect(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> usize {
        match &self.0 {
            Place::Memory(items, _) => items.len(),
            Place::File { len, .. } => *len,
        }
    }

    /// The items in `range`, which must lie within it.
    pub fn read(&self, range: Range<usize>) -> Result<Cow<'_, [T]>> {
        match &self.0 {
            Place::Memory(items, _) => Ok(Cow::Borrowed(&items[range])),
            Place::File { .. } if range.is_empty() => Ok(Cow::Borrowed(&[])),
            Place::File { file: shared, start, .. } => {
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
        if let Place::Memory(items, held) = &self.0 {
            held.fetch_sub(size_of_val(&items[..]), Ordering::Relaxed);
        }
    }
}
