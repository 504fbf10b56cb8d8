//! Links the n-grams of an ARPA file to their contexts and suffixes, and supplies those that
//! pruning has removed.
//!
//! Orders arrive from the lowest up, so an n-gram that is missing when a longer one needs it is
//! missing for good. It gets the probability that backing off gives it, and no backoff of its own.

use rustc_hash::FxHashMap;

use crate::LmWord;
use crate::ngram::Ngram;

pub(super) struct Filler {
    orders: Vec<Vec<Ngram>>,
    /// For each order, the index of the n-gram with a given context and last word.
    indexes: Vec<FxHashMap<(u32, LmWord), u32>>,
    /// The last context added, each word with the index of the prefix that it ends. In a sorted
    /// file most of it serves again.
    path: Vec<(LmWord, u32)>,
}

impl Filler {
    pub fn new(unigrams: Vec<Ngram>, order: usize) -> Self {
        let mut orders = vec![unigrams];
        orders.resize(order, Vec::new());
        Self { orders, indexes: vec![FxHashMap::default(); order], path: Vec::new() }
    }

    /// Adds an n-gram of two or more words, and says whether it is new.
    pub fn add(&mut self, words: &[LmWord], probability: f32, backoff: f32) -> bool {
        let level = words.len() - 1;
        let shared = self.path.iter().zip(&words[..level]).take_while(|(old, new)| old.0 == **new);
        self.path.truncate(shared.count());
        let mut context = self.path.last().map_or(0, |last| last.1);
        for &word in &words[self.path.len()..level] {
            context = self.find_or_fill(self.path.len(), context, word);
            self.path.push((word, context));
        }
        let before = self.orders[level].len();
        let index = self.find_or_fill(level, context, words[level]) as usize;
        let ngram = &mut self.orders[level][index];
        (ngram.probability, ngram.backoff) = (probability, backoff);
        index == before
    }

    /// The index of the n-gram that has `level` words in `context`, and then `word`.
    fn find_or_fill(&mut self, level: usize, context: u32, word: LmWord) -> u32 {
        if level == 0 {
            return word.0;
        }
        let next = self.orders[level].len() as u32;
        let index = *self.indexes[level].entry((context, word)).or_insert(next);
        if index == next {
            let prefix = self.orders[level - 1][context as usize];
            let suffix = self.find_or_fill(level - 1, prefix.suffix, word);
            let probability = prefix.backoff + self.orders[level - 1][suffix as usize].probability;
            self.orders[level].push(Ngram { context, suffix, word, probability, backoff: 0.0 });
        }
        index
    }

    /// The number of n-grams of all orders.
    pub fn len(&self) -> usize {
        self.orders.iter().map(Vec::len).sum()
    }

    pub fn finish(self) -> Vec<Vec<Ngram>> {
        self.orders
    }
}
