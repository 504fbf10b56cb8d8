//! The tuning loop: decode the dev set, merge the N-best lists, run MIRA, and again. The weights
//! that did best when really decoded are kept.

use hiero_decoder::Request;
use hiero_learn::{CandidatePool, batch_mira};
use hiero_metrics::{BleuReferences, BleuStatistics};
use hiero_nbest::Weights;
use hiero_text::{Error, Result};
use itertools::Itertools;

use crate::dev_set::DevSet;
use crate::event::Observer;
use crate::source::SourceLine;
use crate::{Event, Model};

const NBEST: usize = 100;
/// A pool's features, statistics and hash for one candidate.
const CANDIDATE_BYTES: usize = 350;
pub(crate) const DEFAULT_ITERATIONS: usize = 6;

pub(crate) struct Tuning {
    /// The rounds of MIRA. The dev set is decoded once more than this.
    pub iterations: usize,
    pub seed: u64,
    /// The features, or groups of them, that are held at 0.
    pub without: Vec<String>,
}

impl Tuning {
    /// For each of the features of `weights`, whether it is tuned and not held at 0.
    pub fn free_features(&self, weights: &Weights) -> Result<Vec<bool>> {
        let mut free = vec![true; weights.names().len()];
        let groups = hiero_decoder::feature_groups();
        for name in &self.without {
            let group = groups.iter().find(|group| group.0 == name);
            for name in group.map_or(vec![name.as_str()], |group| group.1.clone()) {
                let unknown = |message| {
                    Error::Invalid(format!(
                        "{message} (the groups are {})",
                        groups.iter().map(|group| group.0).join(", ")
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

    /// Sets the model's weights, and returns their BLEU on `dev`.
    pub fn run(&self, model: &mut Model, dev: &DevSet, observer: Observer) -> Result<f64> {
        let free = self.free_features(model.decoder.weights())?;
        dev.warn_if_foreign(model, observer);
        let start = model.decoder.weights().values().iter().zip(&free);
        let mut weights: Vec<f32> =
            start.map(|(&weight, &free)| if free { weight } else { 0.0 }).collect();
        let sentences = &dev.sentences;
        let mut pools: Vec<_> =
            sentences.iter().map(|_| CandidatePool::new(weights.len())).collect();
        let mut best = (f64::NEG_INFINITY, Vec::new());
        for iteration in 0..=self.iterations {
            model.decoder.set_weights(&weights);
            let is_last = iteration == self.iterations;
            let report = |share: f64| {
                observer(Event::Progress((iteration as f64 + share) / (self.iterations + 1) as f64))
            };
            let (total, outputs) =
                decode_into(model, sentences, &mut pools, if is_last { 1 } else { NBEST }, &report);
            if iteration == 0 {
                dev.warn_if_unlike(&outputs, model.text.bleu(), observer);
            }
            let ratio = total.hypothesis_length as f64 / total.reference_length.max(1) as f64;
            observer(Event::Note(&format!(
                "iteration {iteration}: dev BLEU {:.2}, length ratio {ratio:.3}",
                total.score()
            )));
            // Of equals the later is better: it has learned from more candidates.
            if total.score() >= best.0 {
                best = (total.score(), weights.clone());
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
        model.decoder.set_weights(&best.1);
        Ok(best.0)
    }
}

/// Adds each sentence's N-best list to its pool, and returns the best candidates with their statistics.
fn decode_into(
    model: &Model,
    sentences: &[(SourceLine, BleuReferences)],
    pools: &mut [CandidatePool],
    nbest: usize,
    progress: &(dyn Fn(f64) + Sync),
) -> (BleuStatistics, Vec<String>) {
    let jobs = sentences.iter().zip(pools).enumerate();
    let best = model.map_lines(jobs, |translator, (index, ((source, references), pool))| {
        let candidates =
            translator.decode(source, Request { nbest, ..Request::default() }).candidates;
        let statistics = |tokens: &str| references.statistics(&model.text.output(tokens));
        pool.merge(&candidates, statistics);
        progress(index as f64 / sentences.len() as f64);
        (statistics(&candidates[0].text), model.text.output(&candidates[0].text))
    });
    (best.iter().map(|best| best.0).sum(), best.into_iter().map(|best| best.1).collect())
}
