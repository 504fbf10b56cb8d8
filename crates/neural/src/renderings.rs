//! Learns which words a corpus seldom drops, and how to tell that a translation has one.
//!
//! A word's *renderings* are the few target words of which the pairs that have it usually have one,
//! as those with `nicht` have `not` or `n't`. They are found from whole pairs, without links.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use hiero_tokenize::casing::folded;
use hiero_tokenize::{Conventions, unmarked};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The number of most frequent source words that are looked at.
const FREQUENT_WORDS: usize = 1024;
/// The fewest and the most pairs from which a word's renderings are found.
const MIN_PAIRS: usize = 20;
const MAX_PAIRS: usize = 300;
const MAX_RENDERINGS: usize = 6;
/// A rendering is in at least this many of the word's pairs that lack the earlier renderings. It is
/// this many times as frequent there as in any pair, and with this log likelihood ratio.
const MIN_OCCURRENCES: usize = 3;
const MIN_LIFT: f64 = 3.0;
const MIN_SURPRISE: f64 = 10.0;
/// The least lift of the renderings after the first. A common word would hide many omissions.
const MIN_LATER_LIFT: f64 = 8.0;
/// The least shares of a word's pairs that have its first rendering, and that have any.
const MIN_FIRST_SHARE: f64 = 0.25;
const MIN_SHARE: f64 = 0.35;

/// For each source word of one direction that is seldom dropped, in lower case, its renderings with
/// spaces between them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Renderings(BTreeMap<String, String>);

/// The words of `tokens`, each once and in lower case.
pub(crate) fn distinct_words(tokens: &str) -> Vec<String> {
    let words = hiero_io::words(tokens).map(unmarked);
    let words = words.filter(|word| word.contains(char::is_alphabetic));
    words.map(folded).sorted_unstable().dedup().collect()
}

impl Renderings {
    /// Learns from the tokenized sides of a corpus.
    pub fn learn(sources: &[String], targets: &[String]) -> Self {
        let step = sources.len().div_ceil(Conventions::SAMPLE_LINES).max(1);
        let sample = targets.iter().step_by(step).collect_vec();
        let target_words = sample.iter().map(|tokens| distinct_words(tokens)).collect_vec();
        let shares = target_words.iter().flatten().map(String::as_str).counts().into_iter();
        let shares = shares.map(|(word, count)| (word, count as f64 / sample.len() as f64));
        let shares: HashMap<_, _> = shares.collect();

        let occurrences =
            sources.iter().step_by(step).zip(&target_words).flat_map(|(source, target)| {
                distinct_words(source).into_iter().map(move |word| (word, &target[..]))
            });
        let frequent = occurrences
            .into_group_map()
            .into_iter()
            .filter(|(_, pairs)| pairs.len() >= MIN_PAIRS)
            .k_smallest_by_key(FREQUENT_WORDS, |(word, pairs)| {
                (Reverse(pairs.len()), word.clone())
            });
        let entry = |(word, pairs): (String, Vec<&[String]>)| {
            let pairs = pairs.iter().copied().step_by(pairs.len().div_ceil(MAX_PAIRS));
            Some((word, cover(pairs.collect(), &shares)?.join(" ")))
        };
        Self(frequent.filter_map(entry).collect())
    }

    /// The renderings of the source `word`, if it is seldom dropped.
    pub fn of(&self, word: &str) -> Option<Vec<&str>> {
        self.0.get(&folded(word)).map(|renderings| hiero_io::words(renderings).collect())
    }
}

/// The renderings of a word, chosen greedily, from the target words of its `pairs`. `shares` has the
/// share of all pairs that have each target word.
fn cover<'a>(mut pairs: Vec<&'a [String]>, shares: &HashMap<&str, f64>) -> Option<Vec<&'a str>> {
    let (total, mut renderings) = (pairs.len() as f64, Vec::new());
    while renderings.len() < MAX_RENDERINGS {
        let min_lift = if renderings.is_empty() { MIN_LIFT } else { MIN_LATER_LIFT };
        let excess = |(word, count): (&'a String, usize)| {
            let (share, expected) = (count as f64 / pairs.len() as f64, shares[word.as_str()]);
            let (lift, surprise) = (share / expected, count as f64 * (share / expected).ln());
            (count >= MIN_OCCURRENCES && lift >= min_lift && surprise >= MIN_SURPRISE)
                .then_some((share - expected, word))
        };
        let candidates = pairs.iter().copied().flatten().counts().into_iter().filter_map(excess);
        let Some((excess, word)) = candidates.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)))
        else {
            break;
        };
        if renderings.is_empty() && excess < MIN_FIRST_SHARE {
            return None;
        }
        pairs.retain(|words| words.binary_search(word).is_err());
        renderings.push(word.as_str());
    }
    (1.0 - pairs.len() as f64 / total >= MIN_SHARE).then_some(renderings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_is_seldom_dropped_has_renderings_and_a_particle_has_none() {
        let pairs = (0..400).map(|index| match index % 20 {
            0 | 1 => ["Er schläft nicht .", "He is not sleeping ."],
            2 => ["Er liest NICHT .", "He never reads ."],
            3..=5 => ["Er schläft ja .", "He is sleeping ."],
            6..=8 => ["Er liest ja .", "He reads ."],
            9..=14 => ["Er schläft .", "He is sleeping ."],
            _ => ["Er liest .", "He reads ."],
        });
        let (sources, targets): (Vec<_>, Vec<_>) =
            pairs.map(|[source, target]| (source.to_owned(), target.to_owned())).unzip();
        let renderings = Renderings::learn(&sources, &targets);
        assert_eq!(renderings.of("Nicht"), Some(vec!["not", "never"]));
        assert_eq!(renderings.of("ja"), None);
    }
}
