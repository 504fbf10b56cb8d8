//! The weights, packed for the processor, and the encoder.

use hiero_io::Result;
use pulp::Arch;

use super::kernels::linear::Linear;
use super::layers::{Attention, Sublayer, WeightSource, Widths, linear};
use crate::shape::Shape;

pub(crate) struct Layer {
    /// Its input gives queries, keys and values.
    pub self_attention: Sublayer,
    pub feed_forward: Sublayer,
}

pub(crate) struct SourceAttention {
    pub queries: Linear,
    /// Its input gives keys and values.
    pub sublayer: Sublayer,
}

/// A Transformer with fixed weights, which threads can share.
pub struct Network {
    pub(crate) width: usize,
    pub(crate) heads: usize,
    embedding: Vec<f32>,
    positions: Vec<f32>,
    encoder: Vec<Layer>,
    pub(crate) decoder: Vec<(Layer, SourceAttention)>,
    pub(crate) logits: Linear,
}

impl Network {
    pub fn new(shape: Shape, vocabulary_size: usize, weights: WeightSource) -> Result<Self> {
        let [width, heads, hidden] =
            [shape.width, shape.heads, shape.feed_forward].map(|it| it as usize);
        let widths = |projected, inner| Widths { state: width, projected, inner };
        let layer = |weights: WeightSource, name: &str| -> Result<Layer> {
            let [attention, feed_forward] =
                ["self_attention", "feed_forward"].map(|it| format!("{name}.{it}"));
            Ok(Layer {
                self_attention: Sublayer::new(weights, &attention, widths(3 * width, width))?,
                feed_forward: Sublayer::new(weights, &feed_forward, widths(hidden, hidden))?,
            })
        };
        let embedding = weights("embedding", &[vocabulary_size, width])?;
        let encoder =
            (0..shape.encoder_layers).map(|index| layer(weights, &format!("encoder.{index}")));
        let encoder = encoder.collect::<Result<_>>()?;
        let decoder = (0..shape.decoder_layers).map(|index| {
            let name = format!("decoder.{index}.source_attention");
            let queries = linear(weights, &format!("{name}.query"), width, width)?;
            let sublayer = Sublayer::new(weights, &name, widths(2 * width, width))?;
            Ok((
                layer(weights, &format!("decoder.{index}"))?,
                SourceAttention { queries, sublayer },
            ))
        });
        Ok(Self {
            width,
            heads,
            positions: shape.positional_encodings(),
            encoder,
            decoder: decoder.collect::<Result<_>>()?,
            logits: Linear::new(Arch::new(), &embedding, &vec![0.0; vocabulary_size]),
            embedding,
        })
    }

    /// Appends to `states` the sum of the embeddings of `ids`, at `position`.
    pub(crate) fn embed(
        &self,
        ids: impl Iterator<Item = u32>,
        position: usize,
        states: &mut Vec<f32>,
    ) {
        let (width, start) = (self.width, states.len());
        let scale = (width as f32).sqrt();
        states.extend_from_slice(&self.positions[position * width..][..width]);
        for row in ids.map(|id| &self.embedding[id as usize * width..]) {
            states[start..].iter_mut().zip(row).for_each(|(sum, value)| *sum += scale * value);
        }
    }

    /// The states of all words of `sentences`.
    pub(crate) fn encode(&self, sentences: &[&[u32]]) -> Vec<f32> {
        let (width, mut attention) = (self.width, Attention::new(self.heads));
        let mut states = Vec::new();
        for (position, &id) in sentences.iter().flat_map(|ids| ids.iter().enumerate()) {
            self.embed([id].into_iter(), position, &mut states);
        }
        for Layer { self_attention, feed_forward } in &self.encoder {
            let (projected, mut contexts) =
                (self_attention.input.apply(&states), vec![0.0; states.len()]);
            let mut rows = projected.chunks(3 * width).map(|row| row.split_at(width));
            let mut places = contexts.chunks_mut(width);
            for ids in sentences {
                let (queries, seen): (Vec<_>, Vec<_>) = rows.by_ref().take(ids.len()).unzip();
                for (query, context) in queries.into_iter().zip(places.by_ref()) {
                    attention.attend(query, &seen, context);
                }
            }
            self_attention.add_and_norm(&mut states, &contexts);
            feed_forward.feed_forward(&mut states);
        }
        states
    }
}
