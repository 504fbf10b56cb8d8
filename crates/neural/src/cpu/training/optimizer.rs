//! Updates a network's weights from their gradient, one parameter in each task. See
//! [`crate::optimizers`].

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::gradient::Gradient;
use super::muon::orthogonalize;
use crate::cpu::kernels::context::Kernels;
use crate::cpu::kernels::matrix::Matrix;
use crate::cpu::network::Weights;
use crate::layout::{Layout, Role};
use crate::learner::OptimizerState;
use crate::optimizers::{BETAS, EPSILON, MAX_GRADIENT_NORM, muon_scale};
use crate::recipe::{OptimizerKind, Recipe};

/// What is kept for one parameter.
struct Slot {
    uses_muon: bool,
    first_moment: Matrix,
    second_moment: Matrix,
    running_average: Option<Matrix>,
}

pub struct Optimizer {
    /// The gradient of the current step, which [`Self::step`] clears.
    pub gradient: Gradient,
    slots: Vec<Slot>,
}

/// The numbers of one step.
#[derive(Clone, Copy)]
struct Rates {
    /// The gradient is multiplied by this, to clip its norm.
    clipping: f32,
    learning_rate: f32,
    /// Weight decay multiplies the weights by this.
    decay: f32,
    /// One over Adam's bias corrections of the two moments.
    corrections: [f32; 2],
    averaging: f32,
}

impl Optimizer {
    pub fn new(
        kernels: &Kernels,
        layout: &Layout,
        kind: OptimizerKind,
        state: &OptimizerState,
        running_average: Option<&[f32]>,
    ) -> Self {
        let matrices = |flat| {
            layout
                .split(flat)
                .map(|(parameter, values)| kernels.matrix_of(values, parameter.columns()))
        };
        let mut averages = running_average.into_iter().flat_map(matrices);
        let all = izip!(
            &layout.parameters,
            matrices(&state.first_moment),
            matrices(&state.second_moment)
        );
        let slots = all.map(|(parameter, first_moment, second_moment)| Slot {
            uses_muon: kind == OptimizerKind::Muon && parameter.role == Role::Matrix,
            first_moment,
            second_moment,
            running_average: averages.next(),
        });
        Self { slots: slots.collect(), gradient: Gradient::zeros(kernels, layout) }
    }

    /// Takes step `number`, counted from 1. Returns the gradient's norm.
    pub fn step(&mut self, weights: &mut Weights, recipe: &Recipe, number: u64) -> f64 {
        let (learning_rate, norm) = (recipe.learning_rate_at(number), self.gradient.norm);
        let rates = Rates {
            clipping: (MAX_GRADIENT_NORM / norm).min(1.0) as f32,
            learning_rate: learning_rate as f32,
            decay: (1.0 - learning_rate * recipe.weight_decay) as f32,
            corrections: BETAS.map(|beta| (1.0 - beta.powf(number as f64)).recip() as f32),
            averaging: recipe.averaging_rate_at(number) as f32,
        };
        let Weights { kernels, tensors } = weights;
        // The largest go first, so that the threads finish together.
        let tasks = izip!(tensors, &mut self.gradient.matrices, &mut self.slots)
            .sorted_by_key(|(_, gradient, _)| std::cmp::Reverse(gradient.values().len()));
        tasks.par_bridge().for_each(|(tensor, gradient, slot)| {
            if slot.uses_muon {
                slot.muon(kernels, rates, &mut tensor.values, gradient);
            } else {
                slot.adam(kernels, rates, &mut tensor.values, gradient);
            }
            slot.average(kernels, rates.averaging, &tensor.values);
            tensor.repack(kernels);
        });
        norm
    }

    pub fn state(&self, weights: &Weights) -> OptimizerState {
        OptimizerState {
            weights: flatten(weights.tensors.iter().map(|tensor| &tensor.values)),
            first_moment: flatten(self.slots.iter().map(|slot| &slot.first_moment)),
            second_moment: flatten(self.slots.iter().map(|slot| &slot.second_moment)),
        }
    }

    pub fn running_average(&self) -> Option<Vec<f32>> {
        let matrices: Option<Vec<_>> =
            self.slots.iter().map(|slot| slot.running_average.as_ref()).collect();
        matrices.map(|matrices| flatten(matrices.into_iter()))
    }
}

fn flatten<'a>(matrices: impl Iterator<Item = &'a Matrix>) -> Vec<f32> {
    let mut flat = Vec::new();
    matrices.for_each(|matrix| matrix.append_to(&mut flat));
    flat
}

/// The next value of a moving average. That of an unused weight's gradient decays for ever, and is
/// cut off before it becomes subnormal, which would be very slow.
#[inline(always)]
fn moved(moment: f32, beta: f64, value: f32) -> f32 {
    let moment = beta as f32 * moment + (1.0 - beta) as f32 * value;
    if moment.abs() < 1e-30 { 0.0 } else { moment }
}

impl Slot {
    fn adam(
        &mut self,
        kernels: &Kernels,
        rates: Rates,
        weights: &mut Matrix,
        gradient: &mut Matrix,
    ) {
        let moments =
            self.first_moment.values_mut().iter_mut().zip(self.second_moment.values_mut());
        let all = weights.values_mut().iter_mut().zip(gradient.values_mut()).zip(moments);
        kernels.vectorized(
            #[inline(always)]
            move || {
                for ((weight, gradient), (first, second)) in all {
                    let clipped = std::mem::take(gradient) * rates.clipping;
                    (*first, *second) = (
                        moved(*first, BETAS[0], clipped),
                        moved(*second, BETAS[1], clipped * clipped),
                    );
                    let deviation = (*second * rates.corrections[1]).sqrt() + EPSILON as f32;
                    *weight = *weight * rates.decay
                        - rates.learning_rate * rates.corrections[0] * *first / deviation;
                }
            },
        );
    }

    fn muon(
        &mut self,
        kernels: &Kernels,
        rates: Rates,
        weights: &mut Matrix,
        gradient: &mut Matrix,
    ) {
        let mut nesterov = kernels.matrix(weights.row_count(), weights.columns());
        let all = gradient
            .values_mut()
            .iter_mut()
            .zip(self.first_moment.values_mut())
            .zip(nesterov.values_mut());
        kernels.vectorized(
            #[inline(always)]
            move || {
                for ((gradient, momentum), nesterov) in all {
                    let clipped = std::mem::take(gradient) * rates.clipping;
                    *momentum = moved(*momentum, BETAS[0], clipped);
                    *nesterov = moved(*momentum, BETAS[0], clipped);
                }
            },
        );
        let size =
            rates.learning_rate * muon_scale(weights.row_count().max(weights.columns())) as f32;
        let update = orthogonalize(kernels, nesterov);
        let both = weights.values_mut().iter_mut().zip(update.values());
        kernels.vectorized(
            #[inline(always)]
            move || {
                for (weight, update) in both {
                    *weight = *weight * rates.decay - size * update;
                }
            },
        );
    }

    fn average(&mut self, kernels: &Kernels, rate: f32, weights: &Matrix) {
        let Some(average) = &mut self.running_average else { return };
        let both = average.values_mut().iter_mut().zip(weights.values());
        kernels.vectorized(
            #[inline(always)]
            move || {
                for (average, weight) in both {
                    *average += rate * (weight - *average);
                }
            },
        );
    }
}
