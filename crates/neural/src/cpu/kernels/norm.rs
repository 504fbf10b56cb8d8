//! The end of every sublayer, LayerNorm(x + Dropout(Sublayer(x))), and its gradient.

use pulp::Simd;

use super::context::Kernels;
use super::dropout::Mask;
use super::instructions::with_simd;
use super::matrix::Matrix;
use super::pool::Buffer;
use super::vectors::{dot, vectors, vectors_mut};

/// Layer normalization's ε, the same as in the libtorch back end.
const EPSILON: f32 = 1e-5;
/// Each stage of the work runs over this many rows, so that the latencies of their sums overlap.
const GROUP_ROWS: usize = 8;

/// What the gradient needs of the forward pass.
pub struct Normalized {
    /// The rows with mean 0 and variance 1, before the gain and the bias.
    values: Matrix,
    inverse_deviations: Buffer,
    mask: Option<Mask>,
}

/// The gradients of what went into [`Kernels::add_and_norm`].
pub struct NormGradients {
    pub residual: Matrix,
    pub sublayer_output: Matrix,
    pub gain: Matrix,
    pub bias: Matrix,
}

impl Kernels {
    /// `gain` and `bias` are padded rows.
    pub(crate) fn add_and_norm(
        &self,
        residual: &Matrix,
        sublayer_output: Matrix,
        mask: Option<Mask>,
        gain: &[f32],
        bias: &[f32],
    ) -> (Matrix, Normalized) {
        let rows = residual.row_count();
        let mut normalized =
            Normalized { values: sublayer_output, inverse_deviations: self.buffer(rows), mask };
        let mut result = self.matrix(rows, residual.columns());
        with_simd!(self.arch(), |simd| for first in (0..rows).step_by(GROUP_ROWS) {
            let group = first..rows.min(first + GROUP_ROWS);
            for row in group.clone() {
                normalized.add_and_center(simd, row, residual.row(row));
            }
            for row in group.clone() {
                let values = normalized.values.row(row);
                let variance = dot(simd, values, values) / residual.columns() as f32;
                normalized.inverse_deviations[row] = (variance + EPSILON).sqrt().recip();
            }
            for row in group {
                normalized.scale(simd, row, gain, bias, result.row_mut(row));
            }
        });
        (result, normalized)
    }

    /// `gradient` is that of the result of [`Self::add_and_norm`].
    pub(crate) fn add_and_norm_backward(
        &self,
        Normalized { values, inverse_deviations, mask }: Normalized,
        gain: &[f32],
        gradient: Matrix,
    ) -> NormGradients {
        let (rows, columns) = (values.row_count(), values.columns());
        // The two large gradients overwrite the matrices that they are computed from.
        let mut all = NormGradients {
            residual: gradient,
            sublayer_output: values,
            gain: self.zeros(1, columns),
            bias: self.zeros(1, columns),
        };
        with_simd!(self.arch(), |simd| for first in (0..rows).step_by(GROUP_ROWS) {
            let group = first..rows.min(first + GROUP_ROWS);
            let mut means = [GradientMeans::default(); GROUP_ROWS];
            for (row, means) in group.clone().zip(&mut means) {
                *means = all.through_gain(simd, row, gain);
            }
            for (row, means) in group.zip(means) {
                all.through_normalization(simd, row, means, inverse_deviations[row], mask);
            }
        });
        all
    }
}

impl Normalized {
    #[inline(always)]
    fn add_and_center<S: Simd>(&mut self, simd: S, row: usize, residual: &[f32]) {
        let (columns, start) = (self.values.columns(), row * self.values.stride());
        let (values, mut sums) = (self.values.row_mut(row), simd.splat_f32s(0.0));
        for (at, (value, &residual)) in
            vectors_mut(simd, values).iter_mut().zip(vectors(simd, residual)).enumerate()
        {
            if let Some(mask) = self.mask {
                *value = mask.apply(simd, start + at * S::F32_LANES, *value);
            }
            *value = simd.add_f32s(*value, residual);
            sums = simd.add_f32s(sums, *value);
        }
        let mean = simd.splat_f32s(simd.reduce_sum_f32s(sums) / columns as f32);
        for value in vectors_mut(simd, values) {
            *value = simd.sub_f32s(*value, mean);
        }
        clear_padding(values, columns);
    }

    #[inline(always)]
    fn scale<S: Simd>(
        &mut self,
        simd: S,
        row: usize,
        gain: &[f32],
        bias: &[f32],
        result: &mut [f32],
    ) {
        let inverse_deviation = simd.splat_f32s(self.inverse_deviations[row]);
        let values = vectors_mut(simd, self.values.row_mut(row));
        let (gain, bias, result) =
            (vectors(simd, gain), vectors(simd, bias), vectors_mut(simd, result));
        for (((value, &gain), &bias), result) in values.iter_mut().zip(gain).zip(bias).zip(result) {
            *value = simd.mul_f32s(*value, inverse_deviation);
            *result = simd.mul_add_e_f32s(*value, gain, bias);
        }
    }
}

/// Means over one row of the normalized values' gradient.
#[derive(Clone, Copy, Default)]
struct GradientMeans {
    plain: f32,
    /// The mean of each gradient times its normalized value.
    weighted: f32,
}

impl NormGradients {
    /// Turns a row of `residual` into the gradient of the normalized values, which are still in
    /// `sublayer_output`. Adds the row's terms to the gradients of the gain and the bias.
    #[inline(always)]
    fn through_gain<S: Simd>(&mut self, simd: S, row: usize, gain: &[f32]) -> GradientMeans {
        let columns = self.residual.columns() as f32;
        let gradients = vectors_mut(simd, self.residual.row_mut(row));
        let count = gradients.len();
        let (values, gain) =
            (&vectors(simd, self.sublayer_output.row(row))[..count], &vectors(simd, gain)[..count]);
        let gain_gradient = &mut vectors_mut(simd, self.gain.values_mut())[..count];
        let bias_gradient = &mut vectors_mut(simd, self.bias.values_mut())[..count];
        let (mut plain, mut weighted) = (simd.splat_f32s(0.0), simd.splat_f32s(0.0));
        for (at, gradient) in gradients.iter_mut().enumerate() {
            gain_gradient[at] = simd.mul_add_e_f32s(*gradient, values[at], gain_gradient[at]);
            bias_gradient[at] = simd.add_f32s(*gradient, bias_gradient[at]);
            *gradient = simd.mul_f32s(*gradient, gain[at]);
            plain = simd.add_f32s(plain, *gradient);
            weighted = simd.mul_add_e_f32s(*gradient, values[at], weighted);
        }
        GradientMeans {
            plain: simd.reduce_sum_f32s(plain) / columns,
            weighted: simd.reduce_sum_f32s(weighted) / columns,
        }
    }

    #[inline(always)]
    fn through_normalization<S: Simd>(
        &mut self,
        simd: S,
        row: usize,
        means: GradientMeans,
        inverse_deviation: f32,
        mask: Option<Mask>,
    ) {
        let (columns, start) = (self.residual.columns(), row * self.residual.stride());
        let (gradients, values) = (self.residual.row_mut(row), self.sublayer_output.row_mut(row));
        let both = vectors_mut(simd, gradients).iter_mut().zip(vectors_mut(simd, values));
        for (at, (gradient, value)) in both.enumerate() {
            let projection = simd.mul_add_e_f32s(
                *value,
                simd.splat_f32s(means.weighted),
                simd.splat_f32s(means.plain),
            );
            *gradient = simd
                .mul_f32s(simd.sub_f32s(*gradient, projection), simd.splat_f32s(inverse_deviation));
            *value = match mask {
                Some(mask) => mask.apply(simd, start + at * S::F32_LANES, *gradient),
                None => *gradient,
            };
        }
        clear_padding(gradients, columns);
        clear_padding(values, columns);
    }
}

#[inline(always)]
fn clear_padding(row: &mut [f32], columns: usize) {
    if columns < row.len() {
        row[columns..].fill(0.0);
    }
}
