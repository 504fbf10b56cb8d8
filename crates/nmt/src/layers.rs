//! The Transformer's post-norm sublayers, in libtorch.
//!
//! Hidden states have the dimensions `[rows, positions, width]`, where a row is a sentence or a
//! hypothesis. [`Shape`] is the model's architecture. A constructor gets each of its parameter
//! tensors by name from the [`Initializer`] callback.

use hiero_neural::Shape;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tch::kind::INT64_CPU;
use tch::{Kind, Tensor};

use crate::parameters::{Initialization, Initializer};

/// The settings of a forward pass that are not part of the model.
#[derive(Clone, Copy)]
pub struct ForwardMode {
    /// The element type for linear layers and attention.
    pub matmul_kind: Kind,
    /// The dropout rate, which is 0 outside training.
    pub dropout: f64,
}

impl ForwardMode {
    pub fn apply_dropout(self, states: Tensor) -> Tensor {
        if self.dropout == 0.0 {
            return states;
        } else if states.device().is_cuda() {
            return states.dropout(self.dropout, true);
        }
        // On a CPU, libtorch's random number generator takes a seventh of a training step. So it
        // only seeds a faster generator, which draws the mask.
        let seed = Tensor::randint(i64::MAX, [], INT64_CPU).int64_value(&[]);
        let mut draws = vec![0u16; states.numel()];
        Xoshiro256PlusPlus::seed_from_u64(seed as u64).fill(draws.as_mut_slice());
        // A draw is uniform over the 65,536 values of a `u16`.
        let (threshold, scale) =
            ((self.dropout * 65_536.0) as u16, (1.0 - self.dropout).recip() as f32);
        let mask: Vec<f32> =
            draws.iter().map(|&draw| f32::from(draw >= threshold) * scale).collect();
        Tensor::from_slice(&mask).view_as(&states).to_kind(states.kind()) * states
    }
}

pub struct Linear {
    weight: Tensor,
    bias: Tensor,
}

impl Linear {
    pub fn new(initializer: Initializer, name: &str, inputs: i64, outputs: i64) -> Self {
        let glorot = Initialization::Uniform(2.0 / (inputs + outputs) as f32);
        Self {
            weight: initializer(format!("{name}.weight"), &[outputs, inputs], glorot),
            bias: initializer(format!("{name}.bias"), &[outputs], Initialization::Constant(0.0)),
        }
    }

    pub fn apply(&self, states: &Tensor, mode: ForwardMode) -> Tensor {
        let [states, weight, bias] =
            [states, &self.weight, &self.bias].map(|tensor| tensor.to_kind(mode.matmul_kind));
        states.linear(&weight, Some(bias))
    }
}

/// The end of every sublayer: its output projection and dropout, and then the "Add & Norm" of
/// Vaswani et al. (2017).
struct AddAndNorm {
    output: Linear,
    gain: Tensor,
    bias: Tensor,
}

impl AddAndNorm {
    fn new(initializer: Initializer, name: &str, inputs: i64, width: i64) -> Self {
        Self {
            output: Linear::new(initializer, &format!("{name}.output"), inputs, width),
            gain: initializer(
                format!("{name}.norm.weight"),
                &[width],
                Initialization::Constant(1.0),
            ),
            bias: initializer(format!("{name}.norm.bias"), &[width], Initialization::Constant(0.0)),
        }
    }

    fn apply(&self, residual: &Tensor, inner: &Tensor, mode: ForwardMode) -> Tensor {
        let sum = residual + mode.apply_dropout(self.output.apply(inner, mode));
        sum.layer_norm(self.gain.size(), Some(&self.gain), Some(&self.bias), 1e-5, false)
    }
}

/// An attention sublayer's keys and values, each `[rows, heads, positions, width / heads]`.
pub struct KeysValues {
    keys: Tensor,
    values: Tensor,
}

impl KeysValues {
    pub fn select(&self, rows: &Tensor) -> Self {
        Self { keys: self.keys.index_select(0, rows), values: self.values.index_select(0, rows) }
    }

    /// Scaled dot-product attention, with the outputs of the heads concatenated.
    fn attend(&self, queries: &Tensor, padding: Option<&Tensor>, is_causal: bool) -> Tensor {
        Tensor::scaled_dot_product_attention(
            queries,
            &self.keys,
            &self.values,
            padding,
            0.0,
            is_causal,
            None,
            false,
        )
        .transpose(1, 2)
        .flatten(2, 3)
    }
}

/// Splits the last dimension into `N` projections, such as queries, keys and values, and each of
/// those into heads.
fn split_heads<const N: usize>(projected: Tensor, heads: i64) -> [Tensor; N] {
    let projections = projected.unflatten(2, [N as i64, heads, -1]).unbind(2);
    std::array::from_fn(|index| projections[index].transpose(1, 2))
}

pub struct SelfAttention {
    queries_keys_values: Linear,
    add_and_norm: AddAndNorm,
    heads: i64,
}

impl SelfAttention {
    pub fn new(initializer: Initializer, layer: &str, Shape { width, heads, .. }: Shape) -> Self {
        let name = format!("{layer}.self_attention");
        let queries_keys_values =
            Linear::new(initializer, &format!("{name}.input"), width, 3 * width);
        Self {
            queries_keys_values,
            add_and_norm: AddAndNorm::new(initializer, &name, width, width),
            heads,
        }
    }

    /// The encoder's self-attention, over all positions that the mask `padding` does not hide.
    pub fn bidirectional(&self, states: &Tensor, padding: &Tensor, mode: ForwardMode) -> Tensor {
        let [queries, keys, values] =
            split_heads(self.queries_keys_values.apply(states, mode), self.heads);
        self.add_and_norm.apply(
            states,
            &KeysValues { keys, values }.attend(&queries, Some(padding), false),
            mode,
        )
    }

    /// The decoder's masked self-attention, which adds the keys and values of `states` to `cache`.
    ///
    /// If the cache is empty, `states` may be whole sentences. Otherwise they must be the one
    /// position that follows the cached ones, which needs no causal mask.
    pub fn causal(
        &self,
        states: &Tensor,
        cache: &mut Option<KeysValues>,
        mode: ForwardMode,
    ) -> Tensor {
        let [queries, keys, values] =
            split_heads(self.queries_keys_values.apply(states, mode), self.heads);
        let is_causal = cache.is_none();
        let keys_values = match cache.take() {
            Some(past) => KeysValues {
                keys: Tensor::cat(&[past.keys, keys], 2),
                values: Tensor::cat(&[past.values, values], 2),
            },
            None => KeysValues { keys, values },
        };
        self.add_and_norm.apply(
            states,
            &cache.insert(keys_values).attend(&queries, None, is_causal),
            mode,
        )
    }
}

/// Encoder-decoder attention.
pub struct SourceAttention {
    queries: Linear,
    keys_values: Linear,
    add_and_norm: AddAndNorm,
    heads: i64,
}

impl SourceAttention {
    pub fn new(initializer: Initializer, layer: &str, Shape { width, heads, .. }: Shape) -> Self {
        let name = format!("{layer}.source_attention");
        Self {
            queries: Linear::new(initializer, &format!("{name}.query"), width, width),
            keys_values: Linear::new(initializer, &format!("{name}.input"), width, 2 * width),
            add_and_norm: AddAndNorm::new(initializer, &name, width, width),
            heads,
        }
    }

    /// Computes the keys and values of the encoder's output, which all decoding steps reuse.
    pub fn project(&self, encoded: &Tensor, mode: ForwardMode) -> KeysValues {
        let [keys, values] = split_heads(self.keys_values.apply(encoded, mode), self.heads);
        KeysValues { keys, values }
    }

    /// Returns the new states, and the context vectors: the attention's output, before its
    /// projection.
    ///
    /// `states` may have several consecutive rows for each source, as in a beam. Their queries are
    /// reshaped into one row, so that the source's keys and values need not be copied.
    pub fn apply(
        &self,
        states: &Tensor,
        source: &KeysValues,
        padding: &Tensor,
        mode: ForwardMode,
    ) -> (Tensor, Tensor) {
        let size = states.size();
        let [queries] = split_heads(
            self.queries.apply(states, mode).view([source.keys.size()[0], -1, size[2]]),
            self.heads,
        );
        let contexts = source.attend(&queries, Some(padding), false).reshape(size);
        (self.add_and_norm.apply(states, &contexts, mode), contexts)
    }
}

pub struct FeedForward {
    input: Linear,
    add_and_norm: AddAndNorm,
}

impl FeedForward {
    pub fn new(
        initializer: Initializer,
        layer: &str,
        Shape { width, feed_forward, .. }: Shape,
    ) -> Self {
        let name = format!("{layer}.feed_forward");
        let input = Linear::new(initializer, &format!("{name}.input"), width, feed_forward);
        Self { input, add_and_norm: AddAndNorm::new(initializer, &name, feed_forward, width) }
    }

    pub fn apply(&self, states: &Tensor, mode: ForwardMode) -> Tensor {
        self.add_and_norm.apply(states, &self.input.apply(states, mode).relu(), mode)
    }
}
