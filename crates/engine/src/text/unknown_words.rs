//! Finds known words to stand for an unknown one: the same word in another case, or the
//! constituents of a compound. It uses no knowledge of the language, only the grammar's source
//! vocabulary.

use std::ops::RangeInclusive;

use hiero_grammar::AdaptedGrammar;
use hiero_tokenize::casing::CaseMapping;
use itertools::Itertools;

/// The fewest characters in a constituent. Shorter words turn up inside others by chance.
const MIN_CONSTITUENT_LENGTH: usize = 4;
/// The most characters that are skipped after a constituent, as a linking element or an ending.
/// Such *filler* is the `s` of `Arbeit-s-platz`.
const MAX_FILLER_LENGTH: usize = 2;
/// The cost of each constituent, from which the log of its frequency is subtracted.
const CONSTITUENT_COST: f64 = 20.0;
/// The cost of each character of filler.
const FILLER_COST: f64 = 5.0;
/// The most occurrences of `ss` in a word at which `ß` is tried.
const MAX_SHARP_S: usize = 3;
/// The lengths, in characters, of the words that may be split. Shorter ones are too often names.
const COMPOUND_LENGTH: RangeInclusive<usize> = 7..=48;

/// The words to look up in the grammar in place of `word`. A compound is split only if `split` is
/// set. The result is `word` itself if it is known, or if no known replacement is found.
pub(crate) fn known_forms(grammar: &AdaptedGrammar, word: String, split: bool) -> Vec<String> {
    if grammar.frequency(&word).is_some() {
        return vec![word];
    }
    let recased = in_known_case(grammar, &word).map(|(form, _)| vec![form]);
    // A word that the target language has too is likely a name, and best copied.
    let may_split = || {
        split
            && word.chars().all(char::is_alphabetic)
            && grammar.stored.target_words().id(&word).is_none()
    };
    recased
        .or_else(|| may_split().then(|| split_compound(grammar, &word))?)
        .unwrap_or_else(|| vec![word])
}

/// The most frequent known form of `word`, among lower case, capitalized and all capitals, with its
/// frequency.
pub(crate) fn in_known_case(grammar: &AdaptedGrammar, word: &str) -> Option<(String, u64)> {
    let lower = CaseMapping::Default.lower(word);
    // The grammar may be of a language in which `I` is the capital of `ı`.
    let turkic = word.contains('I').then(|| CaseMapping::Turkic.lower(word));
    // In capitals, ß is written SS.
    let with_sharp_s = lower
        .match_indices("ss")
        .take(MAX_SHARP_S)
        .map(|(offset, _)| format!("{}ß{}", &lower[..offset], &lower[offset + 2..]));
    let in_both_cases = |form: String| {
        let turkic = form.starts_with('i').then(|| CaseMapping::Turkic.capitalized(&form));
        turkic.into_iter().chain([CaseMapping::Default.capitalized(&form), form])
    };
    let spellings = with_sharp_s.chain(turkic).chain([lower.clone()]).flat_map(in_both_cases);
    [word.to_uppercase(), word.to_owned()]
        .into_iter()
        .chain(spellings)
        .filter_map(|form| grammar.frequency(&form).map(|frequency| (form, frequency)))
        .max_by_key(|&(_, count)| count)
}

/// A way to split a prefix of a compound.
#[derive(Clone)]
struct Split {
    cost: f64,
    constituents: Vec<String>,
}

/// Splits a compound by dynamic programming. It prefers few constituents and little filler, and
/// then frequent constituents.
fn split_compound(grammar: &AdaptedGrammar, word: &str) -> Option<Vec<String>> {
    // The character boundaries, but only enough of them to see that a word is too long.
    let offsets = word
        .char_indices()
        .map(|(offset, _)| offset)
        .chain([word.len()])
        .take(COMPOUND_LENGTH.end() + 2)
        .collect_vec();
    let length = offsets.len() - 1;
    if !COMPOUND_LENGTH.contains(&length) {
        return None;
    }
    // The cheapest split of each prefix of the word.
    let mut best: Vec<Option<Split>> = vec![None; length + 1];
    best[0] = Some(Split { cost: 0.0, constituents: Vec::new() });
    for start in 0..length {
        let Some(Split { cost, constituents: before }) = best[start].clone() else { continue };
        for end in start + MIN_CONSTITUENT_LENGTH..=length {
            let Some((constituent, frequency)) =
                in_known_case(grammar, &word[offsets[start]..offsets[end]])
            else {
                continue;
            };
            for (filler, slot) in best[end..].iter_mut().enumerate().take(MAX_FILLER_LENGTH + 1) {
                let cost =
                    cost + CONSTITUENT_COST + FILLER_COST * filler as f64 - (frequency as f64).ln();
                if slot.as_ref().is_none_or(|cheapest| cost < cheapest.cost) {
                    let constituents = before.iter().chain([&constituent]).cloned().collect();
                    *slot = Some(Split { cost, constituents });
                }
            }
        }
    }
    best.pop().flatten().map(|split| split.constituents)
}
