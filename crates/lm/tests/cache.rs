//! The cache LM, over a fixed model that gives all words the same probability.

mod common;

use common::*;
use hiero_lm::CacheModel;

const VOCABULARY: usize = 12;

fn cache_of(sentences: &[Vec<String>]) -> CacheModel {
    let mut cache = CacheModel::default();
    sentences.iter().for_each(|words| cache.add(words.iter().map(String::as_str)));
    cache
}

/// The probability of each word after `history`, and last that of the sentence's end.
fn distribution(cache: &CacheModel, history: &[String]) -> Vec<f32> {
    let state =
        history.iter().fold(cache.begin(), |state, word| cache.score(state, cache.word(word)).1);
    let words = (0..VOCABULARY).map(|number| cache.word(&format!("w{number}")));
    let uniform = -(VOCABULARY as f32 + 1.0).log10();
    let probability = |word| 10f32.powf(cache.score(state, word).0.of(uniform));
    words.chain([CacheModel::END_OF_SENTENCE]).map(probability).collect()
}

#[test]
fn it_sums_to_one_and_a_removed_sentence_leaves_no_trace() {
    for seed in 0..20 {
        let mut rng = seeded(seed);
        let sentences: Vec<_> = (0..30).map(|_| random_sentence(&mut rng, VOCABULARY)).collect();
        let (whole, kept) = (cache_of(&sentences), cache_of(&sentences[10..]));
        let mut reduced = whole.clone();
        sentences[..10].iter().for_each(|words| reduced.remove(words.iter().map(String::as_str)));
        for history in sentences.iter().map(|words| &words[..words.len() / 2]) {
            assert!((distribution(&whole, history).iter().sum::<f32>() - 1.0).abs() < 1e-4);
            let (found, expected) = (distribution(&reduced, history), distribution(&kept, history));
            assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5), "seed {seed}");
        }
    }
}

#[test]
fn a_sentence_makes_its_own_continuation_the_likeliest() {
    let sentence = ["w3", "w7", "w1"].map(String::from);
    let probabilities = distribution(&cache_of(&[sentence.to_vec()]), &sentence[..2]);
    assert!(probabilities.iter().all(|&other| other <= probabilities[1]));
    assert!(probabilities[1] > 1.3 / (VOCABULARY as f32 + 1.0));
}
