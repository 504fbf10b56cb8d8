//! The Transformer's post-norm sublayers, in libtorch.
//!
//! Hidden states have the dimensions `[rows, positions, width]`, where a row is a sentence or a
//! hypothesis.

use hiero_neural::ParameterId;
use hiero_neural::architecture::{self, DecoderLayer, Sublayer};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tch::kind::INT64_CPU;
use tch::{Kind, Tensor};

/// A network's parameters, as views of its flat vector of weights.
pub struct Parameters {
    pub views: Vec<Tensor>,
    /// The element type of linear layers. Their weights are cast to it once, when they are built.
    pub matmul_kind: Kind,
}

impl Parameters {
    pub fn get(&self, id: ParameterId) -> Tensor {
        self.views[id.0].shallow_clone()
    }
}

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
    pub fn new(parameters: &Parameters, layer: architecture::Linear) -> Self {
        let [weight, bias] =
            [layer.weight, layer.bias].map(|id| parameters.get(id).to_kind(parameters.matmul_kind));
        Self { weight, bias }
    }

    pub fn apply(&self, states: &Tensor) -> Tensor {
        states.to_kind(self.weight.kind()).linear(&self.weight, Some(&self.bias))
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
    fn new(parameters: &Parameters, sublayer: Sublayer) -> Self {
        Self {
            output: Linear::new(parameters, sublayer.output),
            gain: parameters.get(sublayer.gain),
            bias: parameters.get(sublayer.bias),
        }
    }

    fn apply(&self, residual: &Tensor, inner: &Tensor, mode: ForwardMode) -> Tensor {
        let sum = residual + mode.apply_dropout(self.output.apply(inner));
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

/// The rotary embeddings of some consecutive positions: a row of
/// [`Shape::rotations`](hiero_neural::Shape::rotations) for each, if the network has any.
pub struct Rotations(pub Option<Tensor>);

impl Rotations {
    /// Turns queries or keys, which are `[rows, heads, positions, width / heads]`.
    fn apply(&self, vectors: Tensor) -> Tensor {
        let Some(rotations) = &self.0 else { return vectors };
        let planes = rotations.size()[1] / 2;
        let part = |tensor: &Tensor, index: i64| tensor.narrow(-1, index * planes, planes);
        let (x, y, cosines, sines) =
            (part(&vectors, 0), part(&vectors, 1), part(rotations, 0), part(rotations, 1));
        // A head of odd size has a last dimension that is in no plane.
        let rest = vectors.slice(-1, 2 * planes, None, 1);
        let turned = [&x * &cosines - &y * &sines, x * sines + y * cosines];
        let [x, y] = turned.map(|it| it.to_kind(vectors.kind()));
        Tensor::cat(&[x, y, rest], -1)
    }
}

pub struct SelfAttention {
    queries_keys_values: Linear,
    add_and_norm: AddAndNorm,
    heads: i64,
}

impl SelfAttention {
    pub fn new(parameters: &Parameters, sublayer: Sublayer, heads: i64) -> Self {
        Self {
            queries_keys_values: Linear::new(parameters, sublayer.input),
            add_and_norm: AddAndNorm::new(parameters, sublayer),
            heads,
        }
    }

    fn project(&self, states: &Tensor, rotations: &Rotations) -> [Tensor; 3] {
        let [queries, keys, values] =
            split_heads(self.queries_keys_values.apply(states), self.heads);
        [rotations.apply(queries), rotations.apply(keys), values]
    }

    /// The encoder's self-attention, over all positions that the mask `padding` does not hide.
    pub fn bidirectional(
        &self,
        states: &Tensor,
        rotations: &Rotations,
        padding: &Tensor,
        mode: ForwardMode,
    ) -> Tensor {
        let [queries, keys, values] = self.project(states, rotations);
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
        rotations: &Rotations,
        cache: &mut Option<KeysValues>,
        mode: ForwardMode,
    ) -> Tensor {
        let [queries, keys, values] = self.project(states, rotations);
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
    pub fn new(parameters: &Parameters, layer: &DecoderLayer, heads: i64) -> Self {
        Self {
            queries: Linear::new(parameters, layer.source_queries),
            keys_values: Linear::new(parameters, layer.source_attention.input),
            add_and_norm: AddAndNorm::new(parameters, layer.source_attention),
            heads,
        }
    }

    /// Computes the keys and values of the encoder's output, which all decoding steps reuse.
    pub fn project(&self, encoded: &Tensor) -> KeysValues {
        let [keys, values] = split_heads(self.keys_values.apply(encoded), self.heads);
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
            self.queries.apply(states).view([source.keys.size()[0], -1, size[2]]),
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
    pub fn new(parameters: &Parameters, sublayer: Sublayer) -> Self {
        Self {
            input: Linear::new(parameters, sublayer.input),
            add_and_norm: AddAndNorm::new(parameters, sublayer),
        }
    }

    pub fn apply(&self, states: &Tensor, mode: ForwardMode) -> Tensor {
        self.add_and_norm.apply(states, &self.input.apply(states).relu(), mode)
    }
}
