//! A long line is searched in segments, which end where its sentences do. Its N-best list must be
//! the best combinations of the segments' candidates.

use hiero_decoder::{Input, Request, Reranking, SourceWord, Worker};
use hiero_nbest::Candidate;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::system::{SOURCE_WORDS, System, is_close, random_system, translate};

#[test]
fn a_long_line_gets_the_best_combinations_of_its_sentences() {
    for seed in 0..10 {
        let mut random = Random::seed_from_u64(seed);
        let System { decoder, grammar, .. } = random_system(&mut random);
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
            .map(|segments| segments.iter().map(|segment| segment.score).sum::<f32>());
        let expected = sums.sorted_by(|a, b| b.total_cmp(a)).take(12).collect_vec();
        let whole = translate(&mut worker, &decoder, &grammar, &sentences.concat(), 12);
        assert_eq!(whole[0].text, lists.iter().map(|list| &list[0].text).join(" "));
        assert!(
            whole
                .iter()
                .zip_eq(expected)
                .all(|(candidate, expected)| is_close(candidate.score, expected)),
            "seed {seed}"
        );
    }
}

/// The sentences of a line that is too long to be searched whole, so that each becomes a segment.
fn long_line(random: &mut Random, sentences: usize) -> Vec<Vec<&'static str>> {
    let mut sentence = || {
        let words = (0..130 / sentences).map(|_| *SOURCE_WORDS[..8].choose(random).unwrap());
        words.chain(["?"]).collect_vec()
    };
    (0..sentences).map(|_| sentence()).collect()
}

/// A reranker that prefers short candidates among the first five. Its scores are on another scale
/// than the decoder's, so that a test fails if the two are mixed.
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
    const NBEST: usize = 30;
    for seed in 0..5 {
        let mut random = Random::seed_from_u64(seed);
        let System { decoder, grammar, .. } = random_system(&mut random);
        let sentences = long_line(&mut random, 13);
        let mut worker = Worker::default();
        let mut reranked = |words: &[&str], derivations| {
            let words = words.iter().map(|&word| SourceWord::from(word)).collect_vec();
            let request = Request { nbest: NBEST, derivations, ..Request::default() };
            let reranking = Reranking { head: 5, rerank: &prefer_short };
            worker
                .translate(&decoder, &grammar, Input::sentence(&words), request, Some(reranking))
                .collect_vec()
        };
        // The oracle keeps the best combinations of the sentences so far, and adds one sentence at
        // a time.
        let mut expected = vec![(0.0, Vec::new())];
        for sentence in &sentences {
            let list = reranked(sentence, true);
            let sums =
                expected.iter().cartesian_product(&list).map(|((sum, segments), segment)| {
                    (
                        sum + f64::from(segment.score),
                        [&segments[..], std::slice::from_ref(segment)].concat(),
                    )
                });
            expected = sums.sorted_by(|(a, _), (b, _)| b.total_cmp(a)).take(NBEST).collect();
        }
        let whole = reranked(&sentences.concat(), true);
        assert!(whole.is_sorted_by(|a, b| a.score >= b.score));
        for (candidate, (sum, _)) in whole.iter().zip_eq(&expected) {
            assert!((f64::from(candidate.score) - sum).abs() < 5e-3, "seed {seed}");
            let target_words =
                candidate.derivation.iter().flat_map(|step| hiero_io::words(&step.target));
            let target_words = target_words.filter(|word| !word.starts_with("[X,")).join(" ");
            assert_eq!(target_words, candidate.text);
        }
        let (_, best_segments) = &expected[0];
        assert_eq!(whole[0].text, best_segments.iter().map(|segment| &segment.text).join(" "));
        let without_derivations =
            whole.into_iter().update(|candidate| candidate.derivation.clear());
        assert!(without_derivations.eq(reranked(&sentences.concat(), false)));
    }
}
