//! The Transformer's weights, packed for the processor, with the embedding layer and the encoder.
//!
//! The tensors have the names that `hiero-nmt` gives them, such as
//! `encoder.0.self_attention.input.weight`.

use hiero_io::Result;
use pulp::Arch;

use super::kernels::linear::Linear;
use super::layers::{Attention, Sublayer, WeightSource, Widths, linear};
use crate::shape::Shape;

struct EncoderLayer {
    /// Its input projection yields the queries, keys and values.
    self_attention: Sublayer,
    feed_forward: Sublayer,
}

pub(crate) struct DecoderLayer {
    /// Its input projection yields the queries, keys and values.
    pub self_attention: Sublayer,
    pub source_attention: SourceAttention,
    pub feed_forward: Sublayer,
}

/// Encoder-decoder attention.
pub(crate) struct SourceAttention {
    pub queries: Linear,
    /// Its input projection yields the keys and values, from the encoder's output.
    pub sublayer: Sublayer,
}

/// A Transformer with fixed weights, which threads can share.
pub struct Network {
    pub(crate) width: usize,
    pub(crate) heads: usize,
    embedding: Vec<f32>,
    positional_encodings: Vec<f32>,
    encoder: Vec<EncoderLayer>,
    pub(crate) decoder: Vec<DecoderLayer>,
    /// The output layer, whose weights are tied to the embedding.
    pub(crate) logits: Linear,
}

impl Network {
    /// Loads a network with the architecture `shape`, asking `weights` for each tensor by name.
    pub fn new(shape: Shape, vocabulary_size: usize, weights: WeightSource) -> Result<Self> {
        let [width, heads, hidden] =
            [shape.width, shape.heads, shape.feed_forward].map(|it| it as usize);
        let widths = |projected, inner| Widths { state: width, projected, inner };
        let layer = |weights: WeightSource, name: &str| -> Result<EncoderLayer> {
            let [attention, feed_forward] =
                ["self_attention", "feed_forward"].map(|it| format!("{name}.{it}"));
            Ok(EncoderLayer {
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
            // The other two sublayers are the same as an encoder layer's.
            let EncoderLayer { self_attention, feed_forward } =
                layer(weights, &format!("decoder.{index}"))?;
            let source_attention = SourceAttention { queries, sublayer };
            Ok(DecoderLayer { self_attention, source_attention, feed_forward })
        });
        Ok(Self {
            width,
            heads,
            positional_encodings: shape.positional_encodings(),
            encoder,
            decoder: decoder.collect::<Result<_>>()?,
            logits: Linear::new(Arch::new(), &embedding, &vec![0.0; vocabulary_size]),
            embedding,
        })
    }

    /// Appends one row to `states`: the positional encoding of `position`, plus the scaled
    /// embeddings of all `ids`.
    pub(crate) fn embed(
        &self,
        ids: impl Iterator<Item = u32>,
        position: usize,
        states: &mut Vec<f32>,
    ) {
        let (width, start) = (self.width, states.len());
        let scale = (width as f32).sqrt();
        states.extend_from_slice(&self.positional_encodings[position * width..][..width]);
        for row in ids.map(|id| &self.embedding[id as usize * width..]) {
            states[start..].iter_mut().zip(row).for_each(|(sum, value)| *sum += scale * value);
        }
    }

    /// Runs the encoder. Returns a row for each position of each sentence, without padding.
    pub(crate) fn encode(&self, sentences: &[&[u32]]) -> Vec<f32> {
        let (width, mut attention) = (self.width, Attention::new(self.heads));
        let mut states = Vec::new();
        for (position, &id) in sentences.iter().flat_map(|ids| ids.iter().enumerate()) {
            self.embed([id].into_iter(), position, &mut states);
        }
        for EncoderLayer { self_attention, feed_forward } in &self.encoder {
            let (projected, mut contexts) =
                (self_attention.input.apply(&states), vec![0.0; states.len()]);
            let mut rows = projected.chunks(3 * width).map(|row| row.split_at(width));
            let mut context_rows = contexts.chunks_mut(width);
            for ids in sentences {
                let (queries, keys_values): (Vec<_>, Vec<_>) =
                    rows.by_ref().take(ids.len()).unzip();
                for (query, context) in queries.into_iter().zip(context_rows.by_ref()) {
                    attention.attend(query, &keys_values, context);
                }
            }
            self_attention.add_and_norm(&mut states, &contexts);
            feed_forward.feed_forward(&mut states);
        }
        states
    }
}
