//! The interface that every metric implements.
//!
//! A metric maps each segment to a fixed-length row of sufficient statistics. Rows add up, so the
//! score of a corpus, or of any resample of it, is computed from a sum of rows.

use crate::Preprocessing;

/// A metric with its settings. [`Scores`](crate::Scores) applies one to whole documents.
pub trait Metric: Sync {
    /// The name to show, such as `BLEU`.
    fn label(&self) -> &'static str;

    /// The tokenization and lowercasing that the metric applies to each segment.
    fn preprocessing(&self) -> Preprocessing;

    /// The settings in sacreBLEU's notation, to be reported beside a score.
    fn signature(&self, reference_count: usize) -> String;

    /// The sufficient statistics of one segment. Every segment gives a row of the same length, and
    /// the statistics of a corpus are the element-wise sum of its rows.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64>;

    /// The corpus-level score, given the summed statistics of the corpus.
    fn score(&self, statistics: &[f64]) -> f64;

    /// The sentence-level score, given the statistics of one segment.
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

    /// The most words that a segment may have, for metrics that are too slow on longer ones.
    fn max_words(&self) -> Option<usize> {
        None
    }
}
