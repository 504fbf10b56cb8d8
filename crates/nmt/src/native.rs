//! Searching and forced decoding on a CPU, by `hiero-inference`, with a batch for each thread.

use std::collections::HashMap;

use hiero_inference::{Forest, Network, Node, Parent, Shape, Source};
use itertools::Itertools;
use rayon::prelude::*;
use tch::Tensor;

use crate::backend::download;
use crate::batch::{Forced, Pair, first_input, in_order_of, runs, source_ids};
use crate::beam::{Hypothesis, Predictions, Search};
use crate::manifest::Tag;
use crate::model::Model;
use crate::vocabulary::{END, Id};

/// The subwords that a thread takes at a time: of sources times the beam, or of pairs' longer sides.
const BATCH: usize = 3_000;

pub struct Native {
    network: Network,
    place: Tag,
}

impl Native {
    pub fn new(model: &Model, weights: &Tensor) -> Self {
        let names = model.layout.0.iter().map(|parameter| parameter.name.as_str());
        let weights: HashMap<&str, Tensor> = names.zip(model.layout.views(weights)).collect();
        let whole = model.manifest.shape;
        let [encoder_layers, decoder_layers, width, heads] =
            [whole.encoder_layers, whole.decoder_layers, whole.width, whole.heads]
                .map(|it| it as usize);
        let shape = Shape { encoder_layers, decoder_layers, width, heads };
        let network =
            Network::new(shape, download(&model.positions), |name| download(&weights[name]));
        Self { network, place: whole.tag }
    }

    fn forest<'a>(&self, sources: impl Iterator<Item = (&'a [Id], Id)>) -> Forest<'_> {
        let source = |(ids, tag)| Source {
            ids: source_ids(ids, tag, self.place),
            tag: (self.place == Tag::Decoder).then_some(tag),
        };
        Forest::new(&self.network, &sources.map(source).collect_vec())
    }

    fn root(&self, source: usize, tag: Id) -> Node {
        Node { parent: Parent::Source(source), id: first_input(tag, self.place) }
    }

    /// The translations of `sources` into the language of `tag`, without the `barred` subwords.
    pub fn search(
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
        in_order_of(sources, size, |sorted| in_batches(sorted, size, search_batch))
    }

    /// What the model makes of each subword of each pair's target, and of its end.
    pub fn force(&self, pairs: &[Pair]) -> Vec<Vec<Forced>> {
        let size = |pair: &Pair| pair.source.len().max(pair.target.len()) + 1;
        let work = |sorted: &[Pair]| in_batches(sorted, size, |batch| self.force_batch(batch));
        in_order_of(pairs, |pair| (pair.source.len(), pair.source, pair.tag, pair.target), work)
    }

    /// Equal sources in a row are encoded once, and the prefixes of their targets are shared.
    fn force_batch(&self, pairs: &[Pair]) -> Vec<Vec<Forced>> {
        let lists = pairs.chunk_by(|a, b| (a.source, a.tag) == (b.source, b.tag));
        let (mut nodes, mut numbers, mut paths) = (Vec::new(), HashMap::new(), Vec::new());
        // For each node, the pairs that pass through it, and by what they go on.
        let mut questions: Vec<Vec<(usize, Id)>> = Vec::new();
        for (source, list) in lists.clone().enumerate() {
            for pair in list {
                let mut node = self.root(source, pair.tag);
                for &id in pair.target.iter().chain([&END]) {
                    let number = *numbers.entry(node).or_insert_with(|| {
                        nodes.push(node);
                        questions.push(Vec::new());
                        nodes.len() - 1
                    });
                    questions[number].push((paths.len(), id));
                    node = Node { parent: Parent::Node(number), id };
                }
                paths.push(Vec::new());
            }
        }
        // A node comes after its parent, so each pair gets its answers in order.
        let mut questions = questions.into_iter();
        self.forest(lists.map(|list| (list[0].source, list[0].tag))).grow(&nodes, &mut |next| {
            for (pair, id) in questions.next().into_iter().flatten() {
                paths[pair].push(Forced { given: next.of(id), best: next.best() });
            }
        });
        paths
    }
}

/// The results of `work` on all `items`, in batches by their sizes.
fn in_batches<I: Sync, T: Send>(
    items: &[I],
    size: impl Fn(&I) -> usize,
    work: impl Fn(&[I]) -> Vec<T> + Sync,
) -> Vec<T> {
    let runs = runs(items.iter().map(size), BATCH).into_par_iter().with_max_len(1);
    runs.flat_map_iter(|run| work(&items[run])).collect()
}
