//! Runs the perceptron on all lists, or on a cross-validation fold's training lists, with a learning
//! rate that is scaled to each feature.
//!
//! All scales are measured *within* lists, since only differences within a list affect a ranking.
//!
//! A candidate's *base score* is the score that it came with, to which its weighted features are added.
//! A *warm start* sets the dense weights by minimum risk training before the perceptron runs.

use hiero_learn::{Example, VotedPerceptron, maximize_expected_score};
use itertools::Itertools;
use ndarray::ArrayView1;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::training::lists::TrainingLists;
use crate::training::settings::Settings;

/// The learning rate of a dense feature of variance 1, relative to that of a sparse feature.
const DENSE_RATE: f32 = 2.0;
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
        let mut variance_sums = vec![None; lists.feature_names.len()];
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

    /// Trains a perceptron, and calls `after_epoch` with it after each epoch.
    pub fn run(
        &self,
        input: &RunInput,
        step_size: f32,
        epochs: usize,
        mut after_epoch: impl FnMut(&VotedPerceptron),
    ) {
        let RunInput { examples, initial_weights } = input;
        let rates = self.relative_rates().map(|rate| rate * step_size / examples.len() as f32);
        let mut perceptron =
            VotedPerceptron::new(examples, self.settings.objective, rates.collect())
                .starting_at(initial_weights.clone())
                .dividing_rates_by_mean_update();
        for _ in 0..epochs {
            perceptron.epoch();
            after_epoch(&perceptron);
        }
    }

    /// For each feature, the factor that puts its updates on the scale of the base scores. A dense
    /// feature's size counts twice, in the update and in the score, so its variance divides.
    fn relative_rates(&self) -> impl Iterator<Item = f32> {
        let sparse = self.base_deviation as f32;
        let dense = |variance: f64| DENSE_RATE * (self.base_deviation / variance) as f32;
        self.variances.iter().map(move |variance| variance.map_or(sparse, dense))
    }
}
