//! Working data under a limit on memory: chunks that stay in memory while there is room, and go to
//! temporary files when there is none.
//!
//! Half of the limit is for chunks, and half for what threads work on. Where a chunk lies never
//! changes a result. The files have no names, so they go away however the process ends.

mod allocator;
mod chunk;
mod column;
mod grid;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;

use crate::{Error, Result};
pub use allocator::return_large_buffers;
pub use chunk::Chunk;
pub(crate) use chunk::SharedFile;
pub use column::{Column, ColumnWriter};
pub use grid::Grid;

const MEGABYTE: usize = 1_000_000;
/// A file takes chunks up to this size, and frees its disk space when they are all dropped.
const FILE_BYTES: u64 = 1 << 30;
/// Fewer threads are used, so that each has this much to work in.
const THREAD_BYTES: usize = 32 * MEGABYTE;

/// A limit on memory, and a place for what does not fit. The default has no limit.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    limit: Option<usize>,
    /// The part of the limit that is taken by what cannot be spilled.
    resident: usize,
    /// Whether the limit has been accepted for the whole job, so that no step may refuse it.
    is_accepted: bool,
    /// The bytes of the chunks in memory.
    held: Arc<AtomicUsize>,
    /// The most that they have been since freed memory was last given back.
    most_held: Arc<AtomicUsize>,
    directory: PathBuf,
    file: Arc<Mutex<Option<Arc<SharedFile>>>>,
}

impl Scratch {
    /// A `limit` in bytes, with temporary files in `directory`, which is tried at once.
    pub fn new(limit: usize, directory: &Path) -> Result<Self> {
        let scratch = Self { directory: directory.to_owned(), ..Self::without_disk(limit) };
        scratch.temporary_file().map(|_| scratch)
    }

    /// A `limit` in bytes, for work that keeps no chunks.
    pub fn without_disk(limit: usize) -> Self {
        Self { limit: Some(limit), ..Self::default() }
    }

    /// What is left beside so many more `bytes` that cannot be spilled, which errors call `what`.
    pub fn beside(&self, bytes: usize, what: &str) -> Result<Self> {
        let resident = self.resident + bytes;
        // With less room than this, the indexes of the many small chunks would outgrow it.
        let needed = resident + resident.min(1000 * MEGABYTE);
        if !self.is_accepted && self.limit.is_some_and(|limit| limit < needed) {
            return Err(Error::Invalid(format!(
                "--memory is too small for {what}, which cannot go to disk; give at least {}M",
                needed.div_ceil(MEGABYTE)
            )));
        }
        Ok(Self { resident, ..self.clone() })
    }

    /// For a job of several steps, the greatest of which holds about so many `bytes`. The limit is
    /// refused now or never: a step that holds more than was foreseen gets less room.
    pub fn for_job(&self, bytes: usize, what: &str) -> Result<Self> {
        self.beside(bytes, what).map(|_| Self { is_accepted: true, ..self.clone() })
    }

    /// The bytes that are left for chunks and for work, if there is a limit.
    pub fn room(&self) -> Option<usize> {
        let least = if self.is_accepted { THREAD_BYTES } else { 0 };
        self.limit.map(|limit| limit.saturating_sub(self.resident).max(least))
    }

    fn half(&self) -> usize {
        self.room().unwrap_or(usize::MAX) / 2
    }

    /// How many items that cost `item_bytes` each a thread may work on at one time.
    pub fn items_per_thread(&self, item_bytes: usize) -> usize {
        self.half() / rayon::current_num_threads() / item_bytes
    }

    /// Does `work` on as many of the threads as there is room for.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let threads = (self.half() / THREAD_BYTES).max(1);
        if threads >= rayon::current_num_threads() {
            return work();
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|cause| Error::io("a new thread", std::io::Error::other(cause)))?.install(work)
    }

    /// Keeps `items`: in memory if there is room, and else on disk.
    pub fn keep<T: Pod>(&self, mut items: Vec<T>) -> Result<Chunk<T>> {
        let (bytes, held) = (size_of_val(&items[..]), self.held.load(Ordering::Relaxed));
        if self.most_held.fetch_max(held, Ordering::Relaxed) > held + self.half() / 8 {
            self.most_held.store(held, Ordering::Relaxed);
            allocator::return_holes();
        }
        let with_these = |held: usize| Some(held + bytes).filter(|&held| held <= self.half());
        if self.held.try_update(Ordering::Relaxed, Ordering::Relaxed, with_these).is_ok() {
            items.shrink_to_fit();
            return Ok(Chunk::in_memory(items, Arc::clone(&self.held)));
        }
        let mut current = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = match current.take() {
            Some(shared) => shared,
            None => SharedFile::new(self.directory.display(), self.temporary_file()?),
        };
        let append = |mut file: &File| {
            let start = file.seek(io::SeekFrom::End(0))?;
            file.write_all(bytemuck::cast_slice(&items)).map(|()| start)
        };
        let start = append(&shared.lock()).map_err(|cause| self.failure(&cause))?;
        *current = (start < FILE_BYTES).then(|| Arc::clone(&shared));
        Ok(Chunk::in_file(shared, start, items.len()))
    }

    /// Keeps `items` as a column of one chunk.
    pub fn column<T: Pod>(&self, items: Vec<T>) -> Result<Column<T>> {
        Ok(vec![self.keep(items)?].into())
    }

    pub(crate) fn temporary_file(&self) -> Result<File> {
        tempfile::tempfile_in(&self.directory).map_err(|cause| self.failure(&cause))
    }

    pub(crate) fn failure(&self, cause: &io::Error) -> Error {
        Error::file(
            self.directory.display(),
            format!("cannot keep temporary files here: {}; name another --temp-dir", cause.kind()),
        )
    }
}
