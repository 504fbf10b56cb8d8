//! Detects from a file's first lines whether it has *markup*: the tags of an IWSLT or WMT dev or
//! test set, or of one of IWSLT's `train.tags` training files.
//!
//! Mistaking plain text for markup would drop the lines that look like metadata, while the opposite
//! mistake drops nothing. So a file counts as markup only if it begins as the real files do: with a
//! root element, with `<doc docid=…>`, or with a block of metadata that has both `<url>` and
//! `<talkid>`.

use super::tag::{SET_ELEMENTS, Tag, split_at_closing};
use super::train_tags::parse_metadata;

/// Whether `line` is markup, given that its file is a `train.tags` file.
pub(crate) fn is_train_tags_markup(line: &str) -> bool {
    parse_metadata(line.trim_ascii()).is_some()
        || DetectedFormat::of(line) == DetectedFormat::Document
}

/// The format of a file, as far as its first lines show it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DetectedFormat {
    Plain,
    /// The lines so far could begin another format. They are plain text unless the next lines
    /// complete such a beginning.
    Undecided,
    /// An XML declaration, whose root element has not come yet.
    Prolog,
    /// A dev or test set.
    TestSet,
    /// `<doc docid=…>` or a talk's metadata, which begin `train.tags` files and some sets.
    Document,
    Unsupported(ForeignFormat),
}

/// A format that has no lines of sentences, and so is not read by this crate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ForeignFormat {
    /// A translation memory.
    Tmx,
    /// A bilingual document.
    Xliff,
    /// A term base.
    Tbx,
    /// A catalog of gettext.
    Po,
    /// Any other XML without `<seg>`s.
    Xml,
}

impl ForeignFormat {
    /// The format of a file that begins with `text`, if it is one of these.
    pub fn of(text: &str) -> Option<Self> {
        match DetectedFormat::of(text) {
            DetectedFormat::Unsupported(format) => Some(format),
            _ => None,
        }
    }
}

impl DetectedFormat {
    /// Detects the format of a file that begins with `text`.
    pub fn of(text: &str) -> Self {
        let text = text.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\u{feff}');
        if text.starts_with('<') { Self::of_tags(text) } else { Self::of_untagged(text) }
    }

    fn of_tags(text: &str) -> Self {
        let has_declaration = text.starts_with("<?xml ") || text.starts_with("<!DOCTYPE mteval");
        let Some(root) = skip_prolog(text) else {
            return if has_declaration { Self::Prolog } else { Self::Undecided };
        };
        let Some((tag, rest)) = Tag::parse(root).filter(|(tag, _)| !tag.is_closing) else {
            let is_unfinished = root.starts_with('<') && !root.contains('>');
            return if has_declaration && is_unfinished { Self::Prolog } else { Self::Plain };
        };
        // If words follow the tag, the line is a sentence that mentions it: "<tmx> is a root".
        let rest_of_line = rest.lines().next().unwrap_or_default().trim_ascii();
        let is_markup_line = rest_of_line.is_empty() || rest_of_line.starts_with('<');
        let has = |attribute| is_markup_line && tag.attribute(attribute).is_some();
        let is_root = has_declaration || is_markup_line;
        let is_set = tag.name_among(SET_ELEMENTS).is_some() || tag.is("dataset") || tag.is("doc");
        if tag.is("tmx") && is_root {
            Self::Unsupported(ForeignFormat::Tmx)
        } else if tag.is("xliff") && is_root {
            Self::Unsupported(ForeignFormat::Xliff)
        } else if (tag.is("martif") || tag.is("tbx")) && is_root {
            Self::Unsupported(ForeignFormat::Tbx)
        } else if has_declaration && !is_set && !text.to_ascii_lowercase().contains("<seg") {
            Self::Unsupported(ForeignFormat::Xml)
        } else if has_declaration
            || (is_markup_line && tag.name_among(SET_ELEMENTS).is_some())
            || (tag.is("dataset") && has("id"))
            || text.lines().all(is_segment_or_blank)
        {
            Self::TestSet
        } else if tag.is("doc") && has("docid") {
            Self::Document
        } else {
            Self::of_metadata(text)
        }
    }

    /// Detects the block of whole-line elements, such as `<url>…</url>`, that begins an IWSLT talk.
    fn of_metadata(text: &str) -> Self {
        let (mut has_url, mut has_talk_id) = (false, false);
        for line in text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()) {
            let Some((name, _)) = parse_metadata(line) else { return Self::Plain };
            has_url |= name == "url";
            has_talk_id |= name == "talkid";
            if has_url && has_talk_id {
                return Self::Document;
            }
        }
        Self::Undecided
    }

    /// Distinguishes plain text from a gettext PO file, which begins with any comments, a `msgid`
    /// and its `msgstr`.
    fn of_untagged(text: &str) -> Self {
        let mut has_message = false;
        for line in text.lines().map(str::trim_ascii) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            match line.split_once('"').map(|(keyword, _)| keyword.trim_ascii_end()) {
                Some("msgstr" | "msgstr[0]") if has_message => {
                    return Self::Unsupported(ForeignFormat::Po);
                }
                Some("msgid" | "msgctxt") => has_message = true,
                Some("" | "msgid_plural") if has_message => {}
                _ => return Self::Plain,
            }
        }
        Self::Undecided
    }
}

/// `text` after its leading declarations and comments. `None` if nothing follows them yet.
fn skip_prolog(mut text: &str) -> Option<&str> {
    loop {
        let end = if text.starts_with("<!--") {
            "-->"
        } else if text.starts_with("<?") || text.starts_with("<!DOCTYPE") {
            // A DOCTYPE's internal subset, in brackets, may have `>` inside it.
            let has_subset = text.split('>').next().is_some_and(|head| head.contains('['));
            if has_subset { "]>" } else { ">" }
        } else {
            return Some(text).filter(|text| !text.is_empty());
        };
        text = text.split_once(end)?.1.trim_ascii_start();
    }
}

/// Whether `line` is blank or one complete `<seg id=…>` element. Running `grep '<seg'` on a test
/// set gives a file of such lines.
fn is_segment_or_blank(line: &str) -> bool {
    let line = line.trim_ascii();
    line.is_empty()
        || Tag::parse(line).is_some_and(|(tag, rest)| {
            let is_whole = split_at_closing(rest, "seg").is_some_and(|(_, after)| after.is_empty());
            tag.is("seg") && tag.attribute("id").is_some() && (tag.is_empty || is_whole)
        })
}
