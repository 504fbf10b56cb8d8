//! The log-softmax over the vocabulary, and the selection of its top k.
//!
//! Only the normalizer is computed in advance, since callers need few of the log probabilities.

use pulp::{Arch, Simd};

use super::instructions::with_simd;
use super::matrix::PANEL_COLUMNS;
use super::vectors::{exp, max, vectors, vectors_mut};

/// The distribution of the next subword at one target position.
pub struct Distribution<'a> {
    arch: Arch,
    logits: &'a mut [f32],
    /// The largest logit, which is subtracted from all so that `exp` cannot overflow.
    maximum: f32,
    /// log Σ exp(logit − `maximum`).
    log_normalizer: f32,
}

impl<'a> Distribution<'a> {
    /// `logits` is a matrix's padded row, whose first `size` values are the vocabulary's.
    pub(crate) fn new(arch: Arch, logits: &'a mut [f32], size: usize) -> Self {
        logits[size..].fill(f32::NEG_INFINITY);
        let (maximum, log_normalizer) = with_simd!(arch, |simd| normalizer(simd, logits));
        Self { arch, logits, maximum, log_normalizer }
    }

    /// The log probability of `id`.
    pub fn log_probability(&self, id: u32) -> f32 {
        self.logits[id as usize] - self.maximum - self.log_normalizer
    }

    /// The log probability of the most probable subword.
    pub fn best_log_probability(&self) -> f32 {
        -self.log_normalizer
    }

    /// The `count` most probable ids that are not `banned`, best first, with their log
    /// probabilities. If there are too few, the list is padded with entries of log probability −∞.
    pub fn top_k(self, count: usize, banned: &[u32]) -> Vec<(u32, f32)> {
        banned.iter().for_each(|&id| self.logits[id as usize] = f32::NEG_INFINITY);
        let mut best = with_simd!(self.arch, |simd| largest(simd, self.logits, count));
        best.iter_mut().for_each(|(_, logit)| *logit = *logit - self.maximum - self.log_normalizer);
        best
    }
}

/// With `logits` folded into rows of [`PANEL_COLUMNS`], the maximum of each column.
#[inline(always)]
fn column_maxima<S: Simd>(simd: S, logits: &[f32]) -> [f32; PANEL_COLUMNS] {
    let mut maxima = [f32::NEG_INFINITY; PANEL_COLUMNS];
    for row in logits.as_chunks::<PANEL_COLUMNS>().0 {
        for (maxima, &logits) in vectors_mut(simd, &mut maxima).iter_mut().zip(vectors(simd, row)) {
            *maxima = simd.max_f32s(*maxima, logits);
        }
    }
    maxima
}

/// The `maximum` and the `log_normalizer` of `logits`.
#[inline(always)]
fn normalizer<S: Simd>(simd: S, logits: &[f32]) -> (f32, f32) {
    let (maximum, mut sums) = (max(simd, &column_maxima(simd, logits)), simd.splat_f32s(0.0));
    for &logits in vectors(simd, logits) {
        sums = simd.add_f32s(sums, exp(simd, simd.sub_f32s(logits, simd.splat_f32s(maximum))));
    }
    (maximum, simd.reduce_sum_f32s(sums).ln())
}

/// Finds the `count` largest `logits`, and skips each run of [`PANEL_COLUMNS`] that cannot have one.
#[inline(always)]
fn largest<S: Simd>(simd: S, logits: &[f32], count: usize) -> Vec<(u32, f32)> {
    let (mut best, mut threshold) = (vec![(0, f32::NEG_INFINITY); count], f32::NEG_INFINITY);
    if count <= PANEL_COLUMNS {
        // At least `count` logits are as large as the `count`th largest of the columns' maxima.
        let mut maxima = column_maxima(simd, logits);
        threshold = maxima.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1.next_down();
    }
    for (row, first) in
        logits.as_chunks::<PANEL_COLUMNS>().0.iter().zip((0..).step_by(PANEL_COLUMNS))
    {
        if max(simd, row) <= threshold {
            continue;
        }
        for (&logit, id) in row.iter().zip(first..) {
            if logit > threshold {
                best.pop();
                best.insert(best.partition_point(|&(_, other)| other >= logit), (id, logit));
                threshold = threshold.max(best[count - 1].1);
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::super::context::Kernels;
    use super::*;

    #[test]
    fn top_k_equals_sorting_a_log_softmax() {
        let cases = [(3, 5), (64, 1), (1000, 9), (1000, 201)];
        for (kernels, (size, count)) in itertools::iproduct!(Kernels::all(), cases) {
            let logits: Vec<f32> = (0..size).map(|at| (at * at % 257) as f32 / 9.0).collect();
            let log_normalizer =
                logits.iter().map(|&logit| f64::from(logit).exp()).sum::<f64>().ln();
            let mut sorted: Vec<u32> = (0..size).filter(|&id| id != 2).collect();
            sorted.sort_by(|&a, &b| logits[b as usize].total_cmp(&logits[a as usize]));
            let mut row = kernels.matrix_of(&logits, logits.len());
            let found =
                Distribution::new(kernels.arch(), row.row_mut(0), logits.len()).top_k(count, &[2]);
            assert_eq!(found.len(), count);
            for (rank, (id, log_probability)) in found.into_iter().enumerate() {
                let Some(&expected) = sorted.get(rank) else {
                    assert_eq!(log_probability, f32::NEG_INFINITY);
                    continue;
                };
                assert_eq!(id, expected);
                let error = f64::from(logits[id as usize] - log_probability) - log_normalizer;
                assert!(error.abs() < 1e-5, "{error}");
            }
        }
    }
}
