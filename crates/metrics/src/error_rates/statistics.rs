//! The statistics that the error rates share: TER, WER and PER.

use std::iter::Sum;
use std::ops::Add;

use crate::error_rates::word_ids::{EncodedReferences, WordId};

/// The sufficient statistics of an error rate, for one segment or summed over a corpus.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EditStatistics {
    /// The number of edits that turn the hypothesis into the nearest reference.
    pub edits: u64,
    /// The mean length of the references. It does not depend on the hypothesis, so `edits` alone
    /// ranks the hypotheses of a segment.
    pub reference_length: f64,
}

impl EditStatistics {
    /// The statistics against the reference with the least `distance` from the hypothesis. If there
    /// is no reference, every word of the hypothesis counts as an edit.
    pub(crate) fn against_nearest(
        encoded: &EncodedReferences,
        hypothesis_length: usize,
        mut distance: impl FnMut(&[WordId]) -> usize,
    ) -> Self {
        let edits = encoded.references.iter().map(|reference| distance(reference)).min();
        Self {
            edits: edits.unwrap_or(hypothesis_length) as u64,
            reference_length: encoded.mean_length(),
        }
    }

    /// The statistics as the list of numbers that [`Metric::statistics`](crate::Metric::statistics)
    /// returns.
    pub(crate) fn to_row(self) -> Vec<f64> {
        vec![self.edits as f64, self.reference_length]
    }

    pub(crate) fn from_row(row: &[f64]) -> Self {
        Self { edits: row[0] as u64, reference_length: row[1] }
    }

    /// The number of edits per 100 reference words. If the references are empty, the rate is 100
    /// when there is any edit, and otherwise 0.
    pub fn score(&self) -> f64 {
        if self.reference_length > 0.0 {
            100.0 * (self.edits as f64 / self.reference_length)
        } else {
            100.0 * self.edits.min(1) as f64
        }
    }
}

impl Add for EditStatistics {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            edits: self.edits + other.edits,
            reference_length: self.reference_length + other.reference_length,
        }
    }
}

impl Sum for EditStatistics {
    fn sum<I: Iterator<Item = Self>>(statistics: I) -> Self {
        statistics.fold(Self::default(), Self::add)
    }
}
