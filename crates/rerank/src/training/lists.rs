//! The reranker's training data: N-best lists whose candidates have been scored against references.

use hiero_corpus::Vocabulary;
use hiero_learn::{ApproximatedBleu, Example};
use hiero_metrics::{Criterion, Preprocessing, Statistics, TuningMetric, Wer};

use crate::features::extraction::ListFeatures;

/// The passes of the greedy search for the oracle.
const ORACLE_PASSES: usize = 3;

/// A list's features, with each candidate's metric statistics and word errors.
pub struct ScoredList {
    features: ListFeatures,
    statistics: Vec<Statistics>,
    word_errors: Vec<f32>,
}

impl ListFeatures {
    /// Scores the candidates, whose detokenized forms are `texts`, against `references`.
    pub fn score_against(
        self,
        criterion: Criterion,
        references: &[impl AsRef<str>],
        texts: &[String],
    ) -> ScoredList {
        // Watanabe et al. (2006) update only towards candidates with no higher WER. Under chrF that
        // condition is dropped, since it would exclude what chrF is meant to reward: words that are
        // nearly right.
        let word_errors = if criterion.metric == TuningMetric::Bleu {
            let Preprocessing { tokenization, lowercase } = criterion.preprocessing;
            let wer =
                Wer { tokenization, lowercase }.references(references.iter().map(AsRef::as_ref));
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
    /// A feature's id is the index of its weight.
    pub(super) feature_names: Vocabulary,
    pub(super) sets: Vec<Vec<Example>>,
}

impl TrainingLists {
    /// Adds `lists` to the set with the index `set`.
    pub fn add(&mut self, set: usize, lists: impl IntoIterator<Item = ScoredList>) {
        self.sets.resize_with(self.sets.len().max(set + 1), Vec::new);
        for ScoredList { features, statistics, word_errors } in lists {
            let ListFeatures { names, matrix: features } = features;
            let weight_indices =
                names.iter().map(|name| self.feature_names.intern(name).0).collect();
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
