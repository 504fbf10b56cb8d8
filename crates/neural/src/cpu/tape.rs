//! What a forward pass leaves for the backward pass: a record of each sublayer, in order.

use std::sync::Arc;

use super::kernels::attention::{Attention, AttentionWeights, KeysValues, Span};
use super::kernels::dropout::Mask;
use super::kernels::matrix::Matrix;
use super::kernels::norm::Normalized;
use super::network::Network;
use crate::architecture::{Linear, Sublayer};
use crate::vocabulary::SubwordId;

/// The input at one position.
#[derive(Clone, Copy)]
pub struct Token {
    pub id: SubwordId,
    /// The token that names the target language, if its embedding is added at every position.
    pub tag: Option<SubwordId>,
    pub position: usize,
}

impl Token {
    /// The ids whose embeddings are summed.
    pub fn ids(self) -> impl Iterator<Item = SubwordId> {
        [self.id].into_iter().chain(self.tag)
    }
}

/// One pass through the encoder or the decoder.
pub struct Tape {
    pub tokens: Vec<Token>,
    /// The dropout of the embeddings.
    pub mask: Option<Mask>,
    pub sublayers: Vec<SublayerRecord>,
}

pub struct SublayerRecord {
    pub parameters: Sublayer,
    pub input: Matrix,
    /// The input of the output projection: context vectors, or hidden units.
    pub inner: Matrix,
    pub normalized: Normalized,
    pub kind: SublayerKind,
}

pub enum SublayerKind {
    FeedForward,
    /// Its queries are in the rows of its keys and values.
    SelfAttention(AttentionRecord),
    SourceAttention {
        projection: Linear,
        queries: Matrix,
        attention: AttentionRecord,
    },
}

pub struct AttentionRecord {
    pub keys_values: Arc<KeysValues>,
    pub spans: Arc<[Span]>,
    pub weights: AttentionWeights,
}

impl AttentionRecord {
    pub fn operands<'a>(&'a self, network: &'a Network, queries: &'a Matrix) -> Attention<'a> {
        let Self { keys_values, spans, .. } = self;
        Attention {
            kernels: network.kernels(),
            queries,
            keys_values,
            spans,
            heads: network.heads(),
        }
    }
}
