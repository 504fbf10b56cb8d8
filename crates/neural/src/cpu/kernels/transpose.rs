//! Transposes matrices, in blocks of 8 × 8 where there is AVX.

use std::ops::Range;

use super::context::Kernels;
use super::matrix::Matrix;

const BLOCK: usize = 8;

impl Kernels {
    pub(crate) fn transpose(&self, matrix: &Matrix) -> Matrix {
        self.transpose_columns(matrix, 0..matrix.columns(), 0)
    }

    /// The transpose of some `columns` of `matrix`. Each of its rows ends in `spare` zeros.
    pub(crate) fn transpose_columns(
        &self,
        matrix: &Matrix,
        columns: Range<usize>,
        spare: usize,
    ) -> Matrix {
        let rows = matrix.row_count();
        let mut result = self.matrix(columns.len(), rows + spare);
        let (block_rows, block_columns) = self.transpose_blocks(matrix, &columns, &mut result);
        let (values, stride) = (matrix.values(), matrix.stride());
        for (index, out) in result.rows_mut().enumerate() {
            let first = if index < block_columns { block_rows } else { 0 };
            for row in first..rows {
                out[row] = values[row * stride + columns.start + index];
            }
            out[rows..rows + spare].fill(0.0);
        }
        result
    }

    /// Transposes the whole blocks, and returns the numbers of rows and columns that they cover.
    fn transpose_blocks(
        &self,
        matrix: &Matrix,
        columns: &Range<usize>,
        result: &mut Matrix,
    ) -> (usize, usize) {
        let covered = (matrix.row_count() / BLOCK * BLOCK, columns.len() / BLOCK * BLOCK);
        match self.arch() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(simd) => avx::blocks(*simd, matrix, columns.start, covered, result),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(simd) => avx::blocks(simd, matrix, columns.start, covered, result),
            _ => {
                for (first, column) in
                    itertools::iproduct!((0..covered.0).step_by(BLOCK), 0..covered.1)
                {
                    for (row, out) in
                        (first..).zip(&mut result.starting_at_mut(column, first)[..BLOCK])
                    {
                        *out = matrix.starting_at(row, columns.start + column)[0];
                    }
                }
            }
        }
        covered
    }
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use std::arch::x86_64::__m256;

    use pulp::x86::V3;

    use super::super::instructions::vectorize;
    use super::{BLOCK, Matrix};

    pub fn blocks(
        simd: V3,
        matrix: &Matrix,
        first_column: usize,
        (rows, columns): (usize, usize),
        result: &mut Matrix,
    ) {
        let (stride, result_stride) = (matrix.stride(), result.stride());
        let (values, result) = (matrix.values(), result.values_mut());
        vectorize!(simd, {
            // Two blocks, one below the other, fill whole cache lines of the result.
            for band in (0..rows).step_by(2 * BLOCK) {
                for column in (0..columns).step_by(BLOCK) {
                    for row in (band..rows.min(band + 2 * BLOCK)).step_by(BLOCK) {
                        let from = &values[row * stride + first_column + column..];
                        let to = &mut result[column * result_stride + row..];
                        block(simd, from, stride, to, result_stride);
                    }
                }
            }
        });
    }

    #[inline(always)]
    fn block(
        V3 { avx, .. }: V3,
        from: &[f32],
        from_stride: usize,
        to: &mut [f32],
        to_stride: usize,
    ) {
        let mut rows: [__m256; BLOCK] = bytemuck::Zeroable::zeroed();
        for (index, row) in rows.iter_mut().enumerate() {
            *row = bytemuck::pod_read_unaligned(bytemuck::cast_slice(
                &from[index * from_stride..][..BLOCK],
            ));
        }
        // Each half of each group of four rows is transposed by itself.
        for [a, b, c, d] in rows.as_chunks_mut::<4>().0 {
            let (ab_low, ab_high) =
                (avx._mm256_unpacklo_ps(*a, *b), avx._mm256_unpackhi_ps(*a, *b));
            let (cd_low, cd_high) =
                (avx._mm256_unpacklo_ps(*c, *d), avx._mm256_unpackhi_ps(*c, *d));
            *a = avx._mm256_shuffle_ps::<0x44>(ab_low, cd_low);
            *b = avx._mm256_shuffle_ps::<0xEE>(ab_low, cd_low);
            *c = avx._mm256_shuffle_ps::<0x44>(ab_high, cd_high);
            *d = avx._mm256_shuffle_ps::<0xEE>(ab_high, cd_high);
        }
        for index in 0..4 {
            let (upper, lower) = (rows[index], rows[index + 4]);
            let left: [f32; BLOCK] =
                bytemuck::cast(avx._mm256_permute2f128_ps::<0x20>(upper, lower));
            let right: [f32; BLOCK] =
                bytemuck::cast(avx._mm256_permute2f128_ps::<0x31>(upper, lower));
            to[index * to_stride..][..BLOCK].copy_from_slice(&left);
            to[(index + 4) * to_stride..][..BLOCK].copy_from_slice(&right);
        }
    }
}
