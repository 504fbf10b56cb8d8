//! Checks that two files are parallel: that sentence N of one corresponds to sentence N of the
//! other.

use hiero_io::{Error, Result};

use crate::Outline;

/// The size and structure of a file that has been read to its end, for [`check_pairing`].
#[derive(Clone, Copy, Debug)]
pub struct FileSummary<'a> {
    /// The file's name in errors.
    pub name: &'a str,
    /// The number of sentences, blank ones included.
    pub count: usize,
    /// The number of consecutive blank sentences at the end.
    pub trailing_blanks: usize,
    /// The positions of the sentences in the file.
    pub outline: &'a Outline,
}

impl FileSummary<'_> {
    /// Whether this is an IWSLT or WMT file, whose sentences are segments of documents.
    fn has_markup(&self) -> bool {
        self.count > 0 && self.outline.segment_count() == self.count
    }

    /// Whether only blank lines follow the first `count` sentences.
    pub fn ends_within(&self, count: usize) -> bool {
        self.count - self.trailing_blanks <= count
    }

    fn describe_size(&self) -> String {
        let unit = if self.has_markup() { "segment" } else { "line" };
        format!("{} ({} {unit}{})", self.name, self.count, if self.count == 1 { "" } else { "s" })
    }

    fn describe_sentence(&self, index: usize) -> String {
        let state = if index < self.count { "goes on" } else { "has ended" };
        self.outline.describe(self.name, index).unwrap_or_else(|| format!("{} {state}", self.name))
    }
}

/// Checks that two files pair up: by document and segment id if both have them, and otherwise by
/// their numbers of sentences. Returns the number of pairs. One file may be longer than that, but
/// only by blank lines.
pub fn check_pairing(first: FileSummary, second: FileSummary) -> Result<usize> {
    let pairs = first.count.min(second.count);
    let end_together = first.ends_within(pairs) && second.ends_within(pairs);
    let difference = first.outline.first_difference(second.outline);
    let Some(index) = difference.or((!end_together).then_some(pairs)) else { return Ok(pairs) };
    if !first.has_markup() && !second.has_markup() {
        check_line_counts((first.name, first.count), (second.name, second.count))?;
    }
    Err(Error::Invalid(format!(
        "{} and {} do not pair up: {} where {}",
        first.describe_size(),
        second.describe_size(),
        first.describe_sentence(index),
        second.describe_sentence(index)
    )))
}

/// Checks that two files, each given as its name and number of lines, pair up line by line.
pub fn check_line_counts(first: (&str, usize), second: (&str, usize)) -> Result<()> {
    let ((_, first_count), (_, second_count)) = (first, second);
    if first_count == second_count {
        return Ok(());
    }
    let describe = |(name, count): (&str, usize)| {
        format!("{name} has {count} line{}", if count == 1 { "" } else { "s" })
    };
    Err(Error::Invalid(format!(
        "{} but {}; they must pair up line by line",
        describe(first),
        describe(second)
    )))
}
