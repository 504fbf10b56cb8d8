//! The training loop. It logs the losses at intervals, and writes a checkpoint at each validation.

use std::sync::Arc;
use std::time::Instant;

use hiero_io::{Error, Result};
use itertools::Itertools;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use super::checkpoint::{BestValidation, Checkpoint, Progress, RecentWeights};
use super::data::DirectedCorpus;
use super::directory::RunDirectory;
use super::reporter::Reporter;
use super::sampling::batches;
use super::saver::Saver;
use super::teacher::{OwnedExample, Substitution};
use super::validation::DevSets;
use crate::learner::{Device, Example, Learner, StepSums, TextSize};
use crate::model::Model;
use crate::recipe::Recipe;
use crate::translator::Translator;

/// The number of steps between log entries. Reading the losses waits for the device, so it is not
/// done at every step.
const STEPS_PER_REPORT: u64 = 50;

/// When training stops. Unlike the [`Recipe`], these may change when a run is resumed.
#[derive(Clone, Copy)]
pub struct StoppingCriteria {
    pub max_steps: u64,
    /// Training stops early after this many validations in a row that improve neither BLEU nor
    /// loss.
    pub patience: u64,
}

pub struct Trainer<'a> {
    pub model: Arc<Model>,
    pub recipe: Recipe,
    pub dev: &'a DevSets,
    pub device: &'a dyn Device,
    pub reporter: &'a dyn Reporter,
    pub learner: Box<dyn Learner>,
    pub progress: Progress,
    pub recent_weights: RecentWeights,
    pub saver: Saver,
    pub directory: &'a mut RunDirectory,
}

/// The steps since the last log entry.
struct Interval {
    text: TextSize,
    steps: u64,
    start: Instant,
}

impl Interval {
    fn starting_now() -> Self {
        Self { text: TextSize::default(), steps: 0, start: Instant::now() }
    }

    fn add_step(&mut self, TextSize { tokens, pairs }: TextSize) {
        self.text.tokens += tokens;
        self.text.pairs += pairs;
        self.steps += 1;
    }
}

impl Trainer<'_> {
    /// Trains until `stopping` says so. Even after an error, the last checkpoint is written whole.
    pub fn run(
        mut self,
        directions: &[DirectedCorpus],
        stopping: StoppingCriteria,
    ) -> Result<Progress> {
        let outcome = self.take_steps(directions, stopping);
        self.saver.wait().and(outcome).map(|()| self.progress)
    }

    fn take_steps(
        &mut self,
        directions: &[DirectedCorpus],
        stopping: StoppingCriteria,
    ) -> Result<()> {
        let Recipe { accumulate, validate_every, .. } = self.recipe;
        let (first_step, start) = (self.progress.step, Instant::now());
        let mut batches =
            batches(directions, (&self.recipe).into()).skip(first_step as usize * accumulate);
        let substitution = Substitution::new(directions, self.model.vocabulary.word_starts());
        let mut interval = Interval::starting_now();
        self.reporter.start_stage("train");
        while self.progress.step < stopping.max_steps
            && self.progress.validations_without_improvement < stopping.patience
        {
            self.saver.check()?;
            self.progress.step += 1;
            let (step, batches) =
                (self.progress.step, batches.by_ref().take(accumulate).collect_vec());
            interval.add_step(self.learn(&batches, &substitution)?);
            let is_validation_due =
                step.is_multiple_of(validate_every) || step == stopping.max_steps;
            if is_validation_due || step.is_multiple_of(STEPS_PER_REPORT) {
                let summary = self.report(&interval)?;
                let time_left = start
                    .elapsed()
                    .mul_f64((stopping.max_steps - step) as f64 / (step - first_step) as f64);
                let minutes = time_left.as_secs().div_ceil(60);
                self.reporter.status(
                    step as f64 / stopping.max_steps as f64,
                    &format!("step {step}: {summary}, at most {minutes} min left"),
                );
                if is_validation_due {
                    self.validate()?;
                }
                interval = Interval::starting_now();
            }
        }
        Ok(())
    }

    /// Takes the current step on `batches` after their substitutions, and returns their size.
    fn learn(&mut self, batches: &[Vec<Example>], substitution: &Substitution) -> Result<TextSize> {
        let step = self.progress.step;
        // The generator's first stretches are for dropout.
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.recipe.noise_seed_at(step).into());
        random.long_jump();
        let probability = self.recipe.substitution_at(step);
        let substituted = |batch: &Vec<Example>| {
            batch.iter().map(|it| substitution.apply(it, probability, &mut random)).collect_vec()
        };
        let owned = batches.iter().map(substituted).collect_vec();
        let batches =
            owned.iter().map(|batch| batch.iter().map(OwnedExample::as_example).collect());
        let batches = batches.collect_vec();
        self.learner.step(step, &batches).map(|()| TextSize::of(&batches))
    }

    fn diverged<T>(&mut self) -> Result<T> {
        self.saver.wait()?;
        let kept = if self.directory.checkpoint().exists() {
            "the last good checkpoint is kept"
        } else {
            "there was no checkpoint yet"
        };
        let step = self.progress.step;
        Err(Error::file(
            self.directory.path.display(),
            format!(
                "the loss is not finite by step {step}; {kept}. Try a lower --learning-rate or a longer --warmup"
            ),
        ))
    }

    /// Writes the losses of `interval` to the log, and returns a summary for the user.
    fn report(&mut self, interval: &Interval) -> Result<String> {
        let StepSums { cross_entropy, consistency, alignment, word_contrastive, gradient_norm } =
            self.learner.take_sums();
        if !(cross_entropy + consistency + alignment + word_contrastive + gradient_norm).is_finite()
        {
            return self.diverged();
        }
        let (step, tokens) = (self.progress.step, interval.text.tokens as f64);
        let (loss, speed) =
            (cross_entropy / tokens, tokens / interval.start.elapsed().as_secs_f64());
        self.directory.log(&json!({
            "step": step,
            "loss": loss,
            "consistency_loss": consistency / tokens,
            "alignment_loss": alignment / interval.text.pairs as f64,
            "word_contrastive_loss": word_contrastive / tokens,
            "gradient_norm": gradient_norm / interval.steps as f64,
            "learning_rate": self.recipe.learning_rate_at(step),
            "tokens_per_second": speed,
        }))?;
        Ok(format!("loss {loss:.3}, {speed:.0} tokens/s"))
    }

    /// Validates the current weights or the average of the recent checkpoints, whichever has the
    /// lower dev loss. Then updates the early stopping state and starts to write a checkpoint.
    fn validate(&mut self) -> Result<()> {
        let state = self.learner.state();
        let current = state.running_average.as_ref().unwrap_or(&state.network.weights);
        // Integer formats would turn such a weight into a finite one.
        if !current.iter().all(|weight| weight.is_finite()) {
            return self.diverged();
        }
        self.recent_weights.push(current, self.recipe.average);
        let with_dev_loss = |count| {
            let translator = Translator::without_links(
                &self.model,
                &self.recent_weights.average(count),
                self.device,
            );
            (self.dev.loss(&translator), count, translator)
        };
        let (loss, count, translator) = [1, self.recent_weights.count()]
            .into_iter()
            .dedup()
            .map(with_dev_loss)
            .min_by(|(loss, ..), (other, ..)| loss.total_cmp(other))
            .expect("there is one");
        if !loss.is_finite() {
            return self.diverged();
        }
        let (validation, progress) = (self.dev.validate(&translator, loss), &mut self.progress);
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
        self.reporter.note(&format!("step {}: dev loss {loss:.3}, BLEU {scores}", progress.step));
        self.saver.start(Checkpoint {
            progress: *progress,
            learner: state,
            recent_weights: self.recent_weights.clone(),
        })
    }
}
