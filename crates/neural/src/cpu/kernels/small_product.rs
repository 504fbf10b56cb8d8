//! Products of small `f32` matrices that are read where they lie, without packing. Attention has
//! several for each head of each sentence.

use pulp::{Scalar, Simd};

use super::dot::F32;
use super::tile::{Operand, tile};
use super::vectors::vectors_mut;

/// A matrix inside a larger one: its values from the first on, and the distance between its rows.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub values: &'a [f32],
    pub stride: usize,
}

/// The product of a `rows` × `inner` matrix and an `inner` × `columns` one.
pub(super) struct SmallProduct<'a> {
    pub left: View<'a>,
    /// Whether `left` holds the transpose of the left operand.
    pub is_transposed: bool,
    pub right: View<'a>,
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
}

impl SmallProduct<'_> {
    /// Writes the product to the start of `output`, with rows `stride` apart.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, output: &mut [f32], stride: usize) {
        let mut column = 0;
        while column < self.columns {
            let (remaining, output) = (self.columns - column, &mut output[column..]);
            column += if remaining >= 2 * S::F32_LANES {
                self.write_columns::<S, 4, 2>(simd, column, output, stride)
            } else if remaining >= S::F32_LANES {
                self.write_columns::<S, 8, 1>(simd, column, output, stride)
            } else {
                self.write_columns::<Scalar, 4, 1>(Scalar, column, output, stride)
            };
        }
    }

    /// Writes `VECTORS` vectors of columns, and returns the number of columns in them.
    #[inline(always)]
    fn write_columns<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        first_column: usize,
        output: &mut [f32],
        stride: usize,
    ) -> usize {
        let (row_step, step) =
            if self.is_transposed { (1, self.left.stride) } else { (self.left.stride, 1) };
        let left = Operand { words: self.left.values, step };
        let right = Operand { words: &self.right.values[first_column..], step: self.right.stride };
        for first in (0..self.rows).step_by(ROWS) {
            // If too few rows are left, the last is computed and written several times.
            let rows: [usize; ROWS] =
                std::array::from_fn(|index| (first + index).min(self.rows - 1));
            let starts = std::array::from_fn(|index| rows[index] * row_step);
            let sums = tile::<S, ROWS, VECTORS>(simd, F32, left, starts, right, self.inner);
            for (row, sums) in rows.into_iter().zip(sums) {
                let output = &mut output[row * stride..][..VECTORS * S::F32_LANES];
                vectors_mut(simd, output).copy_from_slice(&sums);
            }
        }
        VECTORS * S::F32_LANES
    }
}
