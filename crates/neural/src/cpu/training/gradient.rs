//! The gradient of a network's weights, as a sum of terms in a fixed order.

use itertools::Itertools;
use rayon::prelude::*;

use crate::architecture::Linear;
use crate::cpu::kernels::context::Kernels;
use crate::cpu::kernels::instructions::with_simd;
use crate::cpu::kernels::matrix::{Matrix, PANEL_COLUMNS};
use crate::cpu::kernels::packing::Panels;
use crate::cpu::kernels::vectors::{add_multiple, dot};
use crate::cpu::tape::Token;
use crate::layout::{Layout, ParameterId};

/// About this many weights are summed by one task. They stay in the second-level cache.
const BLOCK_WEIGHTS: usize = 32 * 1024;

/// A part of one parameter's gradient.
pub enum Term {
    /// The transposed gradient of a layer's output, times the layer's input.
    Product { output_gradient: Box<Panels>, input: Box<Panels> },
    /// A gradient that is already computed.
    Row(Matrix),
    /// Each of `tokens` adds its row of `gradient`, times `scale`, to the embeddings that it read.
    Lookups { tokens: Vec<Token>, gradient: Matrix, scale: f32 },
}

/// The terms that one backward pass has left.
#[derive(Default)]
pub struct Terms(Vec<(ParameterId, Term)>);

impl Terms {
    pub fn push(&mut self, parameter: ParameterId, term: Term) {
        self.0.push((parameter, term));
    }

    /// Adds the terms of a linear `layer`.
    pub fn push_linear(
        &mut self,
        kernels: &Kernels,
        layer: Linear,
        input: &Matrix,
        output_gradient: &Matrix,
    ) {
        let columns = output_gradient.columns();
        let (output_gradient, input) =
            (kernels.pack_tightly(output_gradient), kernels.pack_tightly(input));
        self.push(
            layer.bias,
            Term::Row(kernels.matrix_of(&output_gradient.column_sums()[..columns], columns)),
        );
        self.push(
            layer.weight,
            Term::Product { output_gradient: output_gradient.into(), input: input.into() },
        );
    }
}

/// A matrix for each parameter.
pub struct Gradient {
    pub matrices: Vec<Matrix>,
    /// The Euclidean norm of all of them.
    pub norm: f64,
}

/// Some padded rows of one parameter's gradient.
struct Block<'a> {
    terms: &'a [&'a Term],
    first_row: usize,
    stride: usize,
    values: &'a mut [f32],
}

impl Gradient {
    pub fn zeros(kernels: &Kernels, layout: &Layout) -> Self {
        let matrices = layout
            .parameters
            .iter()
            .map(|it| kernels.zeros(it.size() / it.columns(), it.columns()));
        Self { matrices: matrices.collect(), norm: 0.0 }
    }

    /// Adds the terms of `passes`, one after another. Adding them in several calls gives exactly
    /// the same sums.
    pub fn add(&mut self, kernels: &Kernels, passes: &[Terms]) {
        let mut terms = vec![Vec::new(); self.matrices.len()];
        for (parameter, term) in passes.iter().flat_map(|pass| &pass.0) {
            terms[parameter.0].push(term);
        }
        let blocks = self.matrices.iter_mut().zip(&terms).flat_map(|(matrix, terms)| {
            let stride = matrix.stride();
            let rows = BLOCK_WEIGHTS.div_ceil(stride).next_multiple_of(2 * PANEL_COLUMNS);
            let blocks = (0..).step_by(rows).zip(matrix.values_mut().chunks_mut(rows * stride));
            blocks.map(move |(first_row, values)| Block { terms, first_row, stride, values })
        });
        let blocks = blocks.collect_vec().into_par_iter().with_max_len(1);
        let squares: Vec<f32> = blocks.map(|block| block.add_terms(kernels)).collect();
        self.norm = squares.into_iter().map(f64::from).sum::<f64>().sqrt();
    }
}

impl Block<'_> {
    /// Returns the sum of the squares of the result.
    fn add_terms(self, kernels: &Kernels) -> f32 {
        let Self { terms, first_row, stride, values } = self;
        let rows = first_row..first_row + values.len() / stride;
        for term in terms {
            match term {
                Term::Product { output_gradient, input } => {
                    kernels.add_transposed_product(output_gradient, first_row, input, values);
                }
                Term::Row(row) => {
                    with_simd!(kernels.arch(), |simd| add_multiple(simd, values, 1.0, row.values()))
                }
                Term::Lookups { tokens, gradient, scale } => with_simd!(kernels.arch(), |simd| {
                    for (token, gradient) in tokens.iter().zip(gradient.rows()) {
                        for id in token.ids().map(|id| id as usize).filter(|id| rows.contains(id)) {
                            add_multiple(
                                simd,
                                &mut values[(id - first_row) * stride..][..stride],
                                *scale,
                                gradient,
                            );
                        }
                    }
                }),
            }
        }
        with_simd!(kernels.arch(), |simd| dot(simd, values, values))
    }
}
