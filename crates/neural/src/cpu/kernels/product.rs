//! Matrix products, in the kernels' number format. The right operand is packed in advance, and the
//! left one too if it is transposed.

use super::context::Kernels;
use super::format::Format;
use super::matrix::{Matrix, PANEL_COLUMNS};
use super::multiplication::{Epilogue, Left, Multiplication, Store};
use super::packing::Panels;

/// The rows that are packed and multiplied together. They stay in the second-level cache.
const BLOCK_ROWS: usize = 240;

impl Kernels {
    /// Computes `left` × `right`, where `right` is from [`Self::pack`].
    pub fn product(&self, left: &Matrix, right: &Panels, epilogue: Epilogue) -> Matrix {
        let mut product = self.matrix(left.row_count(), right.columns);
        self.multiply_rows(left, right, epilogue, Store::Replace, &mut product);
        product
    }

    /// Adds `left` × `right` to `sum`.
    pub(crate) fn add_product(&self, left: &Matrix, right: &Panels, sum: &mut Matrix) {
        self.multiply_rows(left, right, Epilogue::default(), Store::Add, sum);
    }

    /// Computes the Gram matrix `matrix`ᵀ × `matrix`. It is symmetric, so only half is multiplied
    /// out.
    pub(crate) fn gram(&self, matrix: &Matrix) -> Matrix {
        let (panels, size) = (self.pack_tightly(matrix), matrix.columns());
        let mut gram = self.matrix(size, size);
        self.multiply_columns(&panels, 0, &panels, Store::LowerTriangle, gram.values_mut());
        let mirrored = self.transpose(&gram);
        for (index, (row, mirrored)) in gram.rows_mut().zip(mirrored.rows()).enumerate() {
            row[index..].copy_from_slice(&mirrored[index..]);
        }
        gram
    }

    /// Adds rows of `left`ᵀ × `right` to the padded rows `sum`. They begin at `first_row`, a
    /// multiple of [`PANEL_COLUMNS`]. Both operands are from [`Self::pack_tightly`].
    pub(crate) fn add_transposed_product(
        &self,
        left: &Panels,
        first_row: usize,
        right: &Panels,
        sum: &mut [f32],
    ) {
        self.multiply_columns(left, first_row, right, Store::Add, sum);
    }

    fn multiply_rows(
        &self,
        matrix: &Matrix,
        right: &Panels,
        epilogue: Epilogue,
        store: Store,
        output: &mut Matrix,
    ) {
        assert_eq!((output.row_count(), output.columns()), (matrix.row_count(), right.columns));
        let stride = output.stride();
        let blocks = output.values_mut().chunks_mut(BLOCK_ROWS * stride);
        for (first, output) in (0..).step_by(BLOCK_ROWS).zip(blocks) {
            let rows = first..first + output.len() / stride;
            let packed = (self.format != Format::F32).then(|| self.pack_rows(matrix, rows));
            assert_eq!(packed.as_ref().map_or(matrix.stride(), |it| it.depth), right.depth);
            let (words, scales, offsets): (&[f32], &[f32], &[f32]) = match &packed {
                Some(packed) => (&packed.words, &packed.scales, &packed.offsets),
                None => (matrix.starting_at(first, 0), &[], &[]),
            };
            let left = Left { words, is_transposed: false, scales, offsets };
            self.multiply(Multiplication { left, right, epilogue, store, output });
        }
    }

    fn multiply_columns(
        &self,
        left: &Panels,
        first_row: usize,
        right: &Panels,
        store: Store,
        output: &mut [f32],
    ) {
        assert!(left.depth == right.depth && first_row.is_multiple_of(PANEL_COLUMNS));
        assert_ne!(self.format, Format::Int8, "a left operand's bytes are unsigned");
        let (words, scales) = (&left.words[first_row * left.depth..], &left.scales[first_row..]);
        let left = Left { words, is_transposed: true, scales, offsets: &[] };
        self.multiply(Multiplication { left, right, epilogue: Epilogue::default(), store, output });
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;
    use rand::{Rng, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    /// Rows, inner dimension and columns. They cross the limits of tiles, panels and blocks.
    const SIZES: [[usize; 3]; 6] =
        [[1, 1, 1], [5, 7, 33], [8, 32, 64], [13, 97, 5], [245, 9, 70], [35, 1100, 3]];

    fn random(count: usize, seed: u64) -> Vec<f32> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
    }

    /// Checks each value of `found` against `expected`, for a sum of `inner` products.
    fn assert_near(
        kernels: &Kernels,
        found: &Matrix,
        inner: usize,
        expected: impl Fn(usize, usize) -> f32,
    ) {
        let rounding = match kernels.format {
            Format::F32 => 2e-6,
            Format::Int16 => 3e-5 * (inner as f32).sqrt(),
            Format::Bf16 => 5e-3,
            Format::Int8 => 1e-2,
        };
        for (row, column) in iproduct!(0..found.row_count(), 0..found.stride()) {
            let (expected, tolerance) = match column < found.columns() {
                true => (expected(row, column), rounding * (inner as f32).sqrt()),
                false => (0.0, 0.0),
            };
            let (found, name) = (found.row(row)[column], kernels.instructions);
            assert!(
                (found - expected).abs() <= tolerance,
                "{name} {:?}: {found} for {expected}",
                kernels.format
            );
        }
    }

    #[test]
    fn products_of_any_size_equal_the_plain_sums_in_any_format_with_any_instructions() {
        for (kernels, [rows, inner, columns]) in iproduct!(Kernels::all(), SIZES) {
            let (a, b, bias) =
                (random(rows * inner, 1), random(inner * columns, 2), random(columns, 3));
            let plain = |row: usize, column: usize| {
                (0..inner)
                    .map(|at| f64::from(a[row * inner + at] * b[at * columns + column]))
                    .sum::<f64>() as f32
            };
            let (left, right) = (kernels.matrix_of(&a, inner), kernels.matrix_of(&b, columns));
            let (panels, padded_bias) = (kernels.pack(&right), kernels.matrix_of(&bias, columns));
            let epilogue = Epilogue { bias: Some(padded_bias.row(0)), relu: true };
            let mut found = kernels.product(&left, &panels, epilogue);
            let with_relu = |row, column: usize| (plain(row, column) + bias[column]).max(0.0);
            assert_near(&kernels, &found, inner, with_relu);
            kernels.add_product(&left, &panels, &mut found);
            assert_near(&kernels, &found, 4 * inner, |row, column| {
                with_relu(row, column) + plain(row, column)
            });
            if kernels.format != Format::Int8 {
                let [left, right] =
                    [&kernels.transpose(&left), &right].map(|it| kernels.pack_tightly(it));
                let mut found = kernels.zeros(rows, columns);
                kernels.add_transposed_product(&left, 0, &right, found.values_mut());
                assert_near(&kernels, &found, inner, plain);
                let gram = |i: usize, j: usize| {
                    b.chunks(columns).map(|row| f64::from(row[i] * row[j])).sum::<f64>() as f32
                };
                assert_near(
                    &kernels,
                    &kernels.gram(&kernels.matrix_of(&b, columns)),
                    4 * inner,
                    gram,
                );
            }
        }
    }

    #[test]
    fn integer_sums_do_not_overflow_when_all_products_have_one_sign() {
        for (kernels, inner) in iproduct!(Kernels::all(), [1, 2, 4096]) {
            let left = kernels.matrix_of(&vec![3.0; inner], inner);
            let right = kernels.pack(&kernels.matrix_of(&vec![-2.0; inner], 1));
            let found = kernels.product(&left, &right, Epilogue::default()).row(0)[0];
            assert!((found / (-6.0 * inner as f32) - 1.0).abs() < 2e-3, "{found}");
        }
    }
}
