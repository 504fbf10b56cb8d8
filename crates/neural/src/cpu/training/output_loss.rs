//! The output layer and the losses on its predictions: label-smoothed cross-entropy, and the
//! consistency loss.
//!
//! Logits, losses and gradients are computed for a block of positions at a time, and each row of
//! logits turns into its gradient in place.

use pulp::Simd;

use super::gradient::{Term, Terms};
use crate::cpu::kernels::instructions::with_simd;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::kernels::multiplication::Epilogue;
use crate::cpu::kernels::vectors::{add_multiple, dot, exponentiate, vectors, vectors_mut};
use crate::cpu::network::Network;
use crate::learner::StepSums;
use crate::vocabulary::SubwordId;

/// The most positions in a block.
const BLOCK_ROWS: usize = 256;

/// The weights of the two losses.
#[derive(Clone, Copy)]
pub struct OutputLoss {
    pub label_smoothing: f32,
    pub consistency: f32,
    /// The weight of one token: one over the number in the step.
    pub token_weight: f32,
}

impl OutputLoss {
    /// `passes` has the decoder's states when the encoder read the sources and, for the consistency
    /// loss, when it read the targets. Returns the losses, and the gradient of each of `passes`.
    pub fn run(
        self,
        network: &Network,
        passes: &[Matrix],
        labels: &[SubwordId],
        terms: &mut Terms,
    ) -> (StepSums, Vec<Matrix>) {
        let (kernels, embedding) = (network.kernels(), network.architecture.embedding);
        let mut gradients: Vec<_> =
            passes.iter().map(|_| kernels.matrix(labels.len(), network.width())).collect();
        let (mut sums, block_rows) =
            (StepSums::default(), labels.len().div_ceil(labels.len().div_ceil(BLOCK_ROWS)));
        for (first, labels) in (0..).step_by(block_rows).zip(labels.chunks(block_rows)) {
            let states: Vec<_> = passes
                .iter()
                .map(|all| kernels.copy_rows(all, first..first + labels.len()))
                .collect();
            let mut logits: Vec<_> = states.iter().map(|states| network.logits(states)).collect();
            let mut scratch = kernels.buffer(logits[0].stride());
            sums += with_simd!(kernels.arch(), |simd| self.block(
                simd,
                &mut logits,
                labels,
                &mut scratch
            ));
            for ((states, logits), all) in states.iter().zip(&logits).zip(&mut gradients) {
                let (output_gradient, input) =
                    (kernels.pack_tightly(logits), kernels.pack_tightly(states));
                terms.push(
                    embedding,
                    Term::Product { output_gradient: output_gradient.into(), input: input.into() },
                );
                let gradient = kernels.product(
                    logits,
                    network.weights.for_backward(embedding),
                    Epilogue::default(),
                );
                all.starting_at_mut(first, 0)[..gradient.values().len()]
                    .copy_from_slice(gradient.values());
            }
        }
        (sums, gradients)
    }

    /// Turns each of `logits` into its gradient.
    #[inline(always)]
    fn block<S: Simd>(
        self,
        simd: S,
        logits: &mut [Matrix],
        labels: &[SubwordId],
        differences: &mut [f32],
    ) -> StepSums {
        let (size, mut sums) = (logits[0].columns(), StepSums::default());
        let (from_source, from_target) = logits.split_first_mut().expect("there is a first pass");
        let spread = self.label_smoothing / size as f32;
        for (index, (row, &label)) in from_source.rows_mut().zip(labels).enumerate() {
            let mut other = from_target.first_mut().map(|logits| logits.row_mut(index));
            if let Some(other) = &other {
                differences.copy_from_slice(row);
                add_multiple(simd, differences, -1.0, other);
            }
            let label_logit = row[label as usize];
            let softmax = Softmax::in_place(simd, row, size);
            // Smoothing by ε adds ε × (the label's logit − the mean logit) to the plain loss.
            let smoothing = self.label_smoothing * (label_logit - softmax.mean_logit);
            sums.cross_entropy += f64::from(softmax.log_normalizer - label_logit + smoothing);
            if let Some(other) = &mut other {
                sums.consistency +=
                    f64::from(self.with_consistency(simd, row, &softmax, other, differences, size));
            } else {
                let factor = simd.splat_f32s(self.token_weight * softmax.inverse_sum);
                for values in vectors_mut(simd, row) {
                    *values = simd.mul_add_e_f32s(
                        *values,
                        factor,
                        simd.splat_f32s(-self.token_weight * spread),
                    );
                }
            }
            row[label as usize] -= self.token_weight * (1.0 - self.label_smoothing);
            row[size..].fill(0.0);
        }
        sums
    }

    /// Turns both rows into their gradients, but for the label's term, and returns KL(p ‖ q). `row`
    /// has been through `softmax` and gives p. `other` has the logits of q, and `differences` those
    /// of p less those of q.
    #[inline(always)]
    fn with_consistency<S: Simd>(
        self,
        simd: S,
        row: &mut [f32],
        softmax: &Softmax,
        other: &mut [f32],
        differences: &[f32],
        size: usize,
    ) -> f32 {
        let other_softmax = Softmax::in_place(simd, other, size);
        let mean_difference = dot(simd, row, differences) * softmax.inverse_sum;
        let weight = simd.splat_f32s(self.token_weight * self.consistency);
        let spread = simd.splat_f32s(-self.token_weight * self.label_smoothing / size as f32);
        let both = vectors_mut(simd, row).iter_mut().zip(vectors_mut(simd, other));
        for ((own, other), &difference) in both.zip(vectors(simd, differences)) {
            let p = simd.mul_f32s(*own, simd.splat_f32s(softmax.inverse_sum));
            let q = simd.mul_f32s(*other, simd.splat_f32s(other_softmax.inverse_sum));
            // The divergence's gradients are p × (difference − its mean under p), and q − p.
            let excess = simd.sub_f32s(difference, simd.splat_f32s(mean_difference));
            let factor = simd.mul_add_e_f32s(excess, weight, simd.splat_f32s(self.token_weight));
            *own = simd.mul_add_e_f32s(p, factor, spread);
            *other = simd.mul_f32s(simd.sub_f32s(q, p), weight);
        }
        other[size..].fill(0.0);
        mean_difference - (softmax.log_normalizer - other_softmax.log_normalizer)
    }
}

/// The statistics of one row of logits.
struct Softmax {
    mean_logit: f32,
    /// log Σ exp(logit).
    log_normalizer: f32,
    /// The factor that turns the exponentiated row into probabilities.
    inverse_sum: f32,
}

impl Softmax {
    /// Exponentiates a padded `row` of `size` logits, less their maximum.
    #[inline(always)]
    fn in_place<S: Simd>(simd: S, row: &mut [f32], size: usize) -> Self {
        // For the maximum, the padding repeats a logit.
        let (first, padding) = (row[0], (row.len() - size) as f32);
        row[size..].fill(first);
        // Two vectors at a time hide the latency of the additions.
        let (mut sums, mut maxima) = ([simd.splat_f32s(0.0); 2], [simd.splat_f32s(first); 2]);
        for pair in vectors(simd, row).as_chunks::<2>().0 {
            for half in 0..2 {
                sums[half] = simd.add_f32s(sums[half], pair[half]);
                maxima[half] = simd.max_f32s(maxima[half], pair[half]);
            }
        }
        let total = simd.reduce_sum_f32s(simd.add_f32s(sums[0], sums[1])) - padding * first;
        let maximum = simd.reduce_max_f32s(simd.max_f32s(maxima[0], maxima[1]));
        row[size..].fill(f32::NEG_INFINITY);
        let sum = exponentiate(simd, row, maximum);
        Self {
            mean_logit: total / size as f32,
            log_normalizer: maximum + sum.ln(),
            inverse_sum: sum.recip(),
        }
    }
}
