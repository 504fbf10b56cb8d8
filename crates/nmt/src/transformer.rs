//! One encoder and one decoder for all languages, with one embedding for input and output.

use hiero_neural::{PAD, Shape, Tag};
use tch::{Kind, Tensor};

use crate::batch::Batch;
use crate::layers::{FeedForward, KeysValues, Mode, SelfAttention, SourceAttention};
use crate::parameters::{Initializer, Start};

/// The weights, by their parts in the network.
pub struct Weights {
    pub embedding: Tensor,
    encoder: Vec<(SelfAttention, FeedForward)>,
    decoder: Vec<(SelfAttention, SourceAttention, FeedForward)>,
}

impl Weights {
    pub fn new(initializer: Initializer, shape: Shape, vocabulary: i64) -> Self {
        let embedding = initializer(
            "embedding".to_owned(),
            &[vocabulary, shape.width],
            Start::Random(1.0 / shape.width as f32),
        );
        let encoder = (0..shape.encoder_layers)
            .map(|layer| format!("encoder.{layer}"))
            .map(|name| {
                (
                    SelfAttention::new(initializer, &name, shape),
                    FeedForward::new(initializer, &name, shape),
                )
            })
            .collect();
        let decoder = (0..shape.decoder_layers)
            .map(|layer| format!("decoder.{layer}"))
            .map(|name| {
                (
                    SelfAttention::new(initializer, &name, shape),
                    SourceAttention::new(initializer, &name, shape),
                    FeedForward::new(initializer, &name, shape),
                )
            })
            .collect();
        Self { embedding, encoder, decoder }
    }
}

pub struct Transformer {
    pub weights: Weights,
    pub shape: Shape,
    pub positions: Tensor,
    pub mode: Mode,
}

/// The encoder's output.
pub struct Encoded {
    pub states: Tensor,
    /// `[rows, positions]`.
    pub is_padding: Tensor,
}

impl Encoded {
    pub fn first(&self, rows: i64) -> Self {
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

/// What the decoder keeps: of its sources, and of the positions that it has read.
pub struct Cache {
    sources: Vec<KeysValues>,
    padding: Tensor,
    tags: Tensor,
    past: Vec<Option<KeysValues>>,
    position: i64,
}

impl Cache {
    /// Goes on from these rows of the last step.
    pub fn select_rows(&mut self, rows: &Tensor) {
        self.past.iter_mut().flatten().for_each(|past| *past = past.select(rows));
    }

    /// Goes on with these sources.
    pub fn select_sources(&mut self, kept: &Tensor) {
        self.sources.iter_mut().for_each(|source| *source = source.select(kept));
        (self.padding, self.tags) =
            (self.padding.index_select(0, kept), self.tags.index_select(0, kept));
    }
}

/// The decoder's output.
pub struct Decoded {
    pub states: Tensor,
    /// What the last layer's attention drew from the source.
    pub contexts: Tensor,
}

impl Transformer {
    /// Embeds `ids`, which begin at `start`, with `extra` added at every position.
    fn embed(&self, ids: &Tensor, start: i64, extra: Option<&Tensor>) -> Tensor {
        let look_up = |ids| Tensor::embedding(&self.weights.embedding, ids, -1, false, false);
        let mut words = look_up(ids);
        if let Some(extra) = extra {
            // One for each source, which serves a run of rows.
            let grouped = words.view([extra.size()[0], -1, self.shape.width]);
            words = (grouped + look_up(extra).unsqueeze(1)).view_as(&words);
        }
        self.mode.drop(
            words * (self.shape.width as f64).sqrt()
                + self.positions.narrow(0, start, ids.size()[1]),
        )
    }

    /// What attention adds to its scores.
    fn padding(&self, is_padding: &Tensor) -> Tensor {
        let zeros = Tensor::zeros(is_padding.size(), (self.mode.products, is_padding.device()));
        zeros.masked_fill(is_padding, f64::NEG_INFINITY).unsqueeze(1).unsqueeze(1)
    }

    pub fn encode(&self, ids: &Tensor) -> Encoded {
        let is_padding = ids.eq(i64::from(PAD));
        let padding = self.padding(&is_padding);
        let states = self.weights.encoder.iter().fold(
            self.embed(ids, 0, None),
            |states, (attention, feed_forward)| {
                feed_forward.apply(&attention.full(&states, &padding, self.mode), self.mode)
            },
        );
        Encoded { states, is_padding }
    }

    /// The decoder before it has read anything. `tags` has each source's target language.
    pub fn begin(&self, encoded: &Encoded, tags: &Tensor) -> Cache {
        let layers = &self.weights.decoder;
        Cache {
            sources: layers
                .iter()
                .map(|layer| layer.1.project(&encoded.states, self.mode))
                .collect(),
            padding: self.padding(&encoded.is_padding),
            tags: tags.shallow_clone(),
            past: layers.iter().map(|_| None).collect(),
            position: 0,
        }
    }

    /// Reads `ids`: whole sentences, or one position after those that `cache` has seen.
    pub fn decode(&self, ids: &Tensor, cache: &mut Cache) -> Decoded {
        let tags = (self.shape.tag == Tag::Decoder).then_some(&cache.tags);
        let (mut states, mut contexts) = (self.embed(ids, cache.position, tags), Tensor::new());
        for (((own, source_attention, feed_forward), past), source) in
            self.weights.decoder.iter().zip(&mut cache.past).zip(&cache.sources)
        {
            (states, contexts) = source_attention.apply(
                &own.causal(&states, past, self.mode),
                source,
                &cache.padding,
                self.mode,
            );
            states = feed_forward.apply(&states, self.mode);
        }
        cache.position += ids.size()[1];
        Decoded { states, contexts }
    }

    /// Forced decoding: a row for each of `batch.expected`.
    pub fn force(&self, encoded: &Encoded, batch: &Batch) -> Decoded {
        let Decoded { states, contexts } =
            self.decode(&batch.given, &mut self.begin(encoded, &batch.tags));
        let real = |all: Tensor| all.flatten(0, 1).index_select(0, &batch.real);
        Decoded { states: real(states), contexts: real(contexts) }
    }

    /// For each of the decoder's `states`, the log probabilities of the next subword.
    pub fn predict(&self, states: &Tensor) -> Tensor {
        let [states, embedding] =
            [states, &self.weights.embedding].map(|tensor| tensor.to_kind(self.mode.products));
        states.linear(&embedding, None::<Tensor>).log_softmax(-1, Kind::Float)
    }
}
