//! The checksums of a model's small text files, which outlast a change of line ends or comments.

use std::path::Path;

use crate::{LineReader, Result, clean};

/// All of the text file at `path`.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(LineReader::open(path)?.read_all()?.join("\n"))
}

/// The CRC-32 of `lines`, without their padding, blank lines and lines that begin with `#`.
/// Models store it, so it must never change.
pub fn text_checksum(lines: impl IntoIterator<Item = impl AsRef<str>>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for line in lines {
        let line = clean(line.as_ref().trim_ascii());
        if !line.is_empty() && !line.starts_with('#') {
            hasher.update(line.as_bytes());
            hasher.update(b"\n");
        }
    }
    hasher.finalize()
}
