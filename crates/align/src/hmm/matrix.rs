//! A dense table with one number for each possible link of a pair, and arithmetic on its rows.
//!
//! Rows are padded with zeros to a multiple of [`LANES`], and are summed lane by lane. This lets
//! the compiler vectorize the loops, and gives the same sums on every processor.

/// The number of floats that are processed together.
pub(super) const LANES: usize = 4;

/// A row-major matrix. Usually a row is a word to be aligned, and a column is a position in the
/// other sentence.
#[derive(Default)]
pub(super) struct Matrix {
    cells: Vec<f32>,
    /// The length of a row, with its padding.
    width: usize,
}

impl Matrix {
    /// Resizes the matrix and fills it with zeros.
    pub fn reset(&mut self, rows: usize, columns: usize) {
        self.width = columns.next_multiple_of(LANES);
        self.cells.clear();
        self.cells.resize(rows * self.width, 0.0);
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.cells[row * self.width..][..self.width]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.cells[row * self.width..][..self.width]
    }

    pub fn copy_row(&mut self, from: usize, to: usize) {
        self.cells.copy_within(from * self.width..(from + 1) * self.width, to * self.width);
    }

    /// Copies `values` down a column. Values beyond the last row, such as padding, are ignored.
    pub fn set_column(&mut self, column: usize, values: impl Iterator<Item = f32>) {
        let cells = self.cells[column..].iter_mut().step_by(self.width);
        cells.zip(values).for_each(|(cell, value)| *cell = value);
    }

    pub fn add(&mut self, other: &Self) {
        self.cells.iter_mut().zip(&other.cells).for_each(|(sum, cell)| *sum += cell);
    }
}

/// Writes the elementwise product of four rows to `products`. The rows may be longer than it.
#[inline]
pub(super) fn multiply(products: &mut [f32], factors: [&[f32]; 4]) {
    let products = products.as_chunks_mut::<LANES>().0;
    let [a, b, c, d] = factors.map(|row| &row.as_chunks::<LANES>().0[..products.len()]);
    for (at, product) in products.iter_mut().enumerate() {
        *product = std::array::from_fn(|l| a[at][l] * b[at][l] * c[at][l] * d[at][l]);
    }
}

#[inline]
pub(super) fn sum(row: &[f32]) -> f32 {
    let add =
        |sums: [f32; LANES], chunk: &[f32; LANES]| std::array::from_fn(|l| sums[l] + chunk[l]);
    row.as_chunks().0.iter().fold([0.0; LANES], add).iter().sum()
}
