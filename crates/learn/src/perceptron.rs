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

use crate::approximated_bleu::ApproximatedBleu;
use crate::example::Example;

/// Approximated BLEU is computed over a window of the latest so many sentences. Over thousands, it
/// would reflect a change in output length an epoch late, and the length would oscillate.
const WINDOW_SENTENCES: usize = 100;

/// How a candidate's BLEU or chrF is measured for an update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Objective {
    /// As [`ApproximatedBleu`]: within a document of other sentences' 1-best translations.
    #[default]
    Approximated,
    /// At the sentence level: on the candidate alone.
    Sentence,
}

/// A perceptron in training. A candidate's score is W·φ plus a fixed *base score*, so weights of 0
/// keep a list's original order.
pub struct VotedPerceptron<'a> {
    examples: &'a [&'a Example],
    objective: Objective,
    /// The 1-best translations of the latest examples. It is a ring buffer, in which example `i`
    /// has the slot `i % WINDOW_SENTENCES`.
    window: ApproximatedBleu,
    /// One for each weight.
    learning_rates: Vec<f32>,
    weights: Vec<f32>,
    /// For each weight, the sum of its updates, each times the number of steps before it.
    ///
    /// This gives the averaged weights without summing all weights at every step. If a weight goes
    /// from 0 to 8 in the last of 4 steps, this is 3 × 8, and the average is 8 - 24 / 4 = 2.
    time_weighted_updates: Vec<f64>,
    /// The number of steps so far. Each example of each epoch is one step.
    steps: u64,
}

impl<'a> VotedPerceptron<'a> {
    /// A perceptron that visits `examples` in their order, with a learning rate for each weight.
    pub fn new(
        examples: &'a [&'a Example],
        objective: Objective,
        learning_rates: Vec<f32>,
    ) -> Self {
        let one_best = examples.iter().take(WINDOW_SENTENCES).map(|example| example.statistics[0]);
        Self {
            examples,
            objective,
            window: ApproximatedBleu::new(one_best.collect()),
            weights: vec![0.0; learning_rates.len()],
            time_weighted_updates: vec![0.0; learning_rates.len()],
            learning_rates,
            steps: 0,
        }
    }

    /// Starts from `weights`, and not from 0.
    pub fn starting_at(self, weights: Vec<f32>) -> Self {
        Self { weights, ..self }
    }

    /// Divides the learning rates by the mean size of an update under the current weights. An
    /// update's size is the sum of its positive coefficients. A rate then has the same effect for
    /// any objective, number of sentences and length of lists.
    pub fn dividing_rates_by_mean_update(mut self) -> Self {
        let sizes = (0..self.examples.len()).map(|sentence| {
            let coefficients = self.update_coefficients(sentence);
            coefficients.iter().map(|coefficient| f64::from(coefficient.max(0.0))).sum::<f64>()
        });
        let mean = (sizes.sum::<f64>() / self.examples.len() as f64) as f32;
        if mean > 0.0 {
            self.learning_rates.iter_mut().for_each(|rate| *rate /= mean);
        }
        self
    }

    /// Visits each example once.
    pub fn epoch(&mut self) {
        for (sentence, example) in self.examples.iter().enumerate() {
            let coefficients = self.update_coefficients(sentence);
            let update =
                example.features.weighted_row_sum(&coefficients, example.weight_indices.len());
            for (&index, update) in example.weight_indices.iter().zip(update) {
                let index = index as usize;
                let change = self.learning_rates[index] * update;
                self.weights[index] += change;
                self.time_weighted_updates[index] += self.steps as f64 * f64::from(change);
            }
            self.steps += 1;
        }
    }

    /// The current weights. Taken after epoch t, they are the paper's voter Vₜ.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// The weights of the averaged perceptron: the mean of the weights after each step so far.
    pub fn averaged(&self) -> Vec<f32> {
        let steps = self.steps.max(1) as f64;
        self.weights
            .iter()
            .zip(&self.time_weighted_updates)
            .map(|(weight, updates)| weight - (updates / steps) as f32)
            .collect()
    }

    /// The coefficient of each candidate's features in the update for `sentence`. It also puts the
    /// top-ranked candidate into the window, as the sentence's 1-best.
    fn update_coefficients(&mut self, sentence: usize) -> Vec<f32> {
        let example = self.examples[sentence];
        let order = ranking(&example.scores(&self.weights));
        let slot = sentence % WINDOW_SENTENCES;
        self.window.set_one_best(slot, example.statistics[order[0]]);
        let score = |candidate: usize| match self.objective {
            Objective::Approximated => self.window.score_with(slot, example.statistics[candidate]),
            Objective::Sentence => example.statistics[candidate].sentence_objective(),
        };
        // Document scores differ only in their last digits, which single precision would lose.
        let top_score = score(order[0]);
        let gains: Vec<f32> =
            order.iter().map(|&candidate| (score(candidate) - top_score) as f32).collect();
        let word_errors: Vec<f32> =
            order.iter().map(|&candidate| example.word_errors[candidate]).collect();
        let mut coefficients = vec![0.0; order.len()];
        order
            .iter()
            .zip(sum_misranked_pairs(&gains, &word_errors))
            .for_each(|(&candidate, sum)| coefficients[candidate] = sum);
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
