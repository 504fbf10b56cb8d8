//! Spans of one piece of a sentence, which is short enough for positions to be bytes.

use std::ops::Range;

/// The source words from `start` up to but not including `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub start: u8,
    pub end: u8,
}

impl Span {
    pub fn new(start: u8, end: u8) -> Self {
        Self { start, end }
    }

    pub fn width(self) -> u8 {
        self.end - self.start
    }

    pub fn range(self) -> Range<usize> {
        self.start.into()..self.end.into()
    }

    /// The span's place in a table of all spans, those that end earlier first.
    pub fn index(self) -> usize {
        Self::count(usize::from(self.end) - 1) + usize::from(self.start)
    }

    /// The number of spans in `words` words.
    pub fn count(words: usize) -> usize {
        words * (words + 1) / 2
    }
}
