//! One training step in libtorch. A step never waits for the device.

use hiero_io::Result;
use hiero_neural::recipe::{OptimizerKind, Recipe};
use hiero_neural::{
    Example, Learner, LearnerState, LearningTask, StepSums, SubwordId, TextSize, architecture,
};
use tch::{Kind, Tensor};

use super::losses::{Discriminator, batch_losses, weighted_total};
use super::memory::MemoryBudget;
use super::muon::MuonGroup;
use super::optimizer::Optimizer;
use crate::model::Model;
use crate::placement::{Placement, copy_to_host};

pub struct TorchLearner {
    model: Model,
    recipe: Recipe,
    hub: Option<SubwordId>,
    budget: Option<MemoryBudget>,
    network: Optimizer,
    discriminator: Option<(architecture::Discriminator, Optimizer)>,
    running_average: Option<Tensor>,
    /// The sums of the cross-entropy, the consistency loss, the alignment loss and the word-level
    /// contrastive loss, in that order. They stay on the device until they are taken.
    loss_sums: Tensor,
    norm_sum: Tensor,
}

impl TorchLearner {
    pub fn new(task: LearningTask, state: &LearnerState, placement: Placement) -> Result<Self> {
        let budget = MemoryBudget::new(&task, placement)?;
        let LearningTask { architecture, recipe, hub } = task;
        let muon_groups = match recipe.optimizer {
            OptimizerKind::Adam => Vec::new(),
            OptimizerKind::Muon => MuonGroup::of_linear_layers(&architecture.layout, placement),
        };
        let optimizer =
            state.discriminator.as_ref().map(|state| Optimizer::new(state, Vec::new(), placement));
        Ok(Self {
            discriminator: recipe.objective.discriminator(architecture.shape).zip(optimizer),
            network: Optimizer::new(&state.network, muon_groups, placement),
            running_average: state
                .running_average
                .as_ref()
                .map(|weights| placement.upload(weights)),
            loss_sums: Tensor::zeros([4], (Kind::Float, placement.device)),
            norm_sum: Tensor::zeros([], (Kind::Float, placement.device)),
            model: Model::new(architecture, placement),
            recipe,
            hub,
            budget,
        })
    }

    /// Adds the gradient of `examples`, which are part of a step of this `size`.
    fn accumulate(&mut self, examples: &[Example], size: TextSize, dropout: f64) {
        let (model, objective) = (&self.model, self.recipe.objective);
        let network = model.network(&self.network.weights, dropout);
        let discriminator = self.discriminator.as_ref().map(|(architecture, optimizer)| {
            Discriminator::new(
                &model.parameters(&architecture.layout, &optimizer.weights),
                architecture,
            )
        });
        let losses = batch_losses(
            objective,
            &network,
            (discriminator.as_ref(), self.hub),
            examples,
            model.placement,
        );
        weighted_total(objective, &losses, size).backward();
        self.loss_sums += Tensor::stack(
            &[losses.cross_entropy, losses.consistency, losses.alignment, losses.word_contrastive],
            0,
        )
        .detach();
    }
}

impl Learner for TorchLearner {
    fn step(&mut self, number: u64, batches: &[Vec<Example>]) -> Result<()> {
        tch::manual_seed(self.recipe.noise_seed_at(number).into());
        let (size, dropout) = (TextSize::of(batches), self.recipe.dropout_at(number));
        for batch in batches {
            let pairs =
                self.budget.as_ref().map_or(batch.len(), |budget| budget.pairs_per_part(batch));
            batch.chunks(pairs).for_each(|part| self.accumulate(part, size, dropout));
        }
        let discriminator = self.discriminator.as_mut().map(|(_, optimizer)| optimizer);
        for optimizer in [&mut self.network].into_iter().chain(discriminator) {
            self.norm_sum += optimizer.step(
                number,
                self.recipe.learning_rate_at(number),
                self.recipe.weight_decay,
            )?;
        }
        if let Some(average) = &mut self.running_average {
            *average =
                average.lerp(&self.network.weights.detach(), self.recipe.averaging_rate_at(number));
        }
        Ok(())
    }

    fn take_sums(&mut self) -> StepSums {
        let [losses, norm] = [&mut self.loss_sums, &mut self.norm_sum].map(|sums| {
            let zeros = sums.zeros_like();
            copy_to_host::<f64>(&std::mem::replace(sums, zeros))
        });
        let [cross_entropy, consistency, alignment, word_contrastive] = losses[..] else {
            unreachable!("there are four losses")
        };
        StepSums { cross_entropy, consistency, alignment, word_contrastive, gradient_norm: norm[0] }
    }

    fn state(&self) -> LearnerState {
        LearnerState {
            network: self.network.state(),
            discriminator: self.discriminator.as_ref().map(|(_, optimizer)| optimizer.state()),
            running_average: self.running_average.as_ref().map(copy_to_host),
        }
    }
}
