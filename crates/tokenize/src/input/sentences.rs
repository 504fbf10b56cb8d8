//! Finds where the sentences of a line begin.
//!
//! A missed boundary costs little, while a false one tears a sentence apart. So a stop after
//! anything that may be an abbreviation ends a sentence only if the next word usually begins one.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::casing::{folded, is_all_capitals, starts_upper};
use crate::conventions::Conventions;
use crate::input::line::Line;
use crate::plain::marks::{Mark, MarkedToken};
use crate::plain::spacing::SpacingClass;

/// The stops that a space follows.
const STOPS: [char; 9] = ['.', '!', '?', '…', '؟', '۔', '।', '։', '።'];
/// The stops of the scripts that have no spaces.
const TIGHT_STOPS: [char; 6] = ['。', '！', '？', '｡', '។', '။'];
/// Abbreviations that many languages share, and that a small corpus may lack. Those without a
/// vowel, such as `Dr`, need no list.
const COMMON_ABBREVIATIONS: [&str; 22] = [
    "abb", "abs", "approx", "art", "av", "ca", "co", "corp", "dept", "dra", "etc", "fig", "gen",
    "inc", "mlle", "mme", "prof", "rev", "sra", "sig", "usw", "vol",
];

/// The fewest words on each side of a boundary that has no stop.
const MIN_WORDS_WITHOUT_STOP: usize = 3;

/// The positions, in any order, at which a sentence of `line` begins after another. The ranges of
/// its tokens must be in a text without tags.
pub(crate) fn sentence_starts(line: &Line, conventions: &Conventions) -> Vec<usize> {
    let words: Vec<&str> = line.words().collect();
    let mut starts = starts_after_stops(line, &words, conventions);
    starts.extend(
        (0..words.len()).filter(|&position| starts_without_stop(&words, position, conventions)),
    );
    starts
}

/// Whether a sentence begins at `position` although no stop comes before it, as where captions or
/// list items were joined.
fn starts_without_stop(words: &[&str], position: usize, conventions: &Conventions) -> bool {
    let around = || {
        words.get(position.checked_sub(MIN_WORDS_WITHOUT_STOP)?..position + MIN_WORDS_WITHOUT_STOP)
    };
    let is_prose =
        |word: &&str| word.starts_with(char::is_alphabetic) || matches!(*word, "-" | ",");
    conventions.sure_starters.contains(words[position])
        && around().is_some_and(|around| around.iter().all(is_prose))
        && words[position - 1].starts_with(char::is_alphabetic)
        // A second capital shows a name, such as `The Hague`.
        && (conventions.capitalizes_nouns || !starts_upper(words[position + 1]))
}

fn starts_after_stops(line: &Line, words: &[&str], conventions: &Conventions) -> Vec<usize> {
    let is_stop = |word: &str| word.chars().all(|c| STOPS.contains(&c) || TIGHT_STOPS.contains(&c));
    let all_words = LazyCell::new(|| words.iter().copied().collect::<FxHashSet<_>>());
    let (mut starts, mut start, mut end) = (Vec::new(), 0, 0);
    while let Some(stop) =
        (end.max(start + 1)..words.len()).find(|&position| is_stop(words[position]))
    {
        let is_within = |&position: &usize| is_stop(words[position]) || closes(line, position);
        end = (stop + 1..words.len()).find(|position| !is_within(position)).unwrap_or(words.len());
        // The first word after any quote or bracket.
        let Some(&next) =
            words[end..].iter().take(4).find(|word| word.contains(char::is_alphanumeric))
        else {
            continue;
        };
        let usually_starts = || {
            conventions.sentence_starters.contains(next)
                || (starts_upper(next)
                    && (next == words[start] || all_words.contains(&*next.to_lowercase())))
        };
        let previous = words[stop - 1];
        let is_boundary =
            if SpacingClass::of(words[end]) == SpacingClass::Closing || words[end] == "、" {
                false
            } else if words[stop].starts_with(TIGHT_STOPS) {
                // What follows a quotation, as in `「…。」と言った`, goes on with the sentence.
                is_stop(words[end - 1])
            } else if line.is_attached(end) {
                // The space may be missing, as in `läuft.Eine`.
                end == stop + 1
                    && !may_be_abbreviation(previous, conventions)
                    && conventions.sentence_starters.contains(words[end])
            } else if words[stop] == "."
                && end == stop + 1
                && may_be_abbreviation(previous, conventions)
            {
                // An initial looks like the article `A`.
                let is_initial = words.get(end + 1) == Some(&".");
                !is_initial && !is_title(previous) && usually_starts()
            } else if next.starts_with(char::is_lowercase) {
                // Only a writer who begins sentences with small letters may have begun one here.
                words[start].starts_with(char::is_lowercase)
                    && words[stop].len() == 1
                    && end == stop + 1
            } else {
                // `No. 5`, in a corpus that has `no` mostly as a word.
                !next.starts_with(char::is_numeric) || previous.chars().count() > 3
            };
        if is_boundary {
            starts.push(end);
            start = end;
        }
    }
    starts
}

/// Whether the token at `position` is a closing quote or bracket.
fn closes(line: &Line, position: usize) -> bool {
    let MarkedToken { text, after, .. } = MarkedToken::parse(&line.tokens[position].text);
    let is_mark =
        text.starts_with([')', ']', '"', '\'', '“', '”', '‘', '’', '»', '«', '」', '』', '）']);
    // French has a space before its closing quote.
    is_mark && (line.is_attached(position) || (text == "»" && after != Some(Mark::Joiner)))
}

/// Whether `word` looks like `Dr` or `Mrs`, which a name follows.
fn is_title(word: &str) -> bool {
    starts_upper(word) && !is_all_capitals(word) && word.len() > 1 && lacks_vowels(word)
}

fn lacks_vowels(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphabetic() && !"aeiouyAEIOUY".contains(c))
}

fn may_be_abbreviation(word: &str, conventions: &Conventions) -> bool {
    let (lower, letters) = (folded(word), word.chars().count());
    let is_cased = word.starts_with(|c: char| c.is_lowercase() || c.is_uppercase());
    // German's `3. Mai` is an ordinal.
    (letters <= 2 && word.chars().all(char::is_numeric))
        || (is_cased && (letters == 1 || word.contains('.')))
        || (lacks_vowels(word) && !is_all_capitals(word))
        || conventions.abbreviations.contains(&lower)
        || COMMON_ABBREVIATIONS.contains(&&*lower)
}
