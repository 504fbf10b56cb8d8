//! The Transformer of Vaswani et al. (2017), in libtorch.
//!
//! All languages share one encoder and one decoder. One embedding matrix serves the encoder's
//! input, the decoder's input and the output layer.
//!
//! A *tag* is the token that tells the network its target language. [`Shape`] is the architecture.
//! A *row* of a batch is a sentence, or in beam search a hypothesis.

use hiero_neural::architecture::Architecture;
use hiero_neural::{PAD, Shape, TagPosition};
use tch::{Kind, Tensor};

use crate::batch::TargetBatch;
use crate::layers::{
    FeedForward, ForwardMode, KeysValues, Parameters, Rotations, SelfAttention, SourceAttention,
};

/// Tensor cores are fastest when each dimension of a product is a multiple of this.
const TENSOR_CORE_MULTIPLE: usize = 64;
/// The logit of a column that pads the vocabulary. Its probability is exactly 0, and unlike −∞ it
/// leaves differences of log probabilities finite.
const PADDING_LOGIT: f64 = -1e4;

struct EncoderLayer {
    self_attention: SelfAttention,
    feed_forward: FeedForward,
}

struct DecoderLayer {
    self_attention: SelfAttention,
    source_attention: SourceAttention,
    feed_forward: FeedForward,
}

/// The network's parameters, layer by layer.
pub struct Weights {
    pub embedding: Tensor,
    encoder: Vec<EncoderLayer>,
    decoder: Vec<DecoderLayer>,
    /// The embedding as the output layer, with rows of zeros up to a multiple of
    /// [`TENSOR_CORE_MULTIPLE`].
    output_weight: Tensor,
    /// 0 for each subword, and [`PADDING_LOGIT`] for the other rows.
    output_bias: Tensor,
}

impl Weights {
    pub fn new(parameters: &Parameters, architecture: &Architecture) -> Self {
        let heads = architecture.shape.heads;
        let encoder = architecture.encoder.iter().map(|layer| EncoderLayer {
            self_attention: SelfAttention::new(parameters, layer.self_attention, heads),
            feed_forward: FeedForward::new(parameters, layer.feed_forward),
        });
        let decoder = architecture.decoder.iter().map(|layer| DecoderLayer {
            self_attention: SelfAttention::new(parameters, layer.self_attention, heads),
            source_attention: SourceAttention::new(parameters, layer, heads),
            feed_forward: FeedForward::new(parameters, layer.feed_forward),
        });
        let (embedding, size) =
            (parameters.get(architecture.embedding), architecture.vocabulary_size());
        let (kind, padding) =
            (parameters.matmul_kind, (size.next_multiple_of(TENSOR_CORE_MULTIPLE) - size) as i64);
        Self {
            output_weight: embedding.to_kind(kind).constant_pad_nd([0, 0, 0, padding]),
            output_bias: Tensor::zeros([size as i64], (kind, embedding.device())).pad(
                [0, padding],
                "constant",
                PADDING_LOGIT,
            ),
            embedding,
            encoder: encoder.collect(),
            decoder: decoder.collect(),
        }
    }
}

pub struct Transformer {
    pub weights: Weights,
    pub shape: Shape,
    pub positional_encodings: Tensor,
    /// The table of [`Shape::rotations`], if there are rotary embeddings.
    pub rotations: Option<Tensor>,
    pub mode: ForwardMode,
}

pub struct EncoderOutput {
    /// `[rows, positions, width]`.
    pub states: Tensor,
    /// `[rows, positions]`.
    pub is_padding: Tensor,
}

impl EncoderOutput {
    pub fn first_rows(&self, rows: i64) -> Self {
        Self {
            states: self.states.narrow(0, 0, rows),
            is_padding: self.is_padding.narrow(0, 0, rows),
        }
    }

    pub fn select(&self, rows: &Tensor) -> Self {
        Self {
            states: self.states.index_select(0, rows),
            is_padding: self.is_padding.index_select(0, rows),
        }
    }
}

/// The decoder's state between the steps of incremental decoding.
pub struct DecoderCache {
    /// For each layer, the keys and values of the encoder's output, with a row for each source.
    sources: Vec<KeysValues>,
    /// The attention mask for the sources' padding.
    padding: Tensor,
    /// The tag of each source's target language.
    tags: Tensor,
    /// For each layer, the self-attention keys and values of the target positions so far, with a
    /// row for each hypothesis.
    past: Vec<Option<KeysValues>>,
    /// The number of target positions so far.
    position: i64,
}

impl DecoderCache {
    /// Reorders the hypotheses, so that new row i continues the previous step's row `rows[i]`.
    pub fn select_rows(&mut self, rows: &Tensor) {
        self.past.iter_mut().flatten().for_each(|past| *past = past.select(rows));
    }

    /// Keeps only the sources at the indices `kept`, after others have finished.
    pub fn select_sources(&mut self, kept: &Tensor) {
        self.sources.iter_mut().for_each(|source| *source = source.select(kept));
        (self.padding, self.tags) =
            (self.padding.index_select(0, kept), self.tags.index_select(0, kept));
    }
}

pub struct DecoderOutput {
    /// The last layer's hidden states.
    pub states: Tensor,
    /// The context vectors: the output of the last layer's attention over the source.
    pub contexts: Tensor,
}

impl Transformer {
    /// Embeds `ids`, whose first column is at position `start`. If `tags` are given, each source's
    /// tag embedding is added at every position.
    fn embed(&self, ids: &Tensor, start: i64, tags: Option<&Tensor>) -> Tensor {
        let look_up = |ids| Tensor::embedding(&self.weights.embedding, ids, -1, false, false);
        let mut embedded = look_up(ids);
        if let Some(tags) = tags {
            // There is one tag for each source, and a source may have several consecutive rows.
            let grouped = embedded.view([tags.size()[0], -1, self.shape.width]);
            embedded = (grouped + look_up(tags).unsqueeze(1)).view_as(&embedded);
        }
        self.mode.apply_dropout(
            embedded * (self.shape.width as f64).sqrt()
                + self.positional_encodings.narrow(0, start, ids.size()[1]),
        )
    }

    /// The rotations of `ids`, whose first column is at position `start`.
    fn rotations_of(&self, ids: &Tensor, start: i64) -> Rotations {
        Rotations(self.rotations.as_ref().map(|table| table.narrow(0, start, ids.size()[1])))
    }

    /// The additive attention mask: −∞ at padding and 0 elsewhere, as `[rows, 1, 1, positions]`.
    fn attention_mask(&self, is_padding: &Tensor) -> Tensor {
        let zeros = Tensor::zeros(is_padding.size(), (self.mode.matmul_kind, is_padding.device()));
        zeros.masked_fill(is_padding, f64::NEG_INFINITY).unsqueeze(1).unsqueeze(1)
    }

    pub fn encode(&self, ids: &Tensor) -> EncoderOutput {
        let is_padding = ids.eq(i64::from(PAD));
        let (padding, rotations) = (self.attention_mask(&is_padding), self.rotations_of(ids, 0));
        let states = self.weights.encoder.iter().fold(
            self.embed(ids, 0, None),
            |states, EncoderLayer { self_attention, feed_forward }| {
                feed_forward.apply(
                    &self_attention.bidirectional(&states, &rotations, &padding, self.mode),
                    self.mode,
                )
            },
        );
        EncoderOutput { states, is_padding }
    }

    /// The decoder's state before its first step. `tags` has each source's target language.
    pub fn new_cache(&self, encoded: &EncoderOutput, tags: &Tensor) -> DecoderCache {
        let layers = &self.weights.decoder;
        DecoderCache {
            sources: layers
                .iter()
                .map(|layer| layer.source_attention.project(&encoded.states))
                .collect(),
            padding: self.attention_mask(&encoded.is_padding),
            tags: tags.shallow_clone(),
            past: layers.iter().map(|_| None).collect(),
            position: 0,
        }
    }

    /// Runs the decoder on `ids`, and updates `cache`. With a new cache, `ids` may be whole
    /// sentences. Otherwise they must be the one position that follows the cached ones.
    pub fn decode(&self, ids: &Tensor, cache: &mut DecoderCache) -> DecoderOutput {
        let tags = (self.shape.tag == TagPosition::Decoder).then_some(&cache.tags);
        let (mut states, mut contexts) = (self.embed(ids, cache.position, tags), Tensor::new());
        let rotations = self.rotations_of(ids, cache.position);
        for ((DecoderLayer { self_attention, source_attention, feed_forward }, past), source) in
            self.weights.decoder.iter().zip(&mut cache.past).zip(&cache.sources)
        {
            (states, contexts) = source_attention.apply(
                &self_attention.causal(&states, &rotations, past, self.mode),
                source,
                &cache.padding,
                self.mode,
            );
            states = feed_forward.apply(&states, self.mode);
        }
        cache.position += ids.size()[1];
        DecoderOutput { states, contexts }
    }

    /// Runs the decoder with teacher forcing. The results are `[labels, width]`: a vector for each
    /// of `batch.labels`, and none for padding.
    pub fn force_decode(&self, encoded: &EncoderOutput, batch: &TargetBatch) -> DecoderOutput {
        let DecoderOutput { states, contexts } =
            self.decode(&batch.decoder_input, &mut self.new_cache(encoded, &batch.tags));
        let unpadded = |all: Tensor| all.flatten(0, 1).index_select(0, &batch.label_positions);
        DecoderOutput { states: unpadded(states), contexts: unpadded(contexts) }
    }

    pub fn vocabulary_size(&self) -> i64 {
        self.weights.embedding.size()[0]
    }

    /// For each of the decoder's `states`, the log probabilities of the next subword. The columns
    /// from [`Self::vocabulary_size`] on are padding.
    pub fn log_probabilities(&self, states: &Tensor) -> Tensor {
        let Weights { output_weight, output_bias, .. } = &self.weights;
        states
            .to_kind(self.mode.matmul_kind)
            .linear(output_weight, Some(output_bias))
            .log_softmax(-1, Kind::Float)
    }
}
