//! Online minimum risk training, for many sparse features (Green et al. 2014).
//!
//! A candidate's probability is the softmax of its score. Each list moves the weights along the
//! gradient of its expected gain in BLEU or chrF:
//!
//! ```text
//! Σ p(x) × (gain(x) - expected gain) × φ(x)
//! ```
//!
//! So only the candidates that could become the 1-best matter, where the perceptron weighs every
//! misranked pair of the list. Sparse features learn by AdaGrad (Duchi et al. 2011): a rare one
//! takes long steps, and a frequent one ever shorter ones.

use crate::averaged_weights::AveragedWeights;
use crate::example::Example;
use crate::gains::{Gains, Objective, mean_update};
use crate::voting::argmax;

/// What the sum of a feature's squared gradients starts from, in units of the mean update. It
/// shortens the first steps of a feature that has had only weak evidence.
const INITIAL_SQUARES: f32 = 3.0;
/// The mean update is measured on so many examples.
const SAMPLED_EXAMPLES: usize = 2000;

/// A learner in training. A candidate's score is W·φ plus a fixed *base score*.
pub struct OnlineRisk<'a> {
    examples: &'a [&'a Example],
    gains: Gains,
    temperature: f32,
    /// One for each weight. That of a sparse feature is divided by the root of its `squares`.
    learning_rates: Vec<f32>,
    squares: Vec<f32>,
    mean_update: f32,
    weights: AveragedWeights,
}

impl<'a> OnlineRisk<'a> {
    /// A learner that visits `examples` in their order, from these `weights`. Scores are divided by
    /// `temperature` before the softmax.
    pub fn new(
        examples: &'a [&'a Example],
        objective: Objective,
        learning_rates: Vec<f32>,
        weights: Vec<f32>,
        temperature: f32,
    ) -> Self {
        let mut learner = Self {
            examples,
            gains: Gains::new(examples, objective),
            temperature,
            squares: vec![INITIAL_SQUARES; learning_rates.len()],
            learning_rates,
            mean_update: 1.0,
            weights: AveragedWeights::new(weights),
        };
        learner.mean_update =
            mean_update(examples.len().min(SAMPLED_EXAMPLES), |index| learner.coefficients(index));
        learner
    }

    /// Visits each example once.
    pub fn epoch(&mut self) {
        for (sentence, example) in self.examples.iter().enumerate() {
            let (coefficients, dense_count) =
                (self.coefficients(sentence), example.features.dense.ncols());
            for (column, (index, gradient)) in example.weighted_sum(&coefficients).enumerate() {
                let mut step = gradient / self.mean_update;
                if column >= dense_count {
                    self.squares[index] += step * step;
                    step /= self.squares[index].sqrt();
                }
                self.weights.add(index, self.learning_rates[index] * step);
            }
            self.weights.finish_step();
        }
    }

    /// The weights so far.
    pub fn weights(&self) -> &AveragedWeights {
        &self.weights
    }

    /// The coefficient of each candidate's features in the gradient for `sentence`.
    fn coefficients(&mut self, sentence: usize) -> Vec<f32> {
        let example = self.examples[sentence];
        let scores = example.scores(self.weights.current());
        let top = argmax(&scores);
        let gains = self.gains.of(sentence, example, top);
        let odds: Vec<_> =
            scores.iter().map(|score| ((score - scores[top]) / self.temperature).exp()).collect();
        let total: f32 = odds.iter().sum();
        let expected = odds.iter().zip(&gains).map(|(odds, gain)| odds * gain).sum::<f32>() / total;
        odds.iter().zip(&gains).map(|(odds, gain)| odds / total * (gain - expected)).collect()
    }
}
