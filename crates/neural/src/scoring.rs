//! Scoring given translations by forced decoding.

use std::iter::Sum;

use itertools::Itertools;

use crate::backend::{ForcedSubword, Pair};
use crate::shape::MAX_SUBWORDS;
use crate::translator::Translator;
use crate::vocabulary::{Id, Language};

/// The features that rescoring gives a candidate: its log probability given the source, and the reverse.
pub const NEURAL_SCORES: [&str; 2] = ["NmtTargetGivenSource", "NmtSourceGivenTarget"];
/// The names of [`Scores::details`], which a hybrid uses too.
pub const DETAILED_SCORES: [&str; 3] = ["NmtWholeWords", "NmtExpectedSubwords", "NmtObjection"];

/// A source and candidate translations of it, as subwords.
pub struct CandidateList {
    /// The source.
    pub source: Vec<Id>,
    /// The candidates.
    pub candidates: Vec<Vec<Id>>,
}

/// Sums over a translation's subwords and its end. A small model is poor at rare words, which
/// dominate its log probability, so the other sums give less weight to what the model is unsure of.
#[derive(Clone, Copy, Default)]
pub struct Scores {
    /// The sum of the log probabilities.
    pub log_probability: f32,
    /// The log probability of the words that are one subword.
    whole_words: f32,
    /// The sum of the probabilities.
    expected: f32,
    /// At each position, the subword's log probability minus that of the likeliest subword, times the
    /// probability of the likeliest. It is very negative where a confident model disagrees.
    objection: f32,
}

impl Scores {
    /// The values of [`DETAILED_SCORES`].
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

impl Translator {
    /// The scores of each pair's target given its source. Where a side is overlong, both
    /// are cut into the same number of equal segments.
    pub fn score(&self, pairs: &[Pair]) -> Vec<Scores> {
        let segment_count =
            |pair: &Pair| pair.source.len().max(pair.target.len()).div_ceil(MAX_SUBWORDS).max(1);
        let cut = pairs.iter().flat_map(|pair| {
            let count = segment_count(pair);
            (0..count).map(move |at| {
                let [source, target] = [pair.source, pair.target]
                    .map(|ids| &ids[at * ids.len() / count..(at + 1) * ids.len() / count]);
                Pair { source, target, ..*pair }
            })
        });
        let cut = cut.collect_vec();
        let forced = self.backend.force(&cut);
        let mut scores = cut.iter().zip(forced).map(|(pair, forced)| self.sum(pair.target, forced));
        pairs.iter().map(|pair| scores.by_ref().take(segment_count(pair)).sum()).collect()
    }

    /// The scores of each candidate of all `lists` given its source. `to` is the candidates' language.
    pub fn score_candidates(&self, lists: &[CandidateList], to: Language) -> Vec<Scores> {
        self.score(&pairs(lists, to).collect_vec())
    }

    /// For each candidate, the scores of its source given it. `from` is the sources' language.
    pub fn score_sources(&self, lists: &[CandidateList], from: Language) -> Vec<Scores> {
        let reversed = |Pair { source, target, tag }| Pair { source: target, target: source, tag };
        self.score(&pairs(lists, from).map(reversed).collect_vec())
    }

    fn sum(&self, target: &[Id], forced: Vec<ForcedSubword>) -> Scores {
        let starts = target.iter().map(|&id| self.model.vocabulary.starts_word(id));
        let is_whole = starts.chain([true, true]).tuple_windows().map(|(own, next)| own && next);
        let subwords =
            is_whole.zip(forced).map(|(is_whole, ForcedSubword { given, best })| Scores {
                log_probability: given,
                whole_words: if is_whole { given } else { 0.0 },
                expected: given.exp(),
                objection: (given - best) * best.exp(),
            });
        subwords.sum()
    }
}

fn pairs(lists: &[CandidateList], language: Language) -> impl Iterator<Item = Pair<'_>> {
    lists.iter().flat_map(move |CandidateList { source, candidates }| {
        candidates.iter().map(move |target| Pair { source, target, tag: language.tag() })
    })
}
