//! Scoring given translations by forced decoding.

use std::iter::Sum;

use itertools::Itertools;

use crate::batch::{Forced, MAX_SUBWORDS, Pair};
use crate::translator::Translator;
use crate::vocabulary::{Id, Language};

/// Sums over a translation's subwords, and its end. A small model is poor at rare words, which
/// swamp its log probability. The others tell a reranker what it thinks where it can be trusted.
#[derive(Clone, Copy, Default)]
pub struct Scores {
    pub log_probability: f32,
    /// The log probability of the words that are one subword.
    whole_words: f32,
    /// The probabilities.
    expected: f32,
    /// The log probability less that of the model's own choice, times that choice's probability.
    objection: f32,
}

impl Scores {
    /// The values of [`hiero_nbest::DETAILED_SCORES`].
    pub fn details(self) -> [f32; 3] {
        [self.whole_words, self.expected, self.objection]
    }
}

impl Sum for Scores {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            log_probability: sum.log_probability + part.log_probability,
            whole_words: sum.whole_words + part.whole_words,
            expected: sum.expected + part.expected,
            objection: sum.objection + part.objection,
        })
    }
}

impl Translator<'_> {
    /// The scores of each pair's target given its source. Where a side is overlong, both
    /// are cut into as many equal parts.
    pub fn score(&self, pairs: &[Pair]) -> Vec<Scores> {
        let parts =
            |pair: &Pair| pair.source.len().max(pair.target.len()).div_ceil(MAX_SUBWORDS).max(1);
        let cut = pairs.iter().flat_map(|pair| {
            let count = parts(pair);
            (0..count).map(move |at| {
                let [source, target] = [pair.source, pair.target]
                    .map(|ids| &ids[at * ids.len() / count..(at + 1) * ids.len() / count]);
                Pair { source, target, ..*pair }
            })
        });
        let cut = cut.collect_vec();
        let forced = match &self.native {
            Some(native) => native.force(&cut),
            None => self.batched.force(&cut),
        };
        let mut scores = cut.iter().zip(forced).map(|(pair, forced)| self.sum(pair.target, forced));
        pairs.iter().map(|pair| scores.by_ref().take(parts(pair)).sum()).collect()
    }

    /// For sources with their candidates, the scores of each candidate given its source,
    /// or the reverse. `to` is the language of what is predicted.
    pub fn score_lists(
        &self,
        lists: &[(Vec<Id>, Vec<Vec<Id>>)],
        to: Language,
        is_reversed: bool,
    ) -> Vec<Scores> {
        let pairs = lists.iter().flat_map(|(source, candidates)| {
            candidates.iter().map(move |candidate| {
                let (source, target) =
                    if is_reversed { (candidate, source) } else { (source, candidate) };
                Pair { source, target, tag: to.tag() }
            })
        });
        self.score(&pairs.collect_vec())
    }

    fn sum(&self, target: &[Id], forced: Vec<Forced>) -> Scores {
        let starts = target.iter().map(|&id| self.model.vocabulary.starts_word(id));
        let is_whole = starts.chain([true, true]).tuple_windows().map(|(own, next)| own && next);
        let subwords = is_whole.zip(forced).map(|(is_whole, Forced { given, best })| Scores {
            log_probability: given,
            whole_words: if is_whole { given } else { 0.0 },
            expected: given.exp(),
            objection: (given - best) * best.exp(),
        });
        subwords.sum()
    }
}
