//! A lenient parser of tags. IWSLT's and WMT's files are SGML, or XML that is not well formed, and
//! an XML parser would refuse or lose the text after a bare `&` or `<`.

/// The elements that hold metadata about a talk, and none of its sentences.
pub(super) const METADATA_ELEMENTS: &[&str] =
    &["url", "talkid", "title", "description", "keywords", "speaker", "reviewer", "translator"];
/// The elements that enclose a whole dev or test set, in the format of NIST's mteval.
pub(super) const SET_ELEMENTS: &[&str] = &["mteval", "srcset", "refset", "tstset"];

/// An opening, closing or empty-element tag.
pub(super) struct Tag<'a> {
    name: &'a str,
    attributes: &'a str,
    pub is_closing: bool,
    /// Whether the tag ends in `/>`.
    pub is_empty: bool,
}

impl<'a> Tag<'a> {
    /// The tag that `text` begins with, and the text after it.
    pub fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let (inside, rest) = text.strip_prefix('<')?.split_once('>')?;
        let (is_closing, is_empty) = (inside.starts_with('/'), inside.ends_with('/'));
        let inside = inside.trim_matches('/');
        let (name, attributes) = inside.split_once([' ', '\t', '\r', '\n']).unwrap_or((inside, ""));
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
        (is_name && !attributes.contains('<'))
            .then_some((Self { name, attributes, is_closing, is_empty }, rest))
    }

    /// The entry of `names` that is this tag's name, ignoring case as SGML does.
    pub fn name_among(&self, names: &[&'static str]) -> Option<&'static str> {
        names.iter().copied().find(|name| self.is(name))
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// The value of an attribute, which may be in either kind of quotes or in none.
    pub fn attribute(&self, wanted: &str) -> Option<&'a str> {
        let mut rest = self.attributes;
        loop {
            let (name, after) = rest.split_once('=')?;
            let after = after.trim_ascii_start();
            let value;
            (value, rest) = match after.chars().next()? {
                quote @ ('"' | '\'') => after[1..].split_once(quote)?,
                _ => after.split_once([' ', '\t']).unwrap_or((after, "")),
            };
            if name.trim_ascii().eq_ignore_ascii_case(wanted) {
                return Some(value.trim_ascii());
            }
        }
    }
}

/// The text before and after the first `</name>`.
pub(super) fn split_at_closing<'a>(text: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    text.match_indices("</").find_map(|(offset, _)| {
        let rest = strip_prefix_ignoring_case(&text[offset + 2..], name)?
            .trim_ascii_start()
            .strip_prefix('>')?;
        Some((&text[..offset], rest))
    })
}

/// The byte offset of the first `<seg id` in `text`.
pub(super) fn find_seg_tag(text: &str) -> Option<usize> {
    text.match_indices('<')
        .map(|(offset, _)| offset)
        .find(|offset| strip_prefix_ignoring_case(&text[offset + 1..], "seg id").is_some())
}

fn strip_prefix_ignoring_case<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(name.len())?;
    head.eq_ignore_ascii_case(name).then_some(rest)
}
