//! A segment's content, as a format's reader finds it.

use std::ops::Range;

use regex::Regex;

#[derive(Clone)]
pub(crate) enum Part {
    /// Decoded text.
    Text(String),
    Code(Code),
}

/// A piece of a translated segment.
#[derive(Clone)]
pub(crate) enum Piece {
    /// Text, which the format must escape.
    Text(String),
    /// These bytes of the original document.
    Markup(Range<usize>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum CodeKind {
    /// The first half of a pair. The other half has the same name.
    Open(String),
    Close(String),
    /// A code that is no word, such as an anchor.
    Standalone,
    LineBreak,
    /// A code that a program replaces by a word.
    Placeholder,
    /// Text that must not be translated, with its markup.
    Protected,
}

#[derive(Clone)]
pub(crate) struct Code {
    pub kind: CodeKind,
    /// What is written where the code comes out.
    pub piece: Piece,
    /// What it has in common with its counterpart in an existing translation.
    pub id: String,
    /// What it is in the original document, such as `<b>` or `%s`. It may be empty.
    pub native: String,
    /// Whether the codes of its segment must stay in their order.
    pub is_fixed: bool,
}

impl Code {
    pub fn new(kind: CodeKind, piece: Piece) -> Self {
        Self { kind, piece, id: String::new(), native: String::new(), is_fixed: false }
    }
}

/// Whether `parts` have anything to translate.
pub(crate) fn has_words(parts: &[Part]) -> bool {
    parts
        .iter()
        .any(|part| matches!(part, Part::Text(text) if text.contains(char::is_alphanumeric)))
}

/// `parts`, in whose text each match of `pattern` that is `wanted` has become a placeholder.
pub(crate) fn protect_matches(
    parts: Vec<Part>,
    pattern: &Regex,
    wanted: impl Fn(&str) -> bool,
) -> Vec<Part> {
    codes_for_matches(parts, pattern, |text| wanted(text).then_some(CodeKind::Placeholder))
}

/// `parts`, in whose text each match of `pattern` has become a code, if `kind_of` gives it a kind.
pub(crate) fn codes_for_matches(
    parts: Vec<Part>,
    pattern: &Regex,
    kind_of: impl Fn(&str) -> Option<CodeKind>,
) -> Vec<Part> {
    let mut protected = Vec::new();
    for part in parts {
        let Part::Text(text) = part else {
            protected.push(part);
            continue;
        };
        let mut start = 0;
        for found in pattern.find_iter(&text) {
            let Some(kind) = kind_of(found.as_str()) else { continue };
            let native = found.as_str().to_owned();
            let code = Code::new(kind, Piece::Text(native.clone()));
            protected.push(Part::Text(text[start..found.start()].to_owned()));
            protected.push(Part::Code(Code { id: native.clone(), native, ..code }));
            start = found.end();
        }
        protected.push(Part::Text(text[start..].to_owned()));
    }
    protected
}
