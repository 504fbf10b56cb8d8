//! Byte offsets into a user's text, which are tracked through normalization and entity decoding.

use std::borrow::Cow;
use std::ops::Range;

use hiero_io::trim_line_end_and_bom;
use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

/// A token as a model reads it, and its position in the user's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// The token, which has no white space. Unlike the text at `range`, it may be lowercased, have
    /// its entities decoded, or carry the spacing marks `￭` and `▁`.
    pub text: String,
    /// The bytes of the user's text that the token was made from.
    pub range: Range<usize>,
}

/// The byte range of `slice` in `text`, from which it must be borrowed.
pub(crate) fn range_in(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

/// The byte ranges of one replaced substring, before and after the rewriting.
struct Replacement {
    original: Range<usize>,
    rewritten: Range<usize>,
}

/// A text in which some substrings were replaced, with a mapping back to the original's offsets.
///
/// If `R&amp;D` is rewritten as `R&D`, the range `1..2` maps back to `1..6`, and `2..3` to `6..7`.
pub(crate) struct Rewritten<'a> {
    pub text: Cow<'a, str>,
    /// From left to right.
    replacements: Vec<Replacement>,
}

impl<'a> Rewritten<'a> {
    /// `original` with each range of `changes` replaced by its character or string. The ranges must
    /// be in order, and must not overlap.
    pub fn new<T>(original: &'a str, changes: impl Iterator<Item = (Range<usize>, T)>) -> Self
    where
        String: Extend<T>,
    {
        let (mut text, mut replacements, mut copied) = (String::new(), Vec::new(), 0);
        for (range, new) in changes {
            text.push_str(&original[copied..range.start]);
            let start = text.len();
            text.extend([new]);
            copied = range.end;
            replacements.push(Replacement { original: range, rewritten: start..text.len() });
        }
        let text = if copied == 0 { original.into() } else { (text + &original[copied..]).into() };
        Self { text, replacements }
    }

    /// `line` as [`hiero_io::normalize_line`] returns it: in NFC, without a line end or a byte
    /// order mark.
    pub fn normalized(line: &'a str) -> Self {
        let inner = trim_line_end_and_bom(line);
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

    /// Where each replacement is in the rewritten text, in the order of the changes.
    pub fn replaced_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.replacements.iter().map(|replacement| replacement.rewritten.clone())
    }

    /// The bytes of the original that `range` was made from. If `range` has any byte of a
    /// replacement, the result has all that it replaced.
    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        let last_before = |offset: usize| {
            let count = self
                .replacements
                .partition_point(|replacement| replacement.rewritten.start < offset);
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
