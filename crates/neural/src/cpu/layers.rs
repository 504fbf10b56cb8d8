//! The Transformer's post-norm sublayers. States are rows of the network's width, one after another.

use hiero_io::Result;
use pulp::{Arch, Simd, WithSimd};

use super::kernels::linear::Linear;
use super::kernels::vectors::{add_multiple, dot, exp, max, sum};

/// Gives the values of the weight with a name, which must have this shape.
pub type WeightSource<'a> = &'a mut dyn FnMut(&str, &[usize]) -> Result<Vec<f32>>;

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
    /// That of the states that go in and come out.
    pub state: usize,
    /// That of its input projection's result.
    pub projected: usize,
    /// That of what its output projection takes.
    pub inner: usize,
}

/// An attention or feed-forward block. The caller applies `input`, computes attention or the
/// activation, and hands the result to [`Self::add_and_norm`].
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
        Arch::new().dispatch(Norm { sublayer: self, states, changes: &self.output.apply(inner) });
    }

    pub fn feed_forward(&self, states: &mut [f32]) {
        let mut inner = self.input.apply(states);
        inner.iter_mut().for_each(|value| *value = if *value < 0.0 { 0.0 } else { *value });
        self.add_and_norm(states, &inner);
    }
}

struct Norm<'a> {
    sublayer: &'a Sublayer,
    states: &'a mut [f32],
    changes: &'a [f32],
}

impl WithSimd for Norm<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Sublayer { gain, bias, .. } = self.sublayer;
        let width = gain.len();
        for (state, change) in self.states.chunks_mut(width).zip(self.changes.chunks(width)) {
            add_multiple(simd, state, 1.0, change);
            let mean = sum(simd, state) / width as f32;
            state.iter_mut().for_each(|value| *value -= mean);
            let scale = (dot(simd, state, state) / width as f32 + 1e-5).sqrt().recip();
            for ((value, gain), bias) in state.iter_mut().zip(gain).zip(bias) {
                *value = *value * scale * gain + bias;
            }
        }
    }
}

/// Attention, with room for its scores.
pub(crate) struct Attention {
    heads: usize,
    scores: Vec<f32>,
}

impl Attention {
    pub fn new(heads: usize) -> Self {
        Self { heads, scores: Vec::new() }
    }

    /// Adds to `context` the heads' mixtures for `query`. Each of `seen` is keys, and then values.
    pub fn attend(&mut self, query: &[f32], seen: &[&[f32]], context: &mut [f32]) {
        Arch::new().dispatch(Mixture { attention: self, query, seen, context });
    }
}

struct Mixture<'a> {
    attention: &'a mut Attention,
    query: &'a [f32],
    seen: &'a [&'a [f32]],
    context: &'a mut [f32],
}

impl WithSimd for Mixture<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { attention: Attention { heads, scores }, query, seen, context } = self;
        let (width, size) = (query.len(), query.len() / *heads);
        let scale = (size as f32).sqrt().recip();
        let padded = seen.len().next_multiple_of(S::F32_LANES);
        scores.clear();
        scores.resize(*heads * padded, f32::NEG_INFINITY);
        // Rows are read from end to end, for all heads, since most of them are not in the cache.
        for (at, row) in seen.iter().enumerate() {
            for head in 0..*heads {
                let (query, key) = (&query[head * size..][..size], &row[head * size..][..size]);
                scores[head * padded + at] = dot(simd, query, key) * scale;
            }
        }
        for scores in scores.chunks_mut(padded) {
            let most = max(simd, scores);
            scores.iter_mut().for_each(|score| *score = exp(*score - most));
            let share = sum(simd, scores).recip();
            scores.iter_mut().for_each(|score| *score *= share);
        }
        for (at, row) in seen.iter().enumerate() {
            for head in 0..*heads {
                let (context, value) =
                    (&mut context[head * size..][..size], &row[width + head * size..][..size]);
                add_multiple(simd, context, scores[head * padded + at], value);
            }
        }
    }
}
