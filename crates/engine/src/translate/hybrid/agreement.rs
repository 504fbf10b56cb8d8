//! A consensus feature: how well a candidate's n-grams agree with those of a system's N-best list.
//! It needs no scores from either system.

use std::collections::HashMap;

use hiero_io::words;
use itertools::Itertools;

const ORDER: usize = 4;

/// A sentence's n-grams with their counts, in an order that depends on the sentence alone.
fn ngrams<'a>(words: &'a [&'a str]) -> impl Iterator<Item = (usize, &'a [&'a str])> {
    (1..=ORDER).flat_map(|order| words.windows(order)).sorted_unstable().dedup_with_count()
}

/// For each of `texts`, the F-score of its n-grams against the expected n-gram counts of `list`, in
/// which rank r has the weight 1/r. The score is multiplied by about the expected length, so that
/// it grows with the sentence as the other features do.
pub(super) fn agreements(texts: &[&str], list: &[&str]) -> Vec<f32> {
    let list = list.iter().map(|text| words(text).collect_vec()).collect_vec();
    let weight = |rank: usize| 1.0 / (rank + 1) as f32;
    let total: f32 = (0..list.len()).map(weight).sum();
    let (mut expected, mut expected_total) = (HashMap::new(), 0.0);
    for (rank, words) in list.iter().enumerate() {
        for (count, ngram) in ngrams(words) {
            let weighted_count = count as f32 * weight(rank) / total;
            *expected.entry(ngram).or_insert(0.0) += weighted_count;
            expected_total += weighted_count;
        }
    }
    let agreement = |text: &&str| {
        let words = words(text).collect_vec();
        let (mut matches, mut text_total) = (0.0, 0.0);
        for (count, ngram) in ngrams(&words) {
            matches += expected
                .get(ngram)
                .map_or(0.0, |&weighted_count: &f32| weighted_count.min(count as f32));
            text_total += count as f32;
        }
        2.0 * matches / (text_total + expected_total).max(1.0) * expected_total / ORDER as f32
    };
    texts.iter().map(agreement).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agreement_is_an_f_score_over_expected_ngrams() {
        // The list expects a: 1, b: 2/3, "a b": 2/3, which are 7/3 n-grams.
        let actual = agreements(&["a b", "a a", "c", ""], &["a b", "a"]);
        let f_score =
            |matches: f32, text_total: f32| 2.0 * matches / (text_total + 7.0 / 3.0) * 7.0 / 12.0;
        let expected = [f_score(7.0 / 3.0, 3.0), f_score(1.0, 3.0), 0.0, 0.0];
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{actual:?}");
        assert_eq!(agreements(&["a"], &[]), [0.0]);
    }
}
