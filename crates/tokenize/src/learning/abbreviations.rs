//! Learns which full stops end no sentence, and which words begin one, after the manner of Punkt
//! (Kiss and Strunk 2006).

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::casing::{folded, starts_upper};
use crate::input::line::Line;

/// The most letters in an abbreviation that is known only by the stop that follows it.
const MAX_SHORT_LETTERS: usize = 4;
const MAX_SENTENCE_STARTERS: usize = 60;
/// A sure starter begins this many lines for each time that it follows a word, and this many more.
const STARTS_PER_EXCEPTION: usize = 50;

/// What follows the occurrences of one word.
#[derive(Default)]
struct Followers {
    total: usize,
    /// A stop within the line.
    inner_stops: usize,
    /// A stop, and then what begins no sentence: a small letter, a digit or a comma.
    continuations: usize,
}

/// The words that a stop follows within a line in most of their occurrences, and that are short or
/// after which the sentence visibly goes on.
pub(super) fn abbreviations(lines: &[Line]) -> BTreeSet<String> {
    let mut words = FxHashMap::<&str, Followers>::default();
    for line in lines {
        let padded = line.words().chain(["", ""]);
        for (word, next, after) in
            padded.tuple_windows().filter(|(word, _, _)| word.starts_with(char::is_alphabetic))
        {
            let (followers, has_inner_stop) =
                (words.entry(word).or_default(), next == "." && !after.is_empty());
            let goes_on =
                after.starts_with(|c: char| c.is_lowercase() || c.is_numeric() || c == ',');
            followers.total += 1;
            followers.inner_stops += usize::from(has_inner_stop);
            followers.continuations += usize::from(has_inner_stop && goes_on);
        }
    }
    let is_abbreviation =
        |(word, Followers { total, inner_stops, continuations }): &(&str, Followers)| {
            let is_short = word.chars().count() <= MAX_SHORT_LETTERS;
            *inner_stops >= 2
                && 3 * inner_stops >= 2 * total
                && (is_short || 2 * continuations > *inner_stops)
        };
    words.into_iter().filter(is_abbreviation).map(|(word, _)| folded(word)).collect()
}

/// The words that most often begin a line, among those that are mostly in lower case elsewhere.
pub(super) fn sentence_starters(lines: &[Line]) -> BTreeSet<String> {
    let elsewhere = lines.iter().flat_map(|line| line.words().skip(1)).counts();
    let count = |word: &str| elsewhere.get(word).copied().unwrap_or(0);
    let first = lines
        .iter()
        .filter_map(|line| line.words().next())
        .filter(|word| starts_upper(word))
        .counts();
    let starters = first
        .into_iter()
        .filter(|&(word, starts)| starts >= 2 && count(&word.to_lowercase()) > count(word));
    let by_frequency =
        starters.map(|(word, starts)| (starts, word)).k_largest(MAX_SENTENCE_STARTERS);
    by_frequency.map(|(_, word)| word.to_owned()).collect()
}

/// Those of `starters` that almost never come right after a word. A single letter may be a label.
pub(super) fn sure_starters(lines: &[Line], starters: &BTreeSet<String>) -> BTreeSet<String> {
    let starts = lines.iter().filter_map(|line| line.words().next()).counts();
    let pairs = lines.iter().flat_map(|line| line.words().tuple_windows());
    let after_word =
        pairs.filter(|(word, next)| word.starts_with(char::is_alphabetic) && starts_upper(next));
    let exceptions = after_word.map(|(_, next)| next).counts();
    let is_sure = |word: &&String| {
        let exceptions = exceptions.get(word.as_str()).copied().unwrap_or(0);
        word.chars().count() > 1 && starts[word.as_str()] >= STARTS_PER_EXCEPTION * (exceptions + 1)
    };
    starters.iter().filter(is_sure).cloned().collect()
}
