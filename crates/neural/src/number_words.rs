//! The words that a corpus regularly has for a number on its other side: `two` for `2`, or `15` for
//! the `3` of `3 p.m.`
//!
//! A Transformer has no table of rules to show this, and may write any number for any other. So
//! only these conversions are believed, and every other number must keep its value.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hiero_tokenize::casing::folded;
use hiero_tokenize::numbers::{has_digit, values};
use hiero_tokenize::unmarked;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The fewest pairs that show a conversion.
const MIN_PAIRS: usize = 3;
/// How much likelier the word must be in the pairs that lose the number than in any pair.
const MIN_ASSOCIATION: f64 = 0.6;
/// The least log likelihood ratio of that, since a few pairs often share an `is` by chance.
const MIN_SURPRISE: f64 = 10.0;
/// Longer numbers are not spelt out often enough to matter.
const MAX_NUMBER_BYTES: usize = 5;

/// For a number, alone or with the word after it, the words that stand for it. All are in lower
/// case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NumberWords(BTreeMap<String, BTreeSet<String>>);

/// The keys of the number with which `words` begin.
fn keys(words: &[&str]) -> impl Iterator<Item = String> {
    let with_next = words.get(1).map(|next| format!("{} {next}", words[0]));
    [words[0].to_owned()].into_iter().chain(with_next).map(|key| folded(&key))
}

impl NumberWords {
    /// Adds what the tokenized `pairs` show of the numbers on their first side.
    pub fn learn<'a>(&mut self, pairs: impl Iterator<Item = [&'a str; 2]> + Clone) {
        let words = |tokens: &'a str| hiero_io::words(tokens).map(unmarked).collect_vec();
        let distinct = |tokens: &'a str| words(tokens).into_iter().map(folded).unique();
        // For each key, the other sides of the pairs that lose its number.
        let mut losses = HashMap::<String, Vec<&str>>::new();
        for [source, target] in pairs.clone().filter(|[source, _]| has_digit(source)) {
            let (source, kept) =
                (words(source), words(target).into_iter().flat_map(values).collect_vec());
            let is_lost = |word: &&str| {
                word.len() <= MAX_NUMBER_BYTES
                    && values(word).iter().any(|value| !kept.contains(value))
            };
            for key in source
                .iter()
                .positions(is_lost)
                .flat_map(|position| keys(&source[position..]))
                .unique()
            {
                losses.entry(key).or_default().push(target);
            }
        }
        losses.retain(|_, targets| targets.len() >= MIN_PAIRS);
        let sample = pairs.take(if losses.is_empty() {
            0
        } else {
            hiero_tokenize::Conventions::SAMPLE_LINES
        });
        let (size, background) =
            (sample.clone().count(), sample.flat_map(|[_, target]| distinct(target)).counts());
        for (key, targets) in losses {
            let association = |(word, count): (String, usize)| {
                let expected =
                    background.get(&word).map_or(0.0, |&count| count as f64 / size as f64);
                let share = count as f64 / targets.len() as f64;
                let surprise = count as f64 * (share / expected).ln();
                (count >= MIN_PAIRS && surprise >= MIN_SURPRISE).then_some((share - expected, word))
            };
            let scores = targets
                .iter()
                .flat_map(|target| distinct(target))
                .counts()
                .into_iter()
                .filter_map(association);
            // `3 p.m.` goes with `heures` as well as with `15`, and the number is what is wanted.
            let rank = |(_, word): &(f64, String)| has_digit(word);
            let best = scores.filter(|(score, word)| {
                *score >= MIN_ASSOCIATION && word.contains(char::is_alphanumeric)
            });
            let best = best
                .max_by(|a, b| rank(a).cmp(&rank(b)).then(a.0.total_cmp(&b.0)).then(a.1.cmp(&b.1)));
            // The word after a number is no stand-in for it, though its translation always comes
            // along. And only that word can be the reason for another number.
            if let Some((_, word)) = best.filter(|best| key.contains(' ') == rank(best)) {
                self.0.entry(key).or_default().insert(word);
            }
        }
    }

    /// Whether the first of the `source` words regularly becomes `word`.
    pub fn is_regular(&self, source: &[&str], word: &str) -> bool {
        let has = |key: &str, word: &str| {
            self.0.get(key).is_some_and(|words| words.contains(&folded(word)))
        };
        match has_digit(source[0]) {
            true => keys(source).any(|key| has(&key, word)),
            false => has(&folded(word), source[0]),
        }
    }

    /// Whether it has no conversion.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
