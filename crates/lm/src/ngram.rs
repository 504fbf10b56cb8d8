//! The forms in which estimation and the ARPA reader hand a model to the compiler.
//!
//! A model is one list of n-grams per order, and a unigram's index is its word. An n-gram without
//! its first word, and without its last, is always in the list of the order below. Below the
//! unigrams there is one empty n-gram.

use hiero_io::Result;
use hiero_io::scratch::{Column, Scratch};
use itertools::Itertools;

use crate::LmWord;
use crate::pieces::spans;

/// The log10 probability that ARPA files give to what cannot happen, such as predicting `<s>`.
pub(crate) const IMPOSSIBLE: f32 = -99.0;

/// The n-grams of one order, grouped by context, with log10 weights.
pub(crate) struct Order {
    /// For each n-gram of the order below, how many of these it is the context of.
    pub groups: Column<u32>,
    /// For each of those too, its backoff.
    pub backoffs: Column<f32>,
    pub suffixes: Column<u32>,
    pub words: Column<LmWord>,
    pub probabilities: Column<f32>,
}

/// An n-gram in a list that has no particular order.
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

/// Groups each of the `lists` by context.
pub(crate) fn grouped(lists: Vec<Vec<Ngram>>, scratch: &Scratch) -> Result<Vec<Order>> {
    // Of the order below: where each n-gram has gone, and the backoffs in their new order.
    let (mut moved, mut backoffs) = (vec![0], vec![0.0]);
    let group = |list: Vec<Ngram>| {
        let context = |ngram: &Ngram| moved[ngram.context as usize] as usize;
        let mut groups = vec![0; moved.len()];
        list.iter().for_each(|ngram| groups[context(ngram)] += 1);
        let mut free = spans(&groups).map(|span| span.start as u32).collect_vec();
        let mut sorted = vec![Ngram::default(); list.len()];
        let place = |ngram: Ngram| {
            let place = free[context(&ngram)];
            free[context(&ngram)] += 1;
            sorted[place as usize] = Ngram { suffix: moved[ngram.suffix as usize], ..ngram };
            place
        };
        moved = list.into_iter().map(place).collect();
        let own_backoffs = sorted.iter().map(|ngram| ngram.backoff).collect();
        Ok(Order {
            groups: scratch.column(groups)?,
            backoffs: scratch.column(std::mem::replace(&mut backoffs, own_backoffs))?,
            suffixes: scratch.column(sorted.iter().map(|ngram| ngram.suffix).collect())?,
            words: scratch.column(sorted.iter().map(|ngram| ngram.word).collect())?,
            probabilities: scratch
                .column(sorted.iter().map(|ngram| ngram.probability).collect())?,
        })
    };
    lists.into_iter().map(group).collect()
}
