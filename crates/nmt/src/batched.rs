//! Searching and forced decoding by libtorch, in padded batches: for a GPU, and for bf16.

use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::backend::{Backend, download};
use crate::batch::{Batch, Forced, Pair, encoder_input, first_input, in_order_of, runs};
use crate::beam::{Hypothesis, Predictions, Rows, Search};
use crate::transformer::{Decoded, Transformer};
use crate::vocabulary::{END, Id};

/// The source subwords in a batch, times the beam. A CPU does best with what its cache holds.
const CPU_BATCH: usize = 4_000;
const GPU_BATCH: usize = 32_000;

pub struct Batched {
    pub network: Transformer,
    pub backend: Backend,
}

impl Batched {
    fn budget(&self) -> usize {
        if self.backend.device.is_cuda() { GPU_BATCH } else { CPU_BATCH }
    }

    /// The translations of `sources` into the language of `tag`, without the `barred` subwords.
    pub fn search(
        &self,
        search: Search,
        sources: &[&[Id]],
        tag: Id,
        barred: &[Id],
    ) -> Vec<Vec<Hypothesis>> {
        let barred = self.backend.upload(&barred.iter().copied().map(i64::from).collect_vec());
        let size = |source: &&[Id]| (source.len() + 1) * search.beam;
        in_order_of(sources, size, |sorted| {
            let runs = runs(sorted.iter().map(size), self.budget()).into_iter();
            runs.flat_map(|run| self.search_batch(search, &sorted[run], tag, &barred)).collect()
        })
    }

    fn search_batch(
        &self,
        search: Search,
        sources: &[&[Id]],
        tag: Id,
        barred: &Tensor,
    ) -> Vec<Vec<Hypothesis>> {
        let (network, backend) = (&self.network, self.backend);
        let (place, count) = (network.shape.tag, sources.len());
        let input = encoder_input(sources.iter().map(|&source| (source, tag)), place, backend);
        let mut cache =
            network.begin(&network.encode(&input), &backend.upload(&vec![i64::from(tag); count]));
        let choices = network.weights.embedding.size()[0].min(search.choices() as i64);
        let mut sentences = count;
        search.run(&Search::limits(sources), |rows| {
            let words = match rows {
                None => backend.upload(&vec![i64::from(first_input(tag, place)); count]),
                Some(Rows { sentences: kept, parents, words }) => {
                    if std::mem::replace(&mut sentences, kept.len()) != kept.len() {
                        cache.select_sources(&backend.upload(kept));
                    }
                    cache.select_rows(&backend.upload(parents));
                    backend.upload(words)
                }
            };
            let states = network.decode(&words.unsqueeze(1), &mut cache).states;
            let all =
                network.predict(&states.squeeze_dim(1)).index_fill_(1, barred, f64::NEG_INFINITY);
            let (best, words) = all.topk(choices, 1, true, true);
            // One download, since each waits for the device. An `f32` holds any id exactly.
            let parts = [words.to_kind(Kind::Float), best, all.select(1, END.into())];
            let mut values: Vec<f32> = download(&Tensor::cat(&parts.map(|part| part.view(-1)), 0));
            let ends = values.split_off(2 * words.numel());
            let log_probabilities = values.split_off(words.numel());
            let words = values.into_iter().map(|word| word as i64).collect();
            Predictions { words, log_probabilities, ends }
        })
    }

    /// What the model makes of each subword of each pair's target, and of its end.
    pub fn force(&self, pairs: &[Pair]) -> Vec<Vec<Forced>> {
        // By the source's length, which keeps the candidates of one source together.
        in_order_of(
            pairs,
            |pair| pair.source.len(),
            |sorted| {
                let runs = runs(sorted.iter().map(Pair::tokens), self.budget() / 2);
                runs.into_iter().flat_map(|run| self.force_batch(&sorted[run])).collect()
            },
        )
    }

    fn force_batch(&self, pairs: &[Pair]) -> Vec<Vec<Forced>> {
        let (decoded, batch) = self.decode(pairs);
        let all = self.network.predict(&decoded.states);
        let columns = [all.gather(1, &batch.expected.unsqueeze(1), false), all.amax([1], true)];
        let rows = download::<f32>(&Tensor::cat(&columns, 1)).into_iter().tuples();
        let mut rows = rows.map(|(given, best)| Forced { given, best });
        pairs.iter().map(|pair| rows.by_ref().take(pair.target.len() + 1).collect()).collect()
    }

    /// The decoder's output for `pairs`. Equal sources in a row are encoded once.
    pub fn decode(&self, pairs: &[Pair]) -> (Decoded, Batch) {
        let (backend, place) = (self.backend, self.network.shape.tag);
        let sources =
            pairs.iter().map(|pair| (pair.source, pair.tag)).dedup_with_count().collect_vec();
        let encoded = self.network.encode(&encoder_input(
            sources.iter().map(|source| source.1),
            place,
            backend,
        ));
        let rows = sources
            .iter()
            .zip(0i64..)
            .flat_map(|(source, row)| std::iter::repeat_n(row, source.0))
            .collect_vec();
        let batch = Batch::new(pairs, place, backend);
        (self.network.force(&encoded.select(&backend.upload(&rows)), &batch), batch)
    }
}
