//! The feature vectors of one N-best list, as a matrix with a row for each candidate.

use ndarray::{Array2, ArrayView1};

/// A non-zero value in a sparse row.
#[derive(Clone, Copy)]
pub struct SparseEntry {
    /// The column. Sparse columns are numbered after the dense ones.
    pub column: u32,
    /// The feature's value.
    pub value: f32,
}

/// The vector φ(c) of each candidate c. Columns are numbered within the list: first the dense
/// features, then the sparse ones, which are stored as compressed sparse rows (CSR).
///
/// With `row_starts = [0, 0, 2, 3]`, candidate 0 has no sparse feature, candidate 1 has
/// `sparse[0..2]`, and candidate 2 has `sparse[2..3]`.
pub struct FeatureMatrix {
    /// Each candidate's score under weights of 0. It gives the list's original order.
    pub base_scores: Vec<f32>,
    /// The values of the dense columns.
    pub dense: Array2<f32>,
    /// The sparse entries of all rows, one row after another.
    pub sparse: Vec<SparseEntry>,
    /// Where each row begins in `sparse`, followed by where the last row ends.
    pub row_starts: Vec<u32>,
}

impl FeatureMatrix {
    fn sparse_rows(&self) -> impl Iterator<Item = &[SparseEntry]> {
        let bounds = self.row_starts.array_windows();
        bounds.map(|&[start, end]| &self.sparse[start as usize..end as usize])
    }

    /// Each candidate's base score plus the dot product of its features and `weights`, which has
    /// one weight for each column.
    pub fn scores(&self, weights: &[f32]) -> Vec<f32> {
        let dense = self.dense.dot(&ArrayView1::from(&weights[..self.dense.ncols()]));
        let sparse = self.sparse_rows().map(|row| {
            row.iter().map(|entry| weights[entry.column as usize] * entry.value).sum::<f32>()
        });
        sparse
            .zip(&dense)
            .zip(&self.base_scores)
            .map(|((sparse, dense), base)| base + dense + sparse)
            .collect()
    }

    /// The sum of the rows, each times its coefficient. `columns` counts the dense and the sparse.
    pub(crate) fn weighted_row_sum(&self, coefficients: &[f32], columns: usize) -> Vec<f32> {
        let mut sum = vec![0.0; columns];
        for ((dense, sparse), &coefficient) in
            self.dense.rows().into_iter().zip(self.sparse_rows()).zip(coefficients)
        {
            sum.iter_mut()
                .zip(dense.as_slice().unwrap_or_default())
                .for_each(|(sum, value)| *sum += coefficient * value);
            sparse.iter().for_each(|entry| sum[entry.column as usize] += coefficient * entry.value);
        }
        sum
    }
}
