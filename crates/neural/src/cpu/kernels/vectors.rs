//! SIMD arithmetic on slices. Every function is inlined, so that it is compiled for the instruction
//! set that its caller has dispatched to.

use std::f32::consts::LOG2_E;

use pulp::Simd;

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

/// Computes e^`power` for `power` ≤ 0, in a form that the compiler can vectorize.
///
/// It writes `power` as n ln 2 + r. Then 2ⁿ comes from putting n into a float's exponent bits, and
/// eʳ from a Taylor series.
#[inline(always)]
pub(crate) fn exp(power: f32) -> f32 {
    /// Adding this rounds a float to an integer, and leaves that integer plus the exponent bias in
    /// the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32 + 127.0;
    /// ln 2 as a sum of two terms (Cody and Waite). Small multiples of the first are exact in
    /// `f32`.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    // e⁻⁸⁷ is just above the smallest normal `f32`. For a much lower power, n would not fit in the
    // exponent bits.
    let power = if power < -87.0 { -87.0 } else { power };
    let rounded = power * LOG2_E + ROUNDER;
    let exponent = rounded - ROUNDER;
    let rest = power - exponent * LN_2[0] - exponent * LN_2[1];
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    terms.iter().fold(1.0 / 720.0, |sum, term| sum * rest + term)
        * f32::from_bits(rounded.to_bits() << 23)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_has_f32_precision_and_is_nearly_zero_below_its_range() {
        for power in (0..87_000).map(|step| step as f32 / -1000.0) {
            let ratio = f64::from(super::exp(power)) / f64::from(power).exp();
            assert!((ratio - 1.0).abs() < 4e-7, "{power}: {ratio}");
        }
        assert!(
            [-100.0, f32::NEG_INFINITY].map(super::exp).iter().all(|it| (0.0..2e-38).contains(it))
        );
    }
}
