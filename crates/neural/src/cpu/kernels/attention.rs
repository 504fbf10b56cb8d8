//! Multi-head scaled dot-product attention over packed sentences, and its gradient, in `f32`.
//!
//! Sentences lie one after another, without padding, and a [`Span`] says which queries attend to
//! which keys. One head's weights for one span are a small matrix with a row for each query and a
//! SIMD lane for each key.

use std::ops::Range;

use pulp::Simd;

use super::context::Kernels;
use super::instructions::with_simd;
use super::matrix::Matrix;
use super::pool::Buffer;
use super::small_product::{SmallProduct, View};
use super::vectors::{dot, exp, lane_numbers, scale, sum, vectors, vectors_mut};

/// The lanes of the widest vector. A row of weights is padded to a multiple of this.
const MAX_LANES: usize = 16;

/// Consecutive queries that attend to the same keys, both as ranges of rows.
#[derive(Clone)]
pub struct Span {
    pub queries: Range<usize>,
    pub keys: Range<usize>,
}

impl Span {
    fn weight_stride(&self) -> usize {
        self.keys.len().next_multiple_of(MAX_LANES)
    }

    /// The number of one head's weights, with their padding.
    fn weight_count(&self) -> usize {
        self.queries.len() * self.weight_stride()
    }
}

/// The keys and values of some positions.
pub struct KeysValues {
    /// A row for each position, which ends in its key and then its value.
    pub projected: Matrix,
    width: usize,
    /// A column for each position, and spare ones so that a vector may begin at any position.
    transposed_keys: Matrix,
}

impl KeysValues {
    pub fn new(kernels: &Kernels, projected: Matrix, width: usize) -> Self {
        let keys = projected.columns() - 2 * width..projected.columns() - width;
        Self {
            transposed_keys: kernels.transpose_columns(&projected, keys, MAX_LANES),
            projected,
            width,
        }
    }

    fn key_column(&self) -> usize {
        self.projected.columns() - 2 * self.width
    }

    fn value_column(&self) -> usize {
        self.projected.columns() - self.width
    }
}

/// The attention weights, or the gradient of the scores: for each span, a matrix for each head.
pub struct AttentionWeights(Buffer);

/// The operands of one attention sublayer.
pub struct Attention<'a> {
    pub kernels: &'a Kernels,
    /// A row for each position, which begins with its query.
    pub queries: &'a Matrix,
    pub keys_values: &'a KeysValues,
    /// They cover each query once.
    pub spans: &'a [Span],
    pub heads: usize,
}

/// One head of one span.
struct Head<'a> {
    span: &'a Span,
    /// Its columns, within a query, a key or a value.
    columns: Range<usize>,
    /// Its part of the [`AttentionWeights`].
    weights: Range<usize>,
}

#[inline(always)]
fn view(matrix: &Matrix, row: usize, column: usize) -> View<'_> {
    View { values: matrix.starting_at(row, column), stride: matrix.stride() }
}

impl Head<'_> {
    /// Writes the dot product of each of the head's rows in `rows` with each of its columns in
    /// `transposed`. The padding gets products with other spans' columns.
    #[inline(always)]
    fn write_dot_products<S: Simd>(
        &self,
        simd: S,
        rows: &Matrix,
        transposed: &Matrix,
        output: &mut [f32],
    ) {
        let product = SmallProduct {
            left: view(rows, self.span.queries.start, self.columns.start),
            is_transposed: false,
            right: view(transposed, self.columns.start, self.span.keys.start),
            rows: self.span.queries.len(),
            inner: self.columns.len(),
            columns: self.span.keys.len().next_multiple_of(S::F32_LANES),
        };
        product.write(simd, output, self.span.weight_stride());
    }

    /// Writes weighted sums of the head's rows in `terms` to its rows in `output`. Each matrix
    /// comes with the column at which the first head begins.
    #[inline(always)]
    fn write_sums<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        over: SumOver,
        (terms, terms_column): (&Matrix, usize),
        (output, output_column): (&mut Matrix, usize),
    ) {
        let Span { queries, keys } = self.span;
        let (rows, inner) = if over == SumOver::Keys { (queries, keys) } else { (keys, queries) };
        let product = SmallProduct {
            left: View {
                values: &weights[self.weights.clone()],
                stride: self.span.weight_stride(),
            },
            is_transposed: over == SumOver::Queries,
            right: view(terms, inner.start, terms_column + self.columns.start),
            rows: rows.len(),
            inner: inner.len(),
            columns: self.columns.len(),
        };
        let stride = output.stride();
        product.write(
            simd,
            output.starting_at_mut(rows.start, output_column + self.columns.start),
            stride,
        );
    }
}

#[derive(Clone, Copy, PartialEq)]
enum SumOver {
    Keys,
    Queries,
}

impl Attention<'_> {
    fn head_size(&self) -> usize {
        self.keys_values.width / self.heads
    }

    fn score_scale(&self) -> f32 {
        (self.head_size() as f32).sqrt().recip()
    }

    fn all_heads(&self) -> Vec<Head<'_>> {
        let (size, mut all) =
            (self.head_size(), Vec::<Head>::with_capacity(self.spans.len() * self.heads));
        for (span, head) in itertools::iproduct!(self.spans, 0..self.heads) {
            let start = all.last().map_or(0, |previous| previous.weights.end);
            let (columns, weights) =
                (head * size..(head + 1) * size, start..start + span.weight_count());
            all.push(Head { span, columns, weights });
        }
        all
    }

    /// Returns the context vectors, which are the heads' outputs side by side, and the weights. If
    /// it `is_causal`, a span's nth query attends only to its first n keys.
    pub fn apply(&self, is_causal: bool) -> (Matrix, AttentionWeights) {
        let (heads, keys_values, factor) = (self.all_heads(), self.keys_values, self.score_scale());
        let mut weights = self.kernels.buffer(heads.last().map_or(0, |head| head.weights.end));
        let mut contexts = self.kernels.matrix(self.queries.row_count(), keys_values.width);
        with_simd!(self.kernels.arch(), |simd| for head in &heads {
            let scores = &mut weights[head.weights.clone()];
            head.write_dot_products(simd, self.queries, &keys_values.transposed_keys, scores);
            softmax(simd, scores, head.span, factor, is_causal);
            let values = (&keys_values.projected, keys_values.value_column());
            head.write_sums(simd, &weights, SumOver::Keys, values, (&mut contexts, 0));
        });
        (contexts, AttentionWeights(weights))
    }

    /// For each query, the `weights` of its keys, summed over the heads.
    pub fn summed_weights(&self, weights: &AttentionWeights) -> Vec<Vec<f32>> {
        let mut sums = vec![Vec::new(); self.queries.row_count()];
        for Head { span, weights: range, .. } in self.all_heads() {
            let rows = weights.0[range].chunks(span.weight_stride());
            for (sums, row) in sums[span.queries.clone()].iter_mut().zip(rows) {
                sums.resize(span.keys.len(), 0.0);
                sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight);
            }
        }
        sums
    }

    /// The gradient of the dot products of queries and keys, from that of the context vectors.
    pub fn score_gradient(
        &self,
        weights: &AttentionWeights,
        context_gradient: &Matrix,
    ) -> AttentionWeights {
        let (keys_values, factor) = (self.keys_values, self.score_scale());
        let values = keys_values.value_column()..keys_values.projected.columns();
        let transposed_values =
            self.kernels.transpose_columns(&keys_values.projected, values, MAX_LANES);
        let (heads, mut gradient) = (self.all_heads(), self.kernels.buffer(weights.0.len()));
        with_simd!(self.kernels.arch(), |simd| for head in &heads {
            let gradient = &mut gradient[head.weights.clone()];
            head.write_dot_products(simd, context_gradient, &transposed_values, gradient);
            softmax_backward(simd, &weights.0[head.weights.clone()], head.span, factor, gradient);
        });
        AttentionWeights(gradient)
    }

    /// Writes the queries' gradient to the first columns of `output`.
    pub fn write_query_gradient(&self, score_gradient: &AttentionWeights, output: &mut Matrix) {
        let keys = (&self.keys_values.projected, self.keys_values.key_column());
        let heads = self.all_heads();
        with_simd!(self.kernels.arch(), |simd| for head in &heads {
            head.write_sums(simd, &score_gradient.0, SumOver::Keys, keys, (output, 0));
        });
    }

    /// Writes the gradient of the keys and values to `output`, in the columns that they have in
    /// [`KeysValues::projected`]. The spans must cover each key once.
    pub fn write_key_value_gradient(
        &self,
        weights: &AttentionWeights,
        score_gradient: &AttentionWeights,
        context_gradient: &Matrix,
        output: &mut Matrix,
    ) {
        let heads = self.all_heads();
        let parts = [
            (score_gradient, self.queries, self.keys_values.key_column()),
            (weights, context_gradient, self.keys_values.value_column()),
        ];
        with_simd!(self.kernels.arch(), |simd| for head in &heads {
            for (weights, terms, column) in parts {
                head.write_sums(simd, &weights.0, SumOver::Queries, (terms, 0), (output, column));
            }
        });
    }
}

/// Turns one head's dot products into weights, after multiplying them by `factor`. Keys that a
/// query may not see, and the rest of the last vector, get exactly 0.
#[inline(always)]
fn softmax<S: Simd>(simd: S, scores: &mut [f32], span: &Span, factor: f32, is_causal: bool) {
    let (hidden, zero) = (simd.splat_f32s(f32::NEG_INFINITY), simd.splat_f32s(0.0));
    let length = span.keys.len().next_multiple_of(S::F32_LANES);
    // Each stage has a loop of its own, in which the latencies of different rows overlap.
    for (query, row) in scores.chunks_exact_mut(span.weight_stride()).enumerate() {
        let visible = simd.splat_u32s(if is_causal { query + 1 } else { span.keys.len() } as u32);
        let (mut keys, mut maximum) = (lane_numbers(simd), hidden);
        for scores in vectors_mut(simd, &mut row[..length]) {
            *scores = simd.select_f32s(simd.less_than_u32s(keys, visible), *scores, hidden);
            maximum = simd.max_f32s(maximum, *scores);
            keys = simd.add_u32s(keys, simd.splat_u32s(S::F32_LANES as u32));
        }
        let maximum = simd.splat_f32s(simd.reduce_max_f32s(maximum));
        for scores in vectors_mut(simd, &mut row[..length]) {
            *scores = simd.mul_f32s(simd.sub_f32s(*scores, maximum), simd.splat_f32s(factor));
        }
    }
    for row in scores.chunks_exact_mut(span.weight_stride()) {
        for scores in vectors_mut(simd, &mut row[..length]) {
            *scores = simd.select_f32s(simd.equal_f32s(*scores, hidden), zero, exp(simd, *scores));
        }
    }
    for row in scores.chunks_exact_mut(span.weight_stride()) {
        let inverse_sum = sum(simd, &row[..length]).recip();
        scale(simd, &mut row[..length], inverse_sum);
    }
}

/// Turns the `gradient` of one head's `weights` into that of its dot products.
#[inline(always)]
fn softmax_backward<S: Simd>(
    simd: S,
    weights: &[f32],
    span: &Span,
    factor: f32,
    gradient: &mut [f32],
) {
    let (stride, length) = (span.weight_stride(), span.keys.len().next_multiple_of(S::F32_LANES));
    for (gradient, weights) in gradient.chunks_exact_mut(stride).zip(weights.chunks_exact(stride)) {
        let (gradient, weights) = (&mut gradient[..length], &weights[..length]);
        let mean = simd.splat_f32s(dot(simd, gradient, weights));
        for (gradient, &weights) in
            vectors_mut(simd, gradient).iter_mut().zip(vectors(simd, weights))
        {
            let scaled = simd.mul_f32s(weights, simd.splat_f32s(factor));
            *gradient = simd.mul_f32s(scaled, simd.sub_f32s(*gradient, mean));
        }
    }
}
