//! Byte offsets into a user's text, kept through the steps that rewrite it.

use std::borrow::Cow;
use std::ops::Range;

use hiero_io::without_line_marks;
use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

/// A word as a model reads it, and where it stands in the user's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// It has no white space. It may be lowercased, unescaped or marked, unlike the text at `range`.
    pub text: String,
    /// The bytes that it was made from.
    pub range: Range<usize>,
}

/// Tokens joined into text for a reader.
#[derive(Debug)]
pub struct Detokenized {
    /// The text.
    pub text: String,
    /// For each token, its bytes in `text`.
    pub ranges: Vec<Range<usize>>,
}

/// Where `part`, which is a slice of `text`, lies in it.
pub(crate) fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// One stretch of text that was replaced.
struct Replacement {
    original: Range<usize>,
    rewritten: Range<usize>,
}

/// A text in which some stretches were replaced, with the way back to the original's offsets.
///
/// If `R&amp;D` is rewritten as `R&D`, the range `1..2` goes back to `1..6`, and `2..3` to `6..7`.
pub(crate) struct Rewritten<'a> {
    pub text: Cow<'a, str>,
    /// From left to right.
    replacements: Vec<Replacement>,
}

impl<'a> Rewritten<'a> {
    /// `original` with each of these ranges replaced. They come in order, and do not overlap.
    pub fn new(
        original: &'a str,
        changes: impl Iterator<Item = (Range<usize>, impl AsRef<str>)>,
    ) -> Self {
        let (mut text, mut replacements, mut copied) = (String::new(), Vec::new(), 0);
        for (range, new) in changes {
            text.push_str(&original[copied..range.start]);
            let start = text.len();
            text.push_str(new.as_ref());
            copied = range.end;
            replacements.push(Replacement { original: range, rewritten: start..text.len() });
        }
        let text = if copied == 0 { original.into() } else { (text + &original[copied..]).into() };
        Self { text, replacements }
    }

    /// `line` as [`hiero_io::clean`] gives it: in NFC, without a line end or a byte order mark.
    pub fn cleaned(line: &'a str) -> Self {
        let inner = without_line_marks(line);
        let Range { start, end } = range_in(line, inner);
        let removed = |range: Range<usize>| (!range.is_empty()).then(|| (range, String::new()));
        // Normalization never reaches from one grapheme cluster into the next.
        let clusters = (!is_nfc(inner)).then(|| inner.graphemes(true)).into_iter().flatten();
        let composed = clusters
            .filter(|cluster| !is_nfc(cluster))
            .map(|cluster| (range_in(line, cluster), cluster.nfc().collect()));
        Self::new(
            line,
            removed(0..start).into_iter().chain(composed).chain(removed(end..line.len())),
        )
    }

    /// The bytes of the original that `range` was made from. A replacement counts as a whole.
    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        let last_before = |offset: usize| {
            let count = self.replacements.partition_point(|it| it.rewritten.start < offset);
            self.replacements[..count].last()
        };
        let start = last_before(range.start + 1).map_or(range.start, |replacement| {
            let distance = range.start.checked_sub(replacement.rewritten.end);
            distance.map_or(replacement.original.start, |bytes| replacement.original.end + bytes)
        });
        let end = last_before(range.end).map_or(range.end, |replacement| {
            replacement.original.end + range.end.saturating_sub(replacement.rewritten.end)
        });
        start..end
    }
}
