//! All that a run needs to go on, in one file, which is replaced whole.

use std::collections::VecDeque;
use std::path::Path;

use hiero_io::Result;
use hiero_neural::TensorFile;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tch::Tensor;

use super::optimizer::Optimizer;
use crate::tensor_file;

/// The weights that the model has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Best {
    pub step: u64,
    /// The validations up to that step whose weights are averaged.
    pub averaged: usize,
    /// The mean over the dev sets' directions.
    pub bleu: f64,
}

/// How far a run has come.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub step: u64,
    pub best: Option<Best>,
    pub best_dev_loss: Option<f64>,
    /// The validations since BLEU or loss was last better than ever.
    pub stalled: u64,
    /// The length of the log.
    pub log_bytes: u64,
}

pub struct Checkpoint {
    pub standing: Progress,
    pub network: Optimizer,
    pub discriminator: Option<Optimizer>,
    /// The running average of the network's weights, which takes their place in validations.
    pub running: Option<Tensor>,
    /// The weights at the latest validations, to be averaged.
    pub recent: VecDeque<Tensor>,
}

#[derive(Deserialize)]
struct Details {
    standing: Progress,
    recent: usize,
    recipe: Value,
}

impl Checkpoint {
    /// The mean of the last `count` of the recent weights.
    pub fn average(&self, count: usize) -> Tensor {
        let zeros = Tensor::zeros(self.network.weights.size(), tch::kind::FLOAT_CPU);
        self.recent.iter().rev().take(count).fold(zeros, |sum, weights| sum + weights)
            / count as f64
    }

    fn tensors(&self) -> Vec<(String, Tensor)> {
        let optimizers =
            [("network", Some(&self.network)), ("discriminator", self.discriminator.as_ref())];
        let mut tensors = Vec::new();
        for (name, Optimizer { weights, mean, square, .. }) in
            optimizers.into_iter().filter_map(|(name, optimizer)| Some((name, optimizer?)))
        {
            tensors.extend(
                [("weights", weights), ("mean", mean), ("square", square)]
                    .map(|(part, tensor)| (format!("{name}.{part}"), tensor.detach())),
            );
        }
        tensors.extend(self.running.iter().map(|weights| ("running".to_owned(), weights.detach())));
        tensors.extend(
            self.recent
                .iter()
                .enumerate()
                .map(|(at, weights)| (format!("recent.{at}"), weights.detach())),
        );
        tensors
    }

    /// `recipe` is an object of all that the weights depend on.
    pub fn write(&self, path: &Path, recipe: &Value) -> Result<()> {
        tensor_file::write(
            path,
            &self.tensors(),
            json!({"standing": self.standing, "recent": self.recent.len(), "recipe": recipe}),
        )
    }

    /// Takes the place of a fresh state, if the run at `path` had the same `recipe`.
    pub fn restore(&mut self, path: &Path, recipe: &Value) -> Result<()> {
        let mut file = TensorFile::read(path)?;
        let details = Details::deserialize(&file.details)
            .map_err(|cause| file.error(format!("not a checkpoint: {cause}")))?;
        let mut names = [&details.recipe, recipe].into_iter().flat_map(Value::as_object).flatten();
        if let Some((name, _)) = names.find(|(name, _)| details.recipe[name] != recipe[name]) {
            let was = &details.recipe[name];
            return Err(file.error(format!(
                "the run had {name} {was}, and now has {}; resume with the same command, or start from it with --init",
                recipe[name]
            )));
        }
        self.standing = details.standing;
        for (name, mut tensor) in self.tensors() {
            tensor.copy_(&tensor_file::take(&mut file, &name, &tensor.size())?);
        }
        for at in 0..details.recent {
            self.recent.push_back(tensor_file::take(
                &mut file,
                &format!("recent.{at}"),
                &self.network.weights.size(),
            )?);
        }
        file.finish()
    }
}
