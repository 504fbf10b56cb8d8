//! A run that is ready for its first step, or for the first after its checkpoint.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hiero_io::{Error, Result};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::checkpoint::{Checkpoint, Progress, RecentWeights};
use super::data::DirectedCorpus;
use super::directory::RunDirectory;
use super::length_penalty::choose_length_penalty;
use super::plan::Plan;
use super::reporter::Reporter;
use super::sampling::batches;
use super::saver::Saver;
use super::timing::step_time;
use super::trainer::{StoppingCriteria, Trainer};
use super::validation::DevSets;
use crate::learner::{Device, LearnerState, LearningTask};
use crate::model::Model;
use crate::translator::Translator;

/// A validation takes about this many times as long as the dev loss alone. It computes two such
/// losses, and searches.
const VALIDATION_COST: f64 = 4.0;

/// The last step's validation and the choice of the length penalty take about as long as this many
/// validations.
const CLOSING_COST: f64 = 5.0;

/// The model before training, and its encoded text.
pub struct PreparedRun {
    pub(super) model: Arc<Model>,
    pub(super) task: LearningTask,
    pub(super) weights: Vec<f32>,
    pub(super) directions: Vec<DirectedCorpus>,
    pub(super) dev: DevSets,
    /// A JSON object of what a checkpoint must match, beside the recipe: the architecture, and
    /// checksums of the data.
    pub(super) identity: Value,
    pub(super) out: PathBuf,
    /// Whether `out` has a checkpoint to continue from.
    pub(super) resume: bool,
}

/// The result of a training run.
#[derive(Serialize)]
pub struct TrainingOutcome {
    /// The steps taken.
    pub steps: u64,
    /// The step of the best validation, whose weights the model keeps.
    pub best_step: u64,
    /// The number of checkpoints that were averaged to give those weights.
    pub averaged: usize,
    /// The mean BLEU of those weights on the dev sets, by greedy search.
    pub dev_bleu: f64,
    /// The length penalty that the model stores for beam search.
    pub length_penalty: f32,
}

impl PreparedRun {
    /// The warmup steps of its recipe.
    pub fn warmup(&self) -> u64 {
        self.task.recipe.warmup
    }

    /// The steps that `device` can take before `deadline`, with their validations. It times steps
    /// for about `duration`, and then throws them away.
    pub fn steps_until(
        &self,
        deadline: Instant,
        device: &dyn Device,
        duration: Duration,
    ) -> Result<u64> {
        let recipe = &self.task.recipe;
        let batches = batches(&self.directions, recipe.into());
        let step = step_time(device, self.task.clone(), self.weights.clone(), batches, duration)?;
        let start = Instant::now();
        self.dev.loss(&Translator::without_links(&self.model, &self.weights, device));
        let validation = start.elapsed().mul_f64(VALIDATION_COST);
        let time =
            deadline.saturating_duration_since(Instant::now() + validation.mul_f64(CLOSING_COST));
        Ok(time.div_duration_f64(step + validation.div_f64(recipe.validate_every as f64)) as u64)
    }

    /// Trains on `device` as `plan` says, or until `patience` validations in a row have improved
    /// neither BLEU nor loss.
    pub fn train(
        self,
        plan: Plan,
        patience: u64,
        device: &dyn Device,
        reporter: &dyn Reporter,
    ) -> Result<TrainingOutcome> {
        reporter.note(&self.summary(device)?);
        let Self { model, mut task, weights, directions, dev, identity, out, resume } = self;
        task.recipe.peak_step = plan.peak_step;
        let mut settings = json!(task.recipe);
        for (key, value) in identity.as_object().into_iter().flatten() {
            settings[key] = value.clone();
        }
        let mut directory = RunDirectory::open(&out, resume)?;
        let saver = Saver::new(Arc::clone(&model), &directory, settings.clone());
        let mut checkpoint = Checkpoint {
            progress: Progress::default(),
            learner: LearnerState::new(&task, weights),
            recent_weights: RecentWeights::default(),
        };
        if resume {
            checkpoint.restore(&directory.checkpoint(), &settings)?;
            reporter.note(&format!("resuming after step {}", checkpoint.progress.step));
            saver.write_weights_if_best(&checkpoint)?;
        } else {
            model.write(&out)?;
        }
        plan.write(&out)?;
        directory.truncate_log(checkpoint.progress.log_bytes)?;

        let Checkpoint { progress, learner: state, recent_weights } = checkpoint;
        let (recipe, learner) = (task.recipe.clone(), device.learner(task, &state)?);
        drop(state);
        let trainer = Trainer {
            model: Arc::clone(&model),
            recipe,
            dev: &dev,
            device,
            reporter,
            learner,
            progress,
            recent_weights,
            saver,
            directory: &mut directory,
        };
        let progress =
            trainer.run(&directions, StoppingCriteria { max_steps: plan.steps, patience })?;
        let best = progress
            .best
            .ok_or_else(|| Error::file(out.display(), "the checkpoint has no validation"))?;
        reporter.start_stage("length penalty");
        let mut weights = model.read_weights(&out)?;
        let translator = Translator::without_links(&model, &weights.values, device);
        weights.length_penalty = choose_length_penalty(&translator, &dev);
        model.write_weights(&out, &weights)?;
        Ok(TrainingOutcome {
            steps: progress.step,
            best_step: best.step,
            averaged: best.averaged,
            dev_bleu: best.bleu,
            length_penalty: weights.length_penalty,
        })
    }

    fn summary(&self, device: &dyn Device) -> Result<String> {
        let pairs = |corpus: &DirectedCorpus| {
            let direction =
                self.model.manifest.direction(corpus.source.language, corpus.target.language);
            format!("{direction} {}", corpus.pair_count())
        };
        Ok(format!(
            "{} weights, {} subwords, on {}; pairs: {}",
            self.weights.len(),
            self.model.vocabulary.size(),
            device.describe_training()?,
            self.directions.iter().map(pairs).join(", "),
        ))
    }
}
