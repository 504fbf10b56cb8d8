//! A slow, obvious ARPA back-off scorer, and helpers that the test files share.
#![allow(dead_code, reason = "each test file uses only some of the helpers")]

use std::collections::BTreeMap;

use hiero_corpus::Corpus;
use hiero_io::scratch::Scratch;
use hiero_io::{LineReader, Result};
use hiero_lm::{Estimate, LanguageModel, LmSettings};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn seeded(seed: u64) -> impl Rng {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Draws a word from a vocabulary of `size` words, with a strong bias toward the first ones.
pub fn random_word(rng: &mut impl Rng, size: usize) -> String {
    format!("w{}", (rng.random::<f64>().powi(3) * size as f64) as usize)
}

pub fn random_sentence(rng: &mut impl Rng, size: usize) -> Vec<String> {
    (0..rng.random_range(0..20)).map(|_| random_word(rng, size)).collect()
}

pub fn try_estimate(lines: &[impl AsRef<str>], settings: &LmSettings) -> Result<Estimate> {
    Estimate::new(&Corpus::from_lines("text", lines), settings, &Scratch::default(), &|_, _| {})
}

pub fn estimate(lines: &[impl AsRef<str>], order: usize) -> LanguageModel {
    try_estimate(lines, &LmSettings::of_order(order)).unwrap().into_model().unwrap()
}

pub fn parse(arpa: &str) -> Result<LanguageModel> {
    LanguageModel::from_arpa(LineReader::from_text("lm.arpa", arpa))
}

pub fn arpa(model: &LanguageModel) -> String {
    let mut bytes = Vec::new();
    model.write_arpa(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

pub fn binary(model: &LanguageModel) -> Vec<u8> {
    let mut bytes = Vec::new();
    model.write_binary(&mut bytes).unwrap();
    bytes
}

pub fn open_bytes(bytes: &[u8]) -> Result<LanguageModel> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    LanguageModel::open(file.path())
}

/// The log10 weights on one line of an ARPA file.
struct Weights {
    probability: f64,
    backoff: f64,
}

/// The reference scorer: a map from n-grams to their weights.
#[derive(Default)]
pub struct BackoffTable(BTreeMap<Vec<String>, Weights>);

impl BackoffTable {
    pub fn from_arpa(text: &str) -> Self {
        let entries = text.lines().filter(|line| line.contains('\t')).map(|line| {
            let fields: Vec<&str> = line.split('\t').collect();
            let weight = |at| fields.get(at).map_or(0.0, |text: &&str| text.parse().unwrap());
            (
                fields[1].split(' ').map(String::from).collect(),
                Weights { probability: weight(0), backoff: weight(2) },
            )
        });
        Self(entries.collect())
    }

    /// The log10 probability of the last word after the others.
    pub fn score(&self, words: &[String]) -> f64 {
        self.0.get(words).map(|entry| entry.probability).unwrap_or_else(|| {
            let context = self.0.get(&words[..words.len() - 1]);
            context.map_or(0.0, |entry| entry.backoff) + self.score(&words[1..])
        })
    }
}

/// Checks each score in `sentence` against `expected`, which gets the word with its history.
pub fn assert_scores(
    model: &LanguageModel,
    sentence: &[String],
    expected: impl Fn(&[String]) -> f64,
) {
    let (mut state, mut history) = (model.begin(), vec!["<s>".to_owned()]);
    let words = sentence.iter().map(|text| (model.word(text), text.as_str()));
    for (word, text) in words.chain([(model.end_of_sentence(), "</s>")]) {
        history.push(if model.is_unknown(word) { "<unk>" } else { text }.to_owned());
        let ngram = &history[history.len().saturating_sub(model.order())..];
        let (score, wanted);
        ((score, state), wanted) = (model.score(state, word), expected(ngram));
        assert!((f64::from(score) - wanted).abs() < 1e-4, "{ngram:?}: {score}, not {wanted}");
    }
}
