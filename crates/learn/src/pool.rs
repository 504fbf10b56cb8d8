//! One sentence's candidates, merged over the iterations of tuning.

use std::hash::BuildHasher;

use hiero_metrics::{Statistics, TuningMetric};
use hiero_nbest::Candidate;
use ndarray::{Array1, Array2, ArrayView1};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::statistics::{dimensions, vector};

/// The distinct candidates seen for one sentence.
pub struct CandidatePool {
    /// A row for each candidate: its features, then the metric's sufficient statistics for it, such
    /// as BLEU's n-gram counts.
    pub(crate) rows: Array2<f32>,
    pub(crate) metric: TuningMetric,
    /// The hash of the text and features of each candidate in `rows`.
    seen: FxHashSet<u64>,
}

impl CandidatePool {
    /// An empty pool for candidates with this many features, which are scored by `metric`.
    pub fn new(features: usize, metric: TuningMetric) -> Self {
        Self {
            rows: Array2::zeros((0, features + dimensions(metric))),
            metric,
            seen: FxHashSet::default(),
        }
    }

    /// Adds the candidates whose text or features are new, and returns how many there were.
    /// `statistics` compares a candidate with the references.
    pub fn merge(
        &mut self,
        candidates: &[Candidate],
        statistics: impl Fn(&Candidate) -> Statistics,
    ) -> usize {
        let before = self.rows.nrows();
        for candidate in candidates {
            let bits: Vec<u32> = candidate.features.iter().map(|value| value.to_bits()).collect();
            if self.seen.insert(FxBuildHasher.hash_one((&candidate.text, bits))) {
                let statistics = vector(self.metric, &statistics(candidate));
                let row: Array1<f32> =
                    candidate.features.iter().copied().chain(statistics).collect();
                self.rows
                    .push_row(row.view())
                    .expect("candidates have the pool's number of features");
            }
        }
        self.rows.nrows() - before
    }

    /// The vector of one candidate's statistics.
    pub(crate) fn statistics(&self, candidate: usize) -> ArrayView1<'_, f32> {
        self.rows.slice(ndarray::s![candidate, self.rows.ncols() - dimensions(self.metric)..])
    }

    /// The dot product of each candidate's features and `weights`.
    pub(crate) fn model_scores(&self, weights: ArrayView1<f32>) -> Array1<f32> {
        self.rows.slice(ndarray::s![.., ..weights.len()]).dot(&weights)
    }
}
