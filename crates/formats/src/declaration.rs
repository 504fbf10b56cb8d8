//! Finds the encoding that a file declares. Nothing is guessed: without a declaration, it is UTF-8.

use encoding_rs::{Encoding, UTF_8};
use hiero_io::{Error, NUL_BYTE, Result};

use crate::encoding::FileEncoding;
use crate::format::Format;
use crate::message::{excerpt, line_at};
use crate::po;

/// The encoding of the file `name`, which begins with `head`.
pub(crate) fn declared_encoding(name: &str, head: &[u8], format: Format) -> Result<FileEncoding> {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return Ok(FileEncoding { encoding, has_bom: true, is_declared: true });
    }
    let text = String::from_utf8_lossy(head);
    if let Some(offset) = text.find('\0') {
        return Err(Error::line(name, line_at(&text, offset), NUL_BYTE));
    }
    let Some(label) = label(&text, format) else {
        return Ok(FileEncoding { is_declared: false, ..FileEncoding::UTF_8 });
    };
    let refuse = |cause: &str| {
        let message = format!("the file declares the encoding {}, {cause}", excerpt(&label));
        Err(Error::line(name, line_at(&text, text.find(&label).unwrap_or(0)), message))
    };
    let Some(declared) = Encoding::for_label_no_replacement(label.as_bytes()) else {
        return refuse("which is unknown; save it as UTF-8, and declare that");
    };
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    let encoding = declared.output_encoding();
    // Nearly any bytes decode in a legacy encoding, so this mistake would give no error.
    let is_utf_8 = !str::from_utf8(head).is_err_and(|it| it.error_len().is_some());
    if encoding != UTF_8 && is_utf_8 && !head.is_ascii() {
        return refuse("but its text is UTF-8; correct the declaration");
    }
    Ok(FileEncoding { encoding, ..FileEncoding::UTF_8 })
}

fn label(head: &str, format: Format) -> Option<String> {
    let pattern = match format {
        Format::Tmx | Format::Xliff => regex!(r#"^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']*)"#),
        Format::Html => {
            regex!(r#"(?i)(?:^<\?xml[^>]*encoding|<meta\s[^>]*charset)\s*=\s*["']?([a-z0-9_.:-]+)"#)
        }
        Format::Po => return po::declared_charset(head),
        Format::Srt | Format::Text => return None,
    };
    Some(pattern.captures(head)?[1].to_owned())
}
