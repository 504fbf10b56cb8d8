//! What the scan of a line finds.

use std::ops::Range;

use crate::spans::class::Class;

/// A regular expression that is compiled when it is first used, so that prose pays for none.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&$pattern).expect("a valid pattern"));
        &*REGEX
    }};
}
pub(crate) use regex;

/// A part of a line that is not ordinary text.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub range: Range<usize>,
    pub kind: SpanKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SpanKind {
    Protected(Class),
    Tag(Tag),
    /// An entity for an ordinary character, such as `&eacute;`. The model reads the character.
    Character(char),
    /// A number with spaces between its groups of digits, which is one token.
    SpacedNumber,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    pub role: TagRole,
    /// Whether it ends a sentence, as `<p>` and a line break do.
    pub is_block: bool,
}

/// The opening and closing tags of a line are well nested. A tag that has no partner stands alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TagRole {
    Open,
    Close,
    Alone,
}

impl SpanKind {
    pub fn inline_tag(role: TagRole) -> Self {
        Self::Tag(Tag { role, is_block: false })
    }
}

/// Something that may open or close a pair, before its partner has been looked for.
pub(crate) struct Delimiter {
    pub range: Range<usize>,
    /// Partners have the same name.
    pub name: String,
    pub may_open: bool,
    pub may_close: bool,
    pub is_block: bool,
    /// What it is if it has no partner. `None` is ordinary text, as a lone `*` is.
    pub unpaired: Option<SpanKind>,
}

/// What begins at one position of a line.
pub(crate) enum Found {
    Span(Span),
    Delimiter(Delimiter),
}

impl Found {
    pub fn protected(range: Range<usize>, class: Class) -> Self {
        Self::Span(Span { range, kind: SpanKind::Protected(class) })
    }

    pub fn range(&self) -> &Range<usize> {
        match self {
            Self::Span(Span { range, .. }) | Self::Delimiter(Delimiter { range, .. }) => range,
        }
    }
}

/// A position in a line.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub text: &'a str,
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn rest(self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn previous(self) -> Option<char> {
        self.text[..self.offset].chars().next_back()
    }

    /// The character that follows the next `length` bytes.
    pub fn after(self, length: usize) -> Option<char> {
        self.rest()[length..].chars().next()
    }

    /// The range of the next `length` bytes.
    pub fn take(self, length: usize) -> Range<usize> {
        self.offset..self.offset + length
    }
}
