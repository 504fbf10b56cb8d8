//! Beam search and forced decoding on a CPU.
//!
//! Sentences are sorted by length and split into batches, and each of rayon's threads works on one
//! batch at a time.
//!
//! The decoder stores target prefixes in a trie for each source, and a [`Node`] is one target
//! position in it. A *tag* is the token that tells the network its target language.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::decoder::{Node, Parent, TrieDecoder};
use super::forward::Forward;
use super::kernels::context::Kernels;
use super::network::{Network, Purpose};
use super::search;
use super::tape::{SublayerKind, SublayerRecord};
use crate::architecture::Architecture;
use crate::backend::{Backend, ForcedSubword, SearchInput, SentencePair};
use crate::batching::{batch_ranges, map_in_sorted_order};
use crate::beam::{BeamSearch, Hypothesis};
use crate::shape::TagPosition;
use crate::vocabulary::{EOS, SubwordId};

/// The size of one batch in subwords. Search counts a source's length times the beam size, and
/// forced decoding counts the longer side of a pair.
const BATCH_TOKENS: usize = 3_000;

/// The back end that needs no libtorch.
pub struct CpuBackend {
    network: Network,
    tag_position: TagPosition,
}

impl CpuBackend {
    pub(super) fn new(kernels: Kernels, architecture: &Architecture, weights: &[f32]) -> Self {
        let network = Network::new(kernels, architecture, weights, Purpose::Inference);
        Self { network, tag_position: architecture.shape.tag }
    }

    /// What each of the decoder's sublayers computes when it is forced through the pair's target.
    fn trace(&self, pair: SentencePair) -> Vec<SublayerRecord> {
        let (encoding, _) =
            Forward::for_inference(&self.network).encode([(pair.source, pair.tag)].into_iter());
        let (_, tape) = Forward::recording(&self.network, None).force_decode(&encoding, &[pair]);
        tape.sublayers
    }

    /// For each decoder layer, how much it attends to each source subword while it predicts each
    /// target subword, and then EOS. The weights are summed over the heads.
    pub(crate) fn source_attention(&self, pair: SentencePair) -> Vec<Vec<Vec<f32>>> {
        // The encoder also reads EOS, and perhaps the tag before the source.
        let first = usize::from(self.tag_position == TagPosition::Encoder);
        let of_subwords = |row: &Vec<f32>| row[first..][..pair.source.len()].to_vec();
        let of_layer = |record: &SublayerRecord| {
            let SublayerKind::SourceAttention { queries, attention, .. } = &record.kind else {
                return None;
            };
            let rows =
                attention.operands(&self.network, queries).summed_weights(&attention.weights);
            Some(rows.iter().map(of_subwords).collect())
        };
        self.trace(pair).iter().filter_map(of_layer).collect()
    }

    /// Force-decodes `pairs`. Consecutive pairs with the same source and tag are encoded once, and
    /// their targets share the nodes of common prefixes.
    fn force_decode_batch(&self, pairs: &[SentencePair]) -> Vec<Vec<ForcedSubword>> {
        let lists = pairs.chunk_by(|a, b| (a.source, a.tag) == (b.source, b.tag));
        let (mut nodes, mut node_indices, mut results) = (Vec::new(), HashMap::new(), Vec::new());
        // For each node, the index of every pair whose target passes through it, with the subword
        // that comes next in that target.
        let mut pairs_at_node: Vec<Vec<(usize, SubwordId)>> = Vec::new();
        for (source, list) in lists.clone().enumerate() {
            for pair in list {
                let mut node = Node::root(&self.network, source, pair.tag);
                for &id in pair.target.iter().chain([&EOS]) {
                    let index = *node_indices.entry(node).or_insert_with(|| {
                        nodes.push(node);
                        pairs_at_node.push(Vec::new());
                        nodes.len() - 1
                    });
                    pairs_at_node[index].push((results.len(), id));
                    node = Node { parent: Parent::Node(index), id };
                }
                results.push(Vec::new());
            }
        }
        // A node comes after its parent, so each pair gets its entries in order.
        let mut pairs_at_node = pairs_at_node.into_iter();
        let sources = lists.map(|list| (list[0].source, list[0].tag)).collect_vec();
        TrieDecoder::new(&self.network, &sources).predict(&nodes, &mut |distribution| {
            for (pair, id) in pairs_at_node.next().into_iter().flatten() {
                results[pair].push(ForcedSubword {
                    log_probability: distribution.log_probability(id),
                    best_log_probability: distribution.best_log_probability(),
                });
            }
        });
        results
    }
}

impl Backend for CpuBackend {
    fn search(
        &self,
        search: BeamSearch,
        inputs: &[SearchInput],
        tag: SubwordId,
        banned: &[SubwordId],
    ) -> Vec<Vec<Hypothesis>> {
        let size = |input: &SearchInput| (input.source.len() + 1) * search.beam;
        let search_batch =
            |batch: &[SearchInput]| search::run(&self.network, search, batch, tag, banned);
        map_in_sorted_order(inputs, size, |sorted| in_batches(sorted, size, search_batch))
    }

    fn force_decode(&self, pairs: &[SentencePair]) -> Vec<Vec<ForcedSubword>> {
        let size = |pair: &SentencePair| pair.source.len().max(pair.target.len()) + 1;
        let work = |sorted: &[SentencePair]| {
            in_batches(sorted, size, |batch| self.force_decode_batch(batch))
        };
        map_in_sorted_order(
            pairs,
            |pair| (pair.source.len(), pair.source, pair.tag, pair.target),
            work,
        )
    }

    fn context_vectors(&self, pairs: &[SentencePair]) -> Vec<f32> {
        let of_pair = |&pair: &SentencePair| {
            let is_over_source =
                |it: &SublayerRecord| matches!(it.kind, SublayerKind::SourceAttention { .. });
            let mut contexts = Vec::new();
            let last = self.trace(pair).into_iter().rfind(is_over_source);
            last.expect("the decoder has a layer").inner.append_to(&mut contexts);
            contexts
        };
        pairs.par_iter().flat_map_iter(of_pair).collect()
    }
}

/// Splits `items` into batches by `size`, runs `work` on the batches in parallel, and returns the
/// results in order.
fn in_batches<I: Sync, T: Send>(
    items: &[I],
    size: impl Fn(&I) -> usize,
    work: impl Fn(&[I]) -> Vec<T> + Sync,
) -> Vec<T> {
    let batches =
        batch_ranges(items.iter().map(size), BATCH_TOKENS).into_par_iter().with_max_len(1);
    batches.flat_map_iter(|batch| work(&items[batch])).collect()
}
