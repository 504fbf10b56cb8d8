//! SIMD arithmetic on slices. Every function is inlined, so that it is compiled for the instruction
//! set that its caller has dispatched to.

use std::f32::consts::{LN_2, LOG2_E};

use pulp::Simd;

/// The vectors of a slice whose length is a multiple of the lanes, such as a matrix's padded row.
#[inline(always)]
pub(crate) fn vectors<S: Simd>(_: S, row: &[f32]) -> &[S::f32s] {
    S::as_simd_f32s(row).0
}

#[inline(always)]
pub(crate) fn vectors_mut<S: Simd>(_: S, row: &mut [f32]) -> &mut [S::f32s] {
    S::as_mut_simd_f32s(row).0
}

#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, first: &[f32], second: &[f32]) -> f32 {
    let ((first, first_rest), (second, second_rest)) =
        (S::as_simd_f32s(first), S::as_simd_f32s(second));
    let mut sums = simd.splat_f32s(0.0);
    for (&a, &b) in first.iter().zip(second) {
        sums = simd.mul_add_e_f32s(a, b, sums);
    }
    let rest = first_rest.iter().zip(second_rest).map(|(a, b)| a * b);
    simd.reduce_sum_f32s(sums) + rest.sum::<f32>()
}

#[inline(always)]
pub(crate) fn sum<S: Simd>(simd: S, row: &[f32]) -> f32 {
    let (vectors, rest) = S::as_simd_f32s(row);
    let mut sums = simd.splat_f32s(0.0);
    for &vector in vectors {
        sums = simd.add_f32s(sums, vector);
    }
    simd.reduce_sum_f32s(sums) + rest.iter().sum::<f32>()
}

#[inline(always)]
pub(crate) fn max<S: Simd>(simd: S, row: &[f32]) -> f32 {
    let (vectors, rest) = S::as_simd_f32s(row);
    let mut maximum = simd.splat_f32s(f32::NEG_INFINITY);
    for &vector in vectors {
        maximum = simd.max_f32s(maximum, vector);
    }
    rest.iter().copied().fold(simd.reduce_max_f32s(maximum), f32::max)
}

/// Adds `factor` times `row` to `sums`.
#[inline(always)]
pub(crate) fn add_multiple<S: Simd>(simd: S, sums: &mut [f32], factor: f32, row: &[f32]) {
    let ((sums, sums_rest), (row, row_rest)) = (S::as_mut_simd_f32s(sums), S::as_simd_f32s(row));
    for (sum, &vector) in sums.iter_mut().zip(row) {
        *sum = simd.mul_add_e_f32s(simd.splat_f32s(factor), vector, *sum);
    }
    sums_rest.iter_mut().zip(row_rest).for_each(|(sum, value)| *sum += factor * value);
}

/// Multiplies `row` by `factor`.
#[inline(always)]
pub(crate) fn scale<S: Simd>(simd: S, row: &mut [f32], factor: f32) {
    let (vectors, rest) = S::as_mut_simd_f32s(row);
    for vector in vectors {
        *vector = simd.mul_f32s(*vector, simd.splat_f32s(factor));
    }
    rest.iter_mut().for_each(|value| *value *= factor);
}

/// The numbers 0, 1, 2 and so on, one in each lane.
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(_: S) -> S::u32s {
    S::as_simd_u32s(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]).0[0]
}

/// Computes e^`power` for `power` ≤ 0. It never goes below e⁻⁵⁰, so that products of its results
/// are not subnormal, which would be very slow.
///
/// It writes the result as 2ⁿ × 2ʳ for an integer n. The first comes from putting n into a float's
/// exponent bits, and the second from a Taylor series.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, power: S::f32s) -> S::f32s {
    /// Adding this rounds a float to an integer, and leaves that integer plus the exponent bias in
    /// the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32 + 127.0;
    const TAYLOR_COEFFICIENTS: [f32; 7] = {
        let (mut terms, mut degree) = ([1.0; 7], 1);
        while degree < terms.len() {
            terms[degree] = terms[degree - 1] * LN_2 / degree as f32;
            degree += 1;
        }
        terms
    };
    let power = simd.max_f32s(simd.splat_f32s(-50.0), power);
    let rounded = simd.mul_add_e_f32s(power, simd.splat_f32s(LOG2_E), simd.splat_f32s(ROUNDER));
    let minus_n = simd.sub_f32s(simd.splat_f32s(ROUNDER), rounded);
    let rest = simd.mul_add_e_f32s(power, simd.splat_f32s(LOG2_E), minus_n);
    let mut series = simd.splat_f32s(TAYLOR_COEFFICIENTS[6]);
    for degree in (0..6).rev() {
        series = simd.mul_add_e_f32s(series, rest, simd.splat_f32s(TAYLOR_COEFFICIENTS[degree]));
    }
    let exponent = simd.wrapping_dyn_shl_u32s(bytemuck::cast(rounded), simd.splat_u32s(23));
    simd.mul_f32s(series, bytemuck::cast(exponent))
}

/// Replaces each value of `row`, which is whole vectors, by e^(value − `maximum`). Returns their
/// sum.
#[inline(always)]
pub(crate) fn exponentiate<S: Simd>(simd: S, row: &mut [f32], maximum: f32) -> f32 {
    let mut sums = simd.splat_f32s(0.0);
    for vector in vectors_mut(simd, row) {
        *vector = exp(simd, simd.sub_f32s(*vector, simd.splat_f32s(maximum)));
        sums = simd.add_f32s(sums, *vector);
    }
    simd.reduce_sum_f32s(sums)
}

#[cfg(test)]
mod tests {
    use super::super::instructions::{InstructionSet, with_simd};

    #[test]
    fn exp_has_f32_precision_and_is_nearly_zero_below_its_range() {
        for set in InstructionSet::all() {
            let powers: Vec<f32> = (0..48_000).map(|step| step as f32 / -1000.0).collect();
            let (mut found, mut low) = (powers.clone(), [-100.0, f32::NEG_INFINITY].repeat(8));
            with_simd!(set.arch(), |simd| super::exponentiate(simd, &mut found, 0.0));
            with_simd!(set.arch(), |simd| super::exponentiate(simd, &mut low, 0.0));
            for (power, found) in powers.into_iter().map(f64::from).zip(found) {
                // A power has an error of its own, of up to 2⁻²⁴ times its size.
                let tolerance = 4e-7 + power.abs() * 8e-8;
                assert!((f64::from(found) / power.exp() - 1.0).abs() < tolerance, "{set}: {power}");
            }
            assert!(low.iter().all(|it| (0.0..2e-22).contains(it)));
        }
    }
}
