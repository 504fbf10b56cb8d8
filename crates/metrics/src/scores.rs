//! A metric applied to whole documents: one row of statistics for each segment.
//!
//! Rows are computed in parallel but always summed in order, so no figure depends on threads.

use hiero_io::Result;
use rayon::prelude::*;

use crate::{Document, Metric};

/// What one metric makes of one system's translations. There is at least one segment.
#[derive(Clone)]
pub struct Scores<'a> {
    metric: &'a dyn Metric,
    pub(crate) reference_count: usize,
    /// Whether putting the files in NFC changed any of them.
    pub(crate) was_normalized: bool,
    width: usize,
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
        let width = rows.len() / hypotheses.lines.len();
        let was_normalized = references.iter().chain([hypotheses]).any(|it| it.was_normalized);
        Ok(Self { metric, reference_count: references.len(), was_normalized, width, rows })
    }

    /// The metric.
    pub fn metric(&self) -> &'a dyn Metric {
        self.metric
    }

    /// The score of the whole corpus.
    pub fn corpus(&self) -> f64 {
        self.metric.score(&self.total())
    }

    /// The score that the segments at `indices`, which must exist, have as a corpus.
    pub fn part(&self, indices: impl IntoIterator<Item = usize>) -> f64 {
        self.metric.score(&self.sum(indices))
    }

    /// The score of each segment.
    pub fn sentences(&self) -> impl ExactSizeIterator<Item = f64> {
        self.rows.chunks(self.width).map(|row| self.metric.sentence_score(row))
    }

    /// The signature that goes with [`sentences`](Self::sentences).
    pub fn sentence_signature(&self) -> String {
        with_normalization(
            self.metric.sentence_signature(self.reference_count),
            self.was_normalized,
        )
    }

    /// The statistics of the whole corpus.
    pub fn total(&self) -> Vec<f64> {
        self.sum(0..self.segments())
    }

    /// Each segment's statistics less those of `other`.
    pub(crate) fn less(&self, other: &Self) -> Self {
        let rows = self.rows.iter().zip(&other.rows).map(|(ours, theirs)| ours - theirs).collect();
        Self { rows, ..*self }
    }

    pub(crate) fn segments(&self) -> usize {
        self.rows.len() / self.width
    }

    /// The summed statistics of the segments at `indices`, which may repeat.
    pub(crate) fn sum(&self, indices: impl IntoIterator<Item = usize>) -> Vec<f64> {
        let mut total = vec![0.0; self.width];
        for index in indices {
            let row = &self.rows[index * self.width..][..self.width];
            total.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        total
    }
}

/// A `signature` that shows whether the text `was_normalized`. Other scorers take it as it is, so
/// their scores may then differ.
pub(crate) fn with_normalization(signature: String, was_normalized: bool) -> String {
    if was_normalized {
        signature.replacen("|version:", "|unicode:nfc|version:", 1)
    } else {
        signature
    }
}
