//! Checksums of a model's small text files. They ignore line ends, indentation and comments, so
//! that an editor or a version control system may change those.

use std::path::Path;

use crate::{LineReader, Result, normalize_line};

/// The lines of the text file at `path`, joined by `\n`.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(LineReader::open(path)?.read_all()?.join("\n"))
}

/// The CRC-32 of `lines`, trimmed and in NFC. Blank lines and lines that begin with `#` are left
/// out. Models store this value, so its definition must never change.
pub fn text_checksum(lines: impl IntoIterator<Item = impl AsRef<str>>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for line in lines {
        let line = normalize_line(line.as_ref().trim_ascii());
        if !line.is_empty() && !line.starts_with('#') {
            hasher.update(line.as_bytes());
            hasher.update(b"\n");
        }
    }
    hasher.finalize()
}
