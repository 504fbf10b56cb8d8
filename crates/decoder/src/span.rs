//! Spans of source words. A long line is searched in segments, so a position fits in a byte.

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

    /// The span's index in a table of all spans, those that end earlier first.
    pub fn index(self) -> usize {
        Self::count(usize::from(self.end) - 1) + usize::from(self.start)
    }

    /// The number of spans in `words` words.
    pub fn count(words: usize) -> usize {
        words * (words + 1) / 2
    }
}

/// A list of up to three spans, which is as many as one rule leaves untranslated. They are packed
/// into one number so that they can stay in a register: 16 bits each, with the last span lowest. No
/// span in the list is empty, so none packs to 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spans(u64);

impl Spans {
    /// This list with the span from `start` to `end` appended, unless that span is empty.
    #[inline(always)]
    pub fn and(self, start: u8, end: u8) -> Self {
        let longer = self.0 << 16 | u64::from(u16::from_le_bytes([start, end]));
        Self(if start < end { longer } else { self.0 })
    }

    /// This list with its last two spans exchanged.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self(self.0 >> 32 << 32 | u64::from((self.0 as u32).rotate_left(16)))
    }

    /// The last span and the list before it, unless the list is empty.
    #[inline(always)]
    pub fn split_last(self) -> Option<(Span, Self)> {
        let [start, end] = (self.0 as u16).to_le_bytes();
        (self.0 != 0).then_some((Span { start, end }, Self(self.0 >> 16)))
    }

    /// From the last to the first.
    #[inline(always)]
    pub fn backwards(self) -> impl Iterator<Item = Span> {
        std::iter::successors(self.split_last(), |(_, rest)| rest.split_last())
            .map(|(span, _)| span)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (u64::BITS - self.0.leading_zeros()).div_ceil(16) as usize
    }

    /// A hash key that is unique to these spans followed by `span`.
    #[inline(always)]
    pub fn key_with(self, span: Span) -> u64 {
        self.and(span.start, span.end).0
    }
}
