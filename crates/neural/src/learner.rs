//! The interface between the training loop and a device that computes, which is our own CPU
//! kernels or libtorch.
//!
//! Weights cross it as flat vectors on the host, in the order of their [`Layout`](crate::Layout).
//! So a checkpoint is the same on every device, and a run can move between them.

use std::ops::{AddAssign, Range};
use std::sync::Arc;

use hiero_io::Result;

use crate::architecture::Architecture;
use crate::backend::{Backend, SentencePair};
use crate::recipe::Recipe;
use crate::shape::TagPosition;
use crate::vocabulary::SubwordId;

/// A place where networks are trained and run, in some precision.
pub trait Device {
    /// Whether it is a GPU.
    fn is_gpu(&self) -> bool;

    /// Where and how it trains, such as "the CPU in bf16". Fails if it cannot train in its
    /// precision.
    fn describe_training(&self) -> Result<String>;

    /// A back end that translates and scores with `weights`.
    fn backend(&self, architecture: &Architecture, weights: &[f32]) -> Arc<dyn Backend>;

    /// A learner that continues from `state`.
    fn learner(&self, task: LearningTask, state: &LearnerState) -> Result<Box<dyn Learner>>;
}

/// A network that is being trained.
pub trait Learner {
    /// Takes step `number`, counted from 1, with the gradient accumulated over `batches`.
    fn step(&mut self, number: u64, batches: &[Vec<Example>]) -> Result<()>;

    /// The sums over the steps since the last call. This waits for the device.
    fn take_sums(&mut self) -> StepSums;

    /// A copy of all that training continues from.
    fn state(&self) -> LearnerState;
}

/// What a [`Learner`] trains, and how.
#[derive(Clone)]
pub struct LearningTask {
    /// The network.
    pub architecture: Architecture,
    /// The hyperparameters.
    pub recipe: Recipe,
    /// The tag of the language that the adversarial loss tells from the others, and that the
    /// word-level contrastive loss draws them to.
    pub hub: Option<SubwordId>,
}

/// A pair to train on.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    /// Its subwords, and the tag of its target's language.
    pub pair: SentencePair<'a>,
    /// The tag of its source's language.
    pub source_tag: SubwordId,
    /// Its word links, in the order of the source. No two of them overlap on either side.
    pub links: &'a [WordLink],
}

/// Consecutive words of a source and of its target that translate each other, by the positions of
/// their subwords. Most often each side is one word.
#[derive(Clone, Debug, PartialEq)]
pub struct WordLink {
    source: Range<u8>,
    target: Range<u8>,
}

impl WordLink {
    /// No range may go past [`MAX_SUBWORDS`](crate::MAX_SUBWORDS).
    pub fn new(sides: [Range<usize>; 2]) -> Self {
        let narrow = |position| u8::try_from(position).expect("a training sentence is short");
        let [source, target] = sides.map(|range| narrow(range.start)..narrow(range.end));
        Self { source, target }
    }

    /// The positions in the source, and those in the target.
    pub fn sides(&self) -> [Range<usize>; 2] {
        [&self.source, &self.target].map(|range| range.start.into()..range.end.into())
    }
}

impl Example<'_> {
    /// For the source and for the target, the number of the link at each position of the encoder's
    /// input. The two EOS are linked too.
    pub fn link_numbers(&self, tag: TagPosition) -> [Vec<Option<usize>>; 2] {
        let first = usize::from(tag == TagPosition::Encoder);
        [0, 1].map(|side| {
            let length = [self.pair.source, self.pair.target][side].len();
            let mut numbers = vec![None; first + length + 1];
            for (number, link) in self.links.iter().enumerate() {
                numbers[first..][link.sides()[side].clone()].fill(Some(number));
            }
            numbers[first + length] = Some(self.links.len());
            numbers
        })
    }

    /// Whether the source, and whether the target, is in the language that has this `tag`.
    pub fn sides_in(&self, tag: Option<SubwordId>) -> [bool; 2] {
        [self.source_tag, self.pair.tag].map(|own| Some(own) == tag)
    }
}

/// The amount of text in some batches, which the losses are means over.
#[derive(Clone, Copy, Default)]
pub struct TextSize {
    /// The target subwords, with each sentence's EOS.
    pub tokens: usize,
    /// The sentence pairs.
    pub pairs: usize,
}

impl TextSize {
    /// The size of all `batches` together.
    pub fn of(batches: &[Vec<Example>]) -> Self {
        let tokens = batches.iter().flatten().map(|example| example.pair.target.len() + 1).sum();
        Self { tokens, pairs: batches.iter().map(Vec::len).sum() }
    }
}

/// The unweighted losses of some steps, and their gradients' norms.
#[derive(Clone, Copy, Default)]
pub struct StepSums {
    /// The label-smoothed cross-entropy, summed over target tokens.
    pub cross_entropy: f64,
    /// KL(prediction from the source ‖ prediction from the target), summed over target tokens.
    pub consistency: f64,
    /// The alignment loss Ω, summed over pairs.
    pub alignment: f64,
    /// The word-level contrastive loss, summed over the positions of both sides.
    pub word_contrastive: f64,
    /// The norm of the network's gradient plus that of the discriminator's, summed over steps.
    pub gradient_norm: f64,
}

impl AddAssign for StepSums {
    fn add_assign(&mut self, other: Self) {
        self.cross_entropy += other.cross_entropy;
        self.consistency += other.consistency;
        self.alignment += other.alignment;
        self.word_contrastive += other.word_contrastive;
        self.gradient_norm += other.gradient_norm;
    }
}

/// Weights, with the optimizer's estimates of the moments of their gradient.
pub struct OptimizerState {
    /// The weights.
    pub weights: Vec<f32>,
    /// Adam's first moment, which is also Muon's momentum.
    pub first_moment: Vec<f32>,
    /// Adam's second moment. Muon's matrices have no use for theirs.
    pub second_moment: Vec<f32>,
}

impl OptimizerState {
    /// The state before the first step.
    pub fn new(weights: Vec<f32>) -> Self {
        Self {
            first_moment: vec![0.0; weights.len()],
            second_moment: vec![0.0; weights.len()],
            weights,
        }
    }
}

/// All that changes as a [`Learner`] steps.
pub struct LearnerState {
    /// The Transformer.
    pub network: OptimizerState,
    /// The discriminator, if the loss is adversarial.
    pub discriminator: Option<OptimizerState>,
    /// The running average of the Transformer's weights, if the recipe has one.
    pub running_average: Option<Vec<f32>>,
}

impl LearnerState {
    /// The state before the first step, of a Transformer with these `weights`.
    pub fn new(
        LearningTask { architecture, recipe, .. }: &LearningTask,
        weights: Vec<f32>,
    ) -> Self {
        let discriminator = recipe.objective.discriminator(architecture.shape);
        Self {
            running_average: (recipe.running_average > 0.0).then(|| weights.clone()),
            network: OptimizerState::new(weights),
            discriminator: discriminator
                .map(|it| OptimizerState::new(it.layout.initial(recipe.seed))),
        }
    }
}
