//! The decoder. The translations of each source form a trie of subwords, and a batch is a forest of
//! such tries. A node's keys and values are stored once, and its descendants attend to them in
//! place, so neither a beam nor an N-best list copies or recomputes a prefix.

use std::ops::Range;

use super::kernels::distribution::Distribution;
use super::kernels::linear::BLOCK;
use super::layers::Attention;
use super::network::Network;

/// What one tree translates.
pub struct Source {
    /// What the encoder reads, which is at least one id.
    pub ids: Vec<u32>,
    /// An id whose embedding the decoder adds at every position.
    pub tag: Option<u32>,
}

/// What a node follows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Parent {
    /// Nothing: it is a root for the source with this number.
    Source(usize),
    /// An earlier node. They are numbered from 0, in the order in which they come.
    Node(usize),
}

/// One more subword of a translation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    /// What it follows.
    pub parent: Parent,
    /// What the decoder reads there.
    pub id: u32,
}

#[derive(Clone, Copy)]
struct Place {
    source: usize,
    parent: Option<usize>,
    depth: usize,
}

/// Each decoder layer's keys and values.
struct Memory {
    of_sources: Vec<f32>,
    of_nodes: Vec<f32>,
}

/// Some sources, and the prefixes of their translations that the decoder has read.
pub struct Forest<'n> {
    network: &'n Network,
    /// Each one's rows in the memories, and its tag.
    sources: Vec<(Range<usize>, Option<u32>)>,
    places: Vec<Place>,
    memories: Vec<Memory>,
    logits: Vec<f32>,
    /// The context vectors of the nodes that were read last.
    contexts: Vec<f32>,
}

impl<'n> Forest<'n> {
    /// Encodes `sources`. It has no nodes yet.
    pub fn new(network: &'n Network, sources: &[Source]) -> Self {
        let encoded =
            network.encode(&sources.iter().map(|source| &source.ids[..]).collect::<Vec<_>>());
        let memories = network.decoder.iter().map(|(_, attention)| Memory {
            of_sources: attention.sublayer.input.apply(&encoded),
            of_nodes: Vec::new(),
        });
        let rows = |end: &mut usize, Source { ids, tag }: &Source| {
            *end += ids.len();
            Some((*end - ids.len()..*end, *tag))
        };
        Self {
            network,
            sources: sources.iter().scan(0, rows).collect(),
            places: Vec::new(),
            memories: memories.collect(),
            logits: Vec::new(),
            contexts: Vec::new(),
        }
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.places.len()
    }

    /// Reads `nodes`, and tells `predicted` of each in turn what may follow it.
    pub fn grow(&mut self, nodes: &[Node], predicted: &mut dyn FnMut(Distribution)) {
        let logits = &self.network.logits;
        for block in nodes.chunks(BLOCK) {
            logits.apply_into(&self.read(block), &mut self.logits);
            self.logits
                .chunks_mut(logits.outputs())
                .map(Distribution::new)
                .for_each(&mut *predicted);
        }
    }

    /// Reads `nodes`, and returns for each the output of the last layer's attention over the source.
    pub fn context_vectors(&mut self, nodes: &[Node]) -> Vec<f32> {
        self.read(nodes);
        std::mem::take(&mut self.contexts)
    }

    /// The last layer's states for `nodes`.
    fn read(&mut self, nodes: &[Node]) -> Vec<f32> {
        let (network, first, mut states) = (self.network, self.size(), Vec::new());
        for &Node { parent, id } in nodes {
            let place = match parent {
                Parent::Source(source) => Place { source, parent: None, depth: 0 },
                Parent::Node(at) => {
                    Place { parent: Some(at), depth: self.places[at].depth + 1, ..self.places[at] }
                }
            };
            network.embed(
                [id].into_iter().chain(self.sources[place.source].1),
                place.depth,
                &mut states,
            );
            self.places.push(place);
        }
        let (width, mut attention) = (network.width, Attention::new(network.heads));
        for ((layer, to_source), memory) in network.decoder.iter().zip(&mut self.memories) {
            let (projected, mut contexts) =
                (layer.self_attention.input.apply(&states), vec![0.0; states.len()]);
            let rows = projected.chunks(3 * width);
            rows.clone().for_each(|row| memory.of_nodes.extend_from_slice(&row[width..]));
            let mut seen = Vec::new();
            for ((row, context), node) in rows.zip(contexts.chunks_mut(width)).zip(first..) {
                let path = std::iter::successors(Some(node), |&at| self.places[at].parent);
                seen.clear();
                seen.extend(path.map(|at| &memory.of_nodes[2 * width * at..]));
                attention.attend(&row[..width], &seen, context);
            }
            layer.self_attention.add_and_norm(&mut states, &contexts);

            let queries = to_source.queries.apply(&states);
            contexts.fill(0.0);
            let rows = queries.chunks(width).zip(contexts.chunks_mut(width));
            for ((query, context), place) in rows.zip(&self.places[first..]) {
                let words = self.sources[place.source].0.clone();
                seen.clear();
                seen.extend(words.map(|at| &memory.of_sources[2 * width * at..]));
                attention.attend(query, &seen, context);
            }
            to_source.sublayer.add_and_norm(&mut states, &contexts);
            layer.feed_forward.feed_forward(&mut states);
            self.contexts = contexts;
        }
        states
    }
}
