//! Dense weights that maximize the expected score (Smith and Eisner 2006), by Adam over all lists at
//! once. With a few correlated scores and a dev set's worth of lists, this is far less noisy than
//! the perceptron's updates.

use hiero_metrics::TuningMetric;
use ndarray::{Array1, Array2};

use crate::Example;
use crate::statistics::{LogScore, dimensions, matrix};

const STEPS: i32 = 60;
const RATE: f32 = 0.15;
const BETAS: [f32; 2] = [0.9, 0.99];
/// The pull of the weights towards 0, against the logarithm of the score times the number of lists.
const PRIOR: f32 = 2.5;

/// A weight for each of `units`, to be added to the base scores. Candidates are drawn by the softmax
/// of their scores over `temperature`. A feature's unit is the inverse of its spread within lists,
/// or 0 to leave it out.
pub fn maximize_expected_score(
    metric: TuningMetric,
    examples: &[&Example],
    units: &[f32],
    temperature: f32,
) -> Vec<f32> {
    let statistics: Vec<Array2<f32>> =
        examples.iter().map(|example| matrix(metric, &example.statistics)).collect();
    let units = Array1::from(units.to_vec());
    let [mut position, mut mean, mut square] = [(); 3].map(|()| Array1::<f32>::zeros(units.len()));
    let weights = |position: &Array1<f32>| (position * &units * temperature).to_vec();
    for step in 1..=STEPS {
        let gradient = gradient(metric, examples, &statistics, &weights(&position), temperature)
            * &units
            - &position * (PRIOR / examples.len().max(1) as f32);
        mean = mean * BETAS[0] + &gradient * (1.0 - BETAS[0]);
        square = square * BETAS[1] + gradient.pow2() * (1.0 - BETAS[1]);
        let [mean_bias, square_bias] = BETAS.map(|beta| 1.0 - beta.powi(step));
        position += &(&mean / ((&square / square_bias).sqrt() + 1e-12) * (RATE / mean_bias));
    }
    weights(&position)
}

/// Of the logarithm of the expected statistics' score, by `weights` over `temperature`.
fn gradient(
    metric: TuningMetric,
    examples: &[&Example],
    statistics: &[Array2<f32>],
    weights: &[f32],
    temperature: f32,
) -> Array1<f32> {
    let chances = |example: &&Example| {
        let scores = Array1::from(example.scores(weights));
        let top = scores.fold(f32::NEG_INFINITY, |top, &score| top.max(score));
        let odds = ((scores - top) / temperature).exp();
        &odds / odds.sum()
    };
    let chances: Vec<Array1<f32>> = examples.iter().map(chances).collect();
    // From 1, so that every logarithm is finite.
    let mut sums = Array1::ones(dimensions(metric));
    for (chances, statistics) in chances.iter().zip(statistics) {
        sums += &chances.dot(statistics);
    }
    let slopes = LogScore::at(metric, sums.view()).gradient;
    let mut gradient = Array1::zeros(weights.len());
    for ((example, chances), statistics) in examples.iter().zip(&chances).zip(statistics) {
        let gains = statistics.dot(&slopes);
        let coefficients = (&gains - chances.dot(&gains)) * chances;
        for (&place, part) in example.places.iter().zip(coefficients.dot(&example.rows.dense)) {
            gradient[place as usize] += part;
        }
    }
    gradient
}
