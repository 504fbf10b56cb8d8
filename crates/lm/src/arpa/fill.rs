//! Links the n-grams of an ARPA file to their contexts and suffixes, and supplies those that
//! pruning has removed.
//!
//! Orders arrive from the lowest up, so an n-gram that is missing when a longer one needs it is
//! missing for good. It gets the probability that backing off gives it, and no backoff of its own.

use std::mem::take;

use rustc_hash::FxHashMap;

use crate::LmWord;
use crate::ngram::Ngram;

/// N-grams are linked this many at a time and one step at a time, so that cache misses overlap.
const BATCH: usize = 1024;

pub(super) struct Filler {
    orders: Vec<Vec<Ngram>>,
    /// For each order, the index of the n-gram with a given context and last word.
    indexes: Vec<FxHashMap<(u32, LmWord), u32>>,
    /// N-grams of one order that are not linked yet, each with its line, and all their words.
    batch: Vec<(Ngram, usize)>,
    words: Vec<LmWord>,
    duplicate: Option<Duplicate>,
}

/// An n-gram that had been added before.
pub(super) struct Duplicate {
    pub line: usize,
    pub words: Vec<LmWord>,
}

impl Filler {
    pub fn new(unigrams: Vec<Ngram>, order: usize) -> Self {
        let mut orders = vec![unigrams];
        orders.resize(order, Vec::new());
        let indexes = vec![FxHashMap::default(); order];
        Self { orders, indexes, batch: Vec::new(), words: Vec::new(), duplicate: None }
    }

    /// Adds an n-gram of two or more words.
    pub fn add(&mut self, words: &[LmWord], probability: f32, backoff: f32, line: usize) {
        let (context, word) = (words[0].0, words[words.len() - 1]);
        self.batch.push((Ngram { context, suffix: 0, word, probability, backoff }, line));
        self.words.extend(words);
        if self.batch.len() == BATCH {
            self.link_batch();
        }
    }

    /// Must follow the last n-gram of each order. The error is the first duplicate.
    pub fn end_order(&mut self) -> Result<(), Duplicate> {
        self.link_batch();
        self.duplicate.take().map_or(Ok(()), Err)
    }

    fn link_batch(&mut self) {
        let (mut batch, words) = (take(&mut self.batch), take(&mut self.words));
        let Some(order) = words.len().checked_div(batch.len()) else { return };
        let level = order - 1;
        for at in 1..level {
            for ((ngram, _), words) in batch.iter_mut().zip(words.chunks(order)) {
                ngram.context = self.find_or_fill(at, ngram.context, words[at]);
            }
        }
        for (ngram, _) in &mut batch {
            ngram.suffix = self.orders[level - 1][ngram.context as usize].suffix;
        }
        for (ngram, _) in &mut batch {
            ngram.suffix = self.find_or_fill(level - 1, ngram.suffix, ngram.word);
        }
        for ((ngram, line), words) in batch.into_iter().zip(words.chunks(order)) {
            if self.push(level, ngram).is_some() {
                self.duplicate.get_or_insert_with(|| Duplicate { line, words: words.to_vec() });
            }
        }
    }

    /// The index of the n-gram that has `level` words in `context`, and then `word`.
    #[inline(always)]
    fn find_or_fill(&mut self, level: usize, context: u32, word: LmWord) -> u32 {
        if level == 0 {
            return word.0;
        }
        let found = self.indexes[level].get(&(context, word)).copied();
        found.unwrap_or_else(|| self.fill(level, context, word))
    }

    #[cold]
    fn fill(&mut self, level: usize, context: u32, word: LmWord) -> u32 {
        let prefix = self.orders[level - 1][context as usize];
        let suffix = self.find_or_fill(level - 1, prefix.suffix, word);
        let probability = prefix.backoff + self.orders[level - 1][suffix as usize].probability;
        self.push(level, Ngram { context, suffix, word, probability, backoff: 0.0 });
        self.orders[level].len() as u32 - 1
    }

    /// Returns the index of an earlier n-gram of the same words.
    fn push(&mut self, level: usize, ngram: Ngram) -> Option<u32> {
        let index = self.orders[level].len() as u32;
        self.orders[level].push(ngram);
        self.indexes[level].insert((ngram.context, ngram.word), index)
    }

    /// The number of n-grams of all orders.
    pub fn len(&self) -> usize {
        self.orders.iter().map(Vec::len).sum()
    }

    pub fn finish(self) -> Vec<Vec<Ngram>> {
        self.orders
    }
}
