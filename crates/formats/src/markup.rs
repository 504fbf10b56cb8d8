//! The skeleton of XLIFF and HTML, into which translations are merged as escaped text.

use std::fmt::Write;
use std::ops::Range;

use crate::inline::Piece;
use crate::skeleton::{Edit, Original, Skeleton, Translated, splice};

/// A part of the markup that replaces a range of the document.
pub(crate) enum Chunk {
    Markup(String),
    /// The value of an attribute, which is yet to be escaped.
    Value(String),
    /// These bytes of the document.
    Original(Range<usize>),
    /// The translation of the segment with this index.
    Translation(usize),
}

pub(crate) struct Replacement {
    pub range: Range<usize>,
    pub chunks: Vec<Chunk>,
}

#[derive(Default)]
pub(crate) struct MarkupSkeleton {
    /// No two overlap.
    pub content: Vec<Replacement>,
    /// Those within tags. Such a tag may be an inline code within one of `content`.
    pub attributes: Vec<Replacement>,
    /// Whether characters beyond ASCII must be written as references, whatever the encoding.
    pub is_ascii_only: bool,
}

impl Skeleton for MarkupSkeleton {
    fn merge(&self, original: &Original, translations: &[Translated]) -> Vec<u8> {
        let is_ascii_only = self.is_ascii_only || !original.encoding.may_exceed_ascii();
        let (text, line_end) = (&original.text, original.line_end());
        let edits = |replacements: &[Replacement], inner: &[Edit], is_attribute| {
            let escape = |text: &str, is_value| {
                escape(text, is_value, is_ascii_only).replace('\n', line_end)
            };
            let write_piece = |piece| match piece {
                Piece::Text(text) => escape(&text, is_attribute),
                Piece::Markup(range) => splice(text, range, inner),
            };
            let write_chunk = |chunk: &Chunk| match chunk {
                Chunk::Markup(markup) => markup.clone(),
                Chunk::Value(value) => escape(value, true),
                Chunk::Original(range) => text[range.clone()].to_owned(),
                Chunk::Translation(index) => {
                    let (segment, translation) = translations[*index];
                    segment.restore(translation).into_iter().map(write_piece).collect()
                }
            };
            let edit = |it: &Replacement| Edit {
                range: it.range.clone(),
                text: it.chunks.iter().map(write_chunk).collect(),
            };
            let mut edits: Vec<_> = replacements.iter().map(edit).collect();
            edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
            edits
        };
        let attributes = edits(&self.attributes, &[], true);
        let (mut merged, mut start) = (String::new(), 0);
        for edit in edits(&self.content, &attributes, false) {
            merged.extend([splice(text, start..edit.range.start, &attributes), edit.text]);
            start = edit.range.end;
        }
        original.encoding.encode(&(merged + &splice(text, start..text.len(), &attributes)))
    }
}

/// `text` as the content of an element, or as a value in double quotes.
fn escape(text: &str, is_value: bool, is_ascii_only: bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' if is_value => escaped.push_str("&quot;"),
            '\t' | '\n' => escaped.push(character),
            // XML has no way to write these, but for CR.
            '\0'..='\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}' => {}
            _ if character == '\r' || (is_ascii_only && !character.is_ascii()) => {
                write!(escaped, "&#{};", u32::from(character)).expect("a string takes any text");
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// An attribute in a tag of XML or HTML. Its ranges are in the document.
pub(crate) struct WrittenAttribute<'a> {
    pub name: &'a str,
    /// With the white space before it.
    pub range: Range<usize>,
    /// With its quotes. It is `None` for an attribute of HTML that has none.
    pub value: Option<Range<usize>>,
}

/// The attributes of the start tag at `range` of `text`.
pub(crate) fn written_attributes(text: &str, range: Range<usize>) -> Vec<WrittenAttribute<'_>> {
    let start = name_end(text, range.clone());
    let pattern = regex!(concat!(
        r"[[:space:]]*([^[:space:]/>][^[:space:]/>=]*)",
        r#"(?:[[:space:]]*=[[:space:]]*("[^"]*"|'[^']*'|[^[:space:]>]+))?"#
    ));
    let place = |found: regex::Match| start + found.start()..start + found.end();
    let attributes = pattern.captures_iter(&text[start..range.end]).filter_map(|parts| {
        let (name, range) = (parts.get(1)?.as_str(), place(parts.get(0)?));
        Some(WrittenAttribute { name, range, value: parts.get(2).map(place) })
    });
    attributes.collect()
}

fn name_end(text: &str, tag: Range<usize>) -> usize {
    let is_end = |c: char| c.is_ascii_whitespace() || "/>".contains(c);
    text[tag.clone()].find(is_end).map_or(tag.end, |length| tag.start + length)
}

/// The start tag at `range` of `text`, in which the attributes that `changes` names are set or
/// removed. The tag of an empty element becomes a start tag.
pub(crate) fn start_tag_with(
    text: &str,
    range: Range<usize>,
    changes: &[(&str, Option<&str>)],
) -> Vec<Chunk> {
    let mut chunks = vec![Chunk::Original(range.start..name_end(text, range.clone()))];
    let attributes = written_attributes(text, range);
    let kept = attributes.into_iter().filter(|it| changes.iter().all(|(name, _)| *name != it.name));
    chunks.extend(kept.map(|attribute| Chunk::Original(attribute.range)));
    for (name, value) in changes {
        chunks.extend(value.iter().flat_map(|value| attribute(name, value)));
    }
    chunks.push(Chunk::Markup(">".to_owned()));
    chunks
}

/// An attribute, with a space before it.
pub(crate) fn attribute(name: &str, value: &str) -> [Chunk; 3] {
    [
        Chunk::Markup(format!(" {name}=\"")),
        Chunk::Value(value.to_owned()),
        Chunk::Markup("\"".to_owned()),
    ]
}
