//! Long lines are translated in pieces, which keeps time and memory linear in their length.

use std::ops::Range;

use crate::words;

/// The most words in a line to translate.
const MAX_WORDS: usize = 20_000;
/// The most words that are searched as one sentence.
const MAX_PIECE: usize = 120;

const SENTENCE_ENDS: &[char] = &['.', '!', '?', '。', '！', '？', '؟', '।'];
const CLAUSE_ENDS: &[char] = &[',', ';', ':', '、', '，', '；', '،'];

/// Leaves a line within the limit whole. A longer one is cut at each sentence's end, and a
/// sentence over the limit at its last clause's end within it, or else at the limit.
pub fn pieces(words: &[&str]) -> Vec<Range<usize>> {
    let only = |marks: &[char], at: usize| {
        words
            .get(at)
            .is_some_and(|word| !word.is_empty() && word.chars().all(|c| marks.contains(&c)))
    };
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < words.len() {
        let limit = words.len().min(start + MAX_PIECE);
        let ends_sentence =
            |&end: &usize| only(SENTENCE_ENDS, end - 1) && !only(SENTENCE_ENDS, end);
        let ends_clause = |&end: &usize| end == words.len() || only(CLAUSE_ENDS, end - 1);
        let sentence_end =
            (start + 1..=limit).find(ends_sentence).filter(|_| words.len() > MAX_PIECE);
        let end = sentence_end.or_else(|| (start + 1..=limit).rfind(ends_clause)).unwrap_or(limit);
        pieces.push(start..end);
        start = end;
    }
    pieces
}

/// Checks that a line's `tokens` are few enough to translate.
pub fn check_words(tokens: &str) -> Result<(), String> {
    match words(tokens).count() {
        ..=MAX_WORDS => Ok(()),
        count => Err(format!(
            "the line has {count} words, and the limit is {MAX_WORDS}; put each sentence on a line of its own"
        )),
    }
}
