//! Converts the operands of a matrix product into words of the kernels' [`Format`].
//!
//! A product sums over the *inner* dimension: the left operand's columns and the right operand's
//! rows. The *depth* is the number of words along it. Word w holds the values w, w + depth,
//! w + 2 × depth and so on, so that packing never moves a value between SIMD lanes. With two values
//! in a word, the row `a b c d e f` becomes the words `ad be cf`.

use std::ops::Range;

use pulp::Simd;

use super::context::Kernels;
use super::format::Format;
use super::instructions::with_simd;
use super::matrix::{Matrix, PANEL_COLUMNS, padded};
use super::pool::Buffer;
use super::vectors::{dot, vectors, vectors_mut};

/// A row or column of 16-bit integers is scaled to this Euclidean norm. So no value overflows, and
/// by the Cauchy-Schwarz inequality neither does any 32-bit sum of products.
const INT16_NORM: f32 = 32_700.0;
/// Added to a sum of squares or to a range, so that a row of zeros has a finite scale.
const TINY: f32 = 1e-30;
/// Adding this rounds a float to an integer, and leaves its two's complement in the lowest bits.
const ROUNDER: f32 = (3 << 22) as f32;
/// A packed row is a whole number of the widest vectors, which have this many words.
const MAX_LANES: usize = 16;

/// Evaluates `$body` with `$format` bound to a constant, so that each format gets its own loops.
macro_rules! with_constant {
    ($value:expr, |$format:ident| $body:expr) => {
        with_constant!($value, $format, $body, F32 Bf16 Int16 Int8)
    };
    ($value:expr, $format:ident, $body:expr, $($name:ident)*) => {
        match $value {
            $(Format::$name => {
                let $format = Format::$name;
                $body
            })*
        }
    };
}

/// A matrix whose rows are the inner dimension, cut into *panels* of [`PANEL_COLUMNS`] columns.
///
/// It is the right operand of a product, or the left one when that is transposed. Word w of column
/// c is at `(c / 32 × depth + w) × 32 + c % 32`.
pub struct Panels {
    pub(super) words: Buffer,
    pub(super) depth: usize,
    pub(super) columns: usize,
    /// In an integer format, the value of a 1 in each column.
    pub(super) scales: Buffer,
    /// The sum of each column. In `Int8` it is that of the integers.
    pub(super) sums: Buffer,
}

impl Panels {
    /// The sum of each column, with padding.
    pub(crate) fn column_sums(&self) -> &[f32] {
        &self.sums
    }
}

/// The rows of a left operand, each `depth` words long.
pub(super) struct PackedRows {
    pub words: Buffer,
    pub depth: usize,
    /// In an integer format, a value is its row's offset plus its integer times its row's scale.
    pub scales: Buffer,
    pub offsets: Buffer,
}

impl Kernels {
    /// The depth of a left operand's row of this many `columns`.
    fn row_depth(&self, columns: usize) -> usize {
        (padded(columns) / self.format.values_per_word()).next_multiple_of(MAX_LANES)
    }

    /// Packs the right operand of [`Self::product`].
    pub fn pack(&self, matrix: &Matrix) -> Panels {
        self.pack_to_depth(matrix, self.row_depth(matrix.row_count()))
    }

    /// Packs either operand of [`Self::add_transposed_product`], which needs no padding of the
    /// inner dimension.
    pub(crate) fn pack_tightly(&self, matrix: &Matrix) -> Panels {
        self.pack_to_depth(matrix, matrix.row_count().div_ceil(self.format.values_per_word()))
    }

    fn pack_to_depth(&self, matrix: &Matrix, depth: usize) -> Panels {
        let stride = matrix.stride();
        let [words, scales, sums] = [depth * stride, stride, stride].map(|size| self.buffer(size));
        let mut panels = Panels { words, depth, columns: matrix.columns(), scales, sums };
        with_simd!(self.arch(), |simd| with_constant!(self.format, |format| {
            for first in (0..stride).step_by(2 * lanes(simd)) {
                pack_columns(simd, format, matrix, first, &mut panels);
            }
        }));
        panels
    }

    pub(super) fn pack_rows(&self, matrix: &Matrix, rows: Range<usize>) -> PackedRows {
        let (depth, count) = (self.row_depth(matrix.columns()), rows.len());
        let [words, scales, offsets] = [count * depth, count, count].map(|size| self.buffer(size));
        let mut packed = PackedRows { words, depth, scales, offsets };
        let (words, scales, offsets) =
            (&mut *packed.words, &mut *packed.scales, &mut *packed.offsets);
        with_simd!(self.arch(), |simd| with_constant!(self.format, |format| {
            // Each scale takes a long chain of dependent instructions. In a loop of their own, the
            // chains overlap.
            if format.is_integer() {
                for (index, row) in rows.clone().enumerate() {
                    (scales[index], offsets[index]) = row_scale(simd, format, matrix.row(row));
                }
            }
            for (index, (row, words)) in rows.zip(words.chunks_exact_mut(depth)).enumerate() {
                pack_row(simd, format, matrix.row(row), scales[index], offsets[index], words);
            }
        }));
        packed
    }
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::F32_LANES
}

/// Puts `values` into field `index` of each of the `words`. In an integer format, they have been
/// scaled and have had [`ROUNDER`] added.
#[inline(always)]
fn with_field<S: Simd>(
    simd: S,
    format: Format,
    words: S::u32s,
    index: usize,
    values: S::f32s,
) -> S::u32s {
    let (bits, field_bits) = (bytemuck::cast(values), 32 / format.values_per_word() as u32);
    let field = match format {
        Format::F32 => return bits,
        // A bfloat16 is the upper half of an `f32`. Adding half its last place rounds to nearest.
        Format::Bf16 => simd.wrapping_dyn_shr_u32s(
            simd.add_u32s(bits, simd.splat_u32s(0x8000)),
            simd.splat_u32s(16),
        ),
        Format::Int16 | Format::Int8 => simd.and_u32s(bits, simd.splat_u32s((1 << field_bits) - 1)),
    };
    simd.or_u32s(
        words,
        simd.wrapping_dyn_shl_u32s(field, simd.splat_u32s(index as u32 * field_bits)),
    )
}

/// The scale and the offset of a `row` in an integer `format`.
#[inline(always)]
fn row_scale<S: Simd>(simd: S, format: Format, row: &[f32]) -> (f32, f32) {
    if format == Format::Int16 {
        return ((dot(simd, row, row) + TINY).sqrt() * INT16_NORM.recip(), 0.0);
    }
    let (mut least, mut most) = (simd.splat_f32s(0.0), simd.splat_f32s(0.0));
    for &vector in vectors(simd, row) {
        (least, most) = (simd.min_f32s(least, vector), simd.max_f32s(most, vector));
    }
    let least = simd.reduce_min_f32s(least);
    ((simd.reduce_max_f32s(most) - least + TINY) * (1.0 / 255.0), least)
}

#[inline(always)]
fn pack_row<S: Simd>(
    simd: S,
    format: Format,
    row: &[f32],
    scale: f32,
    offset: f32,
    words: &mut [f32],
) {
    let (row, words) = (vectors(simd, row), vectors_mut(simd, words));
    let (depth, inverse_scale) = (words.len(), simd.splat_f32s(scale.recip()));
    for (position, word) in words.iter_mut().enumerate() {
        let mut packed = simd.splat_u32s(0);
        for index in 0..format.values_per_word() {
            let Some(mut values) = row.get(position + index * depth).copied() else { break };
            if format == Format::Int8 {
                values = simd.sub_f32s(values, simd.splat_f32s(offset));
            }
            if format.is_integer() {
                values = simd.mul_add_e_f32s(values, inverse_scale, simd.splat_f32s(ROUNDER));
            }
            packed = with_field(simd, format, packed, index, values);
        }
        *word = bytemuck::cast(packed);
    }
}

/// The scales, in an integer `format`, of two vectors of columns that begin at vector `first`.
#[inline(always)]
fn column_scales<S: Simd>(simd: S, format: Format, matrix: &Matrix, first: usize) -> [S::f32s; 2] {
    let mut scales = [simd.splat_f32s(TINY); 2];
    for row in matrix.rows() {
        for (scale, &values) in scales.iter_mut().zip(&vectors(simd, row)[first..first + 2]) {
            *scale = match format {
                Format::Int16 => simd.mul_add_e_f32s(values, values, *scale),
                _ => simd.max_f32s(*scale, simd.abs_f32s(values)),
            };
        }
    }
    for scale in &mut scales {
        *scale = match format {
            Format::Int16 => simd.div_f32s(simd.sqrt_f32s(*scale), simd.splat_f32s(INT16_NORM)),
            _ => simd.div_f32s(*scale, simd.splat_f32s(127.0)),
        };
    }
    scales
}

/// Packs two vectors of columns, which begin at column `first`.
#[inline(always)]
fn pack_columns<S: Simd>(
    simd: S,
    format: Format,
    matrix: &Matrix,
    first: usize,
    panels: &mut Panels,
) {
    let (depth, first_vector) = (panels.depth, first / S::F32_LANES);
    let mut inverse_scales = [simd.splat_f32s(1.0); 2];
    if format.is_integer() {
        let scales = column_scales(simd, format, matrix, first_vector);
        vectors_mut(simd, &mut panels.scales[first..])[..2].copy_from_slice(&scales);
        for (inverse, scale) in inverse_scales.iter_mut().zip(scales) {
            *inverse = simd.div_f32s(*inverse, scale);
        }
    }
    let (values, stride) = (vectors(simd, matrix.values()), matrix.stride() / S::F32_LANES);
    let panel =
        &mut panels.words[first / PANEL_COLUMNS * depth * PANEL_COLUMNS..][..depth * PANEL_COLUMNS];
    let (mut sums, rounder) = ([simd.splat_f32s(0.0); 2], simd.splat_f32s(ROUNDER));
    for (position, words) in panel.chunks_exact_mut(PANEL_COLUMNS).enumerate() {
        let mut packed = [simd.splat_u32s(0); 2];
        for index in 0..format.values_per_word() {
            let start = (position + index * depth) * stride + first_vector;
            // Past the last row, the fields stay zero.
            let Some(pair) = values.get(start..start + 2) else { break };
            for half in 0..2 {
                let (mut field, mut term) = (pair[half], pair[half]);
                if format.is_integer() {
                    field = simd.mul_add_e_f32s(field, inverse_scales[half], rounder);
                }
                if format == Format::Int8 {
                    term = simd.sub_f32s(field, rounder);
                }
                sums[half] = simd.add_f32s(sums[half], term);
                packed[half] = with_field(simd, format, packed[half], index, field);
            }
        }
        let words = &mut vectors_mut(simd, &mut words[first % PANEL_COLUMNS..])[..2];
        (words[0], words[1]) = (bytemuck::cast(packed[0]), bytemuck::cast(packed[1]));
    }
    vectors_mut(simd, &mut panels.sums[first..])[..2].copy_from_slice(&sums);
}
