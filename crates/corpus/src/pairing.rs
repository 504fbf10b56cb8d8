//! The check that two files pair up, sentence by sentence.

use hiero_io::{Error, Result};

use crate::Outline;

/// What pairing needs to know of a file that has been read to its end.
#[derive(Clone, Copy, Debug)]
pub struct Extent<'a> {
    /// What errors call the file.
    pub name: &'a str,
    /// Its sentences, blank ones included.
    pub count: usize,
    /// How many of the last of them are blank.
    pub trailing_blanks: usize,
    /// Its talks and segments.
    pub outline: &'a Outline,
}

impl Extent<'_> {
    fn has_markup(&self) -> bool {
        self.count > 0 && self.outline.len() == self.count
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

/// Checks that two files pair up: by talk and segment id if both have them, and otherwise by their
/// counts. Returns the number of pairs. Past it, the longer file has only blank lines.
pub fn check_pairing(first: Extent, second: Extent) -> Result<usize> {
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
    if first.1 == second.1 {
        return Ok(());
    }
    let has = |(name, count): (&str, usize)| {
        format!("{name} has {count} line{}", if count == 1 { "" } else { "s" })
    };
    Err(Error::Invalid(format!(
        "{} but {}; they must pair up line by line",
        has(first),
        has(second)
    )))
}
