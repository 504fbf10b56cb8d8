//! One training step on a CPU, from batches to updated weights.

use hiero_io::Result;
use itertools::Itertools;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::alignment_loss::{contrastive, cosine};
use super::discriminator::adversarial;
use super::gradient::Terms;
use super::optimizer::Optimizer;
use super::output_loss::OutputLoss;
use super::pooling::Pooling;
use super::shard::{Shard, split};
use super::word_loss::WordLoss;
use crate::architecture::Discriminator;
use crate::cpu::kernels::context::Kernels;
use crate::cpu::kernels::dropout::Dropout;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::network::{Network, Purpose, Weights};
use crate::learner::{Example, Learner, LearnerState, LearningTask, StepSums, TextSize};
use crate::recipe::{AlignmentLoss, OptimizerKind, Recipe};
use crate::vocabulary::SubwordId;

/// The terms of this many shards for each thread are kept, and then summed. This bounds their
/// memory, and has no effect on the sum.
const PENDING_SHARDS_PER_THREAD: usize = 8;

/// The discriminator of the adversarial loss, as it is being trained.
struct Adversary {
    discriminator: Discriminator,
    weights: Weights,
    optimizer: Optimizer,
}

pub struct CpuLearner {
    recipe: Recipe,
    hub: Option<SubwordId>,
    network: Network,
    optimizer: Optimizer,
    adversary: Option<Adversary>,
    sums: StepSums,
}

impl CpuLearner {
    pub fn new(kernels: Kernels, task: LearningTask, state: &LearnerState) -> Self {
        let LearningTask { architecture, recipe, hub } = task;
        let discriminator = recipe.objective.discriminator(architecture.shape);
        let adversary =
            discriminator.zip(state.discriminator.as_ref()).map(|(discriminator, state)| {
                Adversary {
                    weights: Weights::new(
                        kernels.clone(),
                        &discriminator.layout,
                        &state.weights,
                        Purpose::Training,
                    ),
                    optimizer: Optimizer::new(
                        &kernels,
                        &discriminator.layout,
                        OptimizerKind::Adam,
                        state,
                        None,
                    ),
                    discriminator,
                }
            });
        let (layout, average) = (&architecture.layout, state.running_average.as_deref());
        Self {
            optimizer: Optimizer::new(&kernels, layout, recipe.optimizer, &state.network, average),
            network: Network::new(
                kernels,
                &architecture,
                &state.network.weights,
                Purpose::Training,
            ),
            recipe,
            hub,
            adversary,
            sums: StepSums::default(),
        }
    }

    /// Adds the gradient of `batch`, which is part of a step of this `size`.
    fn accumulate(&mut self, batch: &[Example], size: TextSize, dropout: &mut Dropout) {
        let objective = self.recipe.objective;
        let shard = |examples| {
            // Each shard gets its own part of the generator's sequence.
            dropout.random.jump();
            Shard::new(examples, Dropout { rate: dropout.rate, random: dropout.random.clone() })
        };
        let mut shards = split(batch).into_iter().map(shard).collect_vec();
        if objective.alignment != AlignmentLoss::None {
            self.align(batch, &mut shards, (size.pairs as f32).recip());
        }
        let loss = OutputLoss {
            label_smoothing: objective.label_smoothing as f32,
            consistency: objective.consistency as f32,
            token_weight: (size.tokens as f32).recip(),
        };
        let word_loss = WordLoss {
            weight: objective.word_contrastive as f32 * loss.token_weight,
            hub: self.hub,
        };
        for wave in
            &shards.into_iter().chunks(PENDING_SHARDS_PER_THREAD * rayon::current_num_threads())
        {
            let wave = wave.collect_vec().into_par_iter().with_max_len(1);
            let (sums, terms): (Vec<_>, Vec<_>) =
                wave.map(|shard| shard.backpropagate(&self.network, loss, word_loss)).unzip();
            sums.into_iter().for_each(|sums| self.sums += sums);
            self.optimizer.gradient.add(self.network.kernels(), &terms);
        }
    }

    /// Computes the alignment loss, which needs the encodings of the whole `batch`, and gives its
    /// `shards` their gradients.
    fn align(&mut self, batch: &[Example], shards: &mut [Shard], pair_weight: f32) {
        let (network, kernels, objective) =
            (&self.network, self.network.kernels(), self.recipe.objective);
        let pooling = if objective.alignment == AlignmentLoss::Contrastive {
            Pooling::Mean
        } else {
            Pooling::Max
        };
        let pooled: Vec<_> = shards
            .par_iter_mut()
            .with_max_len(1)
            .map(|shard| shard.pool(network, pooling))
            .collect();
        let sides: [Matrix; 2] = [0, 1].map(|side| {
            let mut flat = Vec::new();
            pooled.iter().for_each(|shard| shard[side].append_to(&mut flat));
            kernels.matrix_of(&flat, network.width())
        });
        let lambda = objective.lambda as f32;
        let (loss, gradients) = match &mut self.adversary {
            Some(adversary) => adversary.judge(batch, self.hub, sides, pair_weight, lambda),
            None if pooling == Pooling::Mean => contrastive(kernels, sides, lambda * pair_weight),
            None => cosine(kernels, sides, lambda * pair_weight),
        };
        self.sums.alignment += loss;
        let mut rows = 0..0;
        for shard in shards {
            rows = rows.end..rows.end + shard.pair_count();
            shard.set_pooled_gradients(
                pooling,
                gradients.each_ref().map(|all| kernels.copy_rows(all, rows.clone())),
            );
        }
    }
}

impl Adversary {
    /// The adversarial loss of the pooled `sides` of `batch`, and their reversed gradients.
    fn judge(
        &mut self,
        batch: &[Example],
        hub: Option<SubwordId>,
        [sources, targets]: [Matrix; 2],
        pair_weight: f32,
        lambda: f32,
    ) -> (f64, [Matrix; 2]) {
        let side = |pooled, tag: fn(&Example) -> SubwordId| {
            let (is_hub, mut terms) =
                (batch.iter().map(|example| Some(tag(example)) == hub), Terms::default());
            let network = (&self.discriminator, &self.weights);
            let (loss, gradient) =
                adversarial(network, pooled, is_hub, pair_weight, lambda, &mut terms);
            (loss, gradient, terms)
        };
        let ((source_loss, of_sources, source_terms), (target_loss, of_targets, target_terms)) =
            rayon::join(|| side(sources, |it| it.source_tag), || side(targets, |it| it.pair.tag));
        self.optimizer.gradient.add(&self.weights.kernels, &[source_terms, target_terms]);
        (source_loss + target_loss, [of_sources, of_targets])
    }
}

impl Learner for CpuLearner {
    fn step(&mut self, number: u64, batches: &[Vec<Example>]) -> Result<()> {
        // Inside the pool, a phase begins without waking the caller's thread.
        rayon::scope(|_| {
            let random =
                Xoshiro256PlusPlus::seed_from_u64(self.recipe.noise_seed_at(number).into());
            let mut dropout = Dropout { rate: self.recipe.dropout_at(number), random };
            let size = TextSize::of(batches);
            batches.iter().for_each(|batch| self.accumulate(batch, size, &mut dropout));
            self.sums.gradient_norm +=
                self.optimizer.step(&mut self.network.weights, &self.recipe, number);
            if let Some(Adversary { weights, optimizer, .. }) = &mut self.adversary {
                self.sums.gradient_norm += optimizer.step(weights, &self.recipe, number);
            }
        });
        Ok(())
    }

    fn take_sums(&mut self) -> StepSums {
        std::mem::take(&mut self.sums)
    }

    fn state(&self) -> LearnerState {
        LearnerState {
            network: self.optimizer.state(&self.network.weights),
            discriminator: self.adversary.as_ref().map(|it| it.optimizer.state(&it.weights)),
            running_average: self.optimizer.running_average(),
        }
    }
}
