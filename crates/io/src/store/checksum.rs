//! The CRC-32 of a file. It reads the file and not a mapping of it, so that checking a model does
//! not make all of it resident.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use crc32fast::Hasher;
use rayon::prelude::*;

use crate::{Error, Result};

/// Small enough to stay in the processor's cache between reading and summing.
const BUFFER_BYTES: usize = 1 << 17;
/// What one thread sums at a time.
const RANGE_BYTES: usize = 16 << 20;

/// The CRC-32 of the whole file at `path`.
pub fn file_checksum(path: &Path) -> Result<u32> {
    File::open(path)
        .and_then(|file| on_all_threads(&file, file.metadata()?.len() as usize))
        .map_err(|cause| Error::io(path.display(), cause))
}

/// The CRC-32 of the first `length` bytes of `file`.
pub(super) fn on_all_threads(file: &File, length: usize) -> io::Result<u32> {
    let ranges = (0..length).into_par_iter().step_by(RANGE_BYTES);
    let sums = ranges.map(|start| sum_range(file, start..length.min(start + RANGE_BYTES)));
    let mut total = Hasher::new();
    sums.collect::<io::Result<Vec<_>>>()?.iter().for_each(|sum| total.combine(sum));
    Ok(total.finalize())
}

/// The same, for a caller that holds a lock which other jobs of the thread pool may wait for.
pub(super) fn on_this_thread(file: &File, length: usize) -> io::Result<u32> {
    sum_range(file, 0..length).map(Hasher::finalize)
}

fn sum_range(file: &File, range: Range<usize>) -> io::Result<Hasher> {
    let (mut sum, mut buffer) = (Hasher::new(), vec![0; BUFFER_BYTES.min(range.len())]);
    let mut position = range.start;
    while position < range.end {
        let wanted = BUFFER_BYTES.min(range.end - position);
        let read = read_at(file, &mut buffer[..wanted], position as u64)?;
        if read == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        sum.update(&buffer[..read]);
        position += read;
    }
    Ok(sum)
}

fn read_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, position);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, position);
}
