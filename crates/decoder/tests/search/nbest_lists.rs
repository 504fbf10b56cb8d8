//! Without limits, the search must give exactly the N-best list of the brute-force enumeration.
//! Under any limits, it must still give valid derivations.

use std::collections::BTreeMap;

use hiero_decoder::{Decoder, Limits, Worker};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::brute_force::{BruteForce, Derivation, Features};
use crate::system::{NO_LIMITS, System, is_close, random_system, translate};

/// Lists `features` in the order of the decoder's weights.
fn feature_vector(decoder: &Decoder, features: &Features) -> Vec<f32> {
    assert!(features.keys().all(|name| decoder.weights().position(name).is_ok()));
    decoder
        .weights()
        .names()
        .iter()
        .map(|name| features.get(name).copied().unwrap_or(0.0) as f32)
        .collect()
}

#[test]
fn without_limits_the_nbest_list_is_the_brute_force_one() {
    let (mut compared, mut was_nonzero) = (0, BTreeMap::new());
    for seed in 0..200 {
        let mut random = Random::seed_from_u64(seed);
        let System { mut decoder, grammar, sources } = random_system(&mut random);
        decoder.limits = NO_LIMITS;
        let mut sentence = sources[0].clone();
        // The extra word is unknown, or a source word out of place, or known only as a target word.
        let extra_word = *["new", "a", "U"].choose(&mut random).unwrap();
        match seed % 3 {
            0 => *sentence.last_mut().unwrap() = extra_word,
            1 => sentence.insert(random.random_range(0..sentence.len()), extra_word),
            _ => {}
        }
        let Some(derivations) =
            BruteForce::new(&grammar, decoder.language_models(), &sentence).derivations(4000)
        else {
            continue;
        };
        let by_text = derivations
            .iter()
            .map(|Derivation { text, features, .. }| {
                (text.as_str(), feature_vector(&decoder, features))
            })
            .into_group_map();
        let best_score = |text: &str| {
            by_text[text]
                .iter()
                .map(|values| decoder.weights().score(values))
                .fold(f32::MIN, f32::max)
        };

        let mut worker = Worker::default();
        let list = translate(&mut worker, &decoder, &grammar, &sentence, usize::MAX);
        assert_eq!(
            list.iter().map(|candidate| candidate.text.as_str()).sorted().collect_vec(),
            by_text.keys().copied().sorted().collect_vec()
        );
        assert!(
            list.iter()
                .tuple_windows()
                .all(|(a, b)| best_score(&a.text) > best_score(&b.text) - 2e-3),
            "seed {seed}"
        );
        for candidate in &list {
            assert!(
                is_close(candidate.score, best_score(&candidate.text)),
                "seed {seed}: {candidate:?}"
            );
            assert!(is_close(candidate.score, decoder.weights().score(&candidate.features)));
            let has_same_values = |values: &Vec<f32>| {
                values.iter().zip(&candidate.features).all(|(&a, &b)| is_close(a, b))
            };
            assert!(
                by_text[candidate.text.as_str()].iter().any(has_same_values),
                "seed {seed}: {candidate:?}"
            );
            for (name, value) in decoder.weights().names().iter().zip(&candidate.features) {
                *was_nonzero.entry(name.clone()).or_insert(false) |= *value != 0.0;
            }
        }
        assert_eq!(
            translate(&mut worker, &decoder, &grammar, &sentence, 3),
            list[..list.len().min(3)]
        );
        compared += 1;
    }
    assert!(compared >= 100, "only {compared} grammars were small enough");
    assert!(
        was_nonzero.values().all(|&nonzero| nonzero),
        "some feature was never tried: {was_nonzero:?}"
    );
}

#[test]
fn under_any_limits_every_word_is_covered_once_and_a_warm_cache_changes_nothing() {
    for seed in 0..100 {
        let mut random = Random::seed_from_u64(seed);
        let System { mut decoder, grammar, sources } = random_system(&mut random);
        let mut limit = |min| random.random_range(min..=6);
        decoder.limits = Limits {
            beam: limit(1),
            max_span: limit(1),
            max_jump: limit(0),
            max_translations: limit(1),
        };
        let mut warm = Worker::default();
        for length in [0, 1, 9, 30, 300] {
            let sentence =
                sources.concat().into_iter().chain(["new"]).cycle().take(length).collect_vec();
            let list = translate(&mut warm, &decoder, &grammar, &sentence, 5);
            assert_eq!(list, translate(&mut Worker::default(), &decoder, &grammar, &sentence, 5));
            assert!(!list.is_empty() && list.iter().map(|candidate| &candidate.text).all_unique());
            for candidate in &list {
                let rule_words = |step: &hiero_nbest::DerivationStep| {
                    step.span
                        .clone()
                        .filter(|word| !step.children.iter().any(|child| child.contains(word)))
                        .collect_vec()
                };
                assert_eq!(
                    candidate
                        .derivation
                        .iter()
                        .flat_map(|step| rule_words(step))
                        .sorted()
                        .collect_vec(),
                    (0..length).collect_vec()
                );
                assert!(candidate.derivation.iter().all(|step| {
                    step.links.iter().all(|(source, _)| rule_words(step).contains(source))
                }));
                assert!(
                    candidate
                        .alignment()
                        .iter()
                        .all(|&(_, target)| target < candidate.text.split(' ').count())
                );
            }
        }
    }
}
