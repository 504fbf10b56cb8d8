//! The search against a brute-force enumeration, on random small grammars and weights.

mod brute_force;
mod option_cache;

use std::collections::BTreeMap;

use brute_force::{BruteForce, Features};
use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_decoder::{Decoder, Limits, Request, Reranking, SourceWord, Worker};
use hiero_grammar::{ExtractSettings, Grammar, RuleSource, extract};
use hiero_io::scratch::Scratch;
use hiero_lm::{Estimate, LmSettings};
use hiero_nbest::Candidate;
use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

const SOURCE_WORDS: [&str; 9] = ["a", "b", "c", "d", "e", "f", "g", "h", "."];
const TARGET_WORDS: [&str; 6] = ["U", "V", "W", "X", "Y", "Z"];
const NO_LIMITS: Limits = Limits {
    beam: usize::MAX,
    max_span: usize::MAX,
    max_jump: usize::MAX,
    max_translations: usize::MAX,
};

/// A decoder with random weights and a grammar, from a few pairs in shuffled word order, and their source sides.
fn random_system(random: &mut Random) -> (Decoder, Grammar, Vec<Vec<&'static str>>) {
    let (mut sources, mut targets, mut alignment) =
        (Vec::new(), Corpus::new("target"), [Alignment::default()]);
    for _ in 0..random.random_range(1..=3) {
        let length = random.random_range(3..=6);
        sources.push((0..length).map(|_| *SOURCE_WORDS.choose(random).unwrap()).collect_vec());
        targets.push((0..length).map(|_| TARGET_WORDS.choose(random).unwrap()));
        let mut order = (0..length).collect_vec();
        order.shuffle(random);
        let kept = (0..).zip(order).filter(|&(source, _)| source == 0 || random.random_bool(0.9));
        alignment[0].push(kept.map(|(source, target)| Link { source, target }));
    }
    let corpus = ParallelCorpus::new(
        Corpus::from_lines("source", sources.iter().map(|words| words.join(" "))),
        targets,
    )
    .unwrap();
    let (mut bytes, scratch) = (Vec::new(), Scratch::default());
    extract(&corpus, &alignment, ExtractSettings::default(), &scratch, &|_, _| {})
        .unwrap()
        .write(&mut bytes)
        .unwrap();
    let orders = [random.random_range(1..=4), 2].into_iter().take(random.random_range(1..=2));
    let lms = orders
        .map(|order| {
            Estimate::new(corpus.target(), &LmSettings::of_order(order), &scratch, &|_, _| {})
        })
        .map(|estimate| estimate.unwrap().into_model().unwrap())
        .collect();
    let grammar = Grammar::from_bytes(&bytes).unwrap();
    let mut decoder = Decoder::new(&grammar, lms).unwrap();
    let weights =
        decoder.weights().values().iter().map(|_| random.random_range(-1.0..1.0)).collect_vec();
    decoder.set_weights(&weights);
    (decoder, grammar, sources)
}

fn translate(
    worker: &mut Worker,
    decoder: &Decoder,
    rules: &impl RuleSource,
    sentence: &[&str],
    nbest: usize,
) -> Vec<Candidate> {
    let words = sentence.iter().map(|&word| SourceWord::from(word)).collect_vec();
    let request = Request { nbest, derivations: true, ..Request::default() };
    worker.translate(decoder, rules, &words, request, None).collect()
}

fn values(decoder: &Decoder, features: &Features) -> Vec<f32> {
    assert!(features.keys().all(|name| decoder.weights().position(name).is_ok()));
    decoder
        .weights()
        .names()
        .iter()
        .map(|name| features.get(name).copied().unwrap_or(0.0) as f32)
        .collect()
}

fn close(a: f32, b: f32) -> bool {
    (a - b).abs() < 2e-3
}

#[test]
fn without_limits_the_nbest_list_is_the_brute_force_one() {
    let (mut compared, mut used) = (0, BTreeMap::new());
    for seed in 0..200 {
        let mut random = Random::seed_from_u64(seed);
        let (mut decoder, grammar, sources) = random_system(&mut random);
        decoder.limits = NO_LIMITS;
        let mut sentence = sources[0].clone();
        // An unknown word, a known one out of place, or one that only the target language has.
        let stranger = *["new", "a", "U"].choose(&mut random).unwrap();
        match seed % 3 {
            0 => *sentence.last_mut().unwrap() = stranger,
            1 => sentence.insert(random.random_range(0..sentence.len()), stranger),
            _ => {}
        }
        let Some(derivations) =
            BruteForce::new(&grammar, decoder.language_models(), &sentence).derivations(4000)
        else {
            continue;
        };
        let by_text = derivations
            .iter()
            .map(|(text, features)| (text.as_str(), values(&decoder, features)))
            .into_group_map();
        let best = |text: &str| {
            by_text[text]
                .iter()
                .map(|values| decoder.weights().score(values))
                .fold(f32::MIN, f32::max)
        };

        let mut worker = Worker::default();
        let list = translate(&mut worker, &decoder, &grammar, &sentence, usize::MAX);
        assert_eq!(
            list.iter().map(|found| found.text.as_str()).sorted().collect_vec(),
            by_text.keys().copied().sorted().collect_vec()
        );
        assert!(
            list.iter().tuple_windows().all(|(a, b)| best(&a.text) > best(&b.text) - 2e-3),
            "seed {seed}"
        );
        for found in &list {
            assert!(close(found.score, best(&found.text)), "seed {seed}: {found:?}");
            assert!(close(found.score, decoder.weights().score(&found.features)));
            let same =
                |values: &Vec<f32>| values.iter().zip(&found.features).all(|(&a, &b)| close(a, b));
            assert!(by_text[found.text.as_str()].iter().any(same), "seed {seed}: {found:?}");
            for (name, value) in decoder.weights().names().iter().zip(&found.features) {
                *used.entry(name.clone()).or_insert(false) |= *value != 0.0;
            }
        }
        assert_eq!(
            translate(&mut worker, &decoder, &grammar, &sentence, 3),
            list[..list.len().min(3)]
        );
        compared += 1;
    }
    assert!(compared >= 100, "only {compared} grammars were small enough");
    assert!(used.values().all(|&used| used), "some feature was never tried: {used:?}");
}

#[test]
fn under_any_limits_every_word_is_covered_once_and_a_warm_cache_changes_nothing() {
    for seed in 0..100 {
        let mut random = Random::seed_from_u64(seed);
        let (mut decoder, grammar, sources) = random_system(&mut random);
        let mut limit = |least| random.random_range(least..=6);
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
            assert!(!list.is_empty() && list.iter().map(|found| &found.text).all_unique());
            for found in &list {
                let own_words = |step: &hiero_nbest::DerivationStep| {
                    step.span
                        .clone()
                        .filter(|word| !step.children.iter().any(|child| child.contains(word)))
                        .collect_vec()
                };
                assert_eq!(
                    found.derivation.iter().flat_map(own_words).sorted().collect_vec(),
                    (0..length).collect_vec()
                );
                assert!(
                    found.derivation.iter().all(|step| step
                        .links
                        .iter()
                        .all(|link| own_words(step).contains(&link.0)))
                );
                assert!(
                    found.alignment().iter().all(|link| link.1 < found.text.split(' ').count())
                );
            }
        }
    }
}

#[test]
fn a_long_line_gets_the_best_combinations_of_its_sentences() {
    for seed in 0..10 {
        let mut random = Random::seed_from_u64(seed);
        let (decoder, grammar, _) = random_system(&mut random);
        let mut sentence = || {
            (0..50)
                .map(|_| *SOURCE_WORDS[..8].choose(&mut random).unwrap())
                .chain(["?"])
                .collect_vec()
        };
        let sentences = [sentence(), sentence(), sentence()];
        let mut worker = Worker::default();
        let lists = sentences
            .iter()
            .map(|sentence| translate(&mut worker, &decoder, &grammar, sentence, 12))
            .collect_vec();
        let sums = lists
            .iter()
            .multi_cartesian_product()
            .map(|parts| parts.iter().map(|part| part.score).sum::<f32>());
        let expected = sums.sorted_by(|a, b| b.total_cmp(a)).take(12).collect_vec();
        let whole = translate(&mut worker, &decoder, &grammar, &sentences.concat(), 12);
        assert_eq!(whole[0].text, lists.iter().map(|list| &list[0].text).join(" "));
        assert!(
            whole.iter().zip_eq(expected).all(|(found, expected)| close(found.score, expected)),
            "seed {seed}"
        );
    }
}

/// A line of so many `sentences`, which is too long to be searched whole.
fn long_line(random: &mut Random, sentences: usize) -> Vec<Vec<&'static str>> {
    let mut sentence = || {
        let words = (0..130 / sentences).map(|_| *SOURCE_WORDS[..8].choose(random).unwrap());
        words.chain(["?"]).collect_vec()
    };
    (0..sentences).map(|_| sentence()).collect()
}

/// Prefers short candidates among the first five, on a scale of its own.
fn prefer_short(_: &[SourceWord], list: &mut [Candidate]) {
    let (head, tail) = list.split_at_mut(list.len().min(5));
    for candidate in head.iter_mut() {
        assert!(!candidate.derivation.is_empty());
        candidate.score = 1000.0 + 0.5 * candidate.score - 0.1 * candidate.text.len() as f32;
    }
    head.sort_by(|a, b| b.score.total_cmp(&a.score));
    let last = head[head.len() - 1].score;
    tail.iter_mut()
        .zip(1..)
        .for_each(|(candidate, rank)| candidate.score = last - rank as f32 / 7.0);
}

#[test]
fn a_reranked_line_of_many_sentences_is_listed_by_the_sums_of_their_new_scores() {
    const COUNT: usize = 30;
    for seed in 0..5 {
        let mut random = Random::seed_from_u64(seed);
        let (decoder, grammar, _) = random_system(&mut random);
        let sentences = long_line(&mut random, 13);
        let mut worker = Worker::default();
        let mut reranked = |words: &[&str], derivations| {
            let words = words.iter().map(|&word| SourceWord::from(word)).collect_vec();
            let request = Request { nbest: COUNT, derivations, ..Request::default() };
            let reranking = Reranking { head: 5, rerank: &prefer_short };
            worker.translate(&decoder, &grammar, &words, request, Some(reranking)).collect_vec()
        };
        // The best sums of the first sentences, extended by one sentence at a time.
        let mut expected = vec![(0.0, Vec::new())];
        for sentence in &sentences {
            let list = reranked(sentence, true);
            let sums = expected.iter().cartesian_product(&list).map(|((sum, parts), part)| {
                (sum + f64::from(part.score), [&parts[..], std::slice::from_ref(part)].concat())
            });
            expected = sums.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(COUNT).collect();
        }
        let whole = reranked(&sentences.concat(), true);
        assert!(whole.is_sorted_by(|a, b| a.score >= b.score));
        for (found, (sum, _)) in whole.iter().zip_eq(&expected) {
            assert!((f64::from(found.score) - sum).abs() < 5e-3, "seed {seed}");
            let spelt = found.derivation.iter().flat_map(|step| hiero_io::words(&step.target));
            let spelt = spelt.filter(|word| !word.starts_with("[X,")).join(" ");
            assert_eq!(spelt, found.text);
        }
        assert_eq!(whole[0].text, expected[0].1.iter().map(|part| &part.text).join(" "));
        let bare = whole.into_iter().update(|candidate| candidate.derivation.clear());
        assert!(bare.eq(reranked(&sentences.concat(), false)));
    }
}
