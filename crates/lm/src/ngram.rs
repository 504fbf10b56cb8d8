//! The forms in which estimation and the ARPA reader pass a model to `compile`, which builds the
//! structure that answers queries.
//!
//! A model has one list of n-grams for each order, and a unigram's index is its word id. An
//! n-gram's *context* (all words but the last) and its *suffix* (all but the first) are always in
//! the list of the order below: if "a b c" is listed, so are "a b" and "b c". Order 0 has a single
//! empty n-gram, which is the context and suffix of every unigram.

use hiero_io::Result;
use hiero_io::scratch::{Column, Scratch};
use itertools::Itertools;

use crate::LmWord;
use crate::blocks::group_ranges;

/// The log10 probability that ARPA files give to what cannot happen, such as predicting `<s>`.
pub(crate) const LOG_ZERO: f32 = -99.0;

/// The n-grams of one order, sorted by context, with log10 weights.
///
/// Contexts are implicit. If `extension_counts` is [2, 0, 1], then n-grams 0 and 1 extend n-gram 0
/// of the order below, and n-gram 2 extends its n-gram 2.
pub(crate) struct NgramTable {
    /// For each n-gram of the order below, the number of n-grams here that have it as their
    /// context.
    pub extension_counts: Column<u32>,
    /// For each n-gram of the order below, its backoff weight.
    pub context_backoffs: Column<f32>,
    /// For each n-gram, the index of its suffix in the order below.
    pub suffixes: Column<u32>,
    /// For each n-gram, its last word.
    pub words: Column<LmWord>,
    pub probabilities: Column<f32>,
}

/// An n-gram in an unsorted list, as the ARPA reader produces it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ngram {
    /// The index of its context in the order below. It is 0 in a unigram.
    pub context: u32,
    /// The index of its suffix in the order below. It is 0 in a unigram.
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

/// Sorts each order's list by context, with a counting sort, and updates the next order's context
/// and suffix indices to match.
pub(crate) fn group_by_context(
    lists: Vec<Vec<Ngram>>,
    scratch: &Scratch,
) -> Result<Vec<NgramTable>> {
    // These describe the order below: each n-gram's index after sorting, and the backoffs in sorted
    // order.
    let (mut new_indices, mut backoffs) = (vec![0], vec![0.0]);
    let group = |list: Vec<Ngram>| {
        let context = |ngram: &Ngram| new_indices[ngram.context as usize] as usize;
        let mut extension_counts = vec![0; new_indices.len()];
        list.iter().for_each(|ngram| extension_counts[context(ngram)] += 1);
        let mut next_free =
            group_ranges(&extension_counts).map(|group| group.start as u32).collect_vec();
        let mut sorted = vec![Ngram::default(); list.len()];
        let insert = |ngram: Ngram| {
            let new_index = next_free[context(&ngram)];
            next_free[context(&ngram)] += 1;
            sorted[new_index as usize] =
                Ngram { suffix: new_indices[ngram.suffix as usize], ..ngram };
            new_index
        };
        new_indices = list.into_iter().map(insert).collect();
        let own_backoffs = sorted.iter().map(|ngram| ngram.backoff).collect();
        Ok(NgramTable {
            extension_counts: scratch.column(extension_counts)?,
            context_backoffs: scratch.column(std::mem::replace(&mut backoffs, own_backoffs))?,
            suffixes: scratch.column(sorted.iter().map(|ngram| ngram.suffix).collect())?,
            words: scratch.column(sorted.iter().map(|ngram| ngram.word).collect())?,
            probabilities: scratch
                .column(sorted.iter().map(|ngram| ngram.probability).collect())?,
        })
    };
    lists.into_iter().map(group).collect()
}
