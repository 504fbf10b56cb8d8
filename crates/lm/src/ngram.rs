//! The form in which estimation and the ARPA reader hand a model to the compiler.
//!
//! A model is one list of n-grams per order, and a unigram's index is its word. An n-gram without
//! its first word, and without its last, is always in the list of the order below.

use crate::LmWord;

/// The log10 probability that ARPA files give to what cannot happen, such as predicting `<s>`.
pub(crate) const IMPOSSIBLE: f32 = -99.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Ngram {
    /// The index, one order down, of all words but the last. It is 0 in a unigram.
    pub context: u32,
    /// The index, one order down, of all words but the first. It is 0 in a unigram.
    pub suffix: u32,
    /// The last word.
    pub word: LmWord,
    pub probability: f32,
    pub backoff: f32,
}

impl Ngram {
    pub fn unigram(word: u32) -> Self {
        Self { word: LmWord(word), ..Self::default() }
    }
}
