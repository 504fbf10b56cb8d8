//! The encoding of a document, in which its translation is written too.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Clone, Copy)]
pub(crate) struct FileEncoding {
    pub encoding: &'static Encoding,
    pub has_bom: bool,
    /// Whether the file names its encoding, by a declaration or a byte order mark.
    pub is_declared: bool,
}

impl FileEncoding {
    pub const UTF_8: Self = Self { encoding: UTF_8, has_bom: false, is_declared: true };

    /// Whether new text may have characters beyond ASCII. `ISO-8859-1` and `US-ASCII` are read as
    /// windows-1252, which has more characters than other programs accept under those names.
    pub fn may_exceed_ascii(self) -> bool {
        self.encoding != WINDOWS_1252
    }

    /// The bytes of `text`. A character that the encoding lacks becomes a numeric reference.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let text = [if self.has_bom { "\u{feff}" } else { "" }, text].concat();
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            self.encoding.encode(&text).0.into_owned()
        }
    }
}
