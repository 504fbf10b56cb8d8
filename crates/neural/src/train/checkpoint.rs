//! The state of a training run, and the checkpoint file from which it is resumed.
//!
//! The file is replaced atomically at each validation. The names of its tensors and JSON keys are a
//! stored format, so some differ from the names of the fields.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use hiero_io::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::learner::{LearnerState, OptimizerState};
use crate::tensor_file::TensorFile;

/// The validation with the best BLEU so far, whose weights the model keeps.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct BestValidation {
    pub step: u64,
    /// The number of checkpoints, ending at `step`, that were averaged.
    pub averaged: usize,
    /// The mean BLEU over the directions of the dev sets.
    pub bleu: f64,
}

/// How far a run has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Progress {
    pub step: u64,
    pub best: Option<BestValidation>,
    pub best_dev_loss: Option<f64>,
    /// The number of validations since BLEU or loss last improved, for early stopping.
    #[serde(rename = "stalled")]
    pub validations_without_improvement: u64,
    /// The length of the log at this checkpoint. A resumed run truncates the log to it.
    pub log_bytes: u64,
}

/// The weights at the latest validations, oldest first, for checkpoint averaging.
#[derive(Clone, Default)]
pub struct RecentWeights(VecDeque<Arc<[f32]>>);

impl RecentWeights {
    /// Adds `weights`, and keeps only the latest `count`.
    pub fn push(&mut self, weights: &[f32], count: usize) {
        self.0.push_back(weights.into());
        self.0.drain(..self.0.len().saturating_sub(count));
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The mean of the latest `count`.
    pub fn average(&self, count: usize) -> Vec<f32> {
        let mut sums = vec![0.0; self.0.back().map_or(0, |weights| weights.len())];
        for weights in self.0.iter().rev().take(count) {
            sums.iter_mut().zip(weights.iter()).for_each(|(sum, weight)| *sum += weight);
        }
        sums.iter_mut().for_each(|sum| *sum /= count as f32);
        sums
    }
}

/// The whole state of a training run.
pub struct Checkpoint {
    pub progress: Progress,
    pub learner: LearnerState,
    pub recent_weights: RecentWeights,
}

/// The metadata of a checkpoint file.
#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "standing")]
    progress: Progress,
    /// The count of [`Checkpoint::recent_weights`].
    recent: usize,
    recipe: Value,
}

/// The vectors of `state` under their stored names.
fn named_vectors(state: &mut LearnerState) -> Vec<(String, &mut Vec<f32>)> {
    let optimizers =
        [("network", Some(&mut state.network)), ("discriminator", state.discriminator.as_mut())];
    let mut vectors = Vec::new();
    for (name, optimizer) in optimizers {
        let Some(OptimizerState { weights, first_moment, second_moment }) = optimizer else {
            continue;
        };
        let parts = [("weights", weights), ("mean", first_moment), ("square", second_moment)];
        vectors.extend(parts.map(|(part, vector)| (format!("{name}.{part}"), vector)));
    }
    vectors.extend(state.running_average.as_mut().map(|weights| ("running".to_owned(), weights)));
    vectors
}

impl Checkpoint {
    /// Writes the checkpoint. `recipe` is a JSON object of all the settings that the weights depend
    /// on.
    pub fn write(mut self, path: &Path, recipe: &Value) -> Result<()> {
        let metadata = json!({"standing": self.progress, "recent": self.recent_weights.count(), "recipe": recipe});
        let own =
            named_vectors(&mut self.learner).into_iter().map(|(name, vector)| (name, &vector[..]));
        let recent = self
            .recent_weights
            .0
            .iter()
            .enumerate()
            .map(|(at, weights)| (format!("recent.{at}"), &weights[..]));
        let tensors = own.chain(recent).map(|(name, values)| (name, vec![values.len()], values));
        TensorFile::write(path, tensors, metadata)
    }

    /// Overwrites this newly built state with the checkpoint at `path`. Fails if the checkpoint was
    /// written with a different `recipe`.
    pub fn restore(&mut self, path: &Path, recipe: &Value) -> Result<()> {
        let mut file = TensorFile::read(path)?;
        let metadata = Metadata::deserialize(&file.metadata)
            .map_err(|cause| file.error(format!("not a checkpoint: {cause}")))?;
        let mut names = [&metadata.recipe, recipe].into_iter().flat_map(Value::as_object).flatten();
        if let Some((name, _)) = names.find(|(name, _)| metadata.recipe[name] != recipe[name]) {
            let was = &metadata.recipe[name];
            return Err(file.error(format!(
                "the run had {name} {was}, and now has {}; resume with the same command, or start from it with --init",
                recipe[name]
            )));
        }
        self.progress = metadata.progress;
        for (name, vector) in named_vectors(&mut self.learner) {
            *vector = file.take(&name, &[vector.len()])?;
        }
        for at in 0..metadata.recent {
            let weights =
                file.take(&format!("recent.{at}"), &[self.learner.network.weights.len()])?;
            self.recent_weights.0.push_back(weights.into());
        }
        file.check_all_taken()
    }
}
