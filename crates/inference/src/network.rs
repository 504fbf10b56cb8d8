//! The weights, packed for the processor, and the encoder.

use pulp::Arch;

use crate::layers::{Attention, Sublayer, Supply, linear};
use crate::linear::Linear;

/// The sizes that the weights do not give away.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The encoder's layers.
    pub encoder_layers: usize,
    /// The decoder's layers.
    pub decoder_layers: usize,
    /// The length of a state.
    pub width: usize,
    /// The heads of each attention.
    pub heads: usize,
}

pub(crate) struct Layer {
    /// Its input gives queries, keys and values.
    pub own: Sublayer,
    pub feed_forward: Sublayer,
}

pub(crate) struct SourceAttention {
    pub queries: Linear,
    /// Its input gives keys and values.
    pub sublayer: Sublayer,
}

/// A Transformer with fixed weights, which threads can share.
pub struct Network {
    pub(crate) shape: Shape,
    embedding: Vec<f32>,
    positions: Vec<f32>,
    encoder: Vec<Layer>,
    pub(crate) decoder: Vec<(Layer, SourceAttention)>,
    pub(crate) logits: Linear,
}

impl Network {
    /// `positions` has the encoding of each, and `weight` gives what a model's file has under a name.
    pub fn new(shape: Shape, positions: Vec<f32>, weight: impl Fn(&str) -> Vec<f32>) -> Self {
        let supply: Supply = &weight;
        let layer = |name: &str| Layer {
            own: Sublayer::new(supply, &format!("{name}.self_attention")),
            feed_forward: Sublayer::new(supply, &format!("{name}.feed_forward")),
        };
        let decoder_layer = |number| {
            let name = format!("decoder.{number}.source_attention");
            let queries = linear(supply, &format!("{name}.query"));
            let attention = SourceAttention { queries, sublayer: Sublayer::new(supply, &name) };
            (layer(&format!("decoder.{number}")), attention)
        };
        let embedding = weight("embedding");
        let logits =
            Linear::new(Arch::new(), &embedding, &vec![0.0; embedding.len() / shape.width]);
        Self {
            shape,
            embedding,
            positions,
            encoder: (0..shape.encoder_layers).map(|at| layer(&format!("encoder.{at}"))).collect(),
            decoder: (0..shape.decoder_layers).map(decoder_layer).collect(),
            logits,
        }
    }

    /// Appends to `states` the sum of the embeddings of `ids`, at `position`.
    pub(crate) fn embed(
        &self,
        ids: impl Iterator<Item = u32>,
        position: usize,
        states: &mut Vec<f32>,
    ) {
        let (width, start) = (self.shape.width, states.len());
        let scale = (width as f32).sqrt();
        states.extend_from_slice(&self.positions[position * width..][..width]);
        for row in ids.map(|id| &self.embedding[id as usize * width..]) {
            states[start..].iter_mut().zip(row).for_each(|(sum, value)| *sum += scale * value);
        }
    }

    /// The states of all words of `sentences`.
    pub(crate) fn encode(&self, sentences: &[&[u32]]) -> Vec<f32> {
        let (width, mut attention) = (self.shape.width, Attention::new(self.shape.heads));
        let mut states = Vec::new();
        for (position, &id) in sentences.iter().flat_map(|ids| ids.iter().enumerate()) {
            self.embed([id].into_iter(), position, &mut states);
        }
        for Layer { own, feed_forward } in &self.encoder {
            let (projected, mut contexts) = (own.input.apply(&states), vec![0.0; states.len()]);
            let mut rows = projected.chunks(3 * width).map(|row| row.split_at(width));
            let mut places = contexts.chunks_mut(width);
            for ids in sentences {
                let (queries, seen): (Vec<_>, Vec<_>) = rows.by_ref().take(ids.len()).unzip();
                for (query, context) in queries.into_iter().zip(places.by_ref()) {
                    attention.attend(query, &seen, context);
                }
            }
            own.merge(&mut states, &contexts);
            feed_forward.feed_forward(&mut states);
        }
        states
    }
}
