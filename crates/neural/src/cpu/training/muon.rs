//! Muon's orthogonalization, by Newton-Schulz iteration in the kernels' number format.

use crate::cpu::kernels::context::Kernels;
use crate::cpu::kernels::instructions::with_simd;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::kernels::multiplication::Epilogue;
use crate::cpu::kernels::vectors::{add_multiple, dot, scale};
use crate::optimizers::{MIN_MOMENTUM_NORM, NEWTON_SCHULZ_COEFFICIENTS, NEWTON_SCHULZ_ITERATIONS};

/// Moves each singular value of `matrix` to about 1.
pub fn orthogonalize(kernels: &Kernels, mut matrix: Matrix) -> Matrix {
    // The Gram matrix is that of the shorter side.
    if matrix.row_count() < matrix.columns() {
        return kernels.transpose(&orthogonalize(kernels, kernels.transpose(&matrix)));
    }
    with_simd!(kernels.arch(), |simd| {
        let norm = dot(simd, matrix.values(), matrix.values()).sqrt();
        scale(simd, matrix.values_mut(), norm.max(MIN_MOMENTUM_NORM as f32).recip());
    });
    let [a, b, c] = NEWTON_SCHULZ_COEFFICIENTS.map(|coefficient| coefficient as f32);
    // With G = XᵀX, each iteration replaces X by X (aI + bG + cG²).
    for _ in 0..NEWTON_SCHULZ_ITERATIONS {
        let gram = kernels.gram(&matrix);
        let mut polynomial = kernels.gram(&gram);
        with_simd!(kernels.arch(), |simd| {
            scale(simd, polynomial.values_mut(), c);
            add_multiple(simd, polynomial.values_mut(), b, gram.values());
        });
        polynomial.rows_mut().enumerate().for_each(|(index, row)| row[index] += a);
        matrix = kernels.product(&matrix, &kernels.pack(&polynomial), Epilogue::default());
    }
    matrix
}
