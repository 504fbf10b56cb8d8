//! The ranking voted perceptron of NTT's IWSLT 2006 system (Watanabe et al. 2006).
//!
//! Each N-best list is ranked by the weights W of its candidates' feature vectors φ. A pair of
//! candidates is *misranked* if xⱼ is ranked below xᵢ although it has a higher BLEU and no higher
//! WER. Every such pair gives an update:
//!
//! ```text
//! W += (BLEU(xⱼ) - BLEU(xᵢ)) × (φ(xⱼ) - φ(xᵢ))
//! ```
//!
//! The ranking is fixed within a list, so the pairs are first summed into one coefficient for each
//! candidate's φ. chrF can take the place of BLEU throughout.

use hiero_nbest::ranking;

use crate::averaged_weights::AveragedWeights;
use crate::example::Example;
use crate::gains::{Gains, Objective, mean_update};

/// A perceptron in training. A candidate's score is W·φ plus a fixed *base score*, so weights of 0
/// keep a list's original order.
pub struct VotedPerceptron<'a> {
    examples: &'a [&'a Example],
    gains: Gains,
    /// One for each weight.
    learning_rates: Vec<f32>,
    weights: AveragedWeights,
}

impl<'a> VotedPerceptron<'a> {
    /// A perceptron that visits `examples` in their order, with a learning rate for each weight.
    pub fn new(
        examples: &'a [&'a Example],
        objective: Objective,
        learning_rates: Vec<f32>,
    ) -> Self {
        let weights = AveragedWeights::new(vec![0.0; learning_rates.len()]);
        Self { examples, gains: Gains::new(examples, objective), learning_rates, weights }
    }

    /// Starts from `weights`, and not from 0.
    pub fn starting_at(self, weights: Vec<f32>) -> Self {
        Self { weights: AveragedWeights::new(weights), ..self }
    }

    /// Divides the learning rates by the mean size of an update under the current weights.
    pub fn dividing_rates_by_mean_update(mut self) -> Self {
        let mean = mean_update(self.examples.len(), |sentence| self.update_coefficients(sentence));
        self.learning_rates.iter_mut().for_each(|rate| *rate /= mean);
        self
    }

    /// Visits each example once.
    pub fn epoch(&mut self) {
        for (sentence, example) in self.examples.iter().enumerate() {
            let coefficients = self.update_coefficients(sentence);
            for (index, update) in example.weighted_sum(&coefficients) {
                self.weights.add(index, self.learning_rates[index] * update);
            }
            self.weights.finish_step();
        }
    }

    /// The weights so far.
    pub fn weights(&self) -> &AveragedWeights {
        &self.weights
    }

    /// The coefficient of each candidate's features in the update for `sentence`.
    fn update_coefficients(&mut self, sentence: usize) -> Vec<f32> {
        let example = self.examples[sentence];
        let order = ranking(&example.scores(self.weights.current()));
        let in_order = |values: &[f32]| order.iter().map(|&it| values[it]).collect::<Vec<_>>();
        let gains = in_order(&self.gains.of(sentence, example, order[0]));
        let sums = sum_misranked_pairs(&gains, &in_order(&example.word_errors));
        let mut coefficients = vec![0.0; order.len()];
        order.iter().zip(sums).for_each(|(&candidate, sum)| coefficients[candidate] = sum);
        coefficients
    }
}

/// For candidates in ranked order, sums the differences in gain of all misranked pairs. A *gain* is
/// a candidate's BLEU or chrF minus the top candidate's. A difference is added to the better
/// candidate of its pair, and subtracted from the worse. With equal word errors, gains of
/// `[0, 2, 1]` give `[-3, 2, 1]`.
///
/// Each pair is visited from both ends, so that neither inner loop has a running sum, and both can
/// be vectorized.
fn sum_misranked_pairs(gains: &[f32], word_errors: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0f32; gains.len()];
    for (rank, (&gain, &errors)) in gains.iter().zip(word_errors).enumerate() {
        let (above, below) = sums.split_at_mut(rank);
        for ((sum, &other_gain), &other_errors) in above.iter_mut().zip(gains).zip(word_errors) {
            *sum -= if (gain > other_gain) & (errors <= other_errors) {
                gain - other_gain
            } else {
                0.0
            };
        }
        for ((sum, &other_gain), &other_errors) in
            below.iter_mut().zip(&gains[rank..]).zip(&word_errors[rank..])
        {
            *sum += if (other_gain > gain) & (other_errors <= errors) {
                other_gain - gain
            } else {
                0.0
            };
        }
    }
    sums
}
