//! The encoding that a file declares, in which it is read and its translation is written.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use hiero_io::{Error, NUL_BYTE, Result};

use crate::format::Format;
use crate::message::{excerpt, line_at};

#[derive(Clone, Copy)]
pub(crate) struct FileEncoding {
    pub encoding: &'static Encoding,
    has_bom: bool,
    /// Whether the file names its encoding, by a declaration or a byte order mark.
    pub is_declared: bool,
}

impl FileEncoding {
    pub const UTF_8: Self = Self { encoding: UTF_8, has_bom: false, is_declared: true };

    /// The encoding of the file `name`, which begins with `head`.
    pub fn of(name: &str, head: &[u8], format: Format) -> Result<Self> {
        if let Some((encoding, _)) = Encoding::for_bom(head) {
            return Ok(Self { encoding, has_bom: true, is_declared: true });
        }
        let text = String::from_utf8_lossy(head);
        if let Some(offset) = text.find('\0') {
            return Err(Error::line(name, line_at(&text, offset), NUL_BYTE));
        }
        let declaration = match format {
            Format::Tmx | Format::Xliff => {
                regex!(r#"^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']*)"#).captures(&text)
            }
            Format::Html => regex!(
                r#"(?i)(?:^<\?xml[^>]*encoding|<meta\s[^>]*charset)\s*=\s*["']?([a-z0-9_.:-]+)"#
            )
            .captures(&text),
            Format::Po => regex!(r#"(?m)^[^#\n]*Content-Type:[^\n]*?charset=([A-Za-z0-9_.:-]+)"#)
                .captures(&text),
            Format::Srt | Format::Text => None,
        };
        // `CHARSET` is the blank in a template of gettext.
        let Some(label) =
            declaration.and_then(|it| it.get(1)).filter(|it| it.as_str() != "CHARSET")
        else {
            return Ok(Self { is_declared: false, ..Self::UTF_8 });
        };
        let refuse = |cause: &str| {
            let message =
                format!("the file declares the encoding {}, {cause}", excerpt(label.as_str()));
            Err(Error::line(name, line_at(&text, label.start()), message))
        };
        let Some(declared) = Encoding::for_label_no_replacement(label.as_str().as_bytes()) else {
            return refuse("which is unknown; save it as UTF-8, and declare that");
        };
        // A declaration that reads as ASCII is not in UTF-16, whatever it says.
        let encoding = declared.output_encoding();
        // Nearly any bytes decode in a legacy encoding, so this mistake would give no error.
        let is_utf_8 = !str::from_utf8(head).is_err_and(|it| it.error_len().is_some());
        if encoding != UTF_8 && is_utf_8 && !head.is_ascii() {
            return refuse("but its text is UTF-8; correct the declaration");
        }
        Ok(Self { encoding, ..Self::UTF_8 })
    }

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
