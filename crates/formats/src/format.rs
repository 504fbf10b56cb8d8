//! Tells a file's format from its first bytes and its name.

use std::path::Path;
use std::str::FromStr;

use encoding_rs::UTF_8;
use hiero_corpus::ForeignFormat;
use hiero_io::{Error, Result, strip_compression_extension};

/// The extensions of text files whose keys, code or times would be translated if they were taken
/// for plain text.
const STRUCTURED: &str = "adoc arb ass csv ftl ini json jsonl markdown md properties resx rst rtf \
    sgm ssa strings svg tex toml ts tsv vtt xml yaml yml";

/// A format of documents or of translation memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Translation Memory eXchange.
    Tmx,
    /// XLIFF 1.2 or 2.
    Xliff,
    /// A catalog of gettext, or its template.
    Po,
    /// SubRip subtitles.
    Srt,
    /// HTML.
    Html,
    /// Plain text.
    Text,
}

impl Format {
    /// The formats that can be translated, each with its name for `--format`.
    pub const DOCUMENTS: [(&str, Self); 5] = [
        ("xliff", Self::Xliff),
        ("po", Self::Po),
        ("srt", Self::Srt),
        ("html", Self::Html),
        ("text", Self::Text),
    ];

    /// The format of the file `name`, which begins with `head`, if it is TMX, XLIFF or PO.
    pub(crate) fn of_bilingual(name: &str, head: &[u8]) -> Option<Self> {
        match (ForeignFormat::of(&UTF_8.decode(head).0), &*extension(name)) {
            (Some(ForeignFormat::Tmx), _) => Some(Self::Tmx),
            (Some(ForeignFormat::Xliff), _) => Some(Self::Xliff),
            (Some(ForeignFormat::Po), _) | (_, "po" | "pot") => Some(Self::Po),
            (_, "tmx") => Some(Self::Tmx),
            (_, extension) => {
                (extension.ends_with("xlf") || extension.ends_with("xliff")).then_some(Self::Xliff)
            }
        }
    }

    /// The format of the file `name`, which begins with `head` and is to be translated.
    pub(crate) fn of_document(name: &str, head: &[u8]) -> Result<Self> {
        if let Some(format) = Self::of_bilingual(name, head) {
            return Ok(format);
        }
        let (text, extension) = (UTF_8.decode(head).0, extension(name));
        let html =
            regex!(r"(?is)^\s*(?:<\?xml.*?>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype\s+html|html)");
        let other = match (&*extension, ForeignFormat::of(&text)) {
            ("html" | "htm" | "xhtml", _) => return Ok(Self::Html),
            _ if text.starts_with("WEBVTT") => "WebVTT".to_owned(),
            ("srt", _) => return Ok(Self::Srt),
            _ if html.is_match(&text) => return Ok(Self::Html),
            _ if regex!(r"^\s*[0-9]+\s*\n[0-9:,.]+ *-->").is_match(&text) => return Ok(Self::Srt),
            ("tbx", _) | (_, Some(ForeignFormat::Tbx)) => {
                let message =
                    "this is TBX, a term base, and has nothing to translate; give it as --glossary";
                return Err(Error::file(name, message));
            }
            _ if text.trim_start().starts_with("<?xml") => "XML other than XLIFF".to_owned(),
            _ if text.starts_with("%PDF") => "PDF".to_owned(),
            _ if STRUCTURED.split(' ').any(|it| it == extension) => format!("a .{extension} file"),
            _ => return Ok(Self::Text),
        };
        Err(Error::file(
            name,
            format!(
                "this is {other}, and the formats that are translated are XLIFF, PO, SRT, HTML and \
                 plain text; convert it, or give `--format text` to translate every line"
            ),
        ))
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::DOCUMENTS.into_iter().find(|&(known, _)| known == name);
        let names = || Self::DOCUMENTS.map(|(name, _)| name).join(", ");
        known
            .map(|(_, format)| format)
            .ok_or_else(|| format!("the formats are {}, and not {name:?}", names()))
    }
}

fn extension(name: &str) -> String {
    let extension = Path::new(strip_compression_extension(name)).extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}
