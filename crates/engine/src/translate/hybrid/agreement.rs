//! How far a candidate agrees with a system's list, which needs neither system's scores.

use std::collections::HashMap;

use hiero_io::words;
use itertools::Itertools;

const ORDER: usize = 4;

/// A sentence's n-grams with their counts, in an order that depends on the sentence alone.
fn ngrams<'a>(words: &'a [&'a str]) -> impl Iterator<Item = (usize, &'a [&'a str])> {
    (1..=ORDER).flat_map(|order| words.windows(order)).sorted_unstable().dedup_with_count()
}

/// For each of `texts`, the harmonic mean of precision and recall of its n-grams against those that
/// are expected of `list`, whose top counts most. It is in words, like the other scores.
pub(super) fn agreements(texts: &[&str], list: &[&str]) -> Vec<f32> {
    let list = list.iter().map(|text| words(text).collect_vec()).collect_vec();
    let weight = |rank: usize| 1.0 / (rank + 1) as f32;
    let total: f32 = (0..list.len()).map(weight).sum();
    let (mut expected, mut size) = (HashMap::new(), 0.0);
    for (rank, words) in list.iter().enumerate() {
        for (count, ngram) in ngrams(words) {
            let share = count as f32 * weight(rank) / total;
            *expected.entry(ngram).or_insert(0.0) += share;
            size += share;
        }
    }
    let agreement = |text: &&str| {
        let words = words(text).collect_vec();
        let (mut shared, mut own) = (0.0, 0.0);
        for (count, ngram) in ngrams(&words) {
            shared += expected.get(ngram).map_or(0.0, |&share: &f32| share.min(count as f32));
            own += count as f32;
        }
        2.0 * shared / (own + size).max(1.0) * size / ORDER as f32
    };
    texts.iter().map(agreement).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agreement_is_an_f_score_over_expected_ngrams() {
        // The list expects a: 1, b: 2/3, "a b": 2/3, which are 7/3 n-grams.
        let found = agreements(&["a b", "a a", "c", ""], &["a b", "a"]);
        let f_score = |shared: f32, own: f32| 2.0 * shared / (own + 7.0 / 3.0) * 7.0 / 12.0;
        let expected = [f_score(7.0 / 3.0, 3.0), f_score(1.0, 3.0), 0.0, 0.0];
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?}");
        assert_eq!(agreements(&["a"], &[]), [0.0]);
    }
}
