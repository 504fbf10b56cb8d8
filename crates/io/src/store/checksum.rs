//! Computes the CRC-32 of a file. It reads the file and not a mapping of it, so that verifying a
//! model does not make all of it resident.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use crc32fast::Hasher;
use rayon::prelude::*;

use crate::{Error, Result};

/// Small enough to stay in the processor's cache between reading and hashing.
const BUFFER_BYTES: usize = 1 << 17;
/// How much one thread hashes at a time.
const BLOCK_BYTES: usize = 16 << 20;

/// The CRC-32 of the whole file at `path`.
pub fn file_checksum(path: &Path) -> Result<u32> {
    File::open(path)
        .and_then(|file| parallel_checksum(&file, file.metadata()?.len() as usize))
        .map_err(|cause| Error::io(path.display(), cause))
}

/// The CRC-32 of the first `length` bytes of `file`, computed on all threads.
pub(super) fn parallel_checksum(file: &File, length: usize) -> io::Result<u32> {
    let block_starts = (0..length).into_par_iter().step_by(BLOCK_BYTES);
    let hashers =
        block_starts.map(|start| hash_range(file, start..length.min(start + BLOCK_BYTES)));
    let mut total = Hasher::new();
    hashers.collect::<io::Result<Vec<_>>>()?.iter().for_each(|hasher| total.combine(hasher));
    Ok(total.finalize())
}

/// Like [`parallel_checksum`], on the calling thread alone. A caller that holds a lock must use
/// this: the thread pool's other jobs may be waiting for that lock.
pub(super) fn serial_checksum(file: &File, length: usize) -> io::Result<u32> {
    hash_range(file, 0..length).map(Hasher::finalize)
}

fn hash_range(file: &File, range: Range<usize>) -> io::Result<Hasher> {
    let (mut hasher, mut buffer) = (Hasher::new(), vec![0; BUFFER_BYTES.min(range.len())]);
    let mut position = range.start;
    while position < range.end {
        let wanted = BUFFER_BYTES.min(range.end - position);
        let read = read_at(file, &mut buffer[..wanted], position as u64)?;
        if read == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        hasher.update(&buffer[..read]);
        position += read;
    }
    Ok(hasher)
}

fn read_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, position);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, position);
}
