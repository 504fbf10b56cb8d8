//! The interface that every metric has: statistics of a segment, which add up, and a score.

use crate::Reading;

/// A metric with its settings. [`Scores`](crate::Scores) applies one to whole documents.
pub trait Metric: Sync {
    /// The name to show, such as `BLEU`.
    fn label(&self) -> &'static str;

    /// How it sees a segment.
    fn reading(&self) -> Reading;

    /// The settings in sacreBLEU's notation, to be reported beside a score.
    fn signature(&self, reference_count: usize) -> String;

    /// The statistics of one segment, always equally many. Those of a corpus are their sums.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64>;

    /// The score of summed statistics.
    fn score(&self, statistics: &[f64]) -> f64;

    /// The score of one segment's statistics.
    fn sentence_score(&self, statistics: &[f64]) -> f64 {
        self.score(statistics)
    }

    /// The signature that goes with [`sentence_score`](Self::sentence_score).
    fn sentence_signature(&self, reference_count: usize) -> String {
        self.signature(reference_count)
    }

    /// Whether this is an error rate.
    fn lower_is_better(&self) -> bool {
        false
    }

    /// The most words that a segment should have, if long ones are too slow to score.
    fn max_words(&self) -> Option<usize> {
        None
    }
}
