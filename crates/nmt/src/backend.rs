//! Beam search and forced decoding with libtorch, in padded batches. This back end serves GPUs.
//!
//! A *tag* is the token that tells the network its target language.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hiero_neural::{
    Backend, BeamSearch, BeamStep, EOS, ForcedSubword, Hypothesis, Predictions, SearchInput,
    SentencePair, SubwordId, batch_ranges, map_in_sorted_order,
};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::batch::{TargetBatch, encoder_input};
use crate::placement::{Placement, copy_to_host};
use crate::transformer::{DecoderOutput, Transformer};

/// The size of a batch in search: its source subwords times the beam size. Forced decoding gets
/// half of this, counted by [`SentencePair::batch_tokens`]. A CPU is fastest with a batch that fits
/// in its cache.
const CPU_BATCH_TOKENS: usize = 4_000;
const GPU_BATCH_TOKENS: usize = 32_000;
/// A logit takes this many bytes on its way to a log probability: in bf16, and twice in `f32`.
const BYTES_PER_LOGIT: usize = 10;

/// A network without dropout or gradients, and the device that it runs on.
pub struct InferenceNetwork {
    pub network: Transformer,
    pub placement: Placement,
}

/// The libtorch back end. Threads use it one at a time, since one call keeps a device busy.
pub struct TorchBackend(Mutex<InferenceNetwork>);

impl TorchBackend {
    pub fn new(network: InferenceNetwork) -> Self {
        Self(Mutex::new(network))
    }

    fn lock(&self) -> MutexGuard<'_, InferenceNetwork> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backend for TorchBackend {
    fn search(
        &self,
        search: BeamSearch,
        inputs: &[SearchInput],
        tag: SubwordId,
        banned: &[SubwordId],
    ) -> Vec<Vec<Hypothesis>> {
        assert!(inputs.iter().all(|input| input.guide.is_none()), "hybrids never run in libtorch");
        let sources = inputs.iter().map(|input| input.source).collect_vec();
        self.lock().search(search, &sources, tag, banned)
    }

    fn force_decode(&self, pairs: &[SentencePair]) -> Vec<Vec<ForcedSubword>> {
        self.lock().force_decode(pairs)
    }

    fn context_vectors(&self, pairs: &[SentencePair]) -> Vec<f32> {
        let (decoded, _) = self.lock().decode(pairs);
        copy_to_host(&decoded.contexts)
    }
}

impl InferenceNetwork {
    fn batch_tokens(&self) -> usize {
        // Forced decoding's logits may take a quarter of a GPU's memory.
        let row_bytes = BYTES_PER_LOGIT * self.network.vocabulary_size() as usize;
        let fitting = |bytes: usize| (2 * (bytes / 4 / row_bytes)).min(GPU_BATCH_TOKENS);
        self.placement.memory.map_or(CPU_BATCH_TOKENS, fitting)
    }

    fn search(
        &self,
        search: BeamSearch,
        sources: &[&[SubwordId]],
        tag: SubwordId,
        banned: &[SubwordId],
    ) -> Vec<Vec<Hypothesis>> {
        let banned =
            self.placement.copy_to_device(&banned.iter().copied().map(i64::from).collect_vec());
        let size = |source: &&[SubwordId]| (source.len() + 1) * search.beam;
        map_in_sorted_order(sources, size, |sorted| {
            let batches = batch_ranges(sorted.iter().map(size), self.batch_tokens()).into_iter();
            batches
                .flat_map(|batch| self.search_batch(search, &sorted[batch], tag, &banned))
                .collect()
        })
    }

    fn search_batch(
        &self,
        search: BeamSearch,
        sources: &[&[SubwordId]],
        tag: SubwordId,
        banned: &Tensor,
    ) -> Vec<Vec<Hypothesis>> {
        let (network, placement) = (&self.network, self.placement);
        let (tag_position, count) = (network.shape.tag, sources.len());
        let input =
            encoder_input(sources.iter().map(|&source| (source, tag)), tag_position, placement);
        let mut cache = network.new_cache(
            &network.encode(&input),
            &placement.copy_to_device(&vec![i64::from(tag); count]),
        );
        let top_k = network.vocabulary_size().min(search.top_k() as i64);
        let mut active_count = count;
        search.run(&BeamSearch::max_output_lengths(sources), |step| {
            let input_ids = match step {
                None => {
                    placement.copy_to_device(&vec![
                        i64::from(tag_position.first_decoder_input(tag));
                        count
                    ])
                }
                Some(BeamStep { active_sentences, parent_rows, new_ids }) => {
                    if active_sentences.len() != active_count {
                        active_count = active_sentences.len();
                        cache.select_sources(&placement.copy_to_device(active_sentences));
                    }
                    cache.select_rows(&placement.copy_to_device(parent_rows));
                    placement.copy_to_device(new_ids)
                }
            };
            let states = network.decode(&input_ids.unsqueeze(1), &mut cache).states;
            let log_probabilities = network
                .log_probabilities(&states.squeeze_dim(1))
                .narrow(1, 0, network.vocabulary_size())
                .index_fill_(1, banned, f64::NEG_INFINITY);
            let (best, ids) = log_probabilities.topk(top_k, 1, true, true);
            // Each copy to the host waits for the device, so the three results go in one tensor. An
            // `f32` represents any id exactly.
            let results = [ids.to_kind(Kind::Float), best, log_probabilities.select(1, EOS.into())];
            let mut values: Vec<f32> =
                copy_to_host(&Tensor::cat(&results.map(|it| it.reshape(-1)), 0));
            let eos_log_probabilities = values.split_off(2 * ids.numel());
            let top_log_probabilities = values.split_off(ids.numel());
            let top_ids = values.into_iter().map(|id| id as i64).collect();
            Predictions { top_ids, top_log_probabilities, eos_log_probabilities }
        })
    }

    fn force_decode(&self, pairs: &[SentencePair]) -> Vec<Vec<ForcedSubword>> {
        // The sort is stable and by the source's length alone, so the candidates of one source stay
        // together.
        map_in_sorted_order(
            pairs,
            |pair| pair.source.len(),
            |sorted| {
                let batches = batch_ranges(
                    sorted.iter().map(SentencePair::batch_tokens),
                    self.batch_tokens() / 2,
                );
                batches
                    .into_iter()
                    .flat_map(|batch| self.force_decode_batch(&sorted[batch]))
                    .collect()
            },
        )
    }

    fn force_decode_batch(&self, pairs: &[SentencePair]) -> Vec<Vec<ForcedSubword>> {
        let (decoded, batch) = self.decode(pairs);
        let log_probabilities = self.network.log_probabilities(&decoded.states);
        let columns = [
            log_probabilities.gather(1, &batch.labels.unsqueeze(1), false),
            log_probabilities.amax([1], true),
        ];
        let rows = copy_to_host::<f32>(&Tensor::cat(&columns, 1)).into_iter().tuples();
        let mut rows = rows.map(|(log_probability, best_log_probability)| ForcedSubword {
            log_probability,
            best_log_probability,
        });
        pairs.iter().map(|pair| rows.by_ref().take(pair.target.len() + 1).collect()).collect()
    }

    /// Runs the decoder on the targets of `pairs`. Consecutive pairs with the same source and tag
    /// are encoded once.
    pub fn decode(&self, pairs: &[SentencePair]) -> (DecoderOutput, TargetBatch) {
        let (placement, tag_position) = (self.placement, self.network.shape.tag);
        let sources =
            pairs.iter().map(|pair| (pair.source, pair.tag)).dedup_with_count().collect_vec();
        let encoded = self.network.encode(&encoder_input(
            sources.iter().map(|&(_, source)| source),
            tag_position,
            placement,
        ));
        let rows = sources
            .iter()
            .zip(0i64..)
            .flat_map(|(&(repeats, _), row)| std::iter::repeat_n(row, repeats))
            .collect_vec();
        let batch = TargetBatch::new(pairs, tag_position, placement);
        (
            self.network.force_decode(&encoded.select(&placement.copy_to_device(&rows)), &batch),
            batch,
        )
    }
}
