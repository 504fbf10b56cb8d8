//! A linear layer, `x Wᵀ + b`, whose weights are packed once for the processor's widest SIMD
//! instructions.
//!
//! The result is computed in *tiles* that fit in registers. The weights for the columns of one tile
//! are stored contiguously, as a *panel*.

use pulp::{Arch, Simd, WithSimd};

/// A tile has `TILE_ROWS` rows of `TILE_VECTORS` SIMD vectors. With its operands, it fills AVX2's
/// sixteen registers.
const TILE_ROWS: usize = 6;
const TILE_VECTORS: usize = 2;
/// The number of input rows that are multiplied together. They stay in the cache while all the
/// panels are read.
pub(crate) const BLOCK_ROWS: usize = 8 * TILE_ROWS;
/// The panels are aligned to this, so that no vector straddles two cache lines.
const CACHE_LINE_BYTES: usize = 64;

pub(crate) struct Linear {
    arch: Arch,
    inputs: usize,
    outputs: usize,
    /// The panels, beginning at index `start`. Each has a row of biases, and then a row of weights
    /// for each input. The last panel is padded with zeros.
    ///
    /// With tiles 2 wide, 2 inputs and 3 outputs, the layout is `b0 b1 w00 w10 w01 w11` and then
    /// `b2 0 w20 0 w21 0`, where `wij` leads to output i from input j.
    panels: Vec<f32>,
    start: usize,
}

/// Finds the number of `f32` lanes in a SIMD vector.
struct Lanes;

impl WithSimd for Lanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::F32_LANES
    }
}

impl Linear {
    /// Packs `weights`, a row-major matrix of shape `[outputs, inputs]`. There is one bias for each
    /// output.
    pub fn new(arch: Arch, weights: &[f32], biases: &[f32]) -> Self {
        let (inputs, outputs) = (weights.len() / biases.len(), biases.len());
        let width = TILE_VECTORS * arch.dispatch(Lanes);
        let size = outputs.next_multiple_of(width) * (inputs + 1);
        let mut panels = vec![0.0; size + CACHE_LINE_BYTES / size_of::<f32>()];
        // The number of floats before the first cache line boundary.
        let start = panels.as_ptr().addr().wrapping_neg() % CACHE_LINE_BYTES / size_of::<f32>();
        for (output, (row, bias)) in weights.chunks(inputs).zip(biases).enumerate() {
            let first = start + output / width * width * (inputs + 1) + output % width;
            let column = panels[first..].iter_mut().step_by(width);
            column.zip([bias].into_iter().chain(row)).for_each(|(cell, value)| *cell = *value);
        }
        Self { arch, inputs, outputs, panels, start }
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// Returns a row of outputs for each row of `states`.
    pub fn apply(&self, states: &[f32]) -> Vec<f32> {
        let mut products = Vec::new();
        self.apply_into(states, &mut products);
        products
    }

    /// Like [`Self::apply`], but writes into a buffer that the caller reuses.
    pub fn apply_into(&self, states: &[f32], products: &mut Vec<f32>) {
        products.resize(states.len() / self.inputs * self.outputs, 0.0);
        let blocks = states
            .chunks(BLOCK_ROWS * self.inputs)
            .zip(products.chunks_mut(BLOCK_ROWS * self.outputs));
        for (states, products) in blocks {
            self.arch.dispatch(MatmulKernel { linear: self, states, products });
        }
    }
}

/// Multiplies one block of rows by all the panels.
struct MatmulKernel<'a> {
    linear: &'a Linear,
    states: &'a [f32],
    products: &'a mut [f32],
}

impl WithSimd for MatmulKernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Linear { inputs, outputs, ref panels, start, .. } = *self.linear;
        let (width, count) = (TILE_VECTORS * S::F32_LANES, self.states.len() / inputs);
        let panels = S::as_simd_f32s(&panels[start..]).0.as_chunks::<TILE_VECTORS>().0;
        for (panel, column) in panels.chunks(inputs + 1).zip((0..outputs).step_by(width)) {
            for first in (0..count).step_by(TILE_ROWS) {
                // If too few rows are left for a tile, the last one is repeated and the extra
                // results are ignored.
                let row = |at: usize| &self.states[(first + at).min(count - 1) * inputs..];
                let sums = tile(simd, panel, std::array::from_fn(row));
                let rows = self.products[first * outputs..].chunks_mut(outputs);
                for (sums, row) in sums.iter().zip(rows) {
                    let sums: &[f32] = bytemuck::cast_slice(sums);
                    match row.get_mut(column..column + width) {
                        Some(cells) => cells.copy_from_slice(sums),
                        None => row[column..].copy_from_slice(&sums[..outputs - column]),
                    }
                }
            }
        }
    }
}

/// Computes one tile: the product of `rows` and `panel`, plus the panel's biases.
#[inline(always)]
fn tile<S: Simd>(
    simd: S,
    panel: &[[S::f32s; TILE_VECTORS]],
    rows: [&[f32]; TILE_ROWS],
) -> [[S::f32s; TILE_VECTORS]; TILE_ROWS] {
    let (mut sums, weights) = ([panel[0]; TILE_ROWS], &panel[1..]);
    let rows: [_; TILE_ROWS] = std::array::from_fn(|row| &rows[row][..weights.len()]);
    for (input, weights) in weights.iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            let value = simd.splat_f32s(row[input]);
            for (sum, &weight) in sums.iter_mut().zip(weights) {
                *sum = simd.mul_add_e_f32s(value, weight, *sum);
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_of_any_size_equal_the_plain_sums_with_any_instructions() {
        let mut arches = vec![Arch::Scalar, Arch::new()];
        #[cfg(target_arch = "x86_64")]
        arches.extend(pulp::x86::V3::try_new().map(Arch::V3));
        // The values are small integers, so their sums are exact in any order.
        let values = |count: usize| (0..count).map(|at| (at * at % 11) as f32 - 5.0).collect();
        for (rows, inputs, outputs) in [(0, 3, 2), (1, 1, 1), (5, 7, 33), (6, 16, 32), (101, 9, 70)]
        {
            let [states, weights, biases]: [Vec<f32>; 3] =
                [rows * inputs, outputs * inputs, outputs].map(values);
            let mut expected = Vec::new();
            for state in states.chunks(inputs) {
                for (row, bias) in weights.chunks(inputs).zip(&biases) {
                    expected.push(bias + row.iter().zip(state).map(|(a, b)| a * b).sum::<f32>());
                }
            }
            for &arch in &arches {
                assert_eq!(Linear::new(arch, &weights, &biases).apply(&states), expected);
            }
        }
    }
}
