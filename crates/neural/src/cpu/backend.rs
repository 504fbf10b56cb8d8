//! Searching and forced decoding on a CPU. Each of rayon's threads takes a batch of its own.

use std::collections::HashMap;

use hiero_io::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::forest::{Forest, Node, Parent, Source};
use super::layers::WeightSource;
use super::network::Network;
use crate::backend::{Backend, ForcedSubword, Pair};
use crate::batching::{batch_ranges, with_sorted};
use crate::beam::{Hypothesis, Predictions, Search};
use crate::model::Model;
use crate::shape::Tag;
use crate::vocabulary::{END, Id};

/// The subwords that a thread takes at a time: of sources times the beam, or of pairs' longer sides.
const BATCH: usize = 3_000;

/// The back end that needs no libtorch.
pub struct CpuBackend {
    network: Network,
    tag_position: Tag,
}

impl CpuBackend {
    /// Packs the `weights` of `model` for this processor.
    pub fn new(model: &Model, weights: WeightSource) -> Result<Self> {
        let shape = model.manifest.shape;
        let network = Network::new(shape, model.vocabulary.size(), weights)?;
        Ok(Self { network, tag_position: shape.tag })
    }

    fn forest<'a>(&self, sources: impl Iterator<Item = (&'a [Id], Id)>) -> Forest<'_> {
        let source = |(ids, tag)| Source {
            ids: self.tag_position.encoder_input(ids, tag),
            tag: (self.tag_position == Tag::Decoder).then_some(tag),
        };
        Forest::new(&self.network, &sources.map(source).collect_vec())
    }

    fn root(&self, source: usize, tag: Id) -> Node {
        Node { parent: Parent::Source(source), id: self.tag_position.first_decoder_input(tag) }
    }

    /// Equal sources in a row are encoded once, and the prefixes of their targets are shared.
    fn force_batch(&self, pairs: &[Pair]) -> Vec<Vec<ForcedSubword>> {
        let lists = pairs.chunk_by(|a, b| (a.source, a.tag) == (b.source, b.tag));
        let (mut nodes, mut numbers, mut paths) = (Vec::new(), HashMap::new(), Vec::new());
        // For each node, the pairs that pass through it, each with its next subword.
        let mut readers: Vec<Vec<(usize, Id)>> = Vec::new();
        for (source, list) in lists.clone().enumerate() {
            for pair in list {
                let mut node = self.root(source, pair.tag);
                for &id in pair.target.iter().chain([&END]) {
                    let number = *numbers.entry(node).or_insert_with(|| {
                        nodes.push(node);
                        readers.push(Vec::new());
                        nodes.len() - 1
                    });
                    readers[number].push((paths.len(), id));
                    node = Node { parent: Parent::Node(number), id };
                }
                paths.push(Vec::new());
            }
        }
        // A node comes after its parent, so each pair gets its entries in order.
        let mut readers = readers.into_iter();
        self.forest(lists.map(|list| (list[0].source, list[0].tag))).grow(&nodes, &mut |next| {
            for (pair, id) in readers.next().into_iter().flatten() {
                paths[pair].push(ForcedSubword { given: next.of(id), best: next.best() });
            }
        });
        paths
    }
}

impl Backend for CpuBackend {
    fn search(
        &self,
        search: Search,
        sources: &[&[Id]],
        tag: Id,
        barred: &[Id],
    ) -> Vec<Vec<Hypothesis>> {
        let search_batch = |sources: &[&[Id]]| {
            let mut forest = self.forest(sources.iter().map(|&source| (source, tag)));
            let mut leaves = 0;
            search.run(&Search::limits(sources), |rows| {
                let nodes = match rows {
                    None => (0..sources.len()).map(|source| self.root(source, tag)).collect_vec(),
                    Some(rows) => {
                        let parents =
                            rows.parents.iter().map(|&row| Parent::Node(leaves + row as usize));
                        parents
                            .zip(rows.words)
                            .map(|(parent, &id)| Node { parent, id: id as Id })
                            .collect()
                    }
                };
                leaves = forest.size();
                let mut all = Predictions::default();
                forest.grow(&nodes, &mut |next| {
                    all.ends.push(next.of(END));
                    for (word, log_probability) in next.likeliest(search.choices(), barred) {
                        all.words.push(word.into());
                        all.log_probabilities.push(log_probability);
                    }
                });
                all
            })
        };
        let size = |source: &&[Id]| (source.len() + 1) * search.beam;
        with_sorted(sources, size, |sorted| in_batches(sorted, size, search_batch))
    }

    fn force(&self, pairs: &[Pair]) -> Vec<Vec<ForcedSubword>> {
        let size = |pair: &Pair| pair.source.len().max(pair.target.len()) + 1;
        let work = |sorted: &[Pair]| in_batches(sorted, size, |batch| self.force_batch(batch));
        with_sorted(pairs, |pair| (pair.source.len(), pair.source, pair.tag, pair.target), work)
    }

    fn context_vectors(&self, pairs: &[Pair]) -> Vec<f32> {
        let of_pair = |&Pair { source, target, tag }: &Pair| {
            let rest = target
                .iter()
                .enumerate()
                .map(|(index, &id)| Node { parent: Parent::Node(index), id });
            let nodes = [self.root(0, tag)].into_iter().chain(rest).collect_vec();
            self.forest([(source, tag)].into_iter()).context_vectors(&nodes)
        };
        pairs.par_iter().flat_map_iter(of_pair).collect()
    }
}

/// The results of `work` on all `items`, in batches by their sizes.
fn in_batches<I: Sync, T: Send>(
    items: &[I],
    size: impl Fn(&I) -> usize,
    work: impl Fn(&[I]) -> Vec<T> + Sync,
) -> Vec<T> {
    let runs = batch_ranges(items.iter().map(size), BATCH).into_par_iter().with_max_len(1);
    runs.flat_map_iter(|run| work(&items[run])).collect()
}
