//! The adversarial loss: a classifier learns to tell the hub language's pooled encodings from the
//! others, and its gradient is reversed into the encoder (Ganin and Lempitsky 2015).

use super::backward::{linear_backward, relu_backward};
use super::gradient::Terms;
use crate::architecture::Discriminator;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::network::Weights;

/// The binary cross-entropy of the discriminator on the rows of `pooled`, summed and halved, so
/// that a pair gets the mean over its two sentences.
///
/// The gradient is that of `weight` times the loss. The discriminator's own is left in `terms`, and
/// that of `pooled` is returned, multiplied by −`lambda`.
pub fn adversarial(
    (discriminator, weights): (&Discriminator, &Weights),
    pooled: Matrix,
    is_hub: impl Iterator<Item = bool>,
    weight: f32,
    lambda: f32,
    terms: &mut Terms,
) -> (f64, Matrix) {
    let leak = Discriminator::LEAK as f32;
    let (last, hidden_layers) = discriminator.layers.split_last().expect("there are layers");
    let mut inputs = vec![pooled];
    for (index, &layer) in hidden_layers.iter().enumerate() {
        let mut hidden = weights.linear(layer, &inputs[index]);
        hidden
            .values_mut()
            .iter_mut()
            .for_each(|value| *value *= if *value > 0.0 { 1.0 } else { leak });
        inputs.push(hidden);
    }
    // Each logit becomes its gradient.
    let (mut gradient, mut loss) = (weights.linear(*last, &inputs[hidden_layers.len()]), 0.0);
    for (row, is_hub) in gradient.rows_mut().zip(is_hub) {
        let (logit, label) = (row[0], f32::from(is_hub));
        loss += f64::from(logit.max(0.0) - logit * label + (-logit.abs()).exp().ln_1p()) / 2.0;
        row[0] = ((1.0 + (-logit).exp()).recip() - label) * weight / 2.0;
    }
    for (index, (&layer, input)) in discriminator.layers.iter().zip(&inputs).enumerate().rev() {
        gradient = linear_backward(weights, terms, layer, input, &gradient);
        if index > 0 {
            relu_backward(&weights.kernels, input, leak, &mut gradient);
        }
    }
    gradient.values_mut().iter_mut().for_each(|value| *value *= -lambda);
    (loss, gradient)
}
