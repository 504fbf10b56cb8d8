//! Divides a memory limit, and spills the chunks that exceed their share of it. A *chunk* is an
//! immutable array of working data, and to *spill* it is to keep it in a temporary file.
//!
//! *Resident* data, which cannot be spilled, is subtracted from the limit first. What is left is
//! the *room*. Half of the room is for chunks, and half is the threads' working memory. With a
//! limit of 1000 MB and a resident corpus of 200 MB, chunks may take 400 MB, and each of 4 threads
//! 100 MB.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;

use super::allocator;
use super::chunk::{Chunk, SharedFile};
use super::column::Column;
use crate::{Error, Result};

const MEGABYTE: usize = 1_000_000;
/// Once a spill file passes this size, a new one is begun. A file's disk space is freed only when
/// all of its chunks have been dropped.
const SPILL_FILE_BYTES: u64 = 1 << 30;
/// The least working memory of a thread. Fewer threads are used if the limit requires it.
const MIN_THREAD_BYTES: usize = 32 * MEGABYTE;

/// A memory limit, and a directory for the data that exceeds it. The default has no limit. Clones
/// share one count of the chunks in memory.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    limit: Option<usize>,
    /// The bytes of the data that cannot be spilled.
    resident: usize,
    /// Whether [`Self::validated_for_job`] has validated the limit, so that no later stage may fail
    /// on it. The room is then never less than `MIN_THREAD_BYTES`.
    is_validated: bool,
    /// The total size of the chunks in memory.
    bytes_in_memory: Arc<AtomicUsize>,
    /// The peak of `bytes_in_memory` since the heap was last trimmed.
    peak_bytes_in_memory: Arc<AtomicUsize>,
    directory: PathBuf,
    /// The file that spilled chunks are being appended to.
    spill_file: Arc<Mutex<Option<Arc<SharedFile>>>>,
}

impl Scratch {
    /// A `limit` in bytes, with temporary files in `directory`. Fails if none can be created there.
    pub fn new(limit: usize, directory: &Path) -> Result<Self> {
        let scratch = Self { directory: directory.to_owned(), ..Self::without_disk(limit) };
        scratch.temporary_file().map(|_| scratch)
    }

    /// A `limit` in bytes, for work that keeps no chunks.
    pub fn without_disk(limit: usize) -> Self {
        Self { limit: Some(limit), ..Self::default() }
    }

    /// This scratch space with `bytes` more of resident data, which an error describes as `what`.
    /// Fails if that leaves too little room.
    pub fn with_resident(&self, bytes: usize, what: &str) -> Result<Self> {
        let resident = self.resident + bytes;
        // The room must be as large as the resident data, or 1000 MB if that is less. With less
        // room, chunks would be so small and many that their indexes would not fit.
        let needed = resident + resident.min(1000 * MEGABYTE);
        if !self.is_validated && self.limit.is_some_and(|limit| limit < needed) {
            return Err(Error::Invalid(format!(
                "--memory is too small for {what}, which cannot go to disk; give at least {}M",
                needed.div_ceil(MEGABYTE)
            )));
        }
        Ok(Self { resident, ..self.clone() })
    }

    /// Validates the limit for a job of several stages, the largest of which has about `bytes` of
    /// resident data. The job then cannot fail on the limit halfway: a stage that has more resident
    /// data than was estimated merely gets less room.
    pub fn validated_for_job(&self, bytes: usize, what: &str) -> Result<Self> {
        self.with_resident(bytes, what).map(|_| self.clone().never_refused())
    }

    /// This scratch space, in which too much resident data merely leaves the least room.
    pub fn never_refused(self) -> Self {
        Self { is_validated: true, ..self }
    }

    /// The bytes that are left for chunks and working memory. `None` if there is no limit.
    pub fn room(&self) -> Option<usize> {
        let least = if self.is_validated { MIN_THREAD_BYTES } else { 0 };
        self.limit.map(|limit| limit.saturating_sub(self.resident).max(least))
    }

    /// The share of the chunks, which is also the working memory of all threads together.
    fn half_room(&self) -> usize {
        self.room().unwrap_or(usize::MAX) / 2
    }

    /// How many items that cost `item_bytes` each a thread may work on at one time.
    pub fn items_per_thread(&self, item_bytes: usize) -> usize {
        self.half_room() / rayon::current_num_threads() / item_bytes
    }

    /// Runs `work` in a thread pool that has no more threads than there is working memory for.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let threads = (self.half_room() / MIN_THREAD_BYTES).max(1);
        if threads >= rayon::current_num_threads() {
            return work();
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|cause| Error::io("a new thread", std::io::Error::other(cause)))?.install(work)
    }

    /// Stores `items` as a chunk: in memory if they fit in the chunks' half of the room, and
    /// otherwise on disk.
    pub fn keep<T: Pod>(&self, mut items: Vec<T>) -> Result<Chunk<T>> {
        self.trim_heap_if_worthwhile();
        let bytes = size_of_val(&items[..]);
        let add_if_fits =
            |total: usize| Some(total + bytes).filter(|&total| total <= self.half_room());
        if self
            .bytes_in_memory
            .try_update(Ordering::Relaxed, Ordering::Relaxed, add_if_fits)
            .is_ok()
        {
            items.shrink_to_fit();
            return Ok(Chunk::in_memory(items, Arc::clone(&self.bytes_in_memory)));
        }
        self.spill(&items)
    }

    /// Trims the heap once the chunks in memory have fallen from their peak by an eighth of their
    /// share.
    fn trim_heap_if_worthwhile(&self) {
        let current = self.bytes_in_memory.load(Ordering::Relaxed);
        if self.peak_bytes_in_memory.fetch_max(current, Ordering::Relaxed)
            > current + self.half_room() / 8
        {
            self.peak_bytes_in_memory.store(current, Ordering::Relaxed);
            allocator::trim_heap();
        }
    }

    fn spill<T: Pod>(&self, items: &[T]) -> Result<Chunk<T>> {
        let mut current = self.spill_file.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = match current.take() {
            Some(shared) => shared,
            None => SharedFile::new(self.directory.display(), self.temporary_file()?),
        };
        let append = |mut file: &File| {
            let start = file.seek(io::SeekFrom::End(0))?;
            file.write_all(bytemuck::cast_slice(items)).map(|()| start)
        };
        let start = append(&shared.lock()).map_err(|cause| self.disk_error(&cause))?;
        *current = (start < SPILL_FILE_BYTES).then(|| Arc::clone(&shared));
        Ok(Chunk::in_file(shared, start, items.len()))
    }

    /// Keeps `items` as a column of one chunk.
    pub fn column<T: Pod>(&self, items: Vec<T>) -> Result<Column<T>> {
        Ok(vec![self.keep(items)?].into())
    }

    pub(crate) fn temporary_file(&self) -> Result<File> {
        tempfile::tempfile_in(&self.directory).map_err(|cause| self.disk_error(&cause))
    }

    pub(crate) fn disk_error(&self, cause: &io::Error) -> Error {
        Error::file(
            self.directory.display(),
            format!("cannot keep temporary files here: {}; name another --temp-dir", cause.kind()),
        )
    }
}
