//! Normalizes one line of text, and splits it into words.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// The words of a tokenized line.
///
/// Only ASCII white space separates words, as in the aligners and LM tools whose files we share:
/// a no-break space inside a word must not shift the positions that an alignment refers to.
pub fn words(line: &str) -> std::str::SplitAsciiWhitespace<'_> {
    line.split_ascii_whitespace()
}

/// `line` without its line end or a byte order mark.
pub fn trim_line_end_and_bom(line: &str) -> &str {
    // Files joined with `cat` have byte order marks at the start of later lines too.
    line.trim_end_matches(['\n', '\r']).trim_start_matches('\u{feff}')
}

/// `line` in NFC, without its line end or a byte order mark.
pub fn normalize_line(line: &str) -> Cow<'_, str> {
    let text = trim_line_end_and_bom(line);
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        text.into()
    } else {
        text.nfc().collect()
    }
}

/// Converts a range of the bytes of `text` to its start and end in characters.
pub fn in_characters(text: &str) -> impl Fn(&Range<usize>) -> (usize, usize) + use<> {
    let starts: Vec<_> = text.char_indices().map(|(start, _)| start).collect();
    move |range| {
        [range.start, range.end].map(|it| starts.partition_point(|&start| start < it)).into()
    }
}
