//! Tells from a file's first lines whether it has markup.
//!
//! Markup loses its metadata and plain text loses nothing, so a file is markup only if it begins
//! as the real files do: with a root element, with `<doc docid=…>`, or with a block of metadata
//! that has both `<url>` and `<talkid>`.

use super::tag::{Tag, split_at_closing};
use super::{SETS, talks};

/// What the first lines of a file show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Opening {
    Plain,
    /// Plain text, unless the lines that follow complete the opening of another form.
    Undecided,
    /// An XML declaration, whose root element has not come yet.
    Prolog,
    /// A dev or test set.
    Set,
    /// `<doc docid=…>` or a talk's metadata, which begin `train.tags` files and some sets.
    Talk,
    /// A format that is not read. It has the format's name, with its article.
    Foreign(&'static str),
}

impl Opening {
    /// Judges the beginning of a file.
    pub fn of(text: &str) -> Self {
        let text = text.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\u{feff}');
        if text.starts_with('<') { Self::of_tags(text) } else { Self::of_catalog(text) }
    }

    fn of_tags(text: &str) -> Self {
        let is_declared = text.starts_with("<?xml ") || text.starts_with("<!DOCTYPE mteval");
        let Some(root) = skip_prolog(text) else {
            return if is_declared { Self::Prolog } else { Self::Undecided };
        };
        let Some((tag, rest)) = Tag::parse(root).filter(|(tag, _)| !tag.is_closing) else {
            let is_unfinished = root.starts_with('<') && !root.contains('>');
            return if is_declared && is_unfinished { Self::Prolog } else { Self::Plain };
        };
        // Words after the tag make the line a sentence about that tag.
        let rest_of_line = rest.lines().next().unwrap_or_default().trim_ascii();
        let is_structure = rest_of_line.is_empty() || rest_of_line.starts_with('<');
        let has = |attribute| is_structure && tag.attribute(attribute).is_some();
        let is_root = is_declared || is_structure;
        let is_set = tag.among(SETS).is_some() || tag.is("dataset") || tag.is("doc");
        if tag.is("tmx") && is_root {
            Self::Foreign("a TMX")
        } else if tag.is("xliff") && is_root {
            Self::Foreign("an XLIFF")
        } else if (tag.is("martif") || tag.is("tbx")) && is_root {
            Self::Foreign("a TBX")
        } else if is_declared && !is_set && !text.to_ascii_lowercase().contains("<seg") {
            Self::Foreign("an XML")
        } else if is_declared
            || (is_structure && tag.among(SETS).is_some())
            || (tag.is("dataset") && has("id"))
            || text.lines().all(is_segment_or_blank)
        {
            Self::Set
        } else if tag.is("doc") && has("docid") {
            Self::Talk
        } else {
            Self::of_metadata(text)
        }
    }

    fn of_metadata(text: &str) -> Self {
        let (mut has_url, mut has_talk_id) = (false, false);
        for line in text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()) {
            let Some((name, _)) = talks::metadata(line) else { return Self::Plain };
            has_url |= name == "url";
            has_talk_id |= name == "talkid";
            if has_url && has_talk_id {
                return Self::Talk;
            }
        }
        Self::Undecided
    }

    /// A PO file has comments, and then a `msgid` with its `msgstr`.
    fn of_catalog(text: &str) -> Self {
        let mut has_message = false;
        for line in text.lines().map(str::trim_ascii) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            match line.split_once('"').map(|(keyword, _)| keyword.trim_ascii_end()) {
                Some("msgstr" | "msgstr[0]") if has_message => return Self::Foreign("a PO"),
                Some("msgid" | "msgctxt") => has_message = true,
                Some("" | "msgid_plural") if has_message => {}
                _ => return Self::Plain,
            }
        }
        Self::Undecided
    }
}

/// What follows the declarations and comments that `text` begins with, if anything does.
fn skip_prolog(mut text: &str) -> Option<&str> {
    loop {
        let end = if text.starts_with("<!--") {
            "-->"
        } else if text.starts_with("<?") || text.starts_with("<!DOCTYPE") {
            let has_subset = text.split('>').next().is_some_and(|head| head.contains('['));
            if has_subset { "]>" } else { ">" }
        } else {
            return Some(text).filter(|text| !text.is_empty());
        };
        text = text.split_once(end)?.1.trim_ascii_start();
    }
}

/// Whether `line` is a whole `<seg id=…>`, as `grep '<seg'` leaves them of a set.
fn is_segment_or_blank(line: &str) -> bool {
    let line = line.trim_ascii();
    line.is_empty()
        || Tag::parse(line).is_some_and(|(tag, rest)| {
            let is_whole = split_at_closing(rest, "seg").is_some_and(|(_, after)| after.is_empty());
            tag.is("seg") && tag.attribute("id").is_some() && (tag.is_empty || is_whole)
        })
}
