//! Long lines are translated in segments, which keeps time and memory linear in their length.

use std::ops::Range;

/// The most words in a line to translate.
const MAX_LINE_WORDS: usize = 20_000;
/// The most words that are searched as one sentence.
const MAX_SEGMENT_WORDS: usize = 120;

const SENTENCE_ENDS: &[char] = &['.', '!', '?', '。', '！', '？', '؟', '।'];
const CLAUSE_ENDS: &[char] = &[',', ';', ':', '、', '，', '；', '،'];

/// Splits a line into the ranges of words that are translated separately.
///
/// A line of up to 120 words is one segment. A longer one is split after each sentence. A sentence
/// that is still too long is split after the last clause that fits, or failing that, at the limit.
/// A segment ends only before a position that `may_cut` accepts, if there is one within the limit.
pub fn segments(words: &[&str], may_cut: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let consists_of = |punctuation: &[char], index: usize| {
        words
            .get(index)
            .is_some_and(|word| !word.is_empty() && word.chars().all(|c| punctuation.contains(&c)))
    };
    let mut segments = Vec::new();
    let mut start = 0;
    while start < words.len() {
        let limit = words.len().min(start + MAX_SEGMENT_WORDS);
        let ends_sentence =
            |&end: &usize| consists_of(SENTENCE_ENDS, end - 1) && !consists_of(SENTENCE_ENDS, end);
        let ends_clause = |&end: &usize| end == words.len() || consists_of(CLAUSE_ENDS, end - 1);
        let ends = || (start + 1..=limit).filter(|&end| end == words.len() || may_cut(end));
        let sentence_end = ends().find(ends_sentence).filter(|_| words.len() > MAX_SEGMENT_WORDS);
        let end = sentence_end.or_else(|| ends().rfind(ends_clause)).or_else(|| ends().next_back());
        let end = end.unwrap_or(limit);
        segments.push(start..end);
        start = end;
    }
    segments
}

/// Fails if a line of `count` words is too long to translate.
pub fn check_word_count(count: usize) -> Result<(), String> {
    match count {
        ..=MAX_LINE_WORDS => Ok(()),
        _ => Err(format!(
            "the line has {count} words, and the limit is {MAX_LINE_WORDS}; put each sentence on a line of its own"
        )),
    }
}
