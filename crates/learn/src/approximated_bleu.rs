//! The approximated BLEU of Watanabe et al. (2006).
//!
//! Sentence BLEU is a poor objective, and rescoring a whole document for each update is too slow. So
//! the statistics of the document's 1-best translations are kept summed, and a candidate is scored
//! by putting its statistics in place of those of its sentence's 1-best.

use hiero_metrics::Statistics;

/// The statistics of a document of 1-best translations. Despite the name, they may be chrF's too.
pub struct ApproximatedBleu {
    one_best: Vec<Statistics>,
    /// The sum of `one_best`.
    total: Statistics,
}

impl ApproximatedBleu {
    /// A document with this 1-best translation of each sentence.
    pub fn new(one_best: Vec<Statistics>) -> Self {
        Self { total: one_best.iter().copied().sum(), one_best }
    }

    /// The score that the document would have with `candidate` as the 1-best of `sentence`.
    pub fn score_with(&self, sentence: usize, candidate: Statistics) -> f64 {
        (self.total - self.one_best[sentence] + candidate).objective()
    }

    /// Makes `candidate` the 1-best of `sentence`.
    pub fn set_one_best(&mut self, sentence: usize, candidate: Statistics) {
        self.total = self.total - self.one_best[sentence] + candidate;
        self.one_best[sentence] = candidate;
    }
}
