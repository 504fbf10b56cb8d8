//! The two ends of a store, which tell a whole file from a truncated, foreign, newer or damaged one.

use crate::{Error, Result};

/// The bytes that every store begins and ends with.
pub const MAGIC: &[u8; 8] = b"\x89HIERO\r\n";
pub(super) const KIND_BYTES: usize = 20;
const HEADER_BYTES: usize = MAGIC.len() + KIND_BYTES + 4;
pub(super) const TRAILER_BYTES: usize = 8 + 4 + MAGIC.len();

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

/// How many of a store's first `bytes` its checksum covers.
pub(super) fn checked_length(bytes: &[u8]) -> usize {
    bytes.len() - TRAILER_BYTES + size_of::<u64>()
}

/// The checksum in a store's trailer.
pub(super) fn stored_checksum(bytes: &[u8]) -> u32 {
    bytemuck::pod_read_unaligned(&bytes[checked_length(bytes)..][..size_of::<u32>()])
}
