//! A metric applied to a whole test set, which gives one *row* for each segment: its sufficient
//! statistics, such as n-gram matches and lengths.
//!
//! Rows are computed in parallel but always summed in order, so no score depends on the number of
//! threads.

use hiero_io::Result;
use rayon::prelude::*;

use crate::{Document, Metric};

/// The statistics of each of one system's hypotheses under one metric. There is at least one
/// segment.
#[derive(Clone)]
pub struct Scores<'a> {
    metric: &'a dyn Metric,
    pub(crate) reference_count: usize,
    /// Whether Unicode normalization to NFC changed the hypotheses or any reference.
    pub(crate) was_normalized: bool,
    row_length: usize,
    /// The rows of all segments, one after another.
    rows: Vec<f64>,
}

impl<'a> Scores<'a> {
    /// Scores `hypotheses` against `references`, if they pass [`Document::check`].
    pub fn new(
        metric: &'a dyn Metric,
        hypotheses: &Document,
        references: &[Document],
    ) -> Result<Self> {
        hypotheses.check(metric, references)?;
        let row = |(index, hypothesis): (usize, &String)| {
            let references: Vec<_> = references.iter().map(|file| &*file.lines[index]).collect();
            metric.statistics(hypothesis, &references)
        };
        let rows: Vec<f64> = hypotheses.lines.par_iter().enumerate().flat_map_iter(row).collect();
        let row_length = rows.len() / hypotheses.lines.len();
        let was_normalized = references.iter().chain([hypotheses]).any(|it| it.was_normalized);
        Ok(Self { metric, reference_count: references.len(), was_normalized, row_length, rows })
    }

    /// The metric that computed the statistics.
    pub fn metric(&self) -> &'a dyn Metric {
        self.metric
    }

    /// The score of the whole corpus.
    pub fn corpus_score(&self) -> f64 {
        self.metric.score(&self.corpus_statistics())
    }

    /// The corpus-level score of the segments at `indices`, which must be in range.
    pub fn subset_score(&self, indices: impl IntoIterator<Item = usize>) -> f64 {
        self.metric.score(&self.sum(indices))
    }

    /// The score of each segment.
    pub fn sentences(&self) -> impl ExactSizeIterator<Item = f64> {
        self.rows.chunks(self.row_length).map(|row| self.metric.sentence_score(row))
    }

    /// The signature that goes with [`sentences`](Self::sentences).
    pub fn sentence_signature(&self) -> String {
        mark_normalization(
            self.metric.sentence_signature(self.reference_count),
            self.was_normalized,
        )
    }

    /// The statistics of the whole corpus.
    pub fn corpus_statistics(&self) -> Vec<f64> {
        self.sum(0..self.segment_count())
    }

    /// Subtracts the statistics of `other` from these, segment by segment.
    pub(crate) fn minus(&self, other: &Self) -> Self {
        let rows = self.rows.iter().zip(&other.rows).map(|(ours, theirs)| ours - theirs).collect();
        Self { rows, ..*self }
    }

    pub(crate) fn segment_count(&self) -> usize {
        self.rows.len() / self.row_length
    }

    /// The summed statistics of the segments at `indices`, which may repeat.
    pub(crate) fn sum(&self, indices: impl IntoIterator<Item = usize>) -> Vec<f64> {
        let mut total = vec![0.0; self.row_length];
        for index in indices {
            let row = &self.rows[index * self.row_length..][..self.row_length];
            total.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        total
    }
}

/// Adds the field `unicode:nfc` to `signature` if normalization changed the text. Other scorers do
/// not normalize, so their scores may then differ from ours.
pub(crate) fn mark_normalization(signature: String, was_normalized: bool) -> String {
    if was_normalized {
        signature.replacen("|version:", "|unicode:nfc|version:", 1)
    } else {
        signature
    }
}
