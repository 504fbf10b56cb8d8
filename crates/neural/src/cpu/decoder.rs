//! The Transformer's decoder, which stores the target prefixes of each source in a trie.
//!
//! A node's self-attention keys and values are computed and cached once, and its descendants attend
//! to them in place. So the hypotheses `a b c` and `a b d` share the nodes of `a b`, and neither
//! beam search nor the scoring of an N-best list copies or recomputes a prefix.

use std::ops::Range;

use super::kernels::distribution::Distribution;
use super::kernels::linear::BLOCK_ROWS;
use super::layers::Attention;
use super::network::Network;

/// A source sentence, whose translations form one trie.
pub struct Source {
    /// The encoder's input, which has at least one id.
    pub ids: Vec<u32>,
    /// The token that names the target language, if the decoder adds that token's embedding at
    /// every position.
    pub tag: Option<u32>,
}

/// The parent of a node in its trie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Parent {
    /// The node is a root, for the source with this index.
    Source(usize),
    /// The node follows the node with this index. Nodes are numbered from 0 in the order in which
    /// they are added.
    Node(usize),
}

/// One target position, to be added to a trie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    /// The prefix that it extends.
    pub parent: Parent,
    /// The decoder's input at this position.
    pub id: u32,
}

/// Where a node is in the tries.
#[derive(Clone, Copy)]
struct NodeInfo {
    source: usize,
    parent: Option<usize>,
    /// The node's target position, which is 0 for a root.
    depth: usize,
}

/// One decoder layer's attention cache. A row is a key followed by a value, so it has twice the
/// model's width.
struct LayerCache {
    /// A row for each source position, for attention over the source.
    source_keys_values: Vec<f32>,
    /// A row for each node, for self-attention.
    node_keys_values: Vec<f32>,
}

/// A source after encoding.
struct EncodedSource {
    /// Its rows in [`LayerCache::source_keys_values`].
    rows: Range<usize>,
    tag: Option<u32>,
}

/// The decoder's state for a batch: the encoded sources, and the target prefixes decoded so far.
pub struct TrieDecoder<'n> {
    network: &'n Network,
    sources: Vec<EncodedSource>,
    nodes: Vec<NodeInfo>,
    caches: Vec<LayerCache>,
    /// A buffer for the logits of one block of nodes.
    logits: Vec<f32>,
    /// The context vectors of the nodes in the last call of [`Self::forward`]: the output of the
    /// last layer's attention over the source.
    contexts: Vec<f32>,
    /// If they are being recorded, the weights of attention over the source: for each layer, a row
    /// for each node.
    attention_weights: Option<Vec<Vec<f32>>>,
}

impl<'n> TrieDecoder<'n> {
    /// Runs the encoder on `sources`, and returns a decoder with empty tries.
    pub fn new(network: &'n Network, sources: &[Source]) -> Self {
        let encoded =
            network.encode(&sources.iter().map(|source| &source.ids[..]).collect::<Vec<_>>());
        let caches = network.decoder.iter().map(|layer| LayerCache {
            source_keys_values: layer.source_attention.sublayer.input.apply(&encoded),
            node_keys_values: Vec::new(),
        });
        let rows = |end: &mut usize, Source { ids, tag }: &Source| {
            *end += ids.len();
            Some(EncodedSource { rows: *end - ids.len()..*end, tag: *tag })
        };
        Self {
            network,
            sources: sources.iter().scan(0, rows).collect(),
            nodes: Vec::new(),
            caches: caches.collect(),
            logits: Vec::new(),
            contexts: Vec::new(),
            attention_weights: None,
        }
    }

    /// The number of nodes so far, which is also the index of the next one.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Adds `nodes`, and calls `on_distribution` for each in turn with the distribution of its next
    /// subword.
    pub fn predict(&mut self, nodes: &[Node], on_distribution: &mut dyn FnMut(Distribution)) {
        let logits = &self.network.logits;
        for block in nodes.chunks(BLOCK_ROWS) {
            logits.apply_into(&self.forward(block), &mut self.logits);
            self.logits
                .chunks_mut(logits.outputs())
                .map(Distribution::new)
                .for_each(&mut *on_distribution);
        }
    }

    /// Adds `nodes`, and returns for each the output of the last layer's attention over the source.
    pub fn context_vectors(&mut self, nodes: &[Node]) -> Vec<f32> {
        self.forward(nodes);
        std::mem::take(&mut self.contexts)
    }

    /// Adds `nodes`, and returns the weights of their attention over the source: for each layer, a
    /// row for each node.
    pub fn attention_weights(&mut self, nodes: &[Node]) -> Vec<Vec<f32>> {
        self.attention_weights = Some(Vec::new());
        self.forward(nodes);
        self.attention_weights.take().unwrap_or_default()
    }

    /// Adds `nodes` to the tries, runs all decoder layers on them, and returns the last layer's
    /// states. A node's parent may be an earlier one of `nodes`.
    fn forward(&mut self, nodes: &[Node]) -> Vec<f32> {
        let (network, first, mut states) = (self.network, self.node_count(), Vec::new());
        for &Node { parent, id } in nodes {
            let info = match parent {
                Parent::Source(source) => NodeInfo { source, parent: None, depth: 0 },
                Parent::Node(at) => {
                    NodeInfo { parent: Some(at), depth: self.nodes[at].depth + 1, ..self.nodes[at] }
                }
            };
            network.embed(
                [id].into_iter().chain(self.sources[info.source].tag),
                info.depth,
                &mut states,
            );
            self.nodes.push(info);
        }
        let (width, mut attention) = (network.width, Attention::new(network.heads));
        for (layer, cache) in network.decoder.iter().zip(&mut self.caches) {
            let source_attention = &layer.source_attention;
            // Self-attention: each node attends to itself and its ancestors.
            // Each row of `projected` is a node's query, key and value.
            let projected = layer.self_attention.input.apply(&states);
            let mut contexts = vec![0.0; states.len()];
            let rows = projected.chunks(3 * width);
            rows.clone().for_each(|row| cache.node_keys_values.extend_from_slice(&row[width..]));
            let mut keys_values = Vec::new();
            for ((row, context), node) in rows.zip(contexts.chunks_mut(width)).zip(first..) {
                let path = std::iter::successors(Some(node), |&at| self.nodes[at].parent);
                keys_values.clear();
                keys_values.extend(path.map(|at| &cache.node_keys_values[2 * width * at..]));
                attention.attend(&row[..width], &keys_values, context);
            }
            layer.self_attention.add_and_norm(&mut states, &contexts);

            // Attention over the source.
            let queries = source_attention.queries.apply(&states);
            contexts.fill(0.0);
            let rows = queries.chunks(width).zip(contexts.chunks_mut(width));
            for ((query, context), info) in rows.zip(&self.nodes[first..]) {
                let source_rows = self.sources[info.source].rows.clone();
                keys_values.clear();
                keys_values
                    .extend(source_rows.map(|at| &cache.source_keys_values[2 * width * at..]));
                attention.attend(query, &keys_values, context);
                if let Some(weights) = &mut self.attention_weights {
                    weights.push(attention.last_weights(keys_values.len()));
                }
            }
            source_attention.sublayer.add_and_norm(&mut states, &contexts);
            layer.feed_forward.feed_forward(&mut states);
            self.contexts = contexts;
        }
        states
    }
}
