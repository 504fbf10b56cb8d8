//! Runs the learner on all lists, or on a cross-validation fold's training lists, with a learning
//! rate that is scaled to each feature.
//!
//! All scales are measured *within* lists, since only differences within a list affect a ranking.
//!
//! A candidate's *base score* is the score that it came with, to which its weighted features are added.
//! A *warm start* sets the dense weights by minimum risk training before the perceptron runs.

use hiero_learn::{AveragedWeights, Example, OnlineRisk, VotedPerceptron, maximize_expected_score};
use itertools::Itertools;
use ndarray::ArrayView1;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::training::lists::TrainingLists;
use crate::training::settings::{Learner, Settings};

/// The learning rate of a dense feature of variance 1, relative to that of a sparse feature.
const DENSE_RATE: f32 = 2.0;
/// In minimum risk training, the step size of the dense features, whose updates are not scaled by
/// AdaGrad, and the softmax's temperature as a multiple of the deviation of the base scores.
const RISK_DENSE_STEP: f32 = 2.0;
const RISK_TEMPERATURE: f32 = 0.5;
/// A dense feature that seldom differs within a list must not get a huge learning rate.
const MIN_VARIANCE: f64 = 0.05;

/// What a run of the perceptron starts from. Runs with different step sizes share it.
pub(super) struct RunInput<'a> {
    /// In the order in which they are visited.
    examples: Vec<&'a Example>,
    initial_weights: Vec<f32>,
}

pub(super) struct Trainer<'a> {
    pub lists: &'a TrainingLists,
    pub settings: &'a Settings,
    /// The standard deviation of the base scores.
    base_deviation: f64,
    /// The variance of each feature, or `None` if it is sparse.
    variances: Vec<Option<f64>>,
}

impl<'a> Trainer<'a> {
    pub fn new(lists: &'a TrainingLists, settings: &'a Settings) -> Self {
        let mut variance_sums = vec![None; lists.features.len()];
        let (mut base_variance_sum, mut count) = (0.0, 0.0);
        for Example { features, weight_indices, .. } in lists.examples() {
            count += 1.0;
            base_variance_sum += f64::from(ArrayView1::from(&features.base_scores).var(0.0));
            for (column, &index) in features.dense.columns().into_iter().zip(weight_indices) {
                *variance_sums[index as usize].get_or_insert(0.0) += f64::from(column.var(0.0));
            }
        }
        let base_deviation =
            if base_variance_sum > 0.0 { (base_variance_sum / count).sqrt() } else { 1.0 };
        let mean = |sum: f64| (sum / count).max(MIN_VARIANCE);
        let variances = variance_sums.into_iter().map(|sum| sum.map(mean)).collect();
        Self { lists, settings, base_deviation, variances }
    }

    /// Shuffles `examples`, and finds the initial weights: 0, or those of a warm start on them.
    pub fn prepare<'e>(&self, mut examples: Vec<&'e Example>) -> RunInput<'e> {
        examples.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(self.settings.seed));
        let initial_weights = if self.settings.warm_start {
            let scale = |variance: &Option<f64>| {
                variance.map_or(0.0, |variance| variance.sqrt().recip() as f32)
            };
            let scales = self.variances.iter().map(scale).collect_vec();
            let temperature = self.base_deviation as f32;
            maximize_expected_score(self.settings.metric, &examples, &scales, temperature)
        } else {
            vec![0.0; self.variances.len()]
        };
        RunInput { examples, initial_weights }
    }

    /// Trains, and calls `after_epoch` with the weights after each epoch.
    pub fn run(
        &self,
        input: &RunInput,
        step_size: f32,
        epochs: usize,
        mut after_epoch: impl FnMut(&AveragedWeights),
    ) {
        let RunInput { examples, initial_weights } = input;
        let (Settings { learner, objective, .. }, count) = (self.settings, examples.len() as f32);
        let rate = |(rate, variance): (f32, &Option<f64>)| match (learner, variance) {
            (Learner::Perceptron, _) => rate * step_size / count,
            (Learner::Risk, Some(_)) => rate * RISK_DENSE_STEP / count,
            (Learner::Risk, None) => rate * step_size,
        };
        let rates = self.relative_rates().zip(&self.variances).map(rate).collect();
        let weights = initial_weights.clone();
        match learner {
            Learner::Perceptron => {
                let perceptron = VotedPerceptron::new(examples, *objective, rates);
                let mut perceptron =
                    perceptron.starting_at(weights).dividing_rates_by_mean_update();
                for _ in 0..epochs {
                    perceptron.epoch();
                    after_epoch(perceptron.weights());
                }
            }
            Learner::Risk => {
                let temperature = RISK_TEMPERATURE * self.base_deviation as f32;
                let mut learner =
                    OnlineRisk::new(examples, *objective, rates, weights, temperature);
                for _ in 0..epochs {
                    learner.epoch();
                    after_epoch(learner.weights());
                }
            }
        }
    }

    /// Whether the reranker keeps the feature with this `index`.
    pub fn keeps(&self, index: usize) -> bool {
        self.variances[index].is_some() || self.lists.features[index] >= self.settings.min_lists
    }

    /// For each feature, the factor that puts its updates on the scale of the base scores. A dense
    /// feature's size counts twice, in the update and in the score, so its variance divides.
    fn relative_rates(&self) -> impl Iterator<Item = f32> {
        let sparse = self.base_deviation as f32;
        let dense = |variance: f64| DENSE_RATE * (self.base_deviation / variance) as f32;
        self.variances.iter().map(move |variance| variance.map_or(sparse, dense))
    }
}
