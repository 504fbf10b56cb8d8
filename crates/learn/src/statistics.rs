//! BLEU's statistics as real numbers, which can be weighted and have a gradient.

use hiero_metrics::BleuStatistics;
use ndarray::Array1;

/// The number of BLEU's statistics: matches and totals of four orders, and the reference length.
pub(crate) const STATISTICS: usize = 9;

pub(crate) fn as_numbers(statistics: &BleuStatistics) -> impl Iterator<Item = f32> {
    let counts = statistics
        .matches
        .into_iter()
        .chain(statistics.totals)
        .chain([statistics.reference_length]);
    counts.map(|count| count as f32)
}

/// The logarithm of BLEU for positive `sums` in the order of [`as_numbers`], and its gradient.
pub(crate) fn log_bleu(sums: &[f32; STATISTICS]) -> (f32, Array1<f32>) {
    let (matches, totals, reference) = (&sums[..4], &sums[4..8], sums[8]);
    let length = totals[0];
    let mut log_bleu = (1.0 - reference / length).min(0.0);
    let mut gradient = Array1::zeros(STATISTICS);
    for order in 0..4 {
        log_bleu += (matches[order] / totals[order]).ln() / 4.0;
        gradient[order] = 0.25 / matches[order];
        gradient[4 + order] = -0.25 / totals[order];
    }
    if length < reference {
        gradient[4] += reference / (length * length);
        gradient[8] = -1.0 / length;
    }
    (log_bleu, gradient)
}
