//! *Links* each n-gram of an ARPA file: finds its context (all words but the last) and its suffix
//! (all but the first), and fills in those that pruning has removed. KenLM calls such missing
//! n-grams *blanks*.
//!
//! For example, a file may list "a b c" without "b c". Then "b c" is added with the probability
//! that backing off gives it, backoff("b") + p("c") in logs, and with no backoff weight. So no
//! score changes. Orders arrive from the lowest up, so a blank cannot turn up later in the file.
//!
//! A *level* is an order minus one, which is the length of the context.

use std::mem::take;

use rustc_hash::FxHashMap;

use crate::LmWord;
use crate::ngram::Ngram;

/// N-grams are linked in batches, with each lookup done for the whole batch before the next, so
/// that their cache misses overlap.
const BATCH_SIZE: usize = 1024;

/// Collects the n-grams of a file into one list for each order.
pub(super) struct NgramLinker {
    orders: Vec<Vec<Ngram>>,
    /// For each order, the index of each n-gram in its list.
    indexes: Vec<FxHashMap<NgramKey, u32>>,
    /// The pending n-grams, which all have the same order.
    batch: Vec<PendingNgram>,
    /// The words of the pending n-grams, concatenated.
    words: Vec<LmWord>,
    duplicate: Option<Duplicate>,
}

/// Identifies an n-gram within its order, by the index of its context and its last word.
#[derive(Clone, PartialEq, Eq, Hash)]
struct NgramKey {
    context: u32,
    word: LmWord,
}

/// An n-gram whose context and suffix have not been found yet.
struct PendingNgram {
    ngram: Ngram,
    line: usize,
}

/// An n-gram that the file lists twice, with the line of the repeat.
pub(super) struct Duplicate {
    pub line: usize,
    pub words: Vec<LmWord>,
}

impl NgramLinker {
    pub fn new(unigrams: Vec<Ngram>, order: usize) -> Self {
        let mut orders = vec![unigrams];
        orders.resize(order, Vec::new());
        let indexes = vec![FxHashMap::default(); order];
        Self { orders, indexes, batch: Vec::new(), words: Vec::new(), duplicate: None }
    }

    /// Adds an n-gram of two or more words.
    pub fn add(&mut self, words: &[LmWord], probability: f32, backoff: f32, line: usize) {
        // The context starts as the first word alone. `link_batch` extends it word by word.
        let (context, word) = (words[0].0, words[words.len() - 1]);
        let ngram = Ngram { context, suffix: 0, word, probability, backoff };
        self.batch.push(PendingNgram { ngram, line });
        self.words.extend(words);
        if self.batch.len() == BATCH_SIZE {
            self.link_batch();
        }
    }

    /// Links the pending n-grams. It must be called after the last n-gram of each order, and fails
    /// with that order's first duplicate.
    pub fn end_order(&mut self) -> Result<(), Duplicate> {
        self.link_batch();
        self.duplicate.take().map_or(Ok(()), Err)
    }

    fn link_batch(&mut self) {
        let (mut batch, words) = (take(&mut self.batch), take(&mut self.words));
        let Some(order) = words.len().checked_div(batch.len()) else { return };
        let level = order - 1;
        for at in 1..level {
            for (PendingNgram { ngram, .. }, words) in batch.iter_mut().zip(words.chunks(order)) {
                ngram.context = self.find_or_fill(at, ngram.context, words[at]);
            }
        }
        // The suffix of "a b c" is the suffix of its context "a b", extended by "c".
        for PendingNgram { ngram, .. } in &mut batch {
            ngram.suffix = self.orders[level - 1][ngram.context as usize].suffix;
        }
        for PendingNgram { ngram, .. } in &mut batch {
            ngram.suffix = self.find_or_fill(level - 1, ngram.suffix, ngram.word);
        }
        for (PendingNgram { ngram, line }, words) in batch.into_iter().zip(words.chunks(order)) {
            if self.push(level, ngram).is_some() {
                self.duplicate.get_or_insert_with(|| Duplicate { line, words: words.to_vec() });
            }
        }
    }

    /// Returns the index of the n-gram that extends `context`, which has `level` words, by `word`.
    /// It adds the n-gram if it is a blank.
    #[inline(always)]
    fn find_or_fill(&mut self, level: usize, context: u32, word: LmWord) -> u32 {
        if level == 0 {
            return word.0;
        }
        let found = self.indexes[level].get(&NgramKey { context, word }).copied();
        found.unwrap_or_else(|| self.fill_blank(level, context, word))
    }

    #[cold]
    fn fill_blank(&mut self, level: usize, context: u32, word: LmWord) -> u32 {
        let context_ngram = self.orders[level - 1][context as usize];
        let suffix = self.find_or_fill(level - 1, context_ngram.suffix, word);
        let probability =
            context_ngram.backoff + self.orders[level - 1][suffix as usize].probability;
        self.push(level, Ngram { context, suffix, word, probability, backoff: 0.0 });
        self.orders[level].len() as u32 - 1
    }

    /// Appends `ngram`. If it is a duplicate, this returns the index of the earlier copy.
    fn push(&mut self, level: usize, ngram: Ngram) -> Option<u32> {
        let index = self.orders[level].len() as u32;
        self.orders[level].push(ngram);
        self.indexes[level].insert(NgramKey { context: ngram.context, word: ngram.word }, index)
    }

    /// The number of n-grams of all orders.
    pub fn len(&self) -> usize {
        self.orders.iter().map(Vec::len).sum()
    }

    pub fn finish(self) -> Vec<Vec<Ngram>> {
        self.orders
    }
}
