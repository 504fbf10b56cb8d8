//! Scoring given translations by forced decoding.

use std::iter::Sum;

use itertools::{Itertools, izip};
use tch::Tensor;

use crate::backend::download;
use crate::batch::{Batch, MAX_SUBWORDS, Pair, encoder_input, map_batches, runs};
use crate::transformer::Decoded;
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
    /// Forced decoding of `pairs`. Equal sources in a row are encoded once.
    pub fn force(&self, pairs: &[Pair]) -> (Decoded, Batch) {
        let (backend, place) = (self.model.backend, self.network.shape.tag);
        let sources =
            pairs.iter().map(|pair| (pair.source, pair.tag)).dedup_with_count().collect_vec();
        let encoded = self.network.encode(&encoder_input(
            sources.iter().map(|source| source.1),
            place,
            backend,
        ));
        let rows = sources
            .iter()
            .zip(0i64..)
            .flat_map(|(source, row)| std::iter::repeat_n(row, source.0))
            .collect_vec();
        let batch = Batch::new(pairs, place, backend);
        (self.network.force(&encoded.select(&backend.upload(&rows)), &batch), batch)
    }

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
        // By the source's length, which keeps the candidates of one source together.
        let cut = cut.collect_vec();
        let mut scores = map_batches(
            &cut,
            |pair| pair.source.len() + 1,
            usize::MAX,
            |sorted| {
                let runs = runs(sorted.iter().map(Pair::tokens), self.budget() / 2);
                runs.into_iter().flat_map(|run| self.score_batch(&sorted[run])).collect()
            },
        )
        .into_iter();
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

    fn score_batch(&self, pairs: &[Pair]) -> Vec<Scores> {
        let (decoded, batch) = self.force(pairs);
        let all = self.network.predict(&decoded.states);
        let columns = [all.gather(1, &batch.expected.unsqueeze(1), false), all.amax([1], true)];
        let mut rows = download::<f32>(&Tensor::cat(&columns, 1)).into_iter().tuples();
        let score = |pair: &Pair| {
            let starts = pair.target.iter().map(|&id| self.model.vocabulary.starts_word(id));
            let is_whole =
                starts.chain([true, true]).tuple_windows().map(|(own, next)| own && next);
            let subwords = izip!(is_whole, rows.by_ref()).map(|(is_whole, (given, best))| Scores {
                log_probability: given,
                whole_words: if is_whole { given } else { 0.0 },
                expected: given.exp(),
                objection: (given - best) * best.exp(),
            });
            subwords.sum()
        };
        pairs.iter().map(score).collect()
    }
}
