//! The hyperparameters of a training run.
//!
//! *The paper* is Arivazhagan et al. (2019). The *hub* is the language that all others are paired
//! with in training.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::architecture::Discriminator;
use crate::shape::Shape;

/// A set of defaults for the shape and the recipe, the smallest first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// 3 + 2 layers of width 128, for a small corpus or a few minutes on a CPU
    Tiny,
    /// 4 + 2 layers of width 256, for a longer time on a CPU
    Small,
    /// Transformer-base: 6 + 6 layers of width 512, for a GPU
    Base,
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The paper's alignment loss Ω, which makes the encoder represent a sentence and its translation
/// alike. It has nothing to do with word alignment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum AlignmentLoss {
    /// No alignment loss: the paper's vanilla model
    None,
    /// The cosine distance between the max-pooled encodings of source and target
    Cosine,
    /// The encoder must fool a discriminator that tells the hub's max-pooled encodings from others
    Adversarial,
    /// Each mean-pooled encoding must be closer to its translation's than to others in the batch
    Contrastive,
}

/// The terms of the loss.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Objective {
    /// The share of a target's probability that is spread over all subwords.
    pub label_smoothing: f64,
    /// The kind of alignment loss.
    pub alignment: AlignmentLoss,
    /// The paper's λ: the weight of the alignment loss.
    pub lambda: f64,
    /// The weight of the consistency loss: the KL divergence between the decoder's predictions when
    /// the encoder reads the source and when it reads the target itself.
    pub consistency: f64,
}

impl Objective {
    /// The contrastive loss divides cosine similarities by this before the softmax.
    pub const CONTRASTIVE_TEMPERATURE: f64 = 0.1;

    /// The discriminator that is trained beside a network of this `shape`, if there is one.
    pub fn discriminator(&self, shape: Shape) -> Option<Discriminator> {
        (self.alignment == AlignmentLoss::Adversarial).then(|| Discriminator::new(shape))
    }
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

/// The hyperparameters that the weights depend on. A checkpoint records them under these field
/// names, and a resumed run must have the same values.
#[derive(Clone, Serialize)]
pub struct Recipe {
    /// The loss.
    #[serde(flatten)]
    pub objective: Objective,
    /// The language that the others are paired with, which is English in the paper.
    pub hub: String,
    /// Whether each pair is learned only from its first language to its second.
    pub one_way: bool,
    /// Whether to add synthetic pairs between the non-hub languages, by translating the hub's text.
    pub synthesize: bool,
    /// The size of the BPE vocabulary to learn.
    pub subwords: usize,
    /// The dropout rate.
    pub dropout: f64,
    /// The sampling temperature T: a corpus is sampled in proportion to its size to the power 1/T.
    pub temperature: f64,
    /// The size of a batch, in target subwords with padding.
    pub batch_tokens: usize,
    /// The number of batches whose gradients are accumulated for one step.
    pub accumulate: usize,
    /// The optimizer.
    pub optimizer: OptimizerKind,
    /// The peak learning rate.
    pub learning_rate: f64,
    /// Each step shrinks the weights by this times the learning rate.
    pub weight_decay: f64,
    /// The number of warmup steps, after which the learning rate decays from its peak.
    pub warmup: u64,
    /// The step at which the learning rate reaches its peak. It is `warmup`, or less in a short
    /// run. The run's plan records it.
    #[serde(skip)]
    pub peak_step: u64,
    /// The steps between validations.
    pub validate_every: u64,
    /// The window of the running average of the weights, as a fraction of the steps so far. With
    /// 0.1, the average at step 5000 covers about the last 500 steps. 0 turns it off.
    pub running_average: f64,
    /// The number of recent checkpoints to average. The average is used only if it has a lower dev
    /// loss than the latest checkpoint.
    pub average: usize,
    /// The seed for initialization, the order of the data and dropout.
    pub seed: u64,
}

impl Recipe {
    /// The schedule of Vaswani et al. (2017): linear warmup, then inverse square root decay. An
    /// early peak is held until the warmup is over, so the later steps do not depend on it.
    pub fn learning_rate_at(&self, step: u64) -> f64 {
        let (rise, decay) = (
            step as f64 / self.peak_step as f64,
            (step as f64 / self.warmup as f64).sqrt().recip(),
        );
        self.learning_rate * rise.min(1.0).min(decay)
    }

    /// The weight of `step` in the running average of the weights.
    pub fn averaging_rate_at(&self, step: u64) -> f64 {
        (self.running_average * step as f64).recip().min(1.0)
    }

    /// The seed of the dropout in `step`, so that a checkpoint needs no generator's state.
    pub fn dropout_seed_at(&self, step: u64) -> u32 {
        crc32fast::hash(bytemuck::bytes_of(&[self.seed, step]))
    }
}
