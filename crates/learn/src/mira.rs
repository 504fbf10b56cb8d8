//! k-best batch MIRA (Cherry and Foster 2012) with averaged weights.
//!
//! A candidate's gain is its effect on the score of a background corpus of recent best candidates.
//! The background is some thousand sentences, so that effect is taken to first order: one dot
//! product in place of five logarithms.

use hiero_metrics::TuningMetric;
use ndarray::{Array1, ArrayView1, Zip, s};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::CandidatePool;
use crate::statistics::{LogScore, dimensions};

const EPOCHS: usize = 15;
/// The paper's C: the largest update, as a multiple of the difference in features.
const MAX_STEP: f32 = 0.001;
/// How much gain weighs against model score. More lets hope and fear lie further from the best.
const GAIN_SCALE: f32 = 3.0;
/// What is kept of the background after each sentence.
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
    let rates = learning_rates(&pools, start, free);
    let run =
        |run: u64| run_epochs(&pools, start, &rates, seed.wrapping_mul(RUNS).wrapping_add(run));
    let runs: Vec<Array1<f32>> = (0..RUNS).into_par_iter().map(run).collect();
    (runs.iter().fold(Array1::<f32>::zeros(weights.len()), |sum, run| sum + run) / RUNS as f32)
        .to_vec()
}

/// Features differ in scale, from flags to sums of jumps. Each moves at a rate that evens this out.
fn learning_rates(
    pools: &[&CandidatePool],
    weights: ArrayView1<f32>,
    free: &[bool],
) -> Array1<f32> {
    let mut variance = Array1::<f32>::zeros(weights.len());
    for pool in pools {
        variance += &pool.rows.slice(s![.., ..weights.len()]).var_axis(ndarray::Axis(0), 0.0);
    }

    let rate = |&variance: &f32, &free: &bool| {
        f32::from(free) / (variance / pools.len() as f32 + 0.1).sqrt()
    };
    Zip::from(&variance).and(free).map_collect(rate)
}

fn run_epochs(
    pools: &[&CandidatePool],
    start: ArrayView1<f32>,
    rates: &Array1<f32>,
    seed: u64,
) -> Array1<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut order = pools.to_vec();
    let mut weights = start.to_owned();
    let (mut sum, mut steps) = (Array1::<f64>::zeros(weights.len()), 0.0);
    let metric = pools[0].metric;
    let mut background = Background { metric, sums: Array1::ones(dimensions(metric)) };
    pools.iter().for_each(|pool| background.add(pool.statistics(best(pool.model_scores(start)))));
    for _ in 0..EPOCHS {
        order.shuffle(&mut random);
        for pool in &order {
            let (features, statistics) = pool.rows.view().split_at(ndarray::Axis(1), weights.len());
            let (scores, gains) = (features.dot(&weights), statistics.dot(&background.gradient()));
            let (hope, fear) = (best(&scores + &gains), best(&scores - &gains));
            let loss = (gains[hope] - gains[fear]) - (scores[hope] - scores[fear]);
            let difference = &features.row(hope) - &features.row(fear);
            let direction = &difference * rates;
            let norm = direction.dot(&difference);
            if loss > 0.0 && norm > 0.0 {
                weights.scaled_add(MAX_STEP.min(loss / norm), &direction);
            }
            background.add(pool.statistics(best(scores)));
            sum.zip_mut_with(&weights, |sum, &weight| *sum += f64::from(weight));
            steps += 1.0;
        }
    }
    sum.mapv(|sum| (sum / steps) as f32)
}

/// The place of the first of the greatest values.
fn best(values: Array1<f32>) -> usize {
    crate::rows::best(values.as_slice().expect("it is in one piece"))
}

/// Decayed sums of the statistics of recent best candidates.
struct Background {
    metric: TuningMetric,
    sums: Array1<f32>,
}

impl Background {
    fn add(&mut self, statistics: ArrayView1<f32>) {
        // The floor keeps every logarithm finite, even if no n-gram of some order ever matches.
        self.sums.zip_mut_with(&statistics, |sum, count| *sum = (DECAY * *sum + count).max(1.0));
    }

    /// The change in the score, times the reference length, for one more of each statistic.
    fn gradient(&self) -> Array1<f32> {
        let log_score = LogScore::at(self.metric, self.sums.view());
        log_score.gradient * log_score.value.exp() * log_score.reference_words * GAIN_SCALE
    }
}
