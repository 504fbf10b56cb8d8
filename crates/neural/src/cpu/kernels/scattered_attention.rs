//! Attention from one query at a time, to keys and values that are not consecutive rows. Incremental
//! decoding needs it, since a hypothesis's earlier positions lie all over the cache.

use pulp::Simd;

use super::vectors::{add_multiple, dot, exponentiate, max, scale};

/// Attends from one `query` to positions that lie anywhere, and adds the heads' outputs to
/// `context`. Each of `keys_values` begins with a position's key, followed by its value. `scores`
/// is a buffer to reuse.
#[inline(always)]
pub fn attend_to_scattered<S: Simd>(
    simd: S,
    heads: usize,
    query: &[f32],
    keys_values: &[&[f32]],
    scores: &mut Vec<f32>,
    context: &mut [f32],
) {
    let (width, head_size) = (query.len(), query.len() / heads);
    let factor = (head_size as f32).sqrt().recip();
    // Each head's scores are padded with −∞ to a whole number of SIMD vectors.
    let padded = keys_values.len().next_multiple_of(S::F32_LANES);
    scores.clear();
    scores.resize(heads * padded, f32::NEG_INFINITY);
    // The loop over heads is the inner one, so that each row is read once and in order. Most rows
    // are not in the processor's cache.
    for (at, row) in keys_values.iter().enumerate() {
        for head in 0..heads {
            let columns = head * head_size..(head + 1) * head_size;
            scores[head * padded + at] = dot(simd, &query[columns.clone()], &row[columns]) * factor;
        }
    }
    for scores in scores.chunks_mut(padded) {
        let sum = exponentiate(simd, scores, max(simd, scores));
        scale(simd, scores, sum.recip());
    }
    for (at, row) in keys_values.iter().enumerate() {
        for head in 0..heads {
            let columns = head * head_size..(head + 1) * head_size;
            let weight = scores[head * padded + at];
            add_multiple(simd, &mut context[columns.clone()], weight, &row[width..][columns]);
        }
    }
}
