//! The byte layout of a *store*, a binary file of named sections. The header has the magic, the
//! kind (padded with spaces) and the version. The sections follow, and then their table. The
//! trailer has the table's offset, a CRC-32 of all the bytes before it, and the magic again. The
//! header and trailer reveal a file that is truncated, of another kind, or too new.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::too_new_message;

/// The bytes that every store begins and ends with.
pub const MAGIC: &[u8; 8] = b"\x89HIERO\r\n";
pub(super) const KIND_BYTES: usize = 20;
const VERSION_BYTES: usize = size_of::<u32>();
const HEADER_BYTES: usize = MAGIC.len() + KIND_BYTES + VERSION_BYTES;
const OFFSET_BYTES: usize = size_of::<u64>();
const CHECKSUM_BYTES: usize = size_of::<u32>();
const TRAILER_BYTES: usize = OFFSET_BYTES + CHECKSUM_BYTES + MAGIC.len();

/// What a store holds, and the newest version of it that this build reads and writes.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// A name for users, of at most 20 bytes, such as "language model".
    pub kind: &'static str,
    /// The version, counted from 1.
    pub version: u32,
}

/// One entry of the section table, which is a list of these, serialized with postcard.
#[derive(Serialize, Deserialize)]
pub(super) struct TableEntry {
    pub name: String,
    /// The section's bytes, counted from the start of the file.
    pub range: Range<u64>,
}

/// The kind and version in the header. Fails unless the kind is among the `known` formats, the
/// version is supported, and the trailer is present.
pub(super) fn read_format(bytes: &[u8], known: &[Format]) -> Result<Format, String> {
    let truncated = || format!("the {} is truncated", expected_kind(known));
    if bytes.len() < HEADER_BYTES + TRAILER_BYTES {
        return Err(truncated());
    }
    let kind = String::from_utf8_lossy(bytes[MAGIC.len()..][..KIND_BYTES].trim_ascii_end());
    let version: u32 =
        bytemuck::pod_read_unaligned(&bytes[HEADER_BYTES - VERSION_BYTES..HEADER_BYTES]);
    match known.iter().find(|format| format.kind == kind) {
        None => Err(format!(
            "not a hiero {}, but a hiero {}",
            expected_kind(known),
            kind.escape_debug()
        )),
        Some(format) if version > format.version => {
            Err(too_new_message(&kind, version.into(), format.version))
        }
        Some(_) if !bytes.ends_with(MAGIC) => Err(truncated()),
        Some(&format) => Ok(Format { version, ..format }),
    }
}

/// How errors refer to a store that should be of one of the `known` formats.
pub(super) fn expected_kind(known: &[Format]) -> &'static str {
    if let [only] = known { only.kind } else { "model file" }
}

/// The serialized section table of `store`. It is empty if the trailer's offset is out of range.
pub(super) fn table_bytes(store: &[u8]) -> &[u8] {
    let trailer_start = store.len() - TRAILER_BYTES;
    let table_start: u64 = bytemuck::pod_read_unaligned(&store[trailer_start..][..OFFSET_BYTES]);
    store.get(table_start as usize..trailer_start).unwrap_or_default()
}

/// How many bytes the checksum covers, from the start of `store`.
pub(super) fn checksummed_length(store: &[u8]) -> usize {
    store.len() - TRAILER_BYTES + OFFSET_BYTES
}

/// The checksum in the trailer of `store`.
pub(super) fn stored_checksum(store: &[u8]) -> u32 {
    bytemuck::pod_read_unaligned(&store[checksummed_length(store)..][..CHECKSUM_BYTES])
}
