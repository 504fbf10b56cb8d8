//! What the parsers of IWSLT's and WMT's files produce: a queue of *segments* (sentences), with the
//! document and the origin of each. One file may hold several *texts*: a source, references and
//! systems' outputs. An [`Origin`] is the file's label for the text that a document belongs to.
//!
//! Only the first segment of a document carries the document's ids and origin. The segments after
//! it belong to the same document, up to the next one that carries its own.

use std::collections::VecDeque;

use hiero_io::normalize_line;
use hiero_tokenize::{EntitySet, decode_entities};

use super::tag::Tag;
use crate::outline::DocumentId;

/// A sentence, and its position in the file.
#[derive(Clone)]
pub(crate) struct Segment {
    pub text: String,
    /// The `id` attribute of the `<seg>`.
    pub id: Option<Box<str>>,
    /// The line on which the segment begins, counted from 1.
    pub line: usize,
    /// The document's ids, if this is its first segment.
    pub document: Option<DocumentId>,
    /// Whether this is an empty placeholder for a translation that the file lacks.
    pub is_missing: bool,
}

/// What kind of text a segment belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Source,
    Reference,
    Hypothesis,
    /// A `<supplemental>` element of WMT's `<dataset>` format: notes on the source, such as its
    /// terms. No command reads them.
    SourceNotes,
}

/// What distinguishes the texts of one file, such as "the reference in German by translator A".
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    /// `None` outside the elements that assign a role, such as `<srcset>` and `<ref>`.
    pub role: Option<Role>,
    /// The translator or the system.
    pub author: Option<String>,
    pub language: Option<String>,
    /// How many earlier `<srcset>`, `<refset>` or `<tstset>` elements had the same `setid`, role,
    /// author and language. This keeps apart two references that are labelled alike.
    pub repeat: usize,
}

impl Origin {
    /// The origin as a phrase for error messages.
    pub fn describe(&self) -> String {
        let mut text = String::from(match self.role {
            Some(Role::Source) => "a source",
            Some(Role::Reference) => "a reference",
            Some(Role::Hypothesis) => "an output",
            Some(Role::SourceNotes) | None => "a text",
        });
        text.extend(self.language.iter().map(|language| format!(" in {language}")));
        text.extend(self.author.iter().map(|author| format!(" by {author:?}")));
        text.extend((self.repeat > 0).then(|| format!(" (number {})", self.repeat + 1)));
        text
    }

    /// Whether the text is in the language with this `code`. The code `de` also matches `de-AT`.
    pub fn is_in_language(&self, code: &str) -> bool {
        self.language.iter().any(|language| {
            let primary = language.split(['-', '_']).next().unwrap_or_default();
            language.eq_ignore_ascii_case(code) || primary.eq_ignore_ascii_case(code)
        })
    }
}

pub(super) struct ParsedSegment {
    pub segment: Segment,
    /// The document's origin, if this is its first segment.
    pub origin: Option<Origin>,
}

/// The segments that have been parsed and not yet read, and the context of the next one.
#[derive(Default)]
pub(super) struct SegmentQueue {
    pub segments: VecDeque<ParsedSegment>,
    /// A document that has begun, but has no segment yet.
    pub new_document: Option<DocumentId>,
    /// The origin of the text that is being parsed.
    pub origin: Origin,
}

impl SegmentQueue {
    /// Begins the document that the `<doc>` `tag` opens.
    pub fn begin_document(&mut self, tag: &Tag) {
        let docid = tag.attribute("docid").map(str::to_owned);
        self.new_document = Some(DocumentId { docid, ..DocumentId::default() });
    }

    /// Adds a segment. Its `raw_text` has its entities decoded, and is then trimmed and normalized.
    pub fn push(&mut self, raw_text: &str, id: Option<&str>, line: usize) {
        let document = self.new_document.take();
        let origin = document.as_ref().map(|_| self.origin.clone());
        let text =
            normalize_line(decode_entities(raw_text, EntitySet::Xml).trim_ascii()).into_owned();
        let segment = Segment { text, id: id.map(Box::from), line, document, is_missing: false };
        self.segments.push_back(ParsedSegment { segment, origin });
    }
}
