//! The forward pass of the post-norm Transformer, for training and for translation.
//!
//! Hidden states are a matrix with a row for each position of each sentence, without padding. A
//! *tag* is the token that tells the network its target language.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::kernels::attention::{Attention, KeysValues, Span};
use super::kernels::dropout::{Dropout, Mask};
use super::kernels::instructions::with_simd;
use super::kernels::matrix::Matrix;
use super::kernels::multiplication::Epilogue;
use super::kernels::vectors::add_multiple;
use super::network::Network;
use super::tape::{AttentionRecord, SublayerKind, SublayerRecord, Tape, Token};
use crate::architecture::{DecoderLayer, Sublayer};
use crate::backend::SentencePair;
use crate::vocabulary::SubwordId;

/// The encoder's output.
pub struct Encoding {
    pub states: Matrix,
    /// The rows of each sentence.
    pub sentences: Vec<Range<usize>>,
}

/// The earlier target positions, which the decoder's self-attention reads.
pub enum Prefixes<'a> {
    /// They are among the decoder's input, which is these whole sentences.
    InInput(Arc<[Span]>),
    /// The caller has cached them. It gets a layer's index and a query, key and value for each
    /// position, and returns the context vectors. Such a pass cannot be recorded.
    Cached(&'a mut dyn FnMut(usize, &Matrix) -> Matrix),
}

/// One pass through the encoder or the decoder.
pub struct Forward<'a> {
    network: &'a Network,
    dropout: Option<&'a mut Dropout>,
    is_recording: bool,
    tape: Tape,
}

impl<'a> Forward<'a> {
    /// A pass without dropout, which frees each sublayer's results as it goes.
    pub fn for_inference(network: &'a Network) -> Self {
        Self { is_recording: false, ..Self::recording(network, None) }
    }

    /// A pass that fills its [`Tape`].
    pub fn recording(network: &'a Network, dropout: Option<&'a mut Dropout>) -> Self {
        let tape = Tape { tokens: Vec::new(), mask: None, sublayers: Vec::new() };
        Self { network, dropout, is_recording: true, tape }
    }

    /// Encodes `sentences`, each with the tag of the language to translate it into.
    pub fn encode<'s>(
        mut self,
        sentences: impl Iterator<Item = (&'s [SubwordId], SubwordId)>,
    ) -> (Encoding, Tape) {
        let architecture = &self.network.architecture;
        let inputs =
            sentences.map(|(ids, tag)| (architecture.shape.tag.encoder_input(ids, tag), None));
        let (tokens, sentences) = concatenate(inputs);
        let (mut states, spans) = (self.embed(tokens), own_spans(&sentences));
        for layer in &architecture.encoder {
            states = self.self_attention(layer.self_attention, states, &spans, false);
            states = self.feed_forward(layer.feed_forward, states);
        }
        (Encoding { states, sentences }, self.tape)
    }

    /// Runs the decoder with teacher forcing on the targets of `pairs`, whose sources gave
    /// `encoding`. Each target gets a row for each of its subwords, and one for EOS.
    pub fn force_decode(self, encoding: &Encoding, pairs: &[SentencePair]) -> (Matrix, Tape) {
        let place = self.network.architecture.shape.tag;
        let (tokens, targets) =
            concatenate(pairs.iter().map(|&SentencePair { target, tag, .. }| {
                ([&[place.first_decoder_input(tag)], target].concat(), place.added_in_decoder(tag))
            }));
        let both = targets.iter().cloned().zip(encoding.sentences.iter().cloned());
        let spans = both.map(|(queries, keys)| Span { queries, keys }).collect();
        let sources = source_keys_values(self.network, encoding);
        self.decode(tokens, Prefixes::InInput(own_spans(&targets)), &sources, spans)
    }

    /// Runs the decoder on `tokens`. `sources` are from [`source_keys_values`], and `spans` say
    /// which of their rows each token attends to.
    pub fn decode(
        mut self,
        tokens: Vec<Token>,
        mut prefixes: Prefixes,
        sources: &[Arc<KeysValues>],
        spans: Arc<[Span]>,
    ) -> (Matrix, Tape) {
        let (network, mut states) = (self.network, self.embed(tokens));
        for (index, (layer, source)) in network.architecture.decoder.iter().zip(sources).enumerate()
        {
            let sublayer = layer.self_attention;
            states = match &mut prefixes {
                Prefixes::InInput(targets) => self.self_attention(sublayer, states, targets, true),
                Prefixes::Cached(attend) => {
                    let contexts = attend(index, &self.queries_keys_values(sublayer, &states));
                    self.add_and_norm(sublayer, states, contexts, None)
                }
            };
            states = self.source_attention(layer, states, source, &spans);
            states = self.feed_forward(layer.feed_forward, states);
        }
        (states, self.tape)
    }

    fn draw_mask(&mut self) -> Option<Mask> {
        self.dropout.as_mut().and_then(|dropout| dropout.draw())
    }

    fn embed(&mut self, tokens: Vec<Token>) -> Matrix {
        let (network, kernels) = (self.network, self.network.kernels());
        let embedding = network.weights.values(network.architecture.embedding);
        let (mut states, scale) =
            (kernels.matrix(tokens.len(), network.width()), network.embedding_scale());
        with_simd!(kernels.arch(), |simd| for (state, token) in states.rows_mut().zip(&tokens) {
            state.copy_from_slice(network.positional_encodings.row(token.position));
            for id in token.ids() {
                add_multiple(simd, state, scale, embedding.row(id as usize));
            }
        });
        (self.tape.tokens, self.tape.mask) = (tokens, self.draw_mask());
        kernels.apply_dropout(self.tape.mask, &mut states);
        states
    }

    fn attend(
        &self,
        queries: &Matrix,
        keys_values: &Arc<KeysValues>,
        spans: &Arc<[Span]>,
        is_causal: bool,
    ) -> (Matrix, AttentionRecord) {
        let (kernels, heads) = (self.network.kernels(), self.network.heads());
        let (contexts, weights) =
            Attention { kernels, queries, keys_values, spans, heads }.apply(is_causal);
        (
            contexts,
            AttentionRecord {
                keys_values: Arc::clone(keys_values),
                spans: Arc::clone(spans),
                weights,
            },
        )
    }

    /// The input projection of a self-attention `sublayer`.
    fn queries_keys_values(&self, sublayer: Sublayer, input: &Matrix) -> Matrix {
        let mut projected = self.network.weights.linear(sublayer.input, input);
        self.network.rotate(&mut projected, &self.tape.tokens);
        projected
    }

    fn self_attention(
        &mut self,
        sublayer: Sublayer,
        input: Matrix,
        spans: &Arc<[Span]>,
        is_causal: bool,
    ) -> Matrix {
        let keys_values = keys_values(self.network, self.queries_keys_values(sublayer, &input));
        let (contexts, record) =
            self.attend(&keys_values.projected, &keys_values, spans, is_causal);
        self.add_and_norm(sublayer, input, contexts, Some(SublayerKind::SelfAttention(record)))
    }

    fn source_attention(
        &mut self,
        layer: &DecoderLayer,
        input: Matrix,
        source: &Arc<KeysValues>,
        spans: &Arc<[Span]>,
    ) -> Matrix {
        let queries = self.network.weights.linear(layer.source_queries, &input);
        let (contexts, attention) = self.attend(&queries, source, spans, false);
        let kind =
            SublayerKind::SourceAttention { projection: layer.source_queries, queries, attention };
        self.add_and_norm(layer.source_attention, input, contexts, Some(kind))
    }

    fn feed_forward(&mut self, sublayer: Sublayer, input: Matrix) -> Matrix {
        let weights = &self.network.weights;
        let epilogue = Epilogue { bias: Some(weights.vector(sublayer.input.bias)), relu: true };
        let hidden = weights.multiply(&input, sublayer.input.weight, epilogue);
        self.add_and_norm(sublayer, input, hidden, Some(SublayerKind::FeedForward))
    }

    /// Ends a sublayer: projects `inner`, applies dropout, adds `input` and normalizes.
    fn add_and_norm(
        &mut self,
        parameters: Sublayer,
        input: Matrix,
        inner: Matrix,
        kind: Option<SublayerKind>,
    ) -> Matrix {
        let weights = &self.network.weights;
        let (output, mask) = (weights.linear(parameters.output, &inner), self.draw_mask());
        let (gain, bias) = (weights.vector(parameters.gain), weights.vector(parameters.bias));
        let (result, normalized) = weights.kernels.add_and_norm(&input, output, mask, gain, bias);
        if self.is_recording {
            let kind = kind.expect("a pass with cached prefixes is not recorded");
            self.tape.sublayers.push(SublayerRecord { parameters, input, inner, normalized, kind });
        }
        result
    }
}

/// For each decoder layer, the keys and values of its attention over `encoding`.
pub fn source_keys_values(network: &Network, encoding: &Encoding) -> Vec<Arc<KeysValues>> {
    let project = |layer: &DecoderLayer| {
        keys_values(network, network.weights.linear(layer.source_attention.input, &encoding.states))
    };
    network.architecture.decoder.iter().map(project).collect()
}

fn keys_values(network: &Network, projected: Matrix) -> Arc<KeysValues> {
    Arc::new(KeysValues::new(network.kernels(), projected, network.width()))
}

/// The tokens of all `sentences`, each of which may have a tag to add, and the range of each.
fn concatenate(
    sentences: impl Iterator<Item = (Vec<SubwordId>, Option<SubwordId>)>,
) -> (Vec<Token>, Vec<Range<usize>>) {
    let mut tokens = Vec::new();
    let append = |(ids, tag): (Vec<SubwordId>, _)| {
        let start = tokens.len();
        tokens.extend(ids.into_iter().enumerate().map(|(position, id)| Token {
            id,
            tag,
            position,
        }));
        start..tokens.len()
    };
    let ranges = sentences.map(append).collect_vec();
    (tokens, ranges)
}

/// The spans with which each of `sentences` attends to itself.
fn own_spans(sentences: &[Range<usize>]) -> Arc<[Span]> {
    sentences.iter().map(|rows| Span { queries: rows.clone(), keys: rows.clone() }).collect()
}
