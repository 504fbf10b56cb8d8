//! The reranker's training data: N-best lists whose candidates have been scored against references.

use hiero_learn::{ApproximatedBleu, Example};
use hiero_metrics::{Criterion, Preprocessing, Statistics, TuningMetric, Wer};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::features::extraction::ListFeatures;
use crate::features::id::FeatureId;
use crate::training::settings::Learner;

/// The passes of the greedy search for the oracle.
const ORACLE_PASSES: usize = 3;

/// A list's features, with each candidate's metric statistics and word errors.
pub struct ScoredList {
    features: ListFeatures,
    statistics: Vec<Statistics>,
    word_errors: Vec<f32>,
}

impl ListFeatures {
    /// Scores the candidates, whose detokenized forms are `texts`, against `references`, as `learner`
    /// needs.
    pub fn score_against(
        self,
        criterion: Criterion,
        learner: Learner,
        references: &[impl AsRef<str>],
        texts: &[String],
    ) -> ScoredList {
        // Watanabe et al. (2006) update only towards candidates with no higher WER. Under chrF that
        // condition is dropped, since it would exclude what chrF is meant to reward: words that are
        // nearly right.
        let word_errors =
            if learner == Learner::Perceptron && criterion.metric == TuningMetric::Bleu {
                let Preprocessing { tokenization, lowercase } = criterion.preprocessing;
                let wer = Wer { tokenization, lowercase }
                    .references(references.iter().map(AsRef::as_ref));
                texts.iter().map(|text| wer.statistics(text).edits as f32).collect()
            } else {
                vec![0.0; texts.len()]
            };
        let references = criterion.references(references);
        let statistics = texts.iter().map(|text| references.statistics(text)).collect();
        ScoredList { features: self, statistics, word_errors }
    }
}

/// Scored lists that share one numbering of features. They are grouped into *sets*, such as a dev
/// set and held-out training text, and the metric is computed on each set separately.
#[derive(Default)]
pub struct TrainingLists {
    /// Each feature, at the index of its weight, with the number of lists in which it varies.
    pub(super) features: IndexMap<FeatureId, u32, FxBuildHasher>,
    /// The names that the lists came with, by those indices.
    pub(super) names: FxHashMap<usize, String>,
    pub(super) sets: Vec<Vec<Example>>,
}

impl TrainingLists {
    /// Adds `lists` to the set with the index `set`.
    pub fn add(&mut self, set: usize, lists: impl IntoIterator<Item = ScoredList>) {
        self.sets.resize_with(self.sets.len().max(set + 1), Vec::new);
        for ScoredList { features, statistics, word_errors } in lists {
            let ListFeatures { ids, names, matrix: features } = features;
            let index = |id| {
                let entry = self.features.entry(id);
                let index = entry.index() as u32;
                *entry.or_default() += 1;
                index
            };
            let weight_indices: Vec<_> = ids.into_iter().map(index).collect();
            for (name, &index) in names.into_iter().zip(&weight_indices) {
                self.names.entry(index as usize).or_insert(name);
            }
            self.sets[set].push(Example { features, weight_indices, statistics, word_errors });
        }
    }

    /// Whether there are no lists.
    pub fn is_empty(&self) -> bool {
        self.examples().next().is_none()
    }

    pub(super) fn examples(&self) -> impl Iterator<Item = &Example> {
        self.sets.iter().flatten()
    }
}

/// The summed statistics of each list's first candidate: the result without reranking.
pub(super) fn baseline_statistics(examples: &[Example]) -> Statistics {
    examples.iter().map(|example| example.statistics[0]).sum()
}

/// The score of the best choice of one candidate from each list. It is a lower bound, since the
/// search is greedy and changes one sentence at a time.
pub(super) fn oracle_score(examples: &[Example]) -> f64 {
    let mut document =
        ApproximatedBleu::new(examples.iter().map(|example| example.statistics[0]).collect());
    let mut score = 0.0;
    for (sentence, example) in (0..ORACLE_PASSES).flat_map(|_| examples.iter().enumerate()) {
        let candidates = example.statistics.iter();
        let scored =
            candidates.map(|&candidate| (document.score_with(sentence, candidate), candidate));
        if let Some((best_score, best)) = scored.max_by(|(a, _), (b, _)| a.total_cmp(b)) {
            document.set_one_best(sentence, best);
            score = best_score;
        }
    }
    score
}
