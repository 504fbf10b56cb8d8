//! The state of a training run, and the checkpoint file from which it is resumed.
//!
//! The file is replaced atomically at each validation. The names of its tensors and JSON keys are a
//! stored format, so some differ from the names of the fields.

use std::collections::VecDeque;
use std::path::Path;

use hiero_io::Result;
use hiero_neural::TensorFile;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tch::Tensor;

use super::optimizer::Optimizer;
use crate::tensor_file;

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
#[derive(Default, Serialize, Deserialize)]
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

/// The whole state of a training run.
pub struct Checkpoint {
    pub progress: Progress,
    /// The Transformer's weights, with the optimizer's state for them.
    pub network: Optimizer,
    /// The same for the discriminator of the adversarial loss, if that loss is used.
    pub discriminator: Option<Optimizer>,
    /// The running average of the network's weights. If there is one, validation uses it instead of
    /// the current weights.
    pub running_average: Option<Tensor>,
    /// The weights at the latest validations, oldest first and on the CPU, for checkpoint
    /// averaging.
    pub recent_weights: VecDeque<Tensor>,
}

/// The metadata of a checkpoint file.
#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "standing")]
    progress: Progress,
    /// The length of [`Checkpoint::recent_weights`].
    recent: usize,
    recipe: Value,
}

impl Checkpoint {
    /// The mean of the last `count` of [`Self::recent_weights`].
    pub fn average(&self, count: usize) -> Tensor {
        let zeros = Tensor::zeros(self.network.weights.size(), tch::kind::FLOAT_CPU);
        self.recent_weights.iter().rev().take(count).fold(zeros, |sum, weights| sum + weights)
            / count as f64
    }

    /// All tensors under their stored names. They share their memory with the fields, so
    /// [`Self::restore`] can fill them in place.
    fn tensors(&self) -> Vec<(String, Tensor)> {
        let optimizers =
            [("network", Some(&self.network)), ("discriminator", self.discriminator.as_ref())];
        let mut tensors = Vec::new();
        for (name, Optimizer { weights, first_moment, second_moment, .. }) in
            optimizers.into_iter().filter_map(|(name, optimizer)| Some((name, optimizer?)))
        {
            tensors.extend(
                [("weights", weights), ("mean", first_moment), ("square", second_moment)]
                    .map(|(part, tensor)| (format!("{name}.{part}"), tensor.detach())),
            );
        }
        tensors.extend(
            self.running_average.iter().map(|weights| ("running".to_owned(), weights.detach())),
        );
        tensors.extend(
            self.recent_weights
                .iter()
                .enumerate()
                .map(|(at, weights)| (format!("recent.{at}"), weights.detach())),
        );
        tensors
    }

    /// Writes the checkpoint. `recipe` is a JSON object of all the settings that the weights depend
    /// on.
    pub fn write(&self, path: &Path, recipe: &Value) -> Result<()> {
        tensor_file::write(
            path,
            &self.tensors(),
            json!({"standing": self.progress, "recent": self.recent_weights.len(), "recipe": recipe}),
        )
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
        for (name, mut tensor) in self.tensors() {
            tensor.copy_(&tensor_file::take(&mut file, &name, &tensor.size())?);
        }
        for at in 0..metadata.recent {
            self.recent_weights.push_back(tensor_file::take(
                &mut file,
                &format!("recent.{at}"),
                &self.network.weights.size(),
            )?);
        }
        file.check_all_taken()
    }
}
