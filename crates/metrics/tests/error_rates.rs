//! Checks the error rates against slow, obvious implementations.

use hiero_metrics::{MetricKind, MetricSettings, Preprocessing, Tokenization, Wer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn levenshtein(from: &[u8], to: &[u8]) -> usize {
    let mut table = vec![vec![0; to.len() + 1]; from.len() + 1];
    for i in 0..=from.len() {
        for j in 0..=to.len() {
            table[i][j] = if i == 0 || j == 0 {
                i + j
            } else {
                let diagonal = table[i - 1][j - 1] + usize::from(from[i - 1] != to[j - 1]);
                diagonal.min(table[i - 1][j] + 1).min(table[i][j - 1] + 1)
            };
        }
    }
    table[from.len()][to.len()]
}

fn permutations(words: &[u8]) -> Vec<Vec<u8>> {
    let Some((first, rest)) = words.split_first() else { return vec![vec![]] };
    let insertions = |order: Vec<u8>| {
        (0..=order.len()).map(move |at| [&order[..at], &[*first], &order[at..]].concat())
    };
    permutations(rest).into_iter().flat_map(insertions).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn wer_equals_the_textbook_levenshtein_distance(
        hypothesis in "[a-e]{0,9}|[a-e]{0,200}",
        references in prop::collection::vec("[a-d]{0,9}|[a-d]{0,200}", 1..4),
    ) {
        let wer = Wer { tokenization: Tokenization::Characters, lowercase: false };
        let found = wer.references(references.iter().map(String::as_str)).statistics(&hypothesis);
        let distances = references.iter().map(|r| levenshtein(hypothesis.as_bytes(), r.as_bytes()));
        prop_assert_eq!(Some(found.edits as usize), distances.min());
        let mean = references.concat().len() as f64 / references.len() as f64;
        prop_assert_eq!(found.reference_length, mean);
    }

    #[test]
    fn per_is_the_wer_of_the_best_order(
        hypothesis in "[a-e]{0,5}",
        references in prop::collection::vec("[a-d]{1,7}", 1..4),
    ) {
        let preprocessing = Preprocessing { tokenization: Tokenization::Characters, lowercase: false };
        let per = MetricKind::Per.build(MetricSettings { preprocessing, ..Default::default() }, &[]);
        let references: Vec<_> = references.iter().map(String::as_str).collect();
        let permutations = permutations(hypothesis.as_bytes());
        let distances = references
            .iter()
            .flat_map(|r| permutations.iter().map(|order| levenshtein(order, r.as_bytes())));
        let mean = references.concat().len() as f64 / references.len() as f64;
        let expected = 100.0 * (distances.min().unwrap() as f64 / mean);
        prop_assert_eq!(per.score(&per.statistics(&hypothesis, &references)), expected);
    }
}
