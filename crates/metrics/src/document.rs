//! Whole files of segments, and how they are paired before they are scored.

use std::path::Path;

use hiero_corpus::{Extent, Outline, SentenceReader, Side, check_line_counts, check_pairing};
use hiero_io::{Error, Result};
use itertools::Itertools;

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
    /// Whether putting the file in NFC changed it.
    pub was_normalized: bool,
}

impl Document {
    /// Reads a `side` of `path`, which may be compressed, or of standard input if it is `-`.
    pub fn read(path: &Path, side: Side) -> Result<Self> {
        Self::from_reader(SentenceReader::open(path, side)?)
    }

    /// Reads every reference in these files, each of which may hold several.
    ///
    /// Where one reference lacks a segment, it repeats that of another. A repeated reference adds
    /// no match, so the segment is scored against those that it has.
    pub fn read_references(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for path in paths {
            for reader in SentenceReader::open_all(path.as_ref(), Side::Target)? {
                all.push(Self::from_reader(reader)?);
            }
        }
        for (taker, giver) in (0..all.len()).cartesian_product(0..all.len()) {
            if all[taker].check_pairing(&all[giver]).is_err() {
                continue;
            }
            for index in 0..all[taker].lines.len().min(all[giver].lines.len()) {
                if all[taker].outline.is_missing(index) && !all[giver].outline.is_missing(index) {
                    all[taker].lines[index] = all[giver].lines[index].clone();
                    all[taker].outline.set_found(index);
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
    /// Two things are left out: blank lines by which a file is longer than another, and segments
    /// for which a WMT set has no reference. A plain file may have lines for the latter or not.
    pub fn pair_up<'a>(documents: impl IntoIterator<Item = &'a mut Self>) -> Result<()> {
        let mut all = documents.into_iter().collect_vec();
        while let Some(partial) = all.iter().find(|document| document.has_missing()) {
            let indices = 0..partial.lines.len();
            let kept = indices.filter(|&index| !partial.outline.is_missing(index)).collect_vec();
            let is_whole = |document: &Self| {
                document.lines.len() >= partial.lines.len()
                    && document.check_pairing(partial).is_ok()
            };
            let whole = all.iter().positions(|document| is_whole(document)).collect_vec();
            whole.into_iter().for_each(|place| all[place].select(&kept));
        }
        for (first, second) in all.iter().tuple_combinations() {
            first.check_pairing(second)?;
        }
        let Some(shortest) = all.iter().min_by_key(|it| it.lines.len()) else { return Ok(()) };
        if shortest.lines.is_empty() {
            return Err(Error::file(&shortest.name, "the file is empty"));
        }
        let pairs = shortest.lines.len();
        for document in all.into_iter().filter(|document| document.lines.len() > pairs) {
            document.select(&Vec::from_iter(0..pairs));
        }
        Ok(())
    }

    fn has_missing(&self) -> bool {
        (0..self.lines.len()).any(|index| self.outline.is_missing(index))
    }

    /// Keeps the segments at these distinct `indices`.
    fn select(&mut self, indices: &[usize]) {
        self.lines = indices.iter().map(|&index| std::mem::take(&mut self.lines[index])).collect();
        self.outline = self.outline.select(indices);
    }

    /// What [`check_pairing`] needs to know of it.
    pub fn extent(&self) -> Extent<'_> {
        let blanks = self.lines.iter().rev().take_while(|line| line.trim_ascii().is_empty());
        let (name, outline) = (&self.name, &self.outline);
        Extent { name, count: self.lines.len(), trailing_blanks: blanks.count(), outline }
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

    fn check_pairing(&self, other: &Self) -> Result<()> {
        check_pairing(self.extent(), other.extent()).map(drop)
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
