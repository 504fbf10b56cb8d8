//! Replaces the words of one segment by small integers, so that the error rates compare integers
//! and can index arrays by word.
//!
//! With the references `a b` and `b c`, the ids are a = 1, b = 2 and c = 3, and the hypothesis
//! `c x y` becomes `[3, 0, 0]`.

use rustc_hash::FxHashMap;

use crate::Preprocessing;

/// A word's id among the distinct words of a segment's references, counted from 1.
pub(crate) type WordId = u32;

/// The id of every word that occurs in no reference. Such words match nothing, so they can share
/// it.
const UNKNOWN_WORD: WordId = 0;

/// The references of one segment, as word ids.
#[derive(Clone, Debug, Default)]
pub(crate) struct EncodedReferences {
    preprocessing: Preprocessing,
    ids: FxHashMap<Box<str>, WordId>,
    pub references: Vec<Vec<WordId>>,
}

impl EncodedReferences {
    pub fn new<'a>(
        preprocessing: Preprocessing,
        references: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut ids = FxHashMap::default();
        let encode_reference = |reference: &str| {
            let mut encoded = Vec::new();
            preprocessing.for_each_word(reference, |word| {
                let next = ids.len() as WordId + 1;
                encoded.push(*ids.entry(word.into()).or_insert(next));
            });
            encoded
        };
        let references = references.into_iter().map(encode_reference).collect();
        Self { preprocessing, ids, references }
    }

    /// The word ids of `hypothesis`.
    pub fn encode(&self, hypothesis: &str) -> Vec<WordId> {
        // The capacity guesses one word for every four bytes.
        let mut encoded = Vec::with_capacity(hypothesis.len() / 4);
        self.preprocessing.for_each_word(hypothesis, |word| {
            encoded.push(self.ids.get(word).copied().unwrap_or(UNKNOWN_WORD));
        });
        encoded
    }

    /// The number of ids, and so the length of an array that any [`WordId`] can index.
    pub fn id_count(&self) -> usize {
        self.ids.len() + 1
    }

    pub fn mean_length(&self) -> f64 {
        let total: usize = self.references.iter().map(Vec::len).sum();
        total as f64 / self.references.len().max(1) as f64
    }
}
