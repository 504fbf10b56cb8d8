//! The two ends of a store, which tell a whole file from a truncated, foreign, newer or damaged one.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use memmap2::Mmap;

use crate::{Error, Result};

/// The bytes that every store begins and ends with.
pub const MAGIC: &[u8; 8] = b"\x89HIERO\r\n";
pub(super) const KIND_BYTES: usize = 20;
const HEADER_BYTES: usize = MAGIC.len() + KIND_BYTES + 4;
pub(super) const TRAILER_BYTES: usize = 8 + 4 + MAGIC.len();

/// The stores that were opened without their checksums, by name.
static UNVERIFIED: Mutex<Vec<(String, Weak<Mmap>)>> = Mutex::new(Vec::new());

/// What a store holds, and the newest version of it that this build reads and writes.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// A name for users, of at most 20 bytes, such as "language model".
    pub kind: &'static str,
    /// The version, counted from 1.
    pub version: u32,
}

/// The format of a whole store, which must be one of the `known`, in the version that it has.
pub(super) fn format(bytes: &[u8], known: &[Format]) -> Result<Format, String> {
    let truncated = || format!("the {} is truncated", wanted(known));
    if bytes.len() < HEADER_BYTES + TRAILER_BYTES {
        return Err(truncated());
    }
    let kind = String::from_utf8_lossy(bytes[MAGIC.len()..][..KIND_BYTES].trim_ascii_end());
    let version: u32 = bytemuck::pod_read_unaligned(&bytes[HEADER_BYTES - 4..HEADER_BYTES]);
    match known.iter().find(|format| format.kind == kind) {
        None => Err(format!("not a hiero {}, but a hiero {}", wanted(known), kind.escape_debug())),
        Some(format) if version > format.version => {
            Err(newer(&kind, version.into(), format.version))
        }
        Some(_) if !bytes.ends_with(MAGIC) => Err(truncated()),
        Some(&format) => Ok(Format { version, ..format }),
    }
}

/// What errors call a store of one of these formats.
pub(super) fn wanted(known: &[Format]) -> &'static str {
    if let [only] = known { only.kind } else { "model file" }
}

/// The message for a `kind` of file whose `version` is above the `newest` known.
pub(crate) fn newer(kind: &str, version: u64, newest: u32) -> String {
    format!(
        "the {kind} is in format {version}, newer than this hiero reads (up to {newest}); upgrade hiero"
    )
}

pub(crate) fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::file(name, format!("the file is damaged: {cause}"))
}

/// Checks a store's checksum, by its `file` if it has one.
pub(super) fn verify(name: &str, bytes: &[u8], file: Option<&File>) -> Result<()> {
    let (checked, rest) = bytes.split_at(bytes.len() - TRAILER_BYTES + 8);
    let found = match file {
        Some(file) => file_checksum(file, checked.len()).map_err(|cause| Error::io(name, cause))?,
        None => crc32fast::hash(checked),
    };
    if rest.starts_with(&found.to_le_bytes()) {
        return Ok(());
    }
    Err(damaged(name, "its checksum does not match"))
}

/// Reads the file and not its mapping, so that checking it does not make all of it resident.
fn file_checksum(mut file: &File, length: usize) -> io::Result<u32> {
    file.rewind()?;
    let mut checksum = crc32fast::Hasher::new();
    let mut buffer = vec![0; 1 << 16];
    for start in (0..length).step_by(buffer.len()) {
        let chunk = &mut buffer[..(length - start).min(1 << 16)];
        file.read_exact(chunk)?;
        checksum.update(chunk);
    }
    Ok(checksum.finalize())
}

/// Leaves a store's checksum to [`verify_open_stores`].
pub(super) fn put_off(name: &str, bytes: &Arc<Mmap>) {
    let mut unverified = UNVERIFIED.lock().unwrap_or_else(PoisonError::into_inner);
    unverified.retain(|(_, bytes)| bytes.strong_count() > 0);
    unverified.push((name.to_owned(), Arc::downgrade(bytes)));
}

/// Checks the open stores that were too large to be checked on opening: before their contents are
/// written under a new checksum, or for the cause of a panic.
pub fn verify_open_stores() -> Result<()> {
    let unverified = UNVERIFIED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut open = unverified.iter().filter_map(|(name, bytes)| Some((name, bytes.upgrade()?)));
    open.try_for_each(|(name, bytes)| verify(name, &bytes, None))
}
