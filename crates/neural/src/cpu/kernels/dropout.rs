//! Dropout masks that are never stored. Each value's fate is a hash of its index and of the mask's
//! key, so the backward pass computes the mask again.

use pulp::Simd;
use rand::Rng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::context::Kernels;
use super::instructions::with_simd;
use super::matrix::Matrix;
use super::vectors::{lane_numbers, vectors_mut};

/// A source of masks.
pub struct Dropout {
    pub rate: f64,
    pub random: Xoshiro256PlusPlus,
}

impl Dropout {
    /// A new mask, unless the rate is 0.
    pub fn draw(&mut self) -> Option<Mask> {
        (self.rate > 0.0).then(|| Mask {
            key: self.random.random(),
            threshold: (self.rate * f64::from(u32::MAX)) as u32,
            scale: (1.0 - self.rate).recip() as f32,
        })
    }
}

/// Drops some values of a matrix, and scales the others so that the mean is kept.
#[derive(Clone, Copy)]
pub struct Mask {
    key: [u32; 2],
    /// A value is dropped if its hash is less than this.
    threshold: u32,
    scale: f32,
}

impl Mask {
    /// Masks `values`, whose first lane is at `index` in its matrix.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(self, simd: S, index: usize, values: S::f32s) -> S::f32s {
        let mut hash = simd.add_u32s(lane_numbers(simd), simd.splat_u32s(index as u32));
        // Two rounds of a multiplication and a shift, each with a part of the key.
        for (key, multiplier) in self.key.into_iter().zip([0x9e37_79b1, 0x85eb_ca6b]) {
            hash = simd
                .mul_u32s(simd.xor_u32s(hash, simd.splat_u32s(key)), simd.splat_u32s(multiplier));
            hash = simd.xor_u32s(hash, simd.wrapping_dyn_shr_u32s(hash, simd.splat_u32s(15)));
        }
        let is_dropped = simd.less_than_u32s(hash, simd.splat_u32s(self.threshold));
        simd.select_f32s(
            is_dropped,
            simd.splat_f32s(0.0),
            simd.mul_f32s(values, simd.splat_f32s(self.scale)),
        )
    }

    #[inline(always)]
    fn apply_to_all<S: Simd>(self, simd: S, values: &mut [f32]) {
        for (at, values) in vectors_mut(simd, values).iter_mut().enumerate() {
            *values = self.apply(simd, at * S::F32_LANES, *values);
        }
    }
}

impl Kernels {
    pub(crate) fn apply_dropout(&self, mask: Option<Mask>, matrix: &mut Matrix) {
        if let Some(mask) = mask {
            with_simd!(self.arch(), |simd| mask.apply_to_all(simd, matrix.values_mut()));
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn masks_have_their_rate_keep_the_mean_and_are_independent_of_each_other_and_of_neighbours() {
        let masked = |kernels: Kernels| {
            let mut dropout = Dropout { rate: 0.25, random: Xoshiro256PlusPlus::seed_from_u64(1) };
            [(); 2].map(|()| {
                let mut ones = kernels.matrix_of(&vec![1.0; 256 * 800], 256);
                kernels.apply_dropout(dropout.draw(), &mut ones);
                ones.values().to_vec()
            })
        };
        let [first, second] = Kernels::all().map(masked).all_equal_value().ok().unwrap();
        // The mean product of independent masks is 1, and the tolerance is five standard deviations.
        let assert_independent = |other: &[f32]| {
            let sum: f64 = first.iter().zip(other).map(|(a, b)| f64::from(a * b)).sum();
            assert!((sum / other.len() as f64 - 1.0).abs() < 0.013, "{sum}");
        };
        assert_independent(&vec![1.0; first.len()]);
        assert_independent(&second);
        [1, 2, 3, 16, 128, 256, 512].into_iter().for_each(|lag| assert_independent(&first[lag..]));
        let dropped = first.iter().filter(|&&value| value == 0.0).count();
        assert!((dropped as f64 / first.len() as f64 - 0.25).abs() < 0.005);
    }
}
