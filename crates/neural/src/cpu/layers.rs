//! The Transformer's post-norm sublayers.
//!
//! Hidden states are a row-major matrix, with a row of the model's width for each position.

use hiero_io::Result;
use pulp::{Arch, Simd, WithSimd};

use super::kernels::linear::Linear;
use super::kernels::vectors::{add_multiple, dot, exp, max, sum};

/// A callback that returns the weight tensor with the given name, or an error if it does not have
/// the given shape.
pub type WeightSource<'a> = &'a mut dyn FnMut(&str, &[usize]) -> Result<Vec<f32>>;

/// Loads the linear layer whose tensors are `{name}.weight` and `{name}.bias`.
pub(crate) fn linear(
    weights: WeightSource,
    name: &str,
    inputs: usize,
    outputs: usize,
) -> Result<Linear> {
    let matrix = weights(&format!("{name}.weight"), &[outputs, inputs])?;
    Ok(Linear::new(Arch::new(), &matrix, &weights(&format!("{name}.bias"), &[outputs])?))
}

/// The widths of a sublayer.
pub(crate) struct Widths {
    /// The model's width: that of the sublayer's input and output.
    pub state: usize,
    /// The width of the input projection's result.
    pub projected: usize,
    /// The width of the output projection's input.
    pub inner: usize,
}

/// The weights of an attention or feed-forward sublayer. The caller applies `input`, computes
/// attention or the activation, and passes the result to [`Self::add_and_norm`].
pub(crate) struct Sublayer {
    pub input: Linear,
    output: Linear,
    gain: Vec<f32>,
    bias: Vec<f32>,
}

impl Sublayer {
    pub fn new(weights: WeightSource, name: &str, widths: Widths) -> Result<Self> {
        let Widths { state, projected, inner } = widths;
        Ok(Self {
            input: linear(weights, &format!("{name}.input"), state, projected)?,
            output: linear(weights, &format!("{name}.output"), inner, state)?,
            gain: weights(&format!("{name}.norm.weight"), &[state])?,
            bias: weights(&format!("{name}.norm.bias"), &[state])?,
        })
    }

    /// Adds the output projection of `inner` to `states`, and applies layer normalization.
    pub fn add_and_norm(&self, states: &mut [f32], inner: &[f32]) {
        Arch::new().dispatch(AddAndNormKernel {
            sublayer: self,
            states,
            sublayer_outputs: &self.output.apply(inner),
        });
    }

    /// Applies the whole position-wise feed-forward sublayer, with its ReLU, in place.
    pub fn feed_forward(&self, states: &mut [f32]) {
        let mut inner = self.input.apply(states);
        inner.iter_mut().for_each(|value| *value = if *value < 0.0 { 0.0 } else { *value });
        self.add_and_norm(states, &inner);
    }
}

/// Computes LayerNorm(x + Sublayer(x)) in place.
struct AddAndNormKernel<'a> {
    sublayer: &'a Sublayer,
    states: &'a mut [f32],
    sublayer_outputs: &'a [f32],
}

impl WithSimd for AddAndNormKernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Sublayer { gain, bias, .. } = self.sublayer;
        let width = gain.len();
        for (state, output) in
            self.states.chunks_mut(width).zip(self.sublayer_outputs.chunks(width))
        {
            add_multiple(simd, state, 1.0, output);
            let mean = sum(simd, state) / width as f32;
            state.iter_mut().for_each(|value| *value -= mean);
            // 1e-5 is layer normalization's ε, the same as in the libtorch back end.
            let scale = (dot(simd, state, state) / width as f32 + 1e-5).sqrt().recip();
            for ((value, gain), bias) in state.iter_mut().zip(gain).zip(bias) {
                *value = *value * scale * gain + bias;
            }
        }
    }
}

/// Multi-head scaled dot-product attention, with a reusable buffer for its scores.
pub(crate) struct Attention {
    heads: usize,
    scores: Vec<f32>,
}

impl Attention {
    pub fn new(heads: usize) -> Self {
        Self { heads, scores: Vec::new() }
    }

    /// Attends from one `query` to `keys_values`, and adds the concatenated outputs of the heads to
    /// `context`. Each of `keys_values` begins with one position's key, followed by its value.
    pub fn attend(&mut self, query: &[f32], keys_values: &[&[f32]], context: &mut [f32]) {
        Arch::new().dispatch(AttentionKernel { attention: self, query, keys_values, context });
    }

    /// The weights that the last call gave its `count` positions, summed over the heads.
    pub fn last_weights(&self, count: usize) -> Vec<f32> {
        let heads = self.scores.chunks(self.scores.len() / self.heads);
        (0..count).map(|position| heads.clone().map(|head| head[position]).sum()).collect()
    }
}

struct AttentionKernel<'a> {
    attention: &'a mut Attention,
    query: &'a [f32],
    keys_values: &'a [&'a [f32]],
    context: &'a mut [f32],
}

impl WithSimd for AttentionKernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { attention: Attention { heads, scores }, query, keys_values, context } = self;
        let (width, head_size) = (query.len(), query.len() / *heads);
        let scale = (head_size as f32).sqrt().recip();
        // Each head's scores are padded with −∞ to a whole number of SIMD vectors.
        let padded = keys_values.len().next_multiple_of(S::F32_LANES);
        scores.clear();
        scores.resize(*heads * padded, f32::NEG_INFINITY);
        // The loop over heads is the inner one, so that each row is read once and in order. Most
        // rows are not in the processor's cache.
        for (at, row) in keys_values.iter().enumerate() {
            for head in 0..*heads {
                let (query, key) = (
                    &query[head * head_size..][..head_size],
                    &row[head * head_size..][..head_size],
                );
                scores[head * padded + at] = dot(simd, query, key) * scale;
            }
        }
        for scores in scores.chunks_mut(padded) {
            let maximum = max(simd, scores);
            scores.iter_mut().for_each(|score| *score = exp(*score - maximum));
            let inverse_sum = sum(simd, scores).recip();
            scores.iter_mut().for_each(|score| *score *= inverse_sum);
        }
        for (at, row) in keys_values.iter().enumerate() {
            for head in 0..*heads {
                let (context, value) = (
                    &mut context[head * head_size..][..head_size],
                    &row[width + head * head_size..][..head_size],
                );
                add_multiple(simd, context, scores[head * padded + at], value);
            }
        }
    }
}
