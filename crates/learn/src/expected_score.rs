//! Minimum risk training (Smith and Eisner 2006): finds the dense weights that maximize the
//! *expected score*, by full-batch Adam. That is the BLEU or chrF of the corpus, computed from each
//! list's expected sufficient statistics. With a few correlated features and a dev set's worth of
//! lists, this is far less noisy than the perceptron's updates.

use hiero_metrics::TuningMetric;
use ndarray::{Array1, Array2};

use crate::example::Example;
use crate::statistics::{LogScore, dimensions, matrix};

const STEPS: i32 = 60;
const LEARNING_RATE: f32 = 0.15;
/// Adam's decay rates for the first and the second moment of the gradient.
const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.99;
/// The strength of the L2 penalty, relative to the log of the expected score times the number of
/// lists.
const L2_PENALTY: f32 = 2.5;

/// Returns a weight for each feature. A candidate's model score is its weighted features plus its
/// *base score*, the fixed score that gives the list's original order.
///
/// A candidate's probability is the softmax of its model score divided by `temperature`. `scales`
/// standardizes the features: each is the inverse of a feature's standard deviation within lists,
/// or 0 to leave that feature out.
pub fn maximize_expected_score(
    metric: TuningMetric,
    examples: &[&Example],
    scales: &[f32],
    temperature: f32,
) -> Vec<f32> {
    let statistics: Vec<Array2<f32>> =
        examples.iter().map(|example| matrix(metric, &example.statistics)).collect();
    let scales = Array1::from(scales.to_vec());
    let zeros = || Array1::<f32>::zeros(scales.len());
    // The parameters are the weights of the standardized features, at a temperature of 1.
    let (mut parameters, mut first_moment, mut second_moment) = (zeros(), zeros(), zeros());
    let weights = |parameters: &Array1<f32>| (parameters * &scales * temperature).to_vec();
    for step in 1..=STEPS {
        let score_gradient =
            gradient(metric, examples, &statistics, &weights(&parameters), temperature);
        let gradient =
            score_gradient * &scales - &parameters * (L2_PENALTY / examples.len().max(1) as f32);
        first_moment = first_moment * BETA_1 + &gradient * (1.0 - BETA_1);
        second_moment = second_moment * BETA_2 + gradient.pow2() * (1.0 - BETA_2);
        let [first_bias, second_bias] = [BETA_1, BETA_2].map(|beta| 1.0 - beta.powi(step));
        let denominator = (&second_moment / second_bias).sqrt() + 1e-12;
        parameters += &(&first_moment / denominator * (LEARNING_RATE / first_bias));
    }
    weights(&parameters)
}

/// The gradient of the log BLEU or chrF of the expected statistics, with respect to
/// `weights / temperature`.
fn gradient(
    metric: TuningMetric,
    examples: &[&Example],
    statistics: &[Array2<f32>],
    weights: &[f32],
    temperature: f32,
) -> Array1<f32> {
    let softmax = |example: &&Example| {
        let scores = Array1::from(example.scores(weights));
        let highest = scores.fold(f32::NEG_INFINITY, |highest, &score| highest.max(score));
        let unnormalized = ((scores - highest) / temperature).exp();
        &unnormalized / unnormalized.sum()
    };
    let probabilities: Vec<Array1<f32>> = examples.iter().map(softmax).collect();
    // The sums start at 1, so that every logarithm is finite.
    let mut expected_statistics = Array1::ones(dimensions(metric));
    for (probabilities, statistics) in probabilities.iter().zip(statistics) {
        expected_statistics += &probabilities.dot(statistics);
    }
    let statistics_gradient = LogScore::at(metric, expected_statistics.view()).gradient;
    let mut gradient = Array1::zeros(weights.len());
    for ((example, probabilities), statistics) in
        examples.iter().zip(&probabilities).zip(statistics)
    {
        let gains = statistics.dot(&statistics_gradient);
        let coefficients = (&gains - probabilities.dot(&gains)) * probabilities;
        for (&index, term) in
            example.weight_indices.iter().zip(coefficients.dot(&example.features.dense))
        {
            gradient[index as usize] += term;
        }
    }
    gradient
}
