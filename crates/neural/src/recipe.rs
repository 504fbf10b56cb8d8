//! The hyperparameters of a training run.
//!
//! *The paper* is Arivazhagan et al. (2019). The *hub* is the language that all others are paired
//! with in training. A *word link* joins words that translate each other, as the statistical aligner
//! finds them in the training text. A *pass* is as many steps as it takes to see that text once.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::architecture::Discriminator;
use crate::files::is_default;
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
    /// The weight of the word-level contrastive loss: the encoder's state for each subword must be
    /// close to those of the words that it is linked to, and closer than to the rest of its pair, in
    /// either language.
    #[serde(skip_serializing_if = "is_default")]
    pub word_contrastive: f64,
}

impl Objective {
    /// The contrastive loss divides cosine similarities by this before the softmax.
    pub const CONTRASTIVE_TEMPERATURE: f64 = 0.1;

    /// The same for the word-level contrastive loss.
    pub const WORD_CONTRASTIVE_TEMPERATURE: f64 = 0.2;

    /// How hard the word-level contrastive loss draws a state to its *partners*, the states that it
    /// is linked to, even once it has no rival. With this as a, the loss of a state is
    /// (log Σ_all exp s − (1 + a) log Σ_partners exp s) / 2, where s = (cosine − 1) / temperature.
    pub const WORD_ATTRACTION: f64 = 1.0;

    /// Whether the encoder must read the targets too.
    pub fn encodes_targets(&self) -> bool {
        self.alignment != AlignmentLoss::None || self.compares_positions()
    }

    /// Whether a loss compares the two languages position by position, and not only by their pooled
    /// encodings.
    pub fn compares_positions(&self) -> bool {
        self.consistency > 0.0 || self.word_contrastive > 0.0
    }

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

/// Which pairs share a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Batching {
    /// Pairs of similar lengths, which a GPU need not pad much
    #[default]
    Sorted,
    /// Pairs of any lengths, which give a small batch a better gradient
    Mixed,
}

/// The initial values of the embeddings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum InitialEmbeddings {
    /// Independent random vectors
    #[default]
    Random,
    /// Random vectors, moved towards those of the subwords that they are word-aligned with
    Aligned,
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
    /// How the embeddings of a new network start.
    #[serde(skip_serializing_if = "is_default")]
    pub initial_embeddings: InitialEmbeddings,
    /// The dropout rate.
    pub dropout: f64,
    /// The probability that a word link with a rare word is replaced, on both sides, by a random
    /// other one from its corpus.
    #[serde(skip_serializing_if = "is_default")]
    pub substitution: f64,
    /// The passes over which `dropout` and `substitution` rise from 0. Such noise only slows the
    /// learning of text that is still new.
    #[serde(skip_serializing_if = "is_default")]
    pub noise_warmup: f64,
    /// The steps in a pass. It is known once the text is encoded.
    #[serde(skip)]
    pub steps_per_pass: f64,
    /// The sampling temperature T: a corpus is sampled in proportion to its size to the power 1/T.
    pub temperature: f64,
    /// The size of a batch, in target subwords. Sorted batches count their padding too.
    pub batch_tokens: usize,
    /// Which pairs share a batch.
    #[serde(skip_serializing_if = "is_default")]
    pub batching: Batching,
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

    /// The share of the full noise that `step` has.
    fn noise_at(&self, step: u64) -> f64 {
        (step as f64 / (self.noise_warmup * self.steps_per_pass)).min(1.0)
    }

    /// The dropout rate of `step`.
    pub fn dropout_at(&self, step: u64) -> f64 {
        self.dropout * self.noise_at(step)
    }

    /// The probability of a substitution in `step`.
    pub fn substitution_at(&self, step: u64) -> f64 {
        self.substitution * self.noise_at(step)
    }

    /// Whether the training text must be word-aligned.
    pub fn needs_word_links(&self) -> bool {
        self.initial_embeddings == InitialEmbeddings::Aligned
            || self.substitution > 0.0
            || self.objective.word_contrastive > 0.0
    }

    /// The weight of `step` in the running average of the weights.
    pub fn averaging_rate_at(&self, step: u64) -> f64 {
        (self.running_average * step as f64).recip().min(1.0)
    }

    /// The seed of the dropout and the substitutions in `step`, so that a checkpoint needs no generator's state.
    pub fn noise_seed_at(&self, step: u64) -> u32 {
        crc32fast::hash(bytemuck::bytes_of(&[self.seed, step]))
    }
}
