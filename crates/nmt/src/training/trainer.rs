//! The training loop. It logs the losses at intervals, and writes a checkpoint at each validation.

use std::time::Instant;

use hiero_cli::Console;
use hiero_io::{Error, Result};
use hiero_neural::Language;
use hiero_neural::recipe::{AlignmentLoss, OptimizerKind, Recipe, StoppingCriteria};
use itertools::Itertools;
use serde_json::{Value, json};
use tch::{Device, Kind, Tensor};

use super::checkpoint::{BestValidation, Checkpoint, Progress};
use super::data::{DirectedCorpus, batches};
use super::directory::RunDirectory;
use super::losses;
use super::losses::{Discriminator, Example};
use super::muon::MuonGroup;
use super::optimizer::Optimizer;
use super::validation::DevSets;
use crate::device::copy_to_host;
use crate::model::Model;
use crate::parameters::{Initializer, Layout};

/// The number of steps between log entries. Reading the losses waits for the device, so it is not
/// done at every step.
const STEPS_PER_REPORT: u64 = 50;

pub struct Trainer<'a> {
    pub model: &'a Model,
    pub recipe: &'a Recipe,
    /// The settings that a checkpoint must match: the hyperparameters, the architecture and
    /// checksums of the data.
    pub run_settings: Value,
    /// The language that all others are paired with, if the adversarial loss or `--synthesize`
    /// needs it.
    pub hub: Option<Language>,
    pub dev: &'a DevSets,
    pub directory: RunDirectory,
    pub console: &'a Console,
}

/// Training statistics, accumulated since the last log entry.
struct Statistics {
    /// The sums of the cross-entropy, the consistency loss, the alignment loss and the gradient
    /// norm, in that order. The last includes the norm of the discriminator's gradient, if there is
    /// one. They stay on the device until they are logged.
    sums: Tensor,
    tokens: usize,
    pairs: usize,
    steps: u64,
    start: Instant,
}

impl Statistics {
    fn new(device: Device) -> Self {
        Self {
            sums: Tensor::zeros([4], (Kind::Float, device)),
            tokens: 0,
            pairs: 0,
            steps: 0,
            start: Instant::now(),
        }
    }
}

impl Trainer<'_> {
    fn discriminator(&self, initializer: Initializer) -> Discriminator {
        let shape = self.model.definition.manifest.shape;
        Discriminator::new(initializer, shape.width, shape.feed_forward)
    }

    /// Trains from `weights`, or from the directory's checkpoint if `resume`.
    pub fn run(
        mut self,
        weights: &Tensor,
        directions: &[DirectedCorpus],
        resume: bool,
        stopping: StoppingCriteria,
    ) -> Result<Progress> {
        let (recipe, device) = (self.recipe, self.model.placement.device);
        let discriminator_layout = Layout::of(|initializer| self.discriminator(initializer));
        let discriminator = (recipe.objective.alignment == AlignmentLoss::Adversarial).then(|| {
            Optimizer::new(&discriminator_layout.initial(recipe.seed).to(device), Vec::new())
        });
        let muon_groups = match recipe.optimizer {
            OptimizerKind::Adam => Vec::new(),
            OptimizerKind::Muon => {
                MuonGroup::of_linear_layers(&self.model.layout, self.model.placement)
            }
        };
        let mut state = Checkpoint {
            progress: Progress::default(),
            network: Optimizer::new(weights, muon_groups),
            discriminator,
            running_average: (recipe.running_average > 0.0).then(|| weights.copy()),
            recent_weights: Default::default(),
        };
        if resume {
            state.restore(&self.directory.checkpoint(), &self.run_settings)?;
            self.console.note(&format!("resuming after step {}", state.progress.step));
            self.write_weights_if_best(&state)?;
        } else {
            self.model.definition.write(&self.directory.path)?;
        }
        self.directory.truncate_log(state.progress.log_bytes)?;

        let mut batches = batches(directions, recipe.temperature, recipe.batch_tokens, recipe.seed)
            .skip(state.progress.step as usize * recipe.accumulate);
        let (first_step, start) = (state.progress.step, Instant::now());
        let mut statistics = Statistics::new(device);
        self.console.start_stage("train");
        while state.progress.step < stopping.max_steps
            && state.progress.validations_without_improvement < stopping.patience
        {
            self.step(
                &mut state,
                &discriminator_layout,
                &batches.by_ref().take(recipe.accumulate).collect_vec(),
                &mut statistics,
            )?;
            let step = state.progress.step;
            let is_validation_due =
                step.is_multiple_of(recipe.validate_every) || step == stopping.max_steps;
            if is_validation_due || step.is_multiple_of(STEPS_PER_REPORT) {
                let time_left = start
                    .elapsed()
                    .mul_f64((stopping.max_steps - step) as f64 / (step - first_step) as f64);
                let summary = self.report(step, &statistics)?;
                let minutes = time_left.as_secs().div_ceil(60);
                self.console.status(
                    step as f64 / stopping.max_steps as f64,
                    &format!("step {step}: {summary}, at most {minutes} min left"),
                );
                if is_validation_due {
                    self.validate(&mut state)?;
                }
                statistics = Statistics::new(device);
            }
        }
        Ok(state.progress)
    }

    /// One update of the weights, with gradients accumulated over `batches`.
    fn step(
        &self,
        state: &mut Checkpoint,
        discriminator_layout: &Layout,
        batches: &[Vec<Example>],
        statistics: &mut Statistics,
    ) -> Result<()> {
        state.progress.step += 1;
        let (recipe, number) = (self.recipe, state.progress.step);
        // Dropout is seeded from the run's seed and the step, so a checkpoint needs no generator
        // state.
        tch::manual_seed(crc32fast::hash(bytemuck::bytes_of(&[recipe.seed, number])).into());
        let tokens = batches.iter().flatten().map(|example| example.pair.target.len() + 1).sum();
        let pairs = batches.iter().map(Vec::len).sum();
        for batch in batches {
            let network = self.model.network(&state.network.weights, recipe.dropout);
            let discriminator = state.discriminator.as_ref().map(|optimizer| {
                discriminator_layout
                    .build(&optimizer.weights, |initializer| self.discriminator(initializer))
            });
            let adversary = discriminator.as_ref().zip(self.hub.map(Language::tag));
            let losses = losses::batch_losses(
                recipe.objective,
                &network,
                adversary,
                batch,
                self.model.placement,
            );
            losses::weighted_total(recipe.objective, &losses, tokens, pairs).backward();
            let mut sums = statistics.sums.narrow(0, 0, 3);
            sums += Tensor::stack(&[losses.cross_entropy, losses.consistency, losses.alignment], 0)
                .detach();
        }
        let mut norms = statistics.sums.get(3);
        for optimizer in [&mut state.network].into_iter().chain(&mut state.discriminator) {
            norms +=
                optimizer.step(number, recipe.learning_rate_at(number), recipe.weight_decay)?;
        }
        if let Some(running_average) = &mut state.running_average {
            // The average covers about the last `recipe.running_average × number` steps.
            let rate = (recipe.running_average * number as f64).recip().min(1.0);
            *running_average = running_average.lerp(&state.network.weights.detach(), rate);
        }
        (statistics.tokens, statistics.pairs, statistics.steps) =
            (statistics.tokens + tokens, statistics.pairs + pairs, statistics.steps + 1);
        Ok(())
    }

    fn diverged(&self, step: u64) -> Error {
        let kept = if self.directory.checkpoint().exists() {
            "the last good checkpoint is kept"
        } else {
            "there was no checkpoint yet"
        };
        Error::file(
            self.directory.path.display(),
            format!(
                "the loss is not finite by step {step}; {kept}. Try a lower --learning-rate or a longer --warmup"
            ),
        )
    }

    /// Writes `statistics` to the log, and returns a summary for the console.
    fn report(&mut self, step: u64, statistics: &Statistics) -> Result<String> {
        let sums: Vec<f64> = copy_to_host(&statistics.sums);
        if !sums.iter().all(|sum| sum.is_finite()) {
            return Err(self.diverged(step));
        }
        let [cross_entropy, consistency, alignment, gradient_norm] = sums[..] else {
            unreachable!("there are four sums")
        };
        let tokens = statistics.tokens as f64;
        let (loss, speed) =
            (cross_entropy / tokens, tokens / statistics.start.elapsed().as_secs_f64());
        self.directory.log(&json!({
            "step": step,
            "loss": loss,
            "consistency_loss": consistency / tokens,
            "alignment_loss": alignment / statistics.pairs as f64,
            "gradient_norm": gradient_norm / statistics.steps as f64,
            "learning_rate": self.recipe.learning_rate_at(step),
            "tokens_per_second": speed,
        }))?;
        Ok(format!("loss {loss:.3}, {speed:.0} tokens/s"))
    }

    /// Validates the current weights or the average of the recent checkpoints, whichever has the
    /// lower dev loss. Then updates the early stopping state and writes a checkpoint.
    fn validate(&mut self, state: &mut Checkpoint) -> Result<()> {
        let model = self.model;
        let current = state.running_average.as_ref().unwrap_or(&state.network.weights);
        state.recent_weights.push_back(current.detach().to(Device::Cpu).copy());
        state
            .recent_weights
            .drain(..state.recent_weights.len().saturating_sub(self.recipe.average));
        let with_dev_loss = |count| {
            let weights = state.average(count).to(model.placement.device);
            (self.dev.loss(model, &weights), count, weights)
        };
        let (loss, count, weights) = [1, state.recent_weights.len()]
            .into_iter()
            .dedup()
            .map(with_dev_loss)
            .min_by(|(loss, ..), (other, ..)| loss.total_cmp(other))
            .expect("there is one");
        let progress = &mut state.progress;
        if !loss.is_finite() {
            return Err(self.diverged(progress.step));
        }
        let validation = self.dev.validate(model, &weights, loss);
        // On a tie in BLEU the later weights are kept, but the tie is no improvement for early
        // stopping.
        let is_best = progress.best.is_none_or(|best| validation.mean_bleu() >= best.bleu);
        let has_improved = progress.best.is_none_or(|best| validation.mean_bleu() > best.bleu)
            || progress.best_dev_loss.is_none_or(|best| loss < best);
        progress.validations_without_improvement =
            if has_improved { 0 } else { progress.validations_without_improvement + 1 };
        progress.best_dev_loss = Some(progress.best_dev_loss.map_or(loss, |best| best.min(loss)));
        if is_best {
            progress.best = Some(BestValidation {
                step: progress.step,
                averaged: count,
                bleu: validation.mean_bleu(),
            });
        }
        progress.log_bytes = self.directory.log(&json!({
            "step": progress.step,
            "dev_loss": validation.loss,
            "dev_bleu": validation.bleu,
            "averaged": count,
            "context_distances": validation.context_distances,
        }))?;
        let scores = validation
            .bleu
            .iter()
            .map(|(direction, bleu)| format!("{direction} {bleu:.2}"))
            .join(", ");
        self.console.note(&format!("step {}: dev loss {loss:.3}, BLEU {scores}", progress.step));
        state.write(&self.directory.checkpoint(), &self.run_settings)?;
        self.write_weights_if_best(state)
    }

    /// Writes the model's weights, if the checkpoint's validation is the best so far. A resumed run
    /// calls this too, in case it was killed after writing the checkpoint but before the weights.
    fn write_weights_if_best(&self, state: &Checkpoint) -> Result<()> {
        let best = state.progress.best.filter(|best| best.step == state.progress.step);
        best.map_or(Ok(()), |best| {
            self.model.write_weights(&self.directory.path, &state.average(best.averaged))
        })
    }
}
