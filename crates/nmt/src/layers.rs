//! The Transformer's post-norm sublayers. States are `[rows, positions, width]`.

use hiero_neural::Shape;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tch::kind::INT64_CPU;
use tch::{Kind, Tensor};

use crate::parameters::{Initializer, Start};

/// What differs between training and use, and between devices.
#[derive(Clone, Copy)]
pub struct Mode {
    pub products: Kind,
    pub dropout: f64,
}

impl Mode {
    pub fn drop(self, states: Tensor) -> Tensor {
        if self.dropout == 0.0 {
            return states;
        } else if states.device().is_cuda() {
            return states.dropout(self.dropout, true);
        }
        // On a CPU, libtorch's own draws take a seventh of a step. It only seeds these.
        let seed = Tensor::randint(i64::MAX, [], INT64_CPU).int64_value(&[]);
        let mut draws = vec![0u16; states.numel()];
        Xoshiro256PlusPlus::seed_from_u64(seed as u64).fill(draws.as_mut_slice());
        let (least, scale) =
            ((self.dropout * 65_536.0) as u16, (1.0 - self.dropout).recip() as f32);
        let mask: Vec<f32> = draws.iter().map(|&draw| f32::from(draw >= least) * scale).collect();
        Tensor::from_slice(&mask).view_as(&states).to_kind(states.kind()) * states
    }
}

pub struct Linear {
    weight: Tensor,
    bias: Tensor,
}

impl Linear {
    pub fn new(initializer: Initializer, name: &str, inputs: i64, outputs: i64) -> Self {
        let glorot = Start::Random(2.0 / (inputs + outputs) as f32);
        Self {
            weight: initializer(format!("{name}.weight"), &[outputs, inputs], glorot),
            bias: initializer(format!("{name}.bias"), &[outputs], Start::Constant(0.0)),
        }
    }

    pub fn apply(&self, states: &Tensor, mode: Mode) -> Tensor {
        let [states, weight, bias] =
            [states, &self.weight, &self.bias].map(|tensor| tensor.to_kind(mode.products));
        states.linear(&weight, Some(bias))
    }
}

/// The end of a sublayer: its last projection, dropout, the residual and the norm.
struct Merge {
    output: Linear,
    gain: Tensor,
    bias: Tensor,
}

impl Merge {
    fn new(initializer: Initializer, name: &str, inputs: i64, width: i64) -> Self {
        Self {
            output: Linear::new(initializer, &format!("{name}.output"), inputs, width),
            gain: initializer(format!("{name}.norm.weight"), &[width], Start::Constant(1.0)),
            bias: initializer(format!("{name}.norm.bias"), &[width], Start::Constant(0.0)),
        }
    }

    fn apply(&self, residual: &Tensor, inner: &Tensor, mode: Mode) -> Tensor {
        let sum = residual + mode.drop(self.output.apply(inner, mode));
        sum.layer_norm(self.gain.size(), Some(&self.gain), Some(&self.bias), 1e-5, false)
    }
}

/// Keys and values, each `[rows, heads, positions, width / heads]`.
pub struct KeysValues(Tensor, Tensor);

impl KeysValues {
    pub fn select(&self, rows: &Tensor) -> Self {
        Self(self.0.index_select(0, rows), self.1.index_select(0, rows))
    }

    /// For each query, the heads' mixtures of the values, side by side.
    fn attend(&self, queries: &Tensor, padding: Option<&Tensor>, is_causal: bool) -> Tensor {
        Tensor::scaled_dot_product_attention(
            queries, &self.0, &self.1, padding, 0.0, is_causal, None, false,
        )
        .transpose(1, 2)
        .flatten(2, 3)
    }
}

/// Cuts the last dimension into `N` projections, each split into heads.
fn into_heads<const N: usize>(projected: Tensor, heads: i64) -> [Tensor; N] {
    let parts = projected.unflatten(2, [N as i64, heads, -1]).unbind(2);
    std::array::from_fn(|part| parts[part].transpose(1, 2))
}

pub struct SelfAttention {
    queries_keys_values: Linear,
    merge: Merge,
    heads: i64,
}

impl SelfAttention {
    pub fn new(initializer: Initializer, layer: &str, Shape { width, heads, .. }: Shape) -> Self {
        let name = format!("{layer}.self_attention");
        let queries_keys_values =
            Linear::new(initializer, &format!("{name}.input"), width, 3 * width);
        Self { queries_keys_values, merge: Merge::new(initializer, &name, width, width), heads }
    }

    /// Over all positions but `padding`.
    pub fn full(&self, states: &Tensor, padding: &Tensor, mode: Mode) -> Tensor {
        let [queries, keys, values] =
            into_heads(self.queries_keys_values.apply(states, mode), self.heads);
        self.merge.apply(
            states,
            &KeysValues(keys, values).attend(&queries, Some(padding), false),
            mode,
        )
    }

    /// Over earlier positions. `states` are either whole sentences, or the one position after
    /// those in `cache`, to which they are added.
    pub fn causal(&self, states: &Tensor, cache: &mut Option<KeysValues>, mode: Mode) -> Tensor {
        let [queries, keys, values] =
            into_heads(self.queries_keys_values.apply(states, mode), self.heads);
        let is_whole = cache.is_none();
        let seen = match cache.take() {
            Some(past) => {
                KeysValues(Tensor::cat(&[past.0, keys], 2), Tensor::cat(&[past.1, values], 2))
            }
            None => KeysValues(keys, values),
        };
        self.merge.apply(states, &cache.insert(seen).attend(&queries, None, is_whole), mode)
    }
}

pub struct SourceAttention {
    queries: Linear,
    keys_values: Linear,
    merge: Merge,
    heads: i64,
}

impl SourceAttention {
    pub fn new(initializer: Initializer, layer: &str, Shape { width, heads, .. }: Shape) -> Self {
        let name = format!("{layer}.source_attention");
        Self {
            queries: Linear::new(initializer, &format!("{name}.query"), width, width),
            keys_values: Linear::new(initializer, &format!("{name}.input"), width, 2 * width),
            merge: Merge::new(initializer, &name, width, width),
            heads,
        }
    }

    pub fn project(&self, encoded: &Tensor, mode: Mode) -> KeysValues {
        let [keys, values] = into_heads(self.keys_values.apply(encoded, mode), self.heads);
        KeysValues(keys, values)
    }

    /// The new states, and the context vectors. Each source serves an equal run of rows, such as a
    /// beam, whose queries are put in one row so that the source is not copied.
    pub fn apply(
        &self,
        states: &Tensor,
        source: &KeysValues,
        padding: &Tensor,
        mode: Mode,
    ) -> (Tensor, Tensor) {
        let size = states.size();
        let [queries] = into_heads(
            self.queries.apply(states, mode).view([source.0.size()[0], -1, size[2]]),
            self.heads,
        );
        let contexts = source.attend(&queries, Some(padding), false).reshape(size);
        (self.merge.apply(states, &contexts, mode), contexts)
    }
}

pub struct FeedForward {
    input: Linear,
    merge: Merge,
}

impl FeedForward {
    pub fn new(
        initializer: Initializer,
        layer: &str,
        Shape { width, feed_forward, .. }: Shape,
    ) -> Self {
        let name = format!("{layer}.feed_forward");
        let input = Linear::new(initializer, &format!("{name}.input"), width, feed_forward);
        Self { input, merge: Merge::new(initializer, &name, feed_forward, width) }
    }

    pub fn apply(&self, states: &Tensor, mode: Mode) -> Tensor {
        self.merge.apply(states, &self.input.apply(states, mode).relu(), mode)
    }
}
