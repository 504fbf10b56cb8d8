//! The backward pass through the encoder or the decoder, which undoes a [`Tape`].

use super::gradient::{Term, Terms};
use crate::architecture::Linear;
use crate::cpu::kernels::context::Kernels;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::kernels::multiplication::Epilogue;
use crate::cpu::kernels::norm::NormGradients;
use crate::cpu::network::{Network, Weights};
use crate::cpu::tape::{SublayerKind, SublayerRecord, Tape, Token};

/// The encoder's output that a decoder pass attended to, and the sum of its gradient.
pub struct AttendedSource<'a> {
    pub states: &'a Matrix,
    pub gradient: &'a mut Matrix,
}

pub struct Backward<'a> {
    pub network: &'a Network,
    /// Where the weights' gradient is left.
    pub terms: &'a mut Terms,
}

impl Backward<'_> {
    /// `gradient` is that of the pass's last states. A decoder's pass needs its `source`.
    pub fn run(&mut self, tape: Tape, mut gradient: Matrix, mut source: Option<AttendedSource>) {
        for record in tape.sublayers.into_iter().rev() {
            gradient = self.sublayer(record, &tape.tokens, gradient, source.as_mut());
        }
        self.network.kernels().apply_dropout(tape.mask, &mut gradient);
        let term =
            Term::Lookups { tokens: tape.tokens, gradient, scale: self.network.embedding_scale() };
        self.terms.push(self.network.architecture.embedding, term);
    }

    /// Turns the `gradient` of a sublayer's result into that of its input.
    fn sublayer(
        &mut self,
        record: SublayerRecord,
        tokens: &[Token],
        gradient: Matrix,
        source: Option<&mut AttendedSource>,
    ) -> Matrix {
        let SublayerRecord { parameters, input, inner, normalized, kind } = record;
        let (network, weights, kernels) =
            (self.network, &self.network.weights, self.network.kernels());
        let NormGradients { residual: mut input_gradient, sublayer_output, gain, bias } =
            kernels.add_and_norm_backward(normalized, weights.vector(parameters.gain), gradient);
        self.terms.push(parameters.gain, Term::Row(gain));
        self.terms.push(parameters.bias, Term::Row(bias));
        let mut inner_gradient =
            linear_backward(weights, self.terms, parameters.output, &inner, &sublayer_output);
        drop(sublayer_output);
        match kind {
            SublayerKind::FeedForward => {
                relu_backward(kernels, &inner, 0.0, &mut inner_gradient);
                self.add_linear(parameters.input, &input, &inner_gradient, &mut input_gradient);
            }
            SublayerKind::SelfAttention(record) => {
                let projected = &record.keys_values.projected;
                let attention = record.operands(network, projected);
                let scores = attention.score_gradient(&record.weights, &inner_gradient);
                let mut gradient = kernels.matrix(projected.row_count(), projected.columns());
                attention.write_query_gradient(&scores, &mut gradient);
                attention.write_key_value_gradient(
                    &record.weights,
                    &scores,
                    &inner_gradient,
                    &mut gradient,
                );
                network.rotate_backward(&mut gradient, tokens);
                self.add_linear(parameters.input, &input, &gradient, &mut input_gradient);
            }
            SublayerKind::SourceAttention { projection, queries, attention: record } => {
                let source = source.expect("a decoder's pass has a source");
                let attention = record.operands(network, &queries);
                let scores = attention.score_gradient(&record.weights, &inner_gradient);
                let mut gradient = kernels.matrix(source.states.row_count(), 2 * network.width());
                attention.write_key_value_gradient(
                    &record.weights,
                    &scores,
                    &inner_gradient,
                    &mut gradient,
                );
                // The context vectors' gradient is no longer needed, and has the queries' size.
                let mut query_gradient = inner_gradient;
                attention.write_query_gradient(&scores, &mut query_gradient);
                self.add_linear(projection, &input, &query_gradient, &mut input_gradient);
                self.add_linear(parameters.input, source.states, &gradient, source.gradient);
            }
        }
        input_gradient
    }

    /// Like [`linear_backward`], but adds the input's gradient to `sum`.
    fn add_linear(
        &mut self,
        layer: Linear,
        input: &Matrix,
        output_gradient: &Matrix,
        sum: &mut Matrix,
    ) {
        let weights = &self.network.weights;
        self.terms.push_linear(&weights.kernels, layer, input, output_gradient);
        weights.kernels.add_product(output_gradient, weights.for_backward(layer.weight), sum);
    }
}

/// Leaves the terms of a linear `layer`, and returns the gradient of its `input`.
pub fn linear_backward(
    weights: &Weights,
    terms: &mut Terms,
    layer: Linear,
    input: &Matrix,
    output_gradient: &Matrix,
) -> Matrix {
    terms.push_linear(&weights.kernels, layer, input, output_gradient);
    weights.kernels.product(
        output_gradient,
        weights.for_backward(layer.weight),
        Epilogue::default(),
    )
}

/// Multiplies `gradient` by `leak` wherever the ReLU's `output` is not positive.
pub fn relu_backward(kernels: &Kernels, output: &Matrix, leak: f32, gradient: &mut Matrix) {
    let (output, gradient) = (output.values(), gradient.values_mut());
    kernels.vectorized(
        #[inline(always)]
        || {
            for (gradient, &output) in gradient.iter_mut().zip(output) {
                *gradient *= if output > 0.0 { 1.0 } else { leak };
            }
        },
    );
}
