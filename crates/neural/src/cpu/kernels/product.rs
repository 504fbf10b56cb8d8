//! Matrix products of packed operands.
//!
//! One panel of the right operand stays in the first-level cache while all rows of the left are
//! multiplied by it, a tile at a time. The *depth* is the inner dimension, in words.

use std::ops::Range;

use pulp::Simd;

use super::context::Kernels;
use super::dot::{Dot, EmulatedBf16, EmulatedIntegers, F32, integers_to_floats};
use super::format::Format;
use super::instructions::with_simd;
use super::matrix::{Matrix, PANEL_COLUMNS, padded};
use super::packing::Panels;
use super::tile::{Operand, tile};
use super::vectors::{vectors, vectors_mut};

/// The rows that are packed and multiplied together. They stay in the second-level cache.
const BLOCK_ROWS: usize = 240;
/// The greatest depth that is multiplied in one pass. A panel of this depth takes 32 KiB.
const BLOCK_DEPTH: usize = 256;
/// The width of a tile, in vectors.
const VECTORS: usize = 2;

/// What is done to a product before it is stored.
#[derive(Clone, Copy, Default)]
pub struct Epilogue<'a> {
    /// A padded row, which is added to each row.
    pub bias: Option<&'a [f32]>,
    /// Whether negative results become zero.
    pub relu: bool,
}

/// The left operand: packed rows, or the columns of [`Panels`] if it `is_transposed`.
struct Left<'a> {
    words: &'a [f32],
    is_transposed: bool,
    scales: &'a [f32],
    offsets: &'a [f32],
}

struct Multiplication<'a> {
    left: Left<'a>,
    right: &'a Panels,
    epilogue: Epilogue<'a>,
    /// Whether the product is added to `output`, or replaces it.
    accumulates: bool,
    /// A padded row for each row of `left`.
    output: &'a mut [f32],
}

impl Kernels {
    /// Computes `left` × `right`, where `right` is from [`Self::pack`].
    pub fn product(&self, left: &Matrix, right: &Panels, epilogue: Epilogue) -> Matrix {
        let mut product = self.matrix(left.row_count(), right.columns);
        self.multiply_rows(left, right, epilogue, false, &mut product);
        product
    }

    /// Adds `left` × `right` to `sum`.
    pub(crate) fn add_product(&self, left: &Matrix, right: &Panels, sum: &mut Matrix) {
        self.multiply_rows(left, right, Epilogue::default(), true, sum);
    }

    /// Computes `left`ᵀ × `right`, where both are from [`Self::pack_tightly`].
    pub(crate) fn transposed_product(&self, left: &Panels, right: &Panels) -> Matrix {
        let mut product = self.matrix(left.columns, right.columns);
        self.multiply_columns(left, 0, right, false, product.values_mut());
        product
    }

    /// Adds rows of `left`ᵀ × `right` to the padded rows `sum`. They begin at `first_row`, a
    /// multiple of [`PANEL_COLUMNS`].
    pub(crate) fn add_transposed_product(
        &self,
        left: &Panels,
        first_row: usize,
        right: &Panels,
        sum: &mut [f32],
    ) {
        self.multiply_columns(left, first_row, right, true, sum);
    }

    fn multiply_rows(
        &self,
        matrix: &Matrix,
        right: &Panels,
        epilogue: Epilogue,
        accumulates: bool,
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
            self.multiply(Multiplication { left, right, epilogue, accumulates, output });
        }
    }

    fn multiply_columns(
        &self,
        left: &Panels,
        first_row: usize,
        right: &Panels,
        accumulates: bool,
        output: &mut [f32],
    ) {
        assert!(left.depth == right.depth && first_row.is_multiple_of(PANEL_COLUMNS));
        assert_ne!(self.format, Format::Int8, "a left operand's bytes are unsigned");
        let (words, scales) = (&left.words[first_row * left.depth..], &left.scales[first_row..]);
        let left = Left { words, is_transposed: true, scales, offsets: &[] };
        self.multiply(Multiplication {
            left,
            right,
            epilogue: Epilogue::default(),
            accumulates,
            output,
        });
    }

    /// Runs `job` with the best instruction that there is for the format.
    fn multiply(&self, mut job: Multiplication) {
        #[cfg(target_arch = "x86_64")]
        {
            use pulp::Arch::{V3, V4};

            use super::dot::x86;
            use super::instructions::vectorize;

            macro_rules! run_if_present {
                ($arch:ident, $format:ident, $dot:expr) => {
                    if let ($arch(simd), Format::$format, Some(dot)) =
                        (self.arch(), self.format, $dot)
                    {
                        return vectorize!(simd, job.run(simd, dot));
                    }
                };
            }
            run_if_present!(V4, Bf16, x86::Avx512Bf16::new(self.instructions));
            run_if_present!(V4, Int16, x86::Avx512Int16::new(self.instructions));
            run_if_present!(V4, Int8, x86::Avx512Int8::new(self.instructions));
            run_if_present!(V3, Int16, x86::AvxVnniInt16::new(self.instructions));
            run_if_present!(V3, Int8, x86::AvxVnniInt8::new(self.instructions));
            run_if_present!(V3, Int16, Some(x86::Avx2Int16));
        }
        match self.format {
            Format::F32 => with_simd!(self.arch(), |simd| job.run(simd, F32)),
            Format::Bf16 => with_simd!(self.arch(), |simd| job.run(simd, EmulatedBf16)),
            Format::Int16 => {
                with_simd!(self.arch(), |simd| job.run(simd, EmulatedIntegers::<false>))
            }
            Format::Int8 => with_simd!(self.arch(), |simd| job.run(simd, EmulatedIntegers::<true>)),
        }
    }
}

/// What all tiles have in common that are in the same columns, and in the same pass over the depth.
struct Strip<'a, S: Simd> {
    first_column: usize,
    words: Range<usize>,
    right: Operand<'a>,
    scales: [S::f32s; VECTORS],
    /// The sums of the right operand's columns, by which a left row's offset is multiplied.
    column_sums: [S::f32s; VECTORS],
    bias: [S::f32s; VECTORS],
    accumulates: bool,
    /// No result is less than this.
    floor: S::f32s,
}

impl<'a> Multiplication<'a> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, dot: impl Dot<S>) {
        let (depth, stride) = (self.right.depth, padded(self.right.columns));
        let rows = self.output.len() / stride;
        let pass_depth = depth.div_ceil(depth.div_ceil(BLOCK_DEPTH));
        for first_word in (0..depth).step_by(pass_depth) {
            for column in (0..stride).step_by(VECTORS * S::F32_LANES) {
                let strip =
                    self.strip(simd, column, first_word..depth.min(first_word + pass_depth));
                let mut row = 0;
                // A tile's sums and operands fill the registers. The last may be shorter.
                while row < rows {
                    row += if rows - row <= 4 {
                        self.multiply_tile::<S, _, 4>(simd, dot, &strip, row..rows)
                    } else if S::REGISTER_COUNT < 32 {
                        self.multiply_tile::<S, _, 6>(simd, dot, &strip, row..rows)
                    } else {
                        self.multiply_tile::<S, _, 8>(simd, dot, &strip, row..rows)
                    };
                }
            }
        }
    }

    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, first_column: usize, words: Range<usize>) -> Strip<'a, S> {
        let (right, zeros) = (self.right, [simd.splat_f32s(0.0); VECTORS]);
        let of_strip = |row: &[f32]| {
            *vectors(simd, &row[first_column..]).first_chunk().expect("rows are padded")
        };
        let (is_first, is_last) = (words.start == 0, words.end == right.depth);
        let start = (first_column / PANEL_COLUMNS * right.depth + words.start) * PANEL_COLUMNS;
        Strip {
            first_column,
            words,
            right: Operand {
                words: &right.words[start + first_column % PANEL_COLUMNS..],
                step: PANEL_COLUMNS,
            },
            scales: of_strip(&right.scales),
            column_sums: if is_first { of_strip(&right.sums) } else { zeros },
            bias: match self.epilogue.bias {
                Some(bias) if is_first => of_strip(bias),
                _ => zeros,
            },
            accumulates: self.accumulates || !is_first,
            floor: simd.splat_f32s(if self.epilogue.relu && is_last {
                0.0
            } else {
                f32::NEG_INFINITY
            }),
        }
    }

    /// Computes the first `ROWS` of `rows`, or all if there are fewer. Returns `ROWS`.
    #[inline(always)]
    fn multiply_tile<S: Simd, D: Dot<S>, const ROWS: usize>(
        &mut self,
        simd: S,
        dot: D,
        strip: &Strip<S>,
        rows: Range<usize>,
    ) -> usize {
        let (left, depth, stride) = (&self.left, self.right.depth, padded(self.right.columns));
        let mut starts = [0; ROWS];
        for (index, start) in starts.iter_mut().enumerate() {
            // If too few rows are left, the last is repeated, and the extra sums are ignored.
            let row = (rows.start + index).min(rows.end - 1);
            *start = match left.is_transposed {
                true => (row - row % PANEL_COLUMNS) * depth + row % PANEL_COLUMNS,
                false => row * depth,
            };
        }
        let step = if left.is_transposed { PANEL_COLUMNS } else { 1 };
        let operand = Operand { words: &left.words[strip.words.start * step..], step };
        let sums: [[S::f32s; VECTORS]; ROWS] =
            tile(simd, dot, operand, starts, strip.right, strip.words.len());
        for (index, sums) in sums.into_iter().enumerate() {
            let row = rows.start + index;
            if row >= rows.end {
                break;
            }
            let output =
                &mut self.output[row * stride + strip.first_column..][..VECTORS * S::F32_LANES];
            for (at, (output, mut sum)) in
                vectors_mut(simd, output).iter_mut().zip(sums).enumerate()
            {
                if D::FORMAT.is_integer() {
                    sum = simd
                        .mul_f32s(integers_to_floats(simd, sum), simd.splat_f32s(left.scales[row]));
                    if D::FORMAT == Format::Int8 {
                        let offset = simd.splat_f32s(left.offsets[row]);
                        sum = simd.mul_add_e_f32s(offset, strip.column_sums[at], sum);
                    }
                    sum = simd.mul_add_e_f32s(sum, strip.scales[at], strip.bias[at]);
                } else {
                    sum = simd.add_f32s(sum, strip.bias[at]);
                }
                if strip.accumulates {
                    sum = simd.add_f32s(sum, *output);
                }
                *output = simd.max_f32s(strip.floor, sum);
            }
        }
        ROWS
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
                assert_near(&kernels, &kernels.transposed_product(&left, &right), inner, plain);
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
