//! The cosine and the contrastive alignment losses, in `f32`.
//!
//! Each takes the pooled encodings of a batch's sources and of its targets. It returns the loss,
//! summed over the pairs, and the gradient of `weight` times that for both sides.

use itertools::Itertools;

use crate::cpu::kernels::context::Kernels;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::kernels::multiplication::Epilogue;
use crate::recipe::Objective;

/// Rows that were divided by their Euclidean lengths.
pub struct UnitRows {
    pub rows: Matrix,
    lengths: Vec<f32>,
}

fn dot(first: &[f32], second: &[f32]) -> f32 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

impl UnitRows {
    pub fn new(mut rows: Matrix) -> Self {
        let lengths = rows.rows().map(|row| dot(row, row).sqrt().max(1e-8)).collect_vec();
        for (row, length) in rows.rows_mut().zip(&lengths) {
            row.iter_mut().for_each(|value| *value /= length);
        }
        Self { rows, lengths }
    }

    /// Turns `factor` times the `gradient` of the unit rows into that of the rows as they were.
    pub fn backward(&self, mut gradient: Matrix, factor: f32) -> Matrix {
        for ((gradient, unit), length) in
            gradient.rows_mut().zip(self.rows.rows()).zip(&self.lengths)
        {
            let along = dot(gradient, unit);
            for (gradient, unit) in gradient.iter_mut().zip(unit) {
                *gradient = (*gradient - along * unit) * (factor / length);
            }
        }
        gradient
    }
}

/// One minus the cosine similarity of each pair.
pub fn cosine(kernels: &Kernels, sides: [Matrix; 2], weight: f32) -> (f64, [Matrix; 2]) {
    let [sources, targets] = sides.map(UnitRows::new);
    let pairs = sources.rows.rows().zip(targets.rows.rows());
    let loss = pairs.map(|(source, target)| f64::from(1.0 - dot(source, target))).sum();
    let gradient = |own: &UnitRows, other: &UnitRows| {
        own.backward(kernels.copy_rows(&other.rows, 0..other.lengths.len()), -weight)
    };
    (loss, [gradient(&sources, &targets), gradient(&targets, &sources)])
}

/// The mean of two cross-entropies: of finding each source's target in the batch, and each target's
/// source.
pub fn contrastive(kernels: &Kernels, sides: [Matrix; 2], weight: f32) -> (f64, [Matrix; 2]) {
    let (kernels, [sources, targets]) = (kernels.in_f32(), sides.map(UnitRows::new));
    let product = |left: &Matrix, right: &Matrix| {
        kernels.product(left, &kernels.pack(right), Epilogue::default())
    };
    let sharpness = Objective::CONTRASTIVE_TEMPERATURE.recip() as f32;
    let count = sources.lengths.len();

    // No similarity exceeds 1, so exp cannot overflow.
    let mut scores = product(&sources.rows, &kernels.transpose(&targets.rows));
    let (mut row_sums, mut column_sums) = (vec![0.0; count], vec![0.0; count]);
    for (row, row_sum) in scores.rows_mut().zip(&mut row_sums) {
        for (score, column_sum) in row.iter_mut().zip(&mut column_sums) {
            *score = (sharpness * (*score - 1.0)).exp();
            (*row_sum, *column_sum) = (*row_sum + *score, *column_sum + *score);
        }
    }
    // The scores become the gradient of the similarities: the two probabilities' mean, less 1 for
    // the true pair.
    let mut loss = 0.0;
    for (pair, (row, row_sum)) in scores.rows_mut().zip(row_sums).enumerate() {
        loss -= f64::from((row[pair] / row_sum).ln() + (row[pair] / column_sums[pair]).ln()) / 2.0;
        for (score, column_sum) in row.iter_mut().zip(&column_sums) {
            *score = (*score / row_sum + *score / column_sum) / 2.0;
        }
        row[pair] -= 1.0;
    }
    let of_sources = sources.backward(product(&scores, &targets.rows), weight * sharpness);
    let of_targets =
        targets.backward(product(&kernels.transpose(&scores), &sources.rows), weight * sharpness);
    (loss, [of_sources, of_targets])
}
