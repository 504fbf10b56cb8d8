//! Searching and forced decoding by libtorch, in padded batches: for a GPU, and for bf16.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hiero_neural::{
    Backend, END, ForcedSubword, Hypothesis, Id, Pair, Predictions, Rows, Search, batch_ranges,
    with_sorted,
};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::batch::{Batch, encoder_input};
use crate::device::{Placement, download};
use crate::transformer::{Decoded, Transformer};

/// The source subwords in a batch, times the beam. A CPU does best with what its cache holds.
const CPU_BATCH: usize = 4_000;
const GPU_BATCH: usize = 32_000;

pub struct TorchNetwork {
    pub network: Transformer,
    pub placement: Placement,
}

/// A network that threads can share. They take turns, since one call keeps a device busy.
pub struct TorchBackend(Mutex<TorchNetwork>);

impl TorchBackend {
    pub fn new(network: TorchNetwork) -> Self {
        Self(Mutex::new(network))
    }

    fn lock(&self) -> MutexGuard<'_, TorchNetwork> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backend for TorchBackend {
    fn search(
        &self,
        search: Search,
        sources: &[&[Id]],
        tag: Id,
        barred: &[Id],
    ) -> Vec<Vec<Hypothesis>> {
        self.lock().search(search, sources, tag, barred)
    }

    fn force(&self, pairs: &[Pair]) -> Vec<Vec<ForcedSubword>> {
        self.lock().force(pairs)
    }

    fn context_vectors(&self, pairs: &[Pair]) -> Vec<f32> {
        let (decoded, _) = self.lock().decode(pairs);
        download(&decoded.contexts)
    }
}

impl TorchNetwork {
    fn budget(&self) -> usize {
        if self.placement.device.is_cuda() { GPU_BATCH } else { CPU_BATCH }
    }

    /// The translations of `sources` into the language of `tag`, without the `barred` subwords.
    fn search(
        &self,
        search: Search,
        sources: &[&[Id]],
        tag: Id,
        barred: &[Id],
    ) -> Vec<Vec<Hypothesis>> {
        let barred = self.placement.upload(&barred.iter().copied().map(i64::from).collect_vec());
        let size = |source: &&[Id]| (source.len() + 1) * search.beam;
        with_sorted(sources, size, |sorted| {
            let runs = batch_ranges(sorted.iter().map(size), self.budget()).into_iter();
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
        let (network, placement) = (&self.network, self.placement);
        let (place, count) = (network.shape.tag, sources.len());
        let input = encoder_input(sources.iter().map(|&source| (source, tag)), place, placement);
        let mut cache =
            network.begin(&network.encode(&input), &placement.upload(&vec![i64::from(tag); count]));
        let choices = network.weights.embedding.size()[0].min(search.choices() as i64);
        let mut sentences = count;
        search.run(&Search::limits(sources), |rows| {
            let words = match rows {
                None => placement.upload(&vec![i64::from(place.first_decoder_input(tag)); count]),
                Some(Rows { sentences: kept, parents, words }) => {
                    if std::mem::replace(&mut sentences, kept.len()) != kept.len() {
                        cache.select_sources(&placement.upload(kept));
                    }
                    cache.select_rows(&placement.upload(parents));
                    placement.upload(words)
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
    fn force(&self, pairs: &[Pair]) -> Vec<Vec<ForcedSubword>> {
        // By the source's length, which keeps the candidates of one source together.
        with_sorted(
            pairs,
            |pair| pair.source.len(),
            |sorted| {
                let runs = batch_ranges(sorted.iter().map(Pair::batch_tokens), self.budget() / 2);
                runs.into_iter().flat_map(|run| self.force_batch(&sorted[run])).collect()
            },
        )
    }

    fn force_batch(&self, pairs: &[Pair]) -> Vec<Vec<ForcedSubword>> {
        let (decoded, batch) = self.decode(pairs);
        let all = self.network.predict(&decoded.states);
        let columns = [all.gather(1, &batch.expected.unsqueeze(1), false), all.amax([1], true)];
        let rows = download::<f32>(&Tensor::cat(&columns, 1)).into_iter().tuples();
        let mut rows = rows.map(|(given, best)| ForcedSubword { given, best });
        pairs.iter().map(|pair| rows.by_ref().take(pair.target.len() + 1).collect()).collect()
    }

    /// The decoder's output for `pairs`. Equal sources in a row are encoded once.
    pub fn decode(&self, pairs: &[Pair]) -> (Decoded, Batch) {
        let (placement, place) = (self.placement, self.network.shape.tag);
        let sources =
            pairs.iter().map(|pair| (pair.source, pair.tag)).dedup_with_count().collect_vec();
        let encoded = self.network.encode(&encoder_input(
            sources.iter().map(|source| source.1),
            place,
            placement,
        ));
        let rows = sources
            .iter()
            .zip(0i64..)
            .flat_map(|(source, row)| std::iter::repeat_n(row, source.0))
            .collect_vec();
        let batch = Batch::new(pairs, place, placement);
        (self.network.force(&encoded.select(&placement.upload(&rows)), &batch), batch)
    }
}
