//! The statistics that the error rates share: TER, WER and PER.

use std::iter::Sum;
use std::ops::Add;

use crate::reading::{NumberedReferences, Word};

/// The counts behind the error rate of a segment or, summed, of a corpus.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EditStatistics {
    /// The edits that lead to the nearest reference.
    pub edits: u64,
    /// The mean length of the references. It does not depend on the hypothesis, so `edits` alone
    /// ranks the hypotheses of a segment.
    pub reference_length: f64,
}

impl EditStatistics {
    /// Those of a hypothesis of `length` words that lies `distance` from each reference.
    pub(crate) fn nearest(
        numbered: &NumberedReferences,
        length: usize,
        mut distance: impl FnMut(&[Word]) -> usize,
    ) -> Self {
        let edits = numbered.references.iter().map(|reference| distance(reference)).min();
        Self { edits: edits.unwrap_or(length) as u64, reference_length: numbered.mean_length() }
    }

    pub(crate) fn to_row(self) -> Vec<f64> {
        vec![self.edits as f64, self.reference_length]
    }

    pub(crate) fn from_row(row: &[f64]) -> Self {
        Self { edits: row[0] as u64, reference_length: row[1] }
    }

    /// Edits for each 100 words of reference. Against no words at all, any edit makes it 100.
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
