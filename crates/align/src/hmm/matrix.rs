//! The numbers that a pair has for each of its possible links.
//!
//! Rows are padded with zeros to a multiple of [`LANES`] and summed lane by lane, which lets the
//! compiler vectorize them and gives the same sums on every processor.

pub(super) const LANES: usize = 4;

/// A number for each generated word (a row) and each given position.
#[derive(Default)]
pub(super) struct Matrix {
    cells: Vec<f32>,
    width: usize,
}

impl Matrix {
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

    /// Copies `values` down a column, as far as there are rows.
    pub fn set_column(&mut self, column: usize, values: impl Iterator<Item = f32>) {
        let cells = self.cells[column..].iter_mut().step_by(self.width);
        cells.zip(values).for_each(|(cell, value)| *cell = value);
    }

    pub fn add(&mut self, other: &Self) {
        self.cells.iter_mut().zip(&other.cells).for_each(|(sum, cell)| *sum += cell);
    }
}

/// Multiplies four rows, cell by cell.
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
