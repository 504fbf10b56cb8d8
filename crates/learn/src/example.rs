//! A reranker's training example.

use hiero_metrics::Statistics;

use crate::feature_matrix::FeatureMatrix;

/// One sentence's N-best list: its candidates' features, and how they compare with the references.
pub struct Example {
    /// The candidates' features, in columns that are numbered within this list.
    pub features: FeatureMatrix,
    /// For each column of `features`, its index in the weight vector that all examples share.
    pub weight_indices: Vec<u32>,
    /// Each candidate's sufficient statistics for the metric.
    pub statistics: Vec<Statistics>,
    /// Each candidate's word edit distance. Within a list, it orders the candidates as WER does.
    pub word_errors: Vec<f32>,
}

impl Example {
    /// The candidates' scores under the shared weight vector.
    pub fn scores(&self, weights: &[f32]) -> Vec<f32> {
        let column_weights = self.weight_indices.iter().map(|&index| weights[index as usize]);
        self.features.scores(&column_weights.collect::<Vec<_>>())
    }

    /// The sum of the candidates' feature vectors, each times its coefficient, as indices into the
    /// shared weight vector with their values. The dense features come first.
    pub(crate) fn weighted_sum(&self, coefficients: &[f32]) -> impl Iterator<Item = (usize, f32)> {
        let sum = self.features.weighted_row_sum(coefficients, self.weight_indices.len());
        self.weight_indices.iter().map(|&index| index as usize).zip(sum)
    }
}
