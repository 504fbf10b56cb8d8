//! Finds known words to stand for an unknown one: the same word in another case, or the parts of
//! a compound. It knows no language, only what the grammar can translate.

use std::ops::RangeInclusive;

use hiero_grammar::Grammar;
use itertools::Itertools;

use crate::text::processing::capitalized;

/// The fewest characters in a part. Shorter words turn up inside others by chance.
const MIN_PART: usize = 4;
/// The most characters that may follow a part as a joint or an ending, as in Arbeit-s-platz.
const MAX_JOINT: usize = 2;
/// The cost of a part and of a joint character, beside the logs of the parts' counts.
const PART_COST: f64 = 20.0;
const JOINT_COST: f64 = 5.0;
/// The places in a word at which ß is tried for ss.
const MAX_SHARP_S: usize = 3;
/// The words that are taken apart. Shorter ones are too often names.
const COMPOUND_LENGTH: RangeInclusive<usize> = 7..=48;

/// The keys to look up in place of `word`: itself if it is known, or if nothing better is.
pub(crate) fn known_forms(grammar: &Grammar, word: String, split: bool) -> Vec<String> {
    if frequency(grammar, &word).is_some() {
        return vec![word];
    }
    let recased = in_known_case(grammar, &word).map(|(form, _)| vec![form]);
    // A word that the target language has too is likely a name, and best copied.
    let may_split = || {
        split && word.chars().all(char::is_alphabetic) && grammar.target_words().id(&word).is_none()
    };
    recased.or_else(|| may_split().then(|| parts(grammar, &word))?).unwrap_or_else(|| vec![word])
}

/// A measure of how often `word` was seen, if it was ever seen translated. It is taken from the
/// number of its rules, which grows about as the root of that, since an imported grammar has no counts.
fn frequency(grammar: &Grammar, word: &str) -> Option<u64> {
    let word = grammar.source_words().id(word)?;
    let rules = || grammar.side_of_word(word).map_or(1, |side| grammar.count_rules(side) as u64);
    grammar.is_translated(word).then(|| rules().saturating_pow(2))
}

/// The most frequent of `word` in lower case, capitalized and in capitals.
fn in_known_case(grammar: &Grammar, word: &str) -> Option<(String, u64)> {
    let lower = word.to_lowercase();
    // In capitals, ß is written SS.
    let sharp = lower
        .match_indices("ss")
        .take(MAX_SHARP_S)
        .map(|(at, _)| format!("{}ß{}", &lower[..at], &lower[at + 2..]));
    let spellings = sharp.chain([lower.clone()]).flat_map(|form| [capitalized(&form), form]);
    [word.to_uppercase()]
        .into_iter()
        .chain(spellings)
        .filter_map(|form| frequency(grammar, &form).map(|count| (form, count)))
        .max_by_key(|found| found.1)
}

/// The split with the fewest parts and joint characters, and of those the most frequent parts.
fn parts(grammar: &Grammar, word: &str) -> Option<Vec<String>> {
    let bounds = word
        .char_indices()
        .map(|(at, _)| at)
        .chain([word.len()])
        .take(COMPOUND_LENGTH.end() + 2)
        .collect_vec();
    let length = bounds.len() - 1;
    if !COMPOUND_LENGTH.contains(&length) {
        return None;
    }
    // The cheapest split of each prefix of the word.
    let mut best: Vec<Option<(f64, Vec<String>)>> = vec![None; length + 1];
    best[0] = Some((0.0, Vec::new()));
    for start in 0..length {
        let Some((cost, before)) = best[start].clone() else { continue };
        for end in start + MIN_PART..=length {
            let Some((part, count)) = in_known_case(grammar, &word[bounds[start]..bounds[end]])
            else {
                continue;
            };
            for (joint, slot) in best[end..].iter_mut().enumerate().take(MAX_JOINT + 1) {
                let cost = cost + PART_COST + JOINT_COST * joint as f64 - (count as f64).ln();
                if slot.as_ref().is_none_or(|known| cost < known.0) {
                    *slot = Some((cost, before.iter().chain([&part]).cloned().collect()));
                }
            }
        }
    }
    best.pop().flatten().map(|(_, parts)| parts)
}
