//! Tests of temperature sampling and batching.

use hiero_neural::{Language, SubwordId};
use itertools::Itertools;

use crate::training::data::{DirectedCorpus, batches};

/// A corpus of `pairs` distinct pairs, with one to seven subwords each.
fn direction(pairs: usize, to: usize) -> DirectedCorpus {
    let ids = (0..pairs).map(|line| vec![line as SubwordId; 1 + line % 7]).collect_vec();
    DirectedCorpus::of_trainable_pairs((Language(0), ids.clone()), (Language(to), ids))
}

#[test]
fn temperature_balances_the_corpora_and_batches_keep_to_their_budget() {
    let directions = [direction(900, 1), direction(100, 2)];
    for (temperature, draws_from_small) in [(1.0, 100), (2.0, 250)] {
        let mut epoch = Vec::new();
        for batch in batches(&directions, temperature, 64, 1) {
            let longest = batch.iter().map(|example| example.pair.target.len() + 1).max().unwrap();
            assert!(batch.len() * longest <= 64);
            epoch.extend(batch.iter().map(|example| (example.pair.tag, example.pair.source[0])));
            if epoch.len() >= 1000 {
                break;
            }
        }
        assert_eq!(
            epoch.iter().filter(|&&(tag, _)| tag == Language(2).tag()).count(),
            draws_from_small
        );
        // No pair is repeated until all pairs of its corpus have been drawn.
        assert_eq!(epoch.iter().unique().count(), 1000 - draws_from_small + 100);
    }
}
