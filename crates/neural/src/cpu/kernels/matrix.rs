//! A row-major matrix of `f32` whose rows are whole SIMD vectors.
//!
//! Each row is padded to a multiple of [`PANEL_COLUMNS`], and the padding is always zero. So a
//! kernel needs no loop for a remainder, and may include the padding in its sums.

use std::slice::{ChunksExact, ChunksExactMut};

use super::context::Kernels;
use super::pool::Buffer;

/// The number of columns that a product computes at a time: two vectors of AVX-512.
pub const PANEL_COLUMNS: usize = 32;

/// The length of a row of `columns` values with its padding.
#[inline(always)]
pub fn padded(columns: usize) -> usize {
    columns.next_multiple_of(PANEL_COLUMNS)
}

/// A matrix with at least one column.
pub struct Matrix {
    values: Buffer,
    rows: usize,
    columns: usize,
}

impl Kernels {
    /// A matrix whose values are arbitrary, for the caller to overwrite.
    pub(crate) fn matrix(&self, rows: usize, columns: usize) -> Matrix {
        let mut matrix = Matrix { values: self.buffer(rows * padded(columns)), rows, columns };
        if columns < padded(columns) {
            matrix.rows_mut().for_each(|row| row[columns..].fill(0.0));
        }
        matrix
    }

    pub(crate) fn zeros(&self, rows: usize, columns: usize) -> Matrix {
        let mut matrix = self.matrix(rows, columns);
        matrix.values.fill(0.0);
        matrix
    }

    /// A copy of `values`, which are rows of `columns` values without padding.
    pub fn matrix_of(&self, values: &[f32], columns: usize) -> Matrix {
        let mut matrix = self.matrix(values.len() / columns, columns);
        for (row, values) in matrix.rows_mut().zip(values.chunks(columns)) {
            row[..columns].copy_from_slice(values);
        }
        matrix
    }

    /// A copy of some `rows` of `matrix`.
    pub(crate) fn copy_rows(&self, matrix: &Matrix, rows: std::ops::Range<usize>) -> Matrix {
        let mut copy = self.matrix(rows.len(), matrix.columns);
        copy.values
            .copy_from_slice(&matrix.starting_at(rows.start, 0)[..rows.len() * matrix.stride()]);
        copy
    }
}

impl Matrix {
    #[inline(always)]
    pub(crate) fn row_count(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    /// The distance from one row to the next.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        padded(self.columns)
    }

    /// All rows, with their padding.
    #[inline(always)]
    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    #[inline(always)]
    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// All values from one on, to the end of the matrix.
    #[inline(always)]
    pub(crate) fn starting_at(&self, row: usize, column: usize) -> &[f32] {
        &self.values[row * self.stride() + column..]
    }

    #[inline(always)]
    pub(crate) fn starting_at_mut(&mut self, row: usize, column: usize) -> &mut [f32] {
        let start = row * self.stride() + column;
        &mut self.values[start..]
    }

    /// One row, with its padding.
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.starting_at(row, 0)[..self.stride()]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let stride = self.stride();
        &mut self.starting_at_mut(row, 0)[..stride]
    }

    #[inline(always)]
    pub(crate) fn rows(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.stride())
    }

    #[inline(always)]
    pub(crate) fn rows_mut(&mut self) -> ChunksExactMut<'_, f32> {
        let stride = self.stride();
        self.values.chunks_exact_mut(stride)
    }

    /// Appends the values to `flat`, without padding.
    pub(crate) fn append_to(&self, flat: &mut Vec<f32>) {
        self.rows().for_each(|row| flat.extend_from_slice(&row[..self.columns]));
    }
}
