//! A metric applied to whole documents: one row of statistics for each segment.
//!
//! Rows are computed in parallel but always summed in order, so no figure depends on threads.

use std::path::Path;

use hiero_text::{Error, LineReader, Outline, Result, check_pairing};
use itertools::Itertools;
use rayon::prelude::*;

use crate::Metric;

/// A system's translations, or one set of references.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// What errors call it.
    pub name: String,
    /// The segments.
    pub lines: Vec<String>,
    /// Their talks and ids, if the file has any.
    pub outline: Outline,
}

impl Document {
    /// Reads `path`, which may be gzipped, or standard input if it is `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader = LineReader::open(path)?;
        let lines = reader.read_all()?;
        Ok(Self { name: reader.name().to_owned(), lines, outline: reader.outline().clone() })
    }

    /// Reads files that must pair up with each other, and not be empty.
    pub fn read_parallel(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = Vec::new();
        for path in paths {
            let document = Self::read(path.as_ref())?;
            all.iter().try_for_each(|other| other.check_pairing(&document))?;
            all.push(document);
        }
        match all.first().filter(|first| first.lines.is_empty()) {
            Some(first) => Err(Error::file(&first.name, "the file is empty")),
            None => Ok(all),
        }
    }

    /// The segments, in order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    /// Checks, quickly, that `metric` can score these translations against `references`.
    pub fn check(&self, metric: &dyn Metric, references: &[Self]) -> Result<()> {
        // Plain translations pair up with references that do not pair up with each other.
        for (index, reference) in references.iter().enumerate() {
            for other in [self].into_iter().chain(&references[..index]) {
                other.check_pairing(reference)?;
            }
        }
        if self.lines.is_empty() {
            return Err(Error::file(&self.name, "the file is empty"));
        }
        if references.is_empty() {
            return Err(Error::file(&self.name, "there is no file of references for it"));
        }
        [self].into_iter().chain(references).try_for_each(|document| document.check_lengths(metric))
    }

    /// For each file of references that was prepared unlike these translations, each distinct
    /// warning with the metrics that it holds for.
    pub fn mismatches(&self, metrics: &[Box<dyn Metric + '_>], references: &[Self]) -> Vec<String> {
        let mut warnings = Vec::new();
        for reference in references {
            let found = metrics.iter().filter_map(|metric| {
                let message = metric.reading().mismatch_warning(self.iter(), reference.iter())?;
                Some((message, metric.label()))
            });
            let found = found.collect_vec();
            for message in found.iter().map(|(message, _)| message).unique() {
                let alike = found.iter().filter(|(other, _)| other == message);
                let labels = alike.map(|(_, label)| label).join(", ");
                warnings
                    .push(format!("{} and {}: {message} ({labels})", self.name, reference.name));
            }
        }
        warnings
    }

    /// Checks that its segments are those of `other`.
    pub fn check_pairing(&self, other: &Self) -> Result<()> {
        let [first, second] =
            [self, other].map(|file| (file.name.as_str(), file.lines.len(), &file.outline));
        check_pairing(first, second)
    }

    fn check_lengths(&self, metric: &dyn Metric) -> Result<()> {
        let Some(limit) = metric.max_words() else { return Ok(()) };
        for (index, line) in self.iter().enumerate().filter(|(_, line)| line.len() > limit) {
            let mut words = 0;
            metric.reading().for_each_word(line, |_| words += 1);
            if words > limit {
                let label = metric.label();
                let message = format!("the line has {words} words, and {label}'s limit is {limit}");
                return Err(Error::line(&self.name, self.outline.line(index), message));
            }
        }
        Ok(())
    }
}

/// What one metric makes of one system's translations. There is at least one segment.
#[derive(Clone)]
pub struct Scores<'a> {
    metric: &'a dyn Metric,
    pub(crate) reference_count: usize,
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
        Ok(Self { metric, reference_count: references.len(), width, rows })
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
        self.metric.sentence_signature(self.reference_count)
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
