//! The loops of a matrix product around its register kernel.
//!
//! One panel of the right operand stays in the first-level cache while all rows of the left are
//! multiplied by it, a tile at a time. The *depth* is the inner dimension, in words.

use std::ops::Range;

use pulp::Simd;

use super::context::Kernels;
use super::dot::{Dot, EmulatedBf16, EmulatedIntegers, F32, integers_to_floats};
use super::format::Format;
use super::instructions::with_simd;
use super::matrix::{PANEL_COLUMNS, padded};
use super::packing::Panels;
use super::tile::{Operand, tile};
use super::vectors::{vectors, vectors_mut};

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

/// How a product goes into its output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Store {
    Replace,
    Add,
    /// Replaces the diagonal and all below it, and perhaps some values above.
    LowerTriangle,
}

/// The left operand: packed rows, or the columns of [`Panels`] if it `is_transposed`.
pub(super) struct Left<'a> {
    pub words: &'a [f32],
    pub is_transposed: bool,
    pub scales: &'a [f32],
    pub offsets: &'a [f32],
}

pub(super) struct Multiplication<'a> {
    pub left: Left<'a>,
    pub right: &'a Panels,
    pub epilogue: Epilogue<'a>,
    pub store: Store,
    /// A padded row for each row of `left`.
    pub output: &'a mut [f32],
}

impl Kernels {
    /// Runs `job` with the best instruction that there is for the format.
    pub(super) fn multiply(&self, mut job: Multiplication) {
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

/// Starts to load `values` into the second-level cache.
#[inline(always)]
#[cfg_attr(target_arch = "x86_64", expect(unsafe_code, reason = "SIMD"))]
fn prefetch(values: &[f32]) {
    for _line in values.chunks(64 / size_of::<f32>()) {
        // SAFETY: every x86-64 processor has this instruction, and it changes no memory.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T1>(_line.as_ptr().cast());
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
                let mut row = if self.store == Store::LowerTriangle { column } else { 0 };
                // The next panel is seldom in this core's cache, so each tile fetches a share of it.
                let next = self
                    .right
                    .words
                    .get((column + PANEL_COLUMNS) * depth + first_word * PANEL_COLUMNS..);
                let next = next.filter(|_| column % PANEL_COLUMNS == 0).unwrap_or_default();
                let next = &next[..next.len().min(strip.words.len() * PANEL_COLUMNS)];
                let mut shares = next.chunks((8 * next.len()).div_ceil(rows).max(1));
                // A tile's sums and operands fill the registers. The last may be shorter.
                while row < rows {
                    prefetch(shares.next().unwrap_or_default());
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
            accumulates: self.store == Store::Add || !is_first,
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
