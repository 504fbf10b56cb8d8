//! What a training run is asked to do. `hiero-nmt` carries it out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::parallel_text::LanguageFile;

/// The paper's Ω, which draws the encodings of a sentence and of its translation together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum AlignmentLoss {
    /// No such loss: the paper's vanilla model
    None,
    /// The cosine distance of the max-pooled encodings
    Cosine,
    /// A discriminator tells the hub's max-pooled encodings from the rest, against the encoder
    Adversarial,
    /// Each mean-pooled encoding picks its translation's out of the batch
    Contrastive,
}

/// The terms of the loss.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Objective {
    /// The share of a target's probability that is spread over all subwords.
    pub label_smoothing: f64,
    /// The alignment loss.
    pub alignment: AlignmentLoss,
    /// Its weight.
    pub lambda: f64,
    /// The weight of the divergence between predictions from the source and from the target itself.
    pub consistency: f64,
}

/// How the weights are updated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum OptimizerKind {
    /// AdamW for all weights
    Adam,
    /// Muon for the linear layers' matrices, and AdamW for the rest
    Muon,
}

/// The settings that the weights depend on. A checkpoint records them under these names.
#[derive(Serialize)]
pub struct Recipe {
    /// The loss.
    #[serde(flatten)]
    pub objective: Objective,
    /// The language that the others are paired with, which is English in the paper.
    pub hub: String,
    /// Whether each pair is learned only from its first language to its second.
    pub one_way: bool,
    /// Whether to add pairs between the other languages, translated from the hub's text.
    pub synthesize: bool,
    /// The subwords to learn.
    pub subwords: usize,
    /// The dropout rate.
    pub dropout: f64,
    /// A corpus is sampled in proportion to its size to the power of 1 over this.
    pub temperature: f64,
    /// The target subwords in a batch.
    pub batch_tokens: usize,
    /// The batches whose gradients are summed for one step.
    pub accumulate: usize,
    /// The optimizer.
    pub optimizer: OptimizerKind,
    /// The peak learning rate.
    pub learning_rate: f64,
    /// Each step shrinks the weights by this times the learning rate.
    pub weight_decay: f64,
    /// The steps up to the peak learning rate.
    pub warmup: u64,
    /// The steps between validations.
    pub validate_every: u64,
    /// The share of the steps so far that the running average of the weights reaches back over.
    pub running_average: f64,
    /// The validations whose weights are averaged, where that lowers the dev loss.
    pub average: usize,
    /// The seed of all that is random.
    pub seed: u64,
}

impl Recipe {
    /// The learning rate rises linearly to its peak, and then falls with the step's square root.
    pub fn rate_at(&self, step: u64) -> f64 {
        let share = step as f64 / self.warmup as f64;
        self.learning_rate * share.min(share.sqrt().recip())
    }
}

/// When a run ends. Unlike its recipe, this may change when it is resumed.
#[derive(Clone, Copy)]
pub struct StoppingCriteria {
    /// The most steps.
    pub max_steps: u64,
    /// The most validations in a row with no better BLEU or loss.
    pub patience: u64,
}

/// A training run: its files and all its settings.
pub struct TrainingRun {
    /// The parallel corpora.
    pub pairs: Vec<[LanguageFile; 2]>,
    /// The dev sets.
    pub dev: Vec<[LanguageFile; 2]>,
    /// A text in three or more languages, whose context distances are logged; or no files.
    pub multiway_text: Vec<LanguageFile>,
    /// That of `init`, if there is one.
    pub manifest: Manifest,
    /// The directory of a model to fine-tune.
    pub init: Option<PathBuf>,
    /// How to train.
    pub recipe: Recipe,
    /// When to stop.
    pub stopping: StoppingCriteria,
    /// The directory to fill.
    pub out: PathBuf,
    /// Whether to go on from a checkpoint there.
    pub resume: bool,
    /// Whether to accept text that the checks of a corpus refuse.
    pub skip_checks: bool,
}

/// How a run ended.
#[derive(Serialize)]
pub struct TrainingOutcome {
    /// The steps taken.
    pub steps: u64,
    /// The step whose weights the model has.
    pub best_step: u64,
    /// The validations whose weights were averaged for those.
    pub averaged: usize,
    /// Their mean BLEU on the dev sets, by greedy search.
    pub dev_bleu: f64,
}
