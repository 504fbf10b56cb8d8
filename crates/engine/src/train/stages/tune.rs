//! The `tune` stage. Each iteration decodes the dev set, merges the N-best lists with the earlier
//! ones, and runs MIRA on them. The weights whose own decoding scored best are kept.
//!
//! A *pool* is one sentence's merged lists.

use std::sync::atomic::{AtomicUsize, Ordering};

use hiero_decoder::Request;
use hiero_io::{Error, Result};
use hiero_learn::{CandidatePool, batch_mira};
use hiero_metrics::Statistics;
use hiero_nbest::{Candidate, Weights};
use itertools::Itertools;

use crate::dev::set::{DevScores, DevSentence, DevSet};
use crate::event::{Event, Observer};
use crate::model::system::System;
use crate::train::settings::TrainSettings;
use crate::translate::candidates::texts;
use crate::translate::engine::Engine;

const NBEST: usize = 100;
/// The memory of one candidate in a pool: its features, statistics and hash.
const CANDIDATE_BYTES: usize = 350;

/// The settings of tuning.
pub struct Tuning {
    /// The rounds of MIRA. The dev set is decoded once more than this.
    pub iterations: usize,
    /// The seed of the order in which MIRA takes the sentences.
    pub seed: u64,
    /// The features, or groups of them, that are held at 0.
    pub without: Vec<String>,
}

impl TrainSettings {
    pub(crate) fn tuning(&self) -> Tuning {
        Tuning { iterations: self.iterations, seed: self.seed, without: self.without.clone() }
    }
}

impl Tuning {
    /// For each feature of `weights`, whether it is *free*: tuned, and not held at 0.
    pub fn free_features(&self, weights: &Weights) -> Result<Vec<bool>> {
        let mut free = vec![true; weights.names().len()];
        let groups = hiero_decoder::feature_groups();
        for name in &self.without {
            let group = groups.iter().find(|group| group.name == name);
            for name in group.map_or(vec![name.as_str()], |group| group.features.clone()) {
                let unknown = |message| {
                    Error::Invalid(format!(
                        "{message} (the groups are {})",
                        groups.iter().map(|group| group.name).join(", ")
                    ))
                };
                free[weights.position(name).map_err(unknown)?] = false;
            }
        }
        Ok(free)
    }

    /// The memory of the pools of candidates for `dev`.
    pub fn bytes_in_memory(&self, dev: &DevSet) -> usize {
        dev.sentences.len() * (self.iterations + 1) * NBEST * CANDIDATE_BYTES
    }

    /// Sets the weights of the features in [`Self::without`] to 0.
    pub fn zero_disabled_features(&self, system: &mut System) -> Result<()> {
        let weights = system.decoder.weights();
        let pairs = weights.values().iter().zip(self.free_features(weights)?);
        let weights = pairs.map(|(&weight, is_free)| if is_free { weight } else { 0.0 });
        system.decoder.set_weights(&weights.collect_vec());
        Ok(())
    }

    /// Tunes the weights of `system`, starting from its current ones. Returns the scores of the
    /// tuned weights on `dev`.
    pub fn run(&self, system: &mut System, dev: &DevSet, observer: Observer) -> Result<DevScores> {
        let free = self.free_features(system.decoder.weights())?;
        self.zero_disabled_features(system)?;
        let mut weights = system.decoder.weights().values().to_vec();
        let (sentences, metric) = (&dev.sentences, dev.criterion.metric);
        if sentences.is_empty() {
            return Ok(dev.scores(&[]));
        }
        let mut pools: Vec<_> =
            sentences.iter().map(|_| CandidatePool::new(weights.len(), metric)).collect();
        let (mut best_score, mut best_weights, mut best_outputs) = (0.0, Vec::new(), Vec::new());
        for iteration in 0..=self.iterations {
            system.decoder.set_weights(&weights);
            let is_last = iteration == self.iterations;
            let report_progress = |fraction: f64| {
                observer(Event::Progress(
                    (iteration as f64 + fraction) / (self.iterations + 1) as f64,
                ))
            };
            let (total, outputs) = decode_into_pools(
                system,
                sentences,
                &mut pools,
                if is_last { 1 } else { NBEST },
                &report_progress,
            )?;
            if iteration == 0 {
                dev.warn_if_reference_form_differs(&outputs, observer);
            }
            observer(Event::Note(&format!(
                "iteration {iteration}: dev {metric} {:.2}, length ratio {:.3}",
                total.score(),
                total.length_ratio()
            )));
            // A tie goes to the later weights, which were learned from more candidates.
            // The objective is the score, except that chrF is penalized for overlong output.
            if total.objective() >= best_score {
                (best_score, best_weights, best_outputs) =
                    (total.objective(), weights.clone(), outputs);
            }
            if !is_last {
                weights = batch_mira(
                    &pools,
                    &weights,
                    &free,
                    self.seed.rotate_left(32) ^ iteration as u64,
                );
            }
        }
        system.decoder.set_weights(&best_weights);
        Ok(dev.scores(&best_outputs))
    }
}

/// Decodes each sentence and adds its N-best list to its pool. Returns the summed statistics and
/// the detokenized text of the 1-best translations.
fn decode_into_pools(
    system: &System,
    sentences: &[DevSentence],
    pools: &mut [CandidatePool],
    nbest: usize,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<(Statistics, Vec<String>)> {
    let (request, done) = (Request { nbest, ..Request::default() }, AtomicUsize::new(0));
    let best = Engine::for_system(system).with_workers(|system, workers| {
        workers.map(sentences.iter().zip(pools), |worker, (sentence, pool)| {
            let (candidates, pivot) = worker.decode(system, &sentence.source, request);
            let text = |candidate: &Candidate| {
                texts(system, &sentence.source, pivot.as_ref(), std::slice::from_ref(candidate))
                    .remove(0)
            };
            let statistics =
                |candidate: &Candidate| sentence.prepared_references.statistics(&text(candidate));
            pool.merge(&candidates, statistics);
            progress(done.fetch_add(1, Ordering::Relaxed) as f64 / sentences.len() as f64);
            (statistics(&candidates[0]), text(&candidates[0]))
        })
    })?;
    let (statistics, outputs): (Vec<_>, _) = best.into_iter().unzip();
    Ok((statistics.into_iter().sum(), outputs))
}
