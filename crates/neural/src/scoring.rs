//! Scores given translations by forced decoding, for rescoring N-best lists and for the dev loss.

use std::iter::Sum;

use itertools::Itertools;

use crate::backend::{ForcedSubword, SentencePair};
use crate::shape::MAX_SUBWORDS;
use crate::translator::Translator;
use crate::vocabulary::{Language, SubwordId};

/// The names of the features that rescoring adds: log P(candidate | source) and log P(source |
/// candidate).
pub const NEURAL_SCORES: [&str; 2] = ["NmtTargetGivenSource", "NmtSourceGivenTarget"];
/// The feature names of [`Scores::details`]. A hybrid, which joins a statistical system and a
/// Transformer, uses them beside [`NEURAL_SCORES`].
pub const DETAILED_SCORES: [&str; 3] = ["NmtWholeWords", "NmtExpectedSubwords", "NmtObjection"];

/// A source and candidate translations of it, as subwords.
pub struct CandidateList {
    /// The source.
    pub source: Vec<SubwordId>,
    /// The candidates.
    pub candidates: Vec<Vec<SubwordId>>,
}

/// The scores of one translation, each a sum over its subwords and EOS.
///
/// A small model predicts rare words poorly, and they dominate its log probability. The other three
/// scores give less weight to the positions where the model is unsure.
#[derive(Clone, Copy, Default)]
pub struct Scores {
    /// The sum of the log probabilities.
    pub log_probability: f32,
    /// The sum of the log probabilities of EOS and of the words that are a single subword.
    whole_word_log_probability: f32,
    /// The sum of the probabilities, which is the expected number of correctly predicted subwords.
    expected_subwords: f32,
    /// The sum of p(best) × (log p(subword) − log p(best)), where *best* is the most probable
    /// subword at each position. It is very negative where a confident model prefers another
    /// subword.
    objection: f32,
}

impl Scores {
    /// The values of [`DETAILED_SCORES`].
    pub fn details(self) -> [f32; 3] {
        [self.whole_word_log_probability, self.expected_subwords, self.objection]
    }
}

impl Sum for Scores {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), |sum, term| Self {
            log_probability: sum.log_probability + term.log_probability,
            whole_word_log_probability: sum.whole_word_log_probability
                + term.whole_word_log_probability,
            expected_subwords: sum.expected_subwords + term.expected_subwords,
            objection: sum.objection + term.objection,
        })
    }
}

impl Translator {
    /// Scores each pair's target given its source. If a side has over [`MAX_SUBWORDS`] subwords,
    /// both sides are split evenly into the same number of segments, whose scores are summed.
    pub fn score(&self, pairs: &[SentencePair]) -> Vec<Scores> {
        let segment_count = |pair: &SentencePair| {
            pair.source.len().max(pair.target.len()).div_ceil(MAX_SUBWORDS).max(1)
        };
        let segments = pairs.iter().flat_map(|pair| {
            let count = segment_count(pair);
            (0..count).map(move |at| {
                let [source, target] = [pair.source, pair.target]
                    .map(|ids| &ids[at * ids.len() / count..(at + 1) * ids.len() / count]);
                SentencePair { source, target, ..*pair }
            })
        });
        let segments = segments.collect_vec();
        let forced = self.backend.force_decode(&segments);
        let mut scores = segments
            .iter()
            .zip(forced)
            .map(|(pair, forced)| self.sum_over_subwords(pair.target, forced));
        pairs.iter().map(|pair| scores.by_ref().take(segment_count(pair)).sum()).collect()
    }

    /// The scores of each candidate of all `lists` given its source. `to` is the candidates'
    /// language.
    pub fn score_candidates(&self, lists: &[CandidateList], to: Language) -> Vec<Scores> {
        self.score(&pairs(lists, to).collect_vec())
    }

    /// For each candidate, the scores of the source given that candidate. `from` is the sources'
    /// language.
    pub fn score_sources(&self, lists: &[CandidateList], from: Language) -> Vec<Scores> {
        let reversed = |SentencePair { source, target, tag }| SentencePair {
            source: target,
            target: source,
            tag,
        };
        self.score(&pairs(lists, from).map(reversed).collect_vec())
    }

    fn sum_over_subwords(&self, target: &[SubwordId], forced: Vec<ForcedSubword>) -> Scores {
        let starts = target.iter().map(|&id| self.model.vocabulary.starts_word(id));
        // A subword is a whole word if it and its successor both start a word. EOS counts as a
        // whole word.
        let is_whole = starts.chain([true, true]).tuple_windows().map(|(own, next)| own && next);
        let subwords = is_whole.zip(forced).map(
            |(is_whole, ForcedSubword { log_probability, best_log_probability })| Scores {
                log_probability,
                whole_word_log_probability: if is_whole { log_probability } else { 0.0 },
                expected_subwords: log_probability.exp(),
                objection: (log_probability - best_log_probability) * best_log_probability.exp(),
            },
        );
        subwords.sum()
    }
}

fn pairs(lists: &[CandidateList], language: Language) -> impl Iterator<Item = SentencePair<'_>> {
    lists.iter().flat_map(move |CandidateList { source, candidates }| {
        candidates.iter().map(move |target| SentencePair { source, target, tag: language.tag() })
    })
}
