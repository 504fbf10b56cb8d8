//! The features of one list's candidates, as numbers.

use ndarray::{Array2, ArrayView1};

/// A row for each candidate. The columns are the list's own: the dense ones, then the sparse.
pub struct FeatureRows {
    /// The score that ranking starts from.
    pub base: Vec<f32>,
    /// The values of the dense columns.
    pub dense: Array2<f32>,
    /// Each row's sparse columns with their values, one row after another.
    pub sparse: Vec<(u32, f32)>,
    /// Where each row begins in `sparse`, and where the last ends.
    pub bounds: Vec<u32>,
}

impl FeatureRows {
    fn sparse_rows(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        self.bounds.windows(2).map(|row| &self.sparse[row[0] as usize..row[1] as usize])
    }

    /// Each candidate's base score plus its features times `weights`, one for each column.
    pub fn scores(&self, weights: &[f32]) -> Vec<f32> {
        let dense = self.dense.dot(&ArrayView1::from(&weights[..self.dense.ncols()]));
        let sparse = self.sparse_rows().map(|row| {
            row.iter().map(|&(column, value)| weights[column as usize] * value).sum::<f32>()
        });
        sparse
            .zip(&dense)
            .zip(&self.base)
            .map(|((sparse, dense), base)| base + dense + sparse)
            .collect()
    }

    /// The sum of the rows, each times its coefficient, over this many `columns`.
    pub(crate) fn combination(&self, coefficients: &[f32], columns: usize) -> Vec<f32> {
        let mut sum = vec![0.0; columns];
        for ((dense, sparse), &coefficient) in
            self.dense.rows().into_iter().zip(self.sparse_rows()).zip(coefficients)
        {
            sum.iter_mut()
                .zip(dense.as_slice().unwrap_or_default())
                .for_each(|(sum, value)| *sum += coefficient * value);
            sparse.iter().for_each(|&(column, value)| sum[column as usize] += coefficient * value);
        }
        sum
    }
}

/// The candidates from the highest score down, equals in their own order.
pub fn ranking(scores: &[f32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

/// The first candidate with the highest score.
pub fn best(scores: &[f32]) -> usize {
    (0..scores.len()).fold(0, |best, at| if scores[at] > scores[best] { at } else { best })
}

/// One score for each candidate, from the scores that each voter gives them. A voter votes for its
/// best. More votes give a higher score, and among equal votes a higher mean over the voters does.
pub fn vote(voters: &[Vec<f32>]) -> Vec<f32> {
    let count = voters.first().map_or(0, Vec::len);
    let mean = |at| voters.iter().map(|scores| scores[at]).sum::<f32>() / voters.len() as f32;
    let mut means: Vec<f32> = (0..count).map(mean).collect();
    if voters.len() > 1 && count > 0 {
        let lowest = means.iter().copied().fold(f32::INFINITY, f32::min);
        let one_vote = means[best(&means)] - lowest + 1.0;
        voters.iter().for_each(|scores| means[best(scores)] += one_vote);
    }
    means
}
