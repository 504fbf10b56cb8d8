//! The register kernel of every matrix product: a *tile* of sums, a few rows by a few vectors,
//! which stays in registers while the inner dimension is read.

use pulp::Simd;

use super::dot::Dot;

/// An operand's words, and the distance between two that are neighbours in the inner dimension.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub words: &'a [f32],
    pub step: usize,
}

/// Sums `depth` products for each of the left operand's rows that begin at `row_starts`, and each
/// of the right operand's first `VECTORS` vectors of columns.
#[inline(always)]
#[expect(unsafe_code, reason = "SIMD: a check for each load would halve the speed")]
pub(super) fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    dot: impl Dot<S>,
    left: Operand,
    row_starts: [usize; ROWS],
    right: Operand,
    depth: usize,
) -> [[S::f32s; VECTORS]; ROWS] {
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
    let Some(last) = depth.checked_sub(1) else { return sums };
    assert!(last * right.step + VECTORS * S::F32_LANES <= right.words.len());
    let mut rows = [left.words.as_ptr(); ROWS];
    for (row, start) in rows.iter_mut().zip(row_starts) {
        assert!(start + last * left.step < left.words.len());
        *row = row.wrapping_add(start);
    }
    for position in 0..depth {
        // SAFETY: the assertions above cover the last position, and so all before it.
        let columns: [S::f32s; VECTORS] = unsafe {
            right
                .words
                .as_ptr()
                .add(position * right.step)
                .cast::<[S::f32s; VECTORS]>()
                .read_unaligned()
        };
        for (sums, row) in sums.iter_mut().zip(rows) {
            // SAFETY: as above.
            let word = simd.splat_f32s(unsafe { row.add(position * left.step).read() });
            for (sum, column) in sums.iter_mut().zip(columns) {
                *sum = dot.add_products(simd, *sum, word, column);
            }
        }
    }
    sums
}
