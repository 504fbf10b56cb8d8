//! A metric's statistics as a vector of real numbers, which can be weighted and has a gradient.
//!
//! For BLEU the vector is the matches of four orders, their totals, and the reference length. For
//! chrF it is, for each order, the n-grams of the hypothesis, of the reference, and of both.

use hiero_metrics::{ChrfStatistics, MAX_LENGTH_RATIO, Statistics, TuningMetric};
use ndarray::{Array1, Array2, ArrayView1};

const BLEU_ORDERS: usize = 4;
const CHRF_ORDERS: usize = 6;
const CHRF_PLUS_PLUS_ORDERS: usize = 8;
/// What chrF's reference length is divided by, to be about as large as BLEU's.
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

/// A row with the vector of each of `statistics`.
pub(crate) fn matrix(metric: TuningMetric, statistics: &[Statistics]) -> Array2<f32> {
    let numbers = statistics.iter().flat_map(|one| vector(metric, one)).collect();
    Array2::from_shape_vec((statistics.len(), dimensions(metric)), numbers)
        .expect("the statistics are the metric's")
}

/// The logarithm of a corpus's objective between 0 and 1, to first order.
pub(crate) struct LogScore {
    pub value: f32,
    /// By each dimension of the vector.
    pub gradient: Array1<f32>,
    /// About how many words the references have.
    pub reference_words: f32,
}

impl LogScore {
    /// At `sums`, which must all be positive.
    pub fn at(metric: TuningMetric, sums: ArrayView1<f32>) -> Self {
        let sums = sums.as_slice().expect("it is contiguous");
        if metric == TuningMetric::Bleu { Self::of_bleu(sums) } else { Self::of_chrf(sums) }
    }

    fn of_bleu(sums: &[f32]) -> Self {
        let (matches, totals) = (&sums[..BLEU_ORDERS], &sums[BLEU_ORDERS..2 * BLEU_ORDERS]);
        let (length, reference) = (totals[0], sums[2 * BLEU_ORDERS]);
        let mut value = (1.0 - reference / length).min(0.0);
        let mut gradient = Array1::zeros(sums.len());
        let share = 1.0 / BLEU_ORDERS as f32;
        for order in 0..BLEU_ORDERS {
            value += (matches[order] / totals[order]).ln() * share;
            gradient[order] = share / matches[order];
            gradient[BLEU_ORDERS + order] = -share / totals[order];
        }
        if length < reference {
            gradient[BLEU_ORDERS] += reference / (length * length);
            gradient[2 * BLEU_ORDERS] = -1.0 / length;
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
        let by_precision = 1.0 / precisions - beta_squared / denominator;
        let by_recall = 1.0 / recalls - 1.0 / denominator;
        let gradient = rows.iter().flat_map(|[hypothesis, reference, matches]| {
            [
                -by_precision * matches / (hypothesis * hypothesis),
                -by_recall * matches / (reference * reference),
                by_precision / hypothesis + by_recall / reference,
            ]
        });
        let (mut value, mut gradient) = (score.ln(), Array1::from_iter(gradient));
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
            TuningMetric::ALL.iter().flat_map(|&it| seconds.map(|text| (it, text)))
        {
            let references = Criterion { metric, ..Criterion::default() }
                .references(&["the old man walked his dog along the quiet river"]);
            let statistics = references.statistics("an old man walked his dogs by the river");
            let statistics = statistics + references.statistics(second);
            let sums = Array1::from(vector(metric, &statistics));
            let found = LogScore::at(metric, sums.view());
            assert!((f64::from(found.value.exp()) * 100.0 - statistics.objective()).abs() < 1e-3);
            for dimension in 0..sums.len() {
                let moved = |by: f32| {
                    let mut sums = sums.clone();
                    sums[dimension] += by;
                    LogScore::at(metric, sums.view()).value
                };
                let slope = (moved(0.05) - moved(-0.05)) / 0.1;
                assert!((slope - found.gradient[dimension]).abs() < 1e-4, "{metric} {dimension}");
            }
        }
    }
}
