//! Matrix products with fixed weights, by the widest vector instructions that the processor has.

use pulp::{Arch, Simd, WithSimd};

/// A tile of the product is so many rows of so many vectors. It fills AVX2's sixteen registers.
const ROWS: usize = 6;
const VECTORS: usize = 2;
/// The rows that stay in the cache while all the weights pass by.
pub(crate) const BLOCK: usize = 8 * ROWS;
/// Weights start at a multiple of this, so that no vector straddles two cache lines.
const LINE_BYTES: usize = 64;

pub(crate) struct Linear {
    arch: Arch,
    inputs: usize,
    outputs: usize,
    /// From `start` on, a panel for each tile's width of outputs: their biases, then their weights
    /// for each input. The last is padded with zeros.
    panels: Vec<f32>,
    start: usize,
}

struct Lanes;

impl WithSimd for Lanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::F32_LANES
    }
}

impl Linear {
    /// `weights` has a row for each of the `biases`.
    pub fn new(arch: Arch, weights: &[f32], biases: &[f32]) -> Self {
        let (inputs, outputs) = (weights.len() / biases.len(), biases.len());
        let width = VECTORS * arch.dispatch(Lanes);
        let size = outputs.next_multiple_of(width) * (inputs + 1);
        let mut panels = vec![0.0; size + LINE_BYTES / size_of::<f32>()];
        let start = panels.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<f32>();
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

    /// A row of outputs for each row of `states`.
    pub fn apply(&self, states: &[f32]) -> Vec<f32> {
        let mut products = Vec::new();
        self.apply_into(states, &mut products);
        products
    }

    /// The same, in a buffer that is used again.
    pub fn apply_into(&self, states: &[f32], products: &mut Vec<f32>) {
        products.resize(states.len() / self.inputs * self.outputs, 0.0);
        let blocks =
            states.chunks(BLOCK * self.inputs).zip(products.chunks_mut(BLOCK * self.outputs));
        for (states, products) in blocks {
            self.arch.dispatch(Product { linear: self, states, products });
        }
    }
}

struct Product<'a> {
    linear: &'a Linear,
    states: &'a [f32],
    products: &'a mut [f32],
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Linear { inputs, outputs, ref panels, start, .. } = *self.linear;
        let (width, count) = (VECTORS * S::F32_LANES, self.states.len() / inputs);
        let panels = S::as_simd_f32s(&panels[start..]).0.as_chunks::<VECTORS>().0;
        for (panel, column) in panels.chunks(inputs + 1).zip((0..outputs).step_by(width)) {
            for first in (0..count).step_by(ROWS) {
                // A short tile repeats its last row.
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

#[inline(always)]
fn tile<S: Simd>(
    simd: S,
    panel: &[[S::f32s; VECTORS]],
    rows: [&[f32]; ROWS],
) -> [[S::f32s; VECTORS]; ROWS] {
    let (mut sums, weights) = ([panel[0]; ROWS], &panel[1..]);
    let rows: [_; ROWS] = std::array::from_fn(|row| &rows[row][..weights.len()]);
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
        // Small whole numbers, whose sums are exact in any order.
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
