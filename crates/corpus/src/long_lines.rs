//! Long lines are translated in segments, which keeps time and memory linear in their length.

use std::ops::Range;

/// The most words in a line to translate.
const MAX_LINE_WORDS: usize = 20_000;
/// The most words that are searched as one sentence.
const MAX_SEGMENT_WORDS: usize = 120;

const SENTENCE_ENDS: &[char] = &['.', '!', '?', '。', '！', '？', '؟', '।'];
const CLAUSE_ENDS: &[char] = &[',', ';', ':', '、', '，', '；', '،'];

/// Leaves a line within the limit whole. A longer one is cut at each sentence's end, and a
/// sentence over the limit at its last clause's end within it, or else at the limit.
pub fn segments(words: &[&str]) -> Vec<Range<usize>> {
    let only = |marks: &[char], at: usize| {
        words
            .get(at)
            .is_some_and(|word| !word.is_empty() && word.chars().all(|c| marks.contains(&c)))
    };
    let mut segments = Vec::new();
    let mut start = 0;
    while start < words.len() {
        let limit = words.len().min(start + MAX_SEGMENT_WORDS);
        let ends_sentence =
            |&end: &usize| only(SENTENCE_ENDS, end - 1) && !only(SENTENCE_ENDS, end);
        let ends_clause = |&end: &usize| end == words.len() || only(CLAUSE_ENDS, end - 1);
        let sentence_end =
            (start + 1..=limit).find(ends_sentence).filter(|_| words.len() > MAX_SEGMENT_WORDS);
        let end = sentence_end.or_else(|| (start + 1..=limit).rfind(ends_clause)).unwrap_or(limit);
        segments.push(start..end);
        start = end;
    }
    segments
}

/// Refuses a line to translate that has `count` words, if those are too many.
pub fn check_word_count(count: usize) -> Result<(), String> {
    match count {
        ..=MAX_LINE_WORDS => Ok(()),
        _ => Err(format!(
            "the line has {count} words, and the limit is {MAX_LINE_WORDS}; put each sentence on a line of its own"
        )),
    }
}
