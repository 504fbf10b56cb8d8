//! The files of a test set, and the checks that they are parallel before they are scored.
//!
//! Files *pair up* if they have the same segments in the same order: equally many, and with the
//! same document and segment ids where the format has those, as IWSLT's and WMT's XML do. A file's
//! [`Outline`] records these ids, and which segments are *missing*: empty placeholders for a
//! translation that the file lacks.

use std::path::Path;

use hiero_corpus::{FileSummary, Outline, SentenceReader, Side, check_line_counts, check_pairing};
use hiero_io::{Error, Result};
use itertools::Itertools;

use crate::Metric;

/// A system's translations, or one set of references.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// The name by which error messages refer to the file.
    pub name: String,
    /// The text of each segment.
    pub lines: Vec<String>,
    /// The line number of each segment, and its document and segment id if the file's format has
    /// any.
    pub outline: Outline,
    /// Whether Unicode normalization to NFC changed the text.
    pub was_normalized: bool,
}

impl Document {
    /// Reads `path`, which may be compressed, or standard input if it is `-`. If the file holds
    /// several texts, `side` chooses the source, the reference or a system's output.
    pub fn read(path: &Path, side: Side) -> Result<Self> {
        Self::from_reader(SentenceReader::open(path, side)?)
    }

    /// Reads every reference in these files, each of which may hold several.
    ///
    /// Where one reference lacks a segment, that segment is copied from another reference. A
    /// duplicate adds no match, so in effect the segment is scored against the references that it
    /// has.
    pub fn read_references(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for path in paths {
            for reader in SentenceReader::open_all(path.as_ref(), Side::Target)? {
                all.push(Self::from_reader(reader)?);
            }
        }
        for (incomplete, donor) in (0..all.len()).cartesian_product(0..all.len()) {
            if all[incomplete].check_pairing(&all[donor]).is_err() {
                continue;
            }
            for index in 0..all[incomplete].lines.len().min(all[donor].lines.len()) {
                if all[incomplete].outline.is_missing(index)
                    && !all[donor].outline.is_missing(index)
                {
                    all[incomplete].lines[index] = all[donor].lines[index].clone();
                    all[incomplete].outline.set_found(index);
                }
            }
        }
        Ok(all)
    }

    /// Reads a side of each file, and [pairs them up](Self::pair_up).
    pub fn read_parallel<'a>(
        files: impl IntoIterator<Item = (&'a Path, Side)>,
    ) -> Result<Vec<Self>> {
        let mut all: Vec<Self> =
            files.into_iter().map(|(path, side)| Self::read(path, side)).try_collect()?;
        Self::pair_up(&mut all)?;
        Ok(all)
    }

    fn from_reader(mut reader: SentenceReader) -> Result<Self> {
        Ok(Self {
            lines: reader.read_all()?,
            name: reader.name().to_owned(),
            outline: reader.outline().clone(),
            was_normalized: reader.was_normalized(),
        })
    }

    /// Checks that `documents` pair up and are not empty, and gives them all the same length.
    ///
    /// Two kinds of line are removed: trailing blank lines that make one file longer than another,
    /// and segments for which a WMT set has no reference. A plain file may either have lines for
    /// the segments without a reference, or omit them.
    pub fn pair_up<'a>(documents: impl IntoIterator<Item = &'a mut Self>) -> Result<()> {
        let mut all = documents.into_iter().collect_vec();
        while let Some(with_missing) = all.iter().find(|document| document.has_missing()) {
            let indices = 0..with_missing.lines.len();
            let kept =
                indices.filter(|&index| !with_missing.outline.is_missing(index)).collect_vec();
            let has_all_segments = |document: &Self| {
                document.lines.len() >= with_missing.lines.len()
                    && document.check_pairing(with_missing).is_ok()
            };
            let to_filter =
                all.iter().positions(|document| has_all_segments(document)).collect_vec();
            to_filter.into_iter().for_each(|index| all[index].select(&kept));
        }
        for (first, second) in all.iter().tuple_combinations() {
            first.check_pairing(second)?;
        }
        let Some(shortest) = all.iter().min_by_key(|it| it.lines.len()) else { return Ok(()) };
        if shortest.lines.is_empty() {
            return Err(Error::file(&shortest.name, "the file is empty"));
        }
        let segment_count = shortest.lines.len();
        for document in all.into_iter().filter(|document| document.lines.len() > segment_count) {
            document.select(&Vec::from_iter(0..segment_count));
        }
        Ok(())
    }

    fn has_missing(&self) -> bool {
        (0..self.lines.len()).any(|index| self.outline.is_missing(index))
    }

    /// Keeps only the segments at `indices`, which must be distinct.
    fn select(&mut self, indices: &[usize]) {
        self.lines = indices.iter().map(|&index| std::mem::take(&mut self.lines[index])).collect();
        self.outline = self.outline.select(indices);
    }

    /// The name, line count and outline, which [`check_pairing`] compares between files.
    pub fn summary(&self) -> FileSummary<'_> {
        let blanks = self.lines.iter().rev().take_while(|line| line.trim_ascii().is_empty());
        let (name, outline) = (&self.name, &self.outline);
        FileSummary { name, count: self.lines.len(), trailing_blanks: blanks.count(), outline }
    }

    /// The segments, in order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    /// Checks, quickly, that `metric` can score these translations against `references`.
    pub fn check(&self, metric: &dyn Metric, references: &[Self]) -> Result<()> {
        // The references are checked against each other too. A plain file has no ids, so it can
        // pair up with two references whose ids disagree.
        for (index, reference) in references.iter().enumerate() {
            for other in [self].into_iter().chain(&references[..index]) {
                other.check_pairing(reference)?;
            }
            check_line_counts(
                (&self.name, self.lines.len()),
                (&reference.name, reference.lines.len()),
            )?;
        }
        if self.lines.is_empty() {
            return Err(Error::file(&self.name, "the file is empty"));
        }
        if references.is_empty() {
            return Err(Error::file(&self.name, "there is no file of references for it"));
        }
        [self].into_iter().chain(references).try_for_each(|document| document.check_lengths(metric))
    }

    /// Warnings for each file of references that is tokenized, escaped or cased differently from
    /// these hypotheses. Each distinct warning is given once, with the metrics that it affects.
    pub fn mismatch_warnings(
        &self,
        metrics: &[Box<dyn Metric + '_>],
        references: &[Self],
    ) -> Vec<String> {
        let mut warnings = Vec::new();
        for reference in references {
            let found = metrics.iter().filter_map(|metric| {
                let message =
                    metric.preprocessing().mismatch_warning(self.iter(), reference.iter())?;
                Some((message, metric.label()))
            });
            let found = found.collect_vec();
            for message in found.iter().map(|(message, _)| message).unique() {
                let same_message = found.iter().filter(|(other, _)| other == message);
                let labels = same_message.map(|(_, label)| label).join(", ");
                warnings
                    .push(format!("{} and {}: {message} ({labels})", self.name, reference.name));
            }
        }
        warnings
    }

    fn check_pairing(&self, other: &Self) -> Result<()> {
        check_pairing(self.summary(), other.summary()).map(drop)
    }

    /// Checks that no segment has more words than `metric` can score.
    fn check_lengths(&self, metric: &dyn Metric) -> Result<()> {
        let Some(limit) = metric.max_words() else { return Ok(()) };
        // A word has at least one byte, so only lines of more than `limit` bytes are tokenized.
        for (index, line) in self.iter().enumerate().filter(|(_, line)| line.len() > limit) {
            let mut words = 0;
            metric.preprocessing().for_each_word(line, |_| words += 1);
            if words > limit {
                let label = metric.label();
                let message = format!("the line has {words} words, and {label}'s limit is {limit}");
                return Err(Error::line(&self.name, self.outline.line(index), message));
            }
        }
        Ok(())
    }
}
