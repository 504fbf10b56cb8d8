//! The training loop: steps, and at intervals a validation and a checkpoint.

use std::time::Instant;

use hiero_cli::Console;
use hiero_io::{Error, Result};
use hiero_neural::Language;
use hiero_neural::recipe::{AlignmentLoss, OptimizerKind, Recipe, StoppingCriteria};
use itertools::Itertools;
use serde_json::{Value, json};
use tch::{Device, Kind, Tensor};

use super::checkpoint::{Best, Checkpoint, Progress};
use super::data::{Direction, batches};
use super::directory::RunDirectory;
use super::losses;
use super::losses::{Discriminator, Example};
use super::muon::Matrices;
use super::optimizer::Optimizer;
use super::validation::DevSets;
use crate::device::download;
use crate::model::Model;
use crate::parameters::{Initializer, Layout};

/// The steps between looks at the losses, each of which waits for the device.
const STEPS_PER_REPORT: u64 = 50;

pub struct Trainer<'a> {
    pub model: &'a Model,
    pub recipe: &'a Recipe,
    /// What a checkpoint must agree with: the recipe, the shape and a checksum of the data.
    pub identity: Value,
    pub hub: Option<Language>,
    pub dev: &'a DevSets,
    pub directory: RunDirectory,
    pub console: &'a Console,
}

/// Sums since the last report.
struct Tally {
    /// The three losses and the gradient's norm, on the device.
    sums: Tensor,
    tokens: usize,
    pairs: usize,
    steps: u64,
    start: Instant,
}

impl Tally {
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
        let shape = self.model.core.manifest.shape;
        Discriminator::new(initializer, shape.width, shape.feed_forward)
    }

    /// Trains from `weights`, or from the directory's checkpoint if `resume`.
    pub fn run(
        mut self,
        weights: &Tensor,
        directions: &[Direction],
        resume: bool,
        stopping: StoppingCriteria,
    ) -> Result<Progress> {
        let (recipe, device) = (self.recipe, self.model.placement.device);
        let layout = Layout::of(|initializer| self.discriminator(initializer));
        let discriminator = (recipe.objective.alignment == AlignmentLoss::Adversarial)
            .then(|| Optimizer::new(&layout.initial(recipe.seed).to(device), Vec::new()));
        let by_muon = match recipe.optimizer {
            OptimizerKind::Adam => Vec::new(),
            OptimizerKind::Muon => Matrices::of(&self.model.layout, self.model.placement),
        };
        let mut state = Checkpoint {
            standing: Progress::default(),
            network: Optimizer::new(weights, by_muon),
            discriminator,
            running: (recipe.running_average > 0.0).then(|| weights.copy()),
            recent: Default::default(),
        };
        if resume {
            state.restore(&self.directory.checkpoint(), &self.identity)?;
            self.console.note(&format!("resuming after step {}", state.standing.step));
            self.publish(&state)?;
        } else {
            self.model.core.write(&self.directory.path)?;
        }
        self.directory.rewind_log(state.standing.log_bytes)?;

        let mut batches = batches(directions, recipe.temperature, recipe.batch_tokens, recipe.seed)
            .skip(state.standing.step as usize * recipe.accumulate);
        let (first, start) = (state.standing.step, Instant::now());
        let mut tally = Tally::new(device);
        self.console.step("train");
        while state.standing.step < stopping.max_steps && state.standing.stalled < stopping.patience
        {
            self.step(
                &mut state,
                &layout,
                &batches.by_ref().take(recipe.accumulate).collect_vec(),
                &mut tally,
            )?;
            let step = state.standing.step;
            let is_due = step.is_multiple_of(recipe.validate_every) || step == stopping.max_steps;
            if is_due || step.is_multiple_of(STEPS_PER_REPORT) {
                let left = start
                    .elapsed()
                    .mul_f64((stopping.max_steps - step) as f64 / (step - first) as f64);
                let figures = self.report(step, &tally)?;
                let minutes = left.as_secs().div_ceil(60);
                self.console.status(
                    step as f64 / stopping.max_steps as f64,
                    &format!("step {step}: {figures}, at most {minutes} min left"),
                );
                if is_due {
                    self.validate(&mut state)?;
                }
                tally = Tally::new(device);
            }
        }
        Ok(state.standing)
    }

    fn step(
        &self,
        state: &mut Checkpoint,
        layout: &Layout,
        batches: &[Vec<Example>],
        tally: &mut Tally,
    ) -> Result<()> {
        state.standing.step += 1;
        let (recipe, number) = (self.recipe, state.standing.step);
        // Dropout depends on the step alone, so there is no generator's state to keep.
        tch::manual_seed(crc32fast::hash(bytemuck::bytes_of(&[recipe.seed, number])).into());
        let tokens = batches.iter().flatten().map(|example| example.pair.target.len() + 1).sum();
        let pairs = batches.iter().map(Vec::len).sum();
        for batch in batches {
            let network = self.model.network(&state.network.weights, recipe.dropout);
            let discriminator = state.discriminator.as_ref().map(|optimizer| {
                layout.build(&optimizer.weights, |initializer| self.discriminator(initializer))
            });
            let adversary = discriminator.as_ref().zip(self.hub.map(Language::tag));
            let losses =
                losses::losses(recipe.objective, &network, adversary, batch, self.model.placement);
            losses::total(recipe.objective, &losses, tokens, pairs).backward();
            let mut sums = tally.sums.narrow(0, 0, 3);
            sums += Tensor::stack(&[losses.cross_entropy, losses.consistency, losses.alignment], 0)
                .detach();
        }
        let mut norms = tally.sums.get(3);
        for optimizer in [&mut state.network].into_iter().chain(&mut state.discriminator) {
            norms += optimizer.step(number, recipe.rate_at(number), recipe.weight_decay)?;
        }
        if let Some(running) = &mut state.running {
            let share = (recipe.running_average * number as f64).recip().min(1.0);
            *running = running.lerp(&state.network.weights.detach(), share);
        }
        (tally.tokens, tally.pairs, tally.steps) =
            (tally.tokens + tokens, tally.pairs + pairs, tally.steps + 1);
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

    /// Logs the tally, and returns its figures for the console.
    fn report(&mut self, step: u64, tally: &Tally) -> Result<String> {
        let sums: Vec<f64> = download(&tally.sums);
        if !sums.iter().all(|sum| sum.is_finite()) {
            return Err(self.diverged(step));
        }
        let tokens = tally.tokens as f64;
        let (loss, speed) = (sums[0] / tokens, tokens / tally.start.elapsed().as_secs_f64());
        self.directory.log(&json!({
            "step": step, "loss": loss, "consistency_loss": sums[1] / tokens, "alignment_loss": sums[2] / tally.pairs as f64,
            "gradient_norm": sums[3] / tally.steps as f64, "learning_rate": self.recipe.rate_at(step), "tokens_per_second": speed,
        }))?;
        Ok(format!("loss {loss:.3}, {speed:.0} tokens/s"))
    }

    /// Judges the present weights or the average of the recent ones, whichever has the lower loss.
    fn validate(&mut self, state: &mut Checkpoint) -> Result<()> {
        let model = self.model;
        let present = state.running.as_ref().unwrap_or(&state.network.weights);
        state.recent.push_back(present.detach().to(Device::Cpu).copy());
        state.recent.drain(..state.recent.len().saturating_sub(self.recipe.average));
        let judged = |count| {
            let weights = state.average(count).to(model.placement.device);
            (self.dev.loss(model, &weights), count, weights)
        };
        let (loss, count, weights) = [1, state.recent.len()]
            .into_iter()
            .dedup()
            .map(judged)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there is one");
        let standing = &mut state.standing;
        if !loss.is_finite() {
            return Err(self.diverged(standing.step));
        }
        let validation = self.dev.validate(model, &weights, loss);
        let is_best = standing.best.is_none_or(|best| validation.mean_bleu() >= best.bleu);
        let has_gained = standing.best.is_none_or(|best| validation.mean_bleu() > best.bleu)
            || standing.best_dev_loss.is_none_or(|best| loss < best);
        standing.stalled = if has_gained { 0 } else { standing.stalled + 1 };
        standing.best_dev_loss = Some(standing.best_dev_loss.map_or(loss, |best| best.min(loss)));
        if is_best {
            standing.best =
                Some(Best { step: standing.step, averaged: count, bleu: validation.mean_bleu() });
        }
        standing.log_bytes = self.directory.log(&json!({
            "step": standing.step, "dev_loss": validation.loss, "dev_bleu": validation.bleu, "averaged": count, "context_distances": validation.context_distances,
        }))?;
        let scores = validation
            .bleu
            .iter()
            .map(|(direction, bleu)| format!("{direction} {bleu:.2}"))
            .join(", ");
        self.console.note(&format!("step {}: dev loss {loss:.3}, BLEU {scores}", standing.step));
        state.write(&self.directory.checkpoint(), &self.identity)?;
        self.publish(state)
    }

    /// Gives the model the weights of the checkpoint's step, if they are the best. A run that is
    /// killed between the two files does this again.
    fn publish(&self, state: &Checkpoint) -> Result<()> {
        let best = state.standing.best.filter(|best| best.step == state.standing.step);
        best.map_or(Ok(()), |best| {
            self.model.write_weights(&self.directory.path, &state.average(best.averaged))
        })
    }
}
