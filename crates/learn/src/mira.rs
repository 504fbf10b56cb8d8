//! k-best batch MIRA (Cherry and Foster 2012) with averaged weights.
//!
//! Each update moves the weights towards the *hope* candidate, which maximizes model score plus
//! gain, and away from the *fear* candidate, which maximizes model score minus gain. A candidate's
//! gain is its effect on the metric over a background corpus of recent 1-best translations. The
//! background counts as about a thousand sentences, so a linear approximation will do: the gain is
//! the dot product of the candidate's sufficient statistics and the metric's gradient.
//!
//! A *pool* is one sentence's candidates, merged over the iterations of tuning.

use hiero_metrics::TuningMetric;
use ndarray::{Array1, ArrayView1, Zip, s};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::pool::CandidatePool;
use crate::statistics::{LogScore, dimensions};

const EPOCHS: usize = 15;
/// The paper's C: the largest update, as a multiple of the difference in features.
const MAX_STEP: f32 = 0.001;
/// The weight of the gain relative to the model score. With more, hope and fear can lie further
/// from the 1-best.
const GAIN_SCALE: f32 = 3.0;
/// The factor by which the background's statistics decay after each sentence.
const DECAY: f32 = 0.999;
/// Independent runs over different orders of the sentences, whose weights are averaged.
const RUNS: u64 = 2;

/// New weights for the candidates in `pools`, starting from `weights`. Only the features for which
/// `free` is true are changed. The result depends on `seed`, and not on the number of threads.
pub fn batch_mira(pools: &[CandidatePool], weights: &[f32], free: &[bool], seed: u64) -> Vec<f32> {
    let pools: Vec<&CandidatePool> = pools.iter().filter(|pool| !pool.rows.is_empty()).collect();
    if pools.is_empty() {
        return weights.to_vec();
    }
    let start = ArrayView1::from(weights);
    let learning_rates = feature_learning_rates(&pools, start, free);
    let run = |run: u64| {
        run_epochs(&pools, start, &learning_rates, seed.wrapping_mul(RUNS).wrapping_add(run))
    };
    let runs: Vec<Array1<f32>> = (0..RUNS).into_par_iter().map(run).collect();
    (runs.iter().fold(Array1::<f32>::zeros(weights.len()), |sum, run| sum + run) / RUNS as f32)
        .to_vec()
}

/// Features differ in scale, from indicators to sums of distances. So a feature's learning rate is
/// about the inverse of its standard deviation within pools, or 0 if it is not `free`.
fn feature_learning_rates(
    pools: &[&CandidatePool],
    weights: ArrayView1<f32>,
    free: &[bool],
) -> Array1<f32> {
    let mut variance = Array1::<f32>::zeros(weights.len());
    for pool in pools {
        variance += &pool.rows.slice(s![.., ..weights.len()]).var_axis(ndarray::Axis(0), 0.0);
    }

    // The 0.1 bounds the rate of a feature that hardly varies.
    let rate = |&variance: &f32, &free: &bool| {
        f32::from(free) / (variance / pools.len() as f32 + 0.1).sqrt()
    };
    Zip::from(&variance).and(free).map_collect(rate)
}

/// One run of MIRA. Returns the mean of the weights after each step.
fn run_epochs(
    pools: &[&CandidatePool],
    start: ArrayView1<f32>,
    learning_rates: &Array1<f32>,
    seed: u64,
) -> Array1<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut order = pools.to_vec();
    let mut weights = start.to_owned();
    let (mut weight_sums, mut steps) = (Array1::<f64>::zeros(weights.len()), 0.0);
    let metric = pools[0].metric;
    let mut background = Background { metric, sums: Array1::ones(dimensions(metric)) };
    pools.iter().for_each(|pool| background.add(pool.statistics(argmax(pool.model_scores(start)))));
    for _ in 0..EPOCHS {
        order.shuffle(&mut random);
        for pool in &order {
            let (features, statistics) = pool.rows.view().split_at(ndarray::Axis(1), weights.len());
            let (scores, gains) = (features.dot(&weights), statistics.dot(&background.gradient()));
            let (hope, fear) = (argmax(&scores + &gains), argmax(&scores - &gains));
            let loss = (gains[hope] - gains[fear]) - (scores[hope] - scores[fear]);
            let difference = &features.row(hope) - &features.row(fear);
            let direction = &difference * learning_rates;
            let norm = direction.dot(&difference);
            if loss > 0.0 && norm > 0.0 {
                weights.scaled_add(MAX_STEP.min(loss / norm), &direction);
            }
            background.add(pool.statistics(argmax(scores)));
            weight_sums.zip_mut_with(&weights, |sum, &weight| *sum += f64::from(weight));
            steps += 1.0;
        }
    }
    weight_sums.mapv(|sum| (sum / steps) as f32)
}

/// The index of the greatest value. Of equal values, the first wins.
fn argmax(values: Array1<f32>) -> usize {
    crate::voting::argmax(values.as_slice().expect("it is contiguous"))
}

/// The background corpus, as decayed sums of the statistics of recent 1-best translations.
struct Background {
    metric: TuningMetric,
    sums: Array1<f32>,
}

impl Background {
    fn add(&mut self, statistics: ArrayView1<f32>) {
        // The floor keeps every logarithm finite, even if no n-gram of some order ever matches.
        self.sums.zip_mut_with(&statistics, |sum, count| *sum = (DECAY * *sum + count).max(1.0));
    }

    /// The gain for one more count of each statistic. It is the gradient of the score, scaled by the
    /// reference length so that it does not shrink as the background grows.
    fn gradient(&self) -> Array1<f32> {
        let log_score = LogScore::at(self.metric, self.sums.view());
        log_score.gradient * log_score.value.exp() * log_score.reference_words * GAIN_SCALE
    }
}
