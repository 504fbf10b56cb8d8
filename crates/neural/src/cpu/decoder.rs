//! Incremental decoding, which stores the target prefixes of each source in a trie.
//!
//! A node's self-attention keys and values are computed and cached once, and its descendants attend
//! to them in place. So the hypotheses `a b c` and `a b d` share the nodes of `a b`, and neither
//! beam search nor the scoring of an N-best list copies or recomputes a prefix.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::forward::{Forward, Prefixes, source_keys_values};
use super::kernels::attention::{KeysValues, Span};
use super::kernels::distribution::Distribution;
use super::kernels::instructions::with_simd;
use super::kernels::matrix::Matrix;
use super::kernels::scattered_attention::attend_to_scattered;
use super::network::Network;
use super::tape::Token;
use crate::vocabulary::SubwordId;

/// The number of nodes that go through the layers together. Their logits stay in the cache.
const BLOCK_NODES: usize = 48;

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
    pub id: SubwordId,
}

impl Node {
    /// The decoder's first input for the source with this index, which is to be translated into the
    /// language of `tag`.
    pub fn root(network: &Network, source: usize, tag: SubwordId) -> Self {
        let id = network.architecture.shape.tag.first_decoder_input(tag);
        Self { parent: Parent::Source(source), id }
    }
}

/// Where a node is in the tries.
#[derive(Clone, Copy)]
struct NodeInfo {
    source: usize,
    parent: Option<usize>,
    /// The node's target position, which is 0 for a root.
    depth: usize,
    /// The block that it was added in, and its row there.
    block: usize,
    row: usize,
}

/// A source after encoding.
struct EncodedSource {
    /// Its rows in [`TrieDecoder::source_keys_values`].
    rows: Range<usize>,
    /// The token that names the target language, if it is added at every position.
    tag: Option<SubwordId>,
}

/// The decoder's state for a batch: the encoded sources, and the target prefixes decoded so far.
pub struct TrieDecoder<'n> {
    network: &'n Network,
    sources: Vec<EncodedSource>,
    source_keys_values: Vec<Arc<KeysValues>>,
    nodes: Vec<NodeInfo>,
    /// For each layer and each block of nodes, a row for each node: its key, and then its value.
    node_keys_values: Vec<Vec<Matrix>>,
}

impl<'n> TrieDecoder<'n> {
    /// Encodes `sources`, each with the tag of its target language, and returns a decoder with
    /// empty tries.
    pub fn new(network: &'n Network, sources: &[(&[SubwordId], SubwordId)]) -> Self {
        let (encoding, _) = Forward::for_inference(network).encode(sources.iter().copied());
        let source = |(rows, &(_, tag)): (&Range<usize>, _)| EncodedSource {
            rows: rows.clone(),
            tag: network.architecture.shape.tag.added_in_decoder(tag),
        };
        Self {
            network,
            sources: encoding.sentences.iter().zip(sources).map(source).collect(),
            source_keys_values: source_keys_values(network, &encoding),
            nodes: Vec::new(),
            node_keys_values: network.architecture.decoder.iter().map(|_| Vec::new()).collect(),
        }
    }

    /// The number of nodes so far, which is also the index of the next one.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Adds `nodes`, and calls `on_distribution` for each in turn with the distribution of its next
    /// subword. A node's parent may be an earlier one of `nodes`.
    pub fn predict(&mut self, nodes: &[Node], on_distribution: &mut dyn FnMut(Distribution)) {
        let arch = self.network.kernels().arch();
        for block in nodes.chunks(BLOCK_NODES) {
            let mut logits = self.network.logits(&self.forward(block));
            let size = logits.columns();
            logits.rows_mut().for_each(|row| on_distribution(Distribution::new(arch, row, size)));
        }
    }

    /// Adds `nodes` to the tries as one block, and returns the last layer's states for them.
    fn forward(&mut self, nodes: &[Node]) -> Matrix {
        let (first, block) = (self.node_count(), self.node_keys_values[0].len());
        let (mut tokens, mut spans) = (Vec::new(), Vec::<Span>::new());
        for (row, &Node { parent, id }) in nodes.iter().enumerate() {
            let (source, parent, depth) = match parent {
                Parent::Source(source) => (source, None, 0),
                Parent::Node(at) => (self.nodes[at].source, Some(at), self.nodes[at].depth + 1),
            };
            self.nodes.push(NodeInfo { source, parent, depth, block, row });
            let EncodedSource { rows, tag } = &self.sources[source];
            tokens.push(Token { id, tag: *tag, position: depth });
            match spans.last_mut() {
                Some(span) if span.keys == *rows => span.queries.end += 1,
                _ => spans.push(Span { queries: row..row + 1, keys: rows.clone() }),
            }
        }
        let mut attend = |layer: usize, projected: &Matrix| {
            attend_to_ancestors(
                self.network,
                &self.nodes,
                first,
                projected,
                &mut self.node_keys_values[layer],
            )
        };
        let forward = Forward::for_inference(self.network);
        forward
            .decode(tokens, Prefixes::Cached(&mut attend), &self.source_keys_values, spans.into())
            .0
    }
}

/// One layer's self-attention, in which each of the `nodes` from `first` on attends to itself and
/// its ancestors. `projected` has their queries, keys and values, and the latter two are added to
/// `cache` as a block.
fn attend_to_ancestors(
    network: &Network,
    nodes: &[NodeInfo],
    first: usize,
    projected: &Matrix,
    cache: &mut Vec<Matrix>,
) -> Matrix {
    let (kernels, width) = (network.kernels(), network.width());
    let mut block = kernels.matrix(projected.row_count(), 2 * width);
    for (cached, row) in block.rows_mut().zip_eq(projected.rows()) {
        cached[..2 * width].copy_from_slice(&row[width..3 * width]);
    }
    cache.push(block);
    let mut contexts = kernels.zeros(projected.row_count(), width);
    let (mut keys_values, mut scores) = (Vec::new(), Vec::new());
    with_simd!(kernels.arch(), |simd| for (row, context) in contexts.rows_mut().enumerate() {
        let path =
            std::iter::successors(Some(nodes[first + row]), |node| node.parent.map(|at| nodes[at]));
        keys_values.clear();
        keys_values.extend(path.map(|node| cache[node.block].row(node.row)));
        let query = &projected.row(row)[..width];
        attend_to_scattered(simd, network.heads(), query, &keys_values, &mut scores, context);
    });
    contexts
}
