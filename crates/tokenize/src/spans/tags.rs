//! Recognizes the tags and entities of HTML, XML and XLIFF, live or escaped.
//!
//! A tag must be well formed, so the signs in `a < b` and `x<y and z>w` stay prose.

use std::ops::Range;

use crate::spans::class::Class;
use crate::spans::span::{Cursor, Delimiter, Found, Span, SpanKind, Tag, TagRole, regex};

/// HTML's elements that no sentence runs through.
const BLOCKS: &str = "address article aside blockquote body button caption dd details div dl dt \
    figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li main nav ol \
    option p section summary table tbody td tfoot th thead title tr ul";
/// The inline elements of HTML and XLIFF. Without a partner, these are still tags, where `<name>`
/// is a placeholder.
const INLINES: &str = "a abbr b big br cite del em font g i img input ins mark mrk pc q small span \
    strong sub sup u wbr";
/// The elements whose content is code.
const CODE_ELEMENTS: &str = "code kbd math pre samp script style svg tt var";
/// XLIFF's and TMX's elements whose content is the markup of the original document.
const NATIVE_CODES: &str = "bpt ept it ph ut";
/// The attributes that HTML allows without a value.
const BOOLEAN_ATTRIBUTES: &str = "async autofocus checked controls defer disabled download hidden \
    multiple open readonly required selected";
/// How far the end of an element with protected content is looked for, in bytes. The limit keeps
/// the time linear when many are never closed.
const MAX_CONTENT_BYTES: usize = 1 << 14;
/// The same for how deep such an element is nested in itself.
const MAX_CONTENT_DEPTH: usize = 20;

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(name))
}

/// One start tag, end tag or empty-element tag.
pub(crate) struct ParsedTag<'a> {
    pub length: usize,
    pub name: &'a str,
    pub role: TagRole,
    attributes: &'a str,
}

impl<'a> ParsedTag<'a> {
    /// The tag with which `text` begins.
    pub fn parse(text: &'a str) -> Option<Self> {
        let parts = regex!(concat!(
            r#"^<(/?)([A-Za-z_[^\x00-\xbf\s]][^\x00-,/;-@\[-^`{-~]*|[0-9]{1,3})"#,
            r#"((?:\s+[^\s"'<>/=]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]*[^\s"'<>/]))?)*)\s*(/?)>"#
        ))
        .captures(text)?;
        let (whole, [end_slash, name, attributes, empty_slash]) = parts.extract();
        let is_prose = !attributes.contains('=')
            && attributes.split_whitespace().any(|word| !is_among(word, BOOLEAN_ATTRIBUTES));
        let role = match (end_slash, empty_slash) {
            ("", "") => TagRole::Open,
            ("", _) => TagRole::Alone,
            _ => TagRole::Close,
        };
        (!is_prose).then_some(Self { length: whole.len(), name, role, attributes })
    }

    /// The value of the attribute `name`, as it is written.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let all = regex!(r#"([^\s"'<>/=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'<>]+))"#);
        let mut attributes = all.captures_iter(self.attributes).map(|parts| parts.extract().1);
        attributes.find_map(|[found, value]| (found == name).then_some(value))
    }

    /// The length of the whole element at the start of `text`, if its content is protected.
    fn protected_length(&self, text: &str) -> Option<usize> {
        let is_protected = is_among(self.name, CODE_ELEMENTS)
            || is_among(self.name, NATIVE_CODES)
            || self.attribute("translate") == Some("no")
            || self.attribute("mtype") == Some("protected")
            || self.attribute("class").is_some_and(|classes| is_among("notranslate", classes));
        if self.role != TagRole::Open || !is_protected {
            return None;
        }
        let mut depth = 0;
        for (offset, _) in text[..text.floor_char_boundary(MAX_CONTENT_BYTES)].match_indices('<') {
            let may_be_same = text[offset + 1..].trim_start_matches('/').starts_with(self.name);
            let same = may_be_same.then(|| ParsedTag::parse(&text[offset..])).flatten();
            match same.filter(|tag| tag.name == self.name) {
                Some(ParsedTag { role: TagRole::Open, .. }) if depth == MAX_CONTENT_DEPTH => break,
                Some(ParsedTag { role: TagRole::Open, .. }) => depth += 1,
                Some(ParsedTag { role: TagRole::Close, length, .. }) if depth == 1 => {
                    return Some(offset + length);
                }
                Some(ParsedTag { role: TagRole::Close, .. }) => depth -= 1,
                _ => {}
            }
        }
        None
    }

    /// XLIFF writes a pair that may not nest as two empty elements with one id.
    fn xliff_half(&self) -> Option<(TagRole, &'a str)> {
        let id = || ["rid", "startRef", "i", "id"].iter().find_map(|name| self.attribute(name));
        match self.name {
            "bx" | "bpt" | "sc" | "sm" => Some((TagRole::Open, id()?)),
            "ex" | "ept" | "ec" => Some((TagRole::Close, id()?)),
            "em" if self.role == TagRole::Alone => Some((TagRole::Close, id()?)),
            _ => None,
        }
    }

    /// What this tag is, if it stands at `range` of `text`.
    fn found(&self, text: &str, range: Range<usize>) -> Found {
        let is_block = is_among(self.name, BLOCKS);
        let (role, name) = match self.xliff_half() {
            Some((role, id)) => (role, format!("<#{id}")),
            None => (self.role, format!("<{}", self.name.to_lowercase())),
        };
        let (before, after) = (&text[..range.start], &text[range.end..]);
        // A tag that is spaced like a word stands for one, as in `Click <x id="1"/> to start`.
        let is_word = before.ends_with(char::is_whitespace)
            && before.trim_end().ends_with(char::is_alphanumeric)
            && !after.starts_with(|c: char| c.is_alphanumeric() || c == '<')
            && !after.trim_start().is_empty();
        let is_bare_name = self.role == TagRole::Open && self.attributes.is_empty();
        let unpaired = if is_block || is_among(self.name, "br wbr") {
            SpanKind::Tag(Tag { role: TagRole::Alone, is_block })
        } else if (is_bare_name && !is_among(self.name, INLINES))
            || (is_word && role == TagRole::Alone)
        {
            SpanKind::Protected(Class::Placeholder)
        } else {
            SpanKind::inline_tag(TagRole::Alone)
        };
        let (may_open, may_close) = (role == TagRole::Open, role == TagRole::Close);
        let unpaired = Some(unpaired);
        Found::Delimiter(Delimiter { range, name, may_open, may_close, is_block, unpaired })
    }
}

/// What begins with the `<` at `cursor`.
pub(crate) fn at_angle_bracket(cursor: Cursor) -> Option<Found> {
    let rest = cursor.rest();
    if let Some(link) = regex!(r"^<[^\s<>@=]+(?:://|@)[^\s<>]+>").find(rest) {
        return Some(Found::protected(cursor.take(link.len()), Class::Literal));
    }
    let Some(mut tag) = ParsedTag::parse(rest) else {
        let window = &rest[..rest.floor_char_boundary(MAX_CONTENT_BYTES)];
        let comment = regex!(r"(?s)^<(?:!--.*?--|!\[CDATA\[.*?\]\]|![A-Za-z][^<>]*|\?[^<]*?\?)>");
        let range = cursor.take(comment.find(window)?.len());
        return Some(Found::Span(Span { range, kind: SpanKind::inline_tag(TagRole::Alone) }));
    };
    if let Some(length) = tag.protected_length(rest) {
        if !is_among(tag.name, NATIVE_CODES) {
            return Some(Found::protected(cursor.take(length), Class::Code));
        }
        (tag.length, tag.role) = (length, TagRole::Alone);
    }
    Some(tag.found(cursor.text, cursor.take(tag.length)))
}

/// What begins with the `&` at `cursor`: an escaped tag, an entity or an accelerator.
pub(crate) fn at_ampersand(cursor: Cursor) -> Option<Found> {
    let rest = cursor.rest();
    if let Some(escaped) = regex!(r"^&lt;(?:[^&<>]|&(?:quot|amp|apos|#[0-9]+);)+&gt;").find(rest)
        && let live = html_escape::decode_html_entities(escaped.as_str())
        && let Some(tag) = ParsedTag::parse(&live).filter(|tag| tag.length == live.len())
        && let Found::Delimiter(delimiter) = tag.found(cursor.text, cursor.take(escaped.len()))
    {
        // An escaped tag is text that speaks of a tag, unless it has a partner.
        let (name, unpaired) =
            (format!("&{}", delimiter.name), SpanKind::Protected(Class::Positional));
        return Some(Found::Delimiter(Delimiter { name, unpaired: Some(unpaired), ..delimiter }));
    }
    let Some(entity) =
        regex!(r"^&(?:amp;)*(?:[A-Za-z][A-Za-z0-9._-]+|#[0-9]+|#[xX][0-9A-Fa-f]+);").find(rest)
    else {
        // The accelerator of a menu, as in `&Open`, stays before the translation of its word.
        let is_accelerator =
            cursor.previous().is_none_or(char::is_whitespace) && cursor.after(1)?.is_alphabetic();
        let kind = SpanKind::inline_tag(TagRole::Alone);
        return is_accelerator.then(|| Found::Span(Span { range: cursor.take(1), kind }));
    };
    let decoded = html_escape::decode_html_entities(entity.as_str());
    let mut characters = decoded.chars();
    let kind = match (characters.next()?, characters.next()) {
        ('&' | '<' | '>', None) => SpanKind::Protected(Class::Entity),
        (c, None) if c.is_whitespace() || c.is_control() => SpanKind::inline_tag(TagRole::Alone),
        (c, None) => SpanKind::Character(c),
        // An entity of the document's own, such as `&brandName;`.
        _ => SpanKind::Protected(Class::Placeholder),
    };
    Some(Found::Span(Span { range: cursor.take(entity.len()), kind }))
}
