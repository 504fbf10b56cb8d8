//! A metric's sufficient statistics as a real vector, so that they can be averaged, and the metric
//! can be differentiated with respect to them.
//!
//! For BLEU the vector is the n-gram matches of four orders, the n-gram totals of those orders, and
//! the reference length. For chrF it has three counts for each order: the n-grams of the hypothesis,
//! those of the reference, and the matches.

use hiero_metrics::{ChrfStatistics, MAX_LENGTH_RATIO, Statistics, TuningMetric};
use ndarray::{Array1, Array2, ArrayView1};

const BLEU_ORDERS: usize = 4;
/// Where BLEU's vector has its totals, of which the first is the hypothesis length.
const BLEU_TOTALS: usize = BLEU_ORDERS;
/// Where BLEU's vector has the reference length.
const BLEU_REFERENCE_LENGTH: usize = 2 * BLEU_ORDERS;
const CHRF_ORDERS: usize = 6;
/// chrF's six orders of characters, and two of words.
const CHRF_PLUS_PLUS_ORDERS: usize = 8;
/// Converts chrF's reference length to words, the unit of BLEU's.
const CHARACTERS_PER_WORD: f32 = 5.0;

/// The length of the vector.
pub(crate) fn dimensions(metric: TuningMetric) -> usize {
    match metric {
        TuningMetric::Bleu => 2 * BLEU_ORDERS + 1,
        TuningMetric::Chrf => 3 * CHRF_ORDERS,
        _ => 3 * CHRF_PLUS_PLUS_ORDERS,
    }
}

/// The vector of `statistics`, which must be those of `metric`.
pub(crate) fn vector(metric: TuningMetric, statistics: &Statistics) -> Vec<f32> {
    match statistics {
        Statistics::Empty => vec![0.0; dimensions(metric)],
        Statistics::Bleu(bleu) => {
            let counts = bleu.matches.into_iter().chain(bleu.totals).chain([bleu.reference_length]);
            counts.map(|count| count as f32).collect()
        }
        Statistics::Chrf(chrf) => {
            chrf.rows().flatten().take(dimensions(metric)).map(|count| count as f32).collect()
        }
    }
}

/// A matrix whose rows are the vectors of `statistics`.
pub(crate) fn matrix(metric: TuningMetric, statistics: &[Statistics]) -> Array2<f32> {
    let numbers = statistics.iter().flat_map(|row| vector(metric, row)).collect();
    Array2::from_shape_vec((statistics.len(), dimensions(metric)), numbers)
        .expect("the statistics are the metric's")
}

/// The logarithm of a corpus's score on a scale from 0 to 1, with its gradient. The score is
/// [`Statistics::objective`]: BLEU, or chrF with a penalty for overlong output.
pub(crate) struct LogScore {
    pub value: f32,
    /// With respect to the vector of statistics.
    pub gradient: Array1<f32>,
    /// About how many words the references have.
    pub reference_words: f32,
}

impl LogScore {
    /// Evaluates it at a corpus's summed statistics, which must all be positive.
    pub fn at(metric: TuningMetric, sums: ArrayView1<f32>) -> Self {
        let sums = sums.as_slice().expect("it is contiguous");
        if metric == TuningMetric::Bleu { Self::of_bleu(sums) } else { Self::of_chrf(sums) }
    }

    fn of_bleu(sums: &[f32]) -> Self {
        let (matches, totals) = (&sums[..BLEU_ORDERS], &sums[BLEU_TOTALS..BLEU_REFERENCE_LENGTH]);
        let (length, reference) = (totals[0], sums[BLEU_REFERENCE_LENGTH]);
        // The log of the brevity penalty.
        let mut value = (1.0 - reference / length).min(0.0);
        let mut gradient = Array1::zeros(sums.len());
        let order_weight = 1.0 / BLEU_ORDERS as f32;
        for order in 0..BLEU_ORDERS {
            value += (matches[order] / totals[order]).ln() * order_weight;
            gradient[order] = order_weight / matches[order];
            gradient[BLEU_TOTALS + order] = -order_weight / totals[order];
        }
        if length < reference {
            gradient[BLEU_TOTALS] += reference / (length * length);
            gradient[BLEU_REFERENCE_LENGTH] = -1.0 / length;
        }
        Self { value, gradient, reference_words: reference }
    }

    fn of_chrf(sums: &[f32]) -> Self {
        let (rows, beta_squared) = (sums.as_chunks::<3>().0, ChrfStatistics::BETA_SQUARED as f32);
        let (mut precisions, mut recalls) = (0.0, 0.0);
        for [hypothesis, reference, matches] in rows {
            precisions += matches / hypothesis;
            recalls += matches / reference;
        }
        let denominator = beta_squared * precisions + recalls;
        let score = (1.0 + beta_squared) * precisions * recalls / denominator / rows.len() as f32;
        // The derivatives of the log score with respect to `precisions` and `recalls`.
        let precision_slope = 1.0 / precisions - beta_squared / denominator;
        let recall_slope = 1.0 / recalls - 1.0 / denominator;
        let gradient = rows.iter().flat_map(|[hypothesis, reference, matches]| {
            [
                -precision_slope * matches / (hypothesis * hypothesis),
                -recall_slope * matches / (reference * reference),
                precision_slope / hypothesis + recall_slope / reference,
            ]
        });
        let (mut value, mut gradient) = (score.ln(), Array1::from_iter(gradient));
        // The penalty for overlong output. The first two statistics are the lengths in characters.
        let [length, reference, _] = rows[0];
        let excess = length / reference - MAX_LENGTH_RATIO as f32;
        if excess > 0.0 {
            value -= excess;
            gradient[0] -= 1.0 / reference;
            gradient[1] += length / (reference * reference);
        }
        Self { value, gradient, reference_words: reference / CHARACTERS_PER_WORD }
    }
}

#[cfg(test)]
mod tests {
    use hiero_metrics::Criterion;

    use super::*;

    #[test]
    fn the_value_is_the_metrics_and_the_gradient_is_that_of_finite_differences() {
        let padded =
            "walked his dog along the along the along the along the along the along the along";
        let seconds = ["walked his dog along the", padded];
        for (metric, second) in
            TuningMetric::ALL.iter().flat_map(|&metric| seconds.map(|text| (metric, text)))
        {
            let references = Criterion { metric, ..Criterion::default() }
                .references(&["the old man walked his dog along the quiet river"]);
            let statistics = references.statistics("an old man walked his dogs by the river");
            let statistics = statistics + references.statistics(second);
            let sums = Array1::from(vector(metric, &statistics));
            let log_score = LogScore::at(metric, sums.view());
            assert!(
                (f64::from(log_score.value.exp()) * 100.0 - statistics.objective()).abs() < 1e-3
            );
            for dimension in 0..sums.len() {
                let moved = |by: f32| {
                    let mut sums = sums.clone();
                    sums[dimension] += by;
                    LogScore::at(metric, sums.view()).value
                };
                let slope = (moved(0.05) - moved(-0.05)) / 0.1;
                assert!(
                    (slope - log_score.gradient[dimension]).abs() < 1e-4,
                    "{metric} {dimension}"
                );
            }
        }
    }
}
