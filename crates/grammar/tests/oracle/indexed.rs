//! Compares an indexed grammar with the full table of the same corpus.

use hiero_grammar::{ExtractSettings, Grammar, IndexBuilder, IndexSettings};
use hiero_io::scratch::Scratch;
use itertools::Itertools;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{SentencePair, aligned_corpus, rules_of, stored_rules};

fn indexed_bytes(pairs: &[SentencePair], max_gaps: usize, index: IndexSettings) -> Vec<u8> {
    let (corpus, alignment) = aligned_corpus(pairs);
    let (settings, mut bytes) =
        (ExtractSettings { max_gaps, ..ExtractSettings::default() }, Vec::new());
    let builder =
        IndexBuilder::new(&corpus, &alignment, (settings, index), &Scratch::default(), &|_, _| {});
    builder.unwrap().write(&mut bytes).unwrap();
    bytes
}

#[test]
fn an_index_without_sampling_or_cuts_has_the_rules_and_counts_of_the_full_table() {
    let (mut all, mut on_demand) = (0, 0);
    for seed in 0..90 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (max_length, vocabulary_size) = [(14, 300), (7, 3), (12, 8)][seed as usize % 3];
        let pairs = (0..20)
            .map(|_| SentencePair::random(&mut random, max_length, vocabulary_size))
            .collect_vec();
        let max_gaps = [2, 2, 2, 1, 0][seed as usize % 5];
        let max_rare_occurrences = [0, 1, 4, 1000][seed as usize % 4];
        let bytes = indexed_bytes(
            &pairs,
            max_gaps,
            IndexSettings { max_rare_occurrences, ..IndexSettings::EXACT },
        );
        let (indexed, table) = (rules_of(&bytes), stored_rules(&pairs, max_gaps));
        assert_eq!(indexed.keys().collect_vec(), table.keys().collect_vec(), "seed {seed}");
        for ((rule, indexed), table) in indexed.iter().zip(table.values()) {
            assert_eq!(
                (indexed.count, indexed.orientations),
                (table.count, table.orientations),
                "{rule:?}"
            );
            assert_eq!(indexed.links, table.links, "{rule:?}");
            // An index estimates p(f|e) from the occurrences of the target words.
            for (name, &value) in
                table.features.iter().filter(|(name, _)| *name != "SourceGivenTarget")
            {
                // Its features are rounded to sixteenths.
                assert!((indexed.features[name] - value).abs() < 0.0313, "{name} of {rule:?}");
            }
            assert!(indexed.features["SourceGivenTarget"] <= 0.0, "{rule:?}");
        }
        all += table.len() as u64;
        on_demand += table.len() as u64 - Grammar::from_bytes(&bytes).unwrap().rule_count();
    }
    assert!(on_demand > all / 4 && on_demand < all, "{on_demand} of {all} rules were on demand");
}

#[test]
fn a_sampled_index_has_only_true_rules_and_is_the_same_on_any_number_of_threads() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let pairs = (0..1500).map(|_| SentencePair::random(&mut random, 10, 30)).collect_vec();
    let settings = IndexSettings {
        max_rare_occurrences: 3,
        phrase_sample: 20,
        word_sample: 50,
        min_inner_gap_occurrences: 2,
        max_rules_per_side: 10,
    };
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| indexed_bytes(&pairs, 2, settings))
    };
    assert!(on_threads(1) == on_threads(3));
    let (sampled, table) = (rules_of(&on_threads(2)), stored_rules(&pairs, 2));
    assert!(sampled.keys().all(|rule| table.contains_key(rule)));
    assert_eq!(sampled.keys().counts_by(|rule| &rule.source).into_values().max(), Some(10));
}
