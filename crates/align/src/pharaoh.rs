//! Reads and writes links in Pharaoh format, such as `0-0 1-2 2-1`, with one line for each pair.
//!
//! The reader checks the links against their corpus. It reports a bad link only after it has read
//! the whole file, for two reasons. If the line count is wrong, that is the likelier cause and the
//! better message. And only the whole file can show that its sides are swapped, or that its
//! positions start at 1.

use std::io::{self, Write};

use hiero_corpus::{ParallelCorpus, check_line_counts};
use hiero_io::{Error, LineReader, Result, words};

use crate::alignment::{Alignment, Link};

impl Alignment {
    /// Reads the alignment of `corpus` in Pharaoh format: `0-0 1-2 2-1`.
    ///
    /// The result has a list for every line, and every link lies inside its pair. Training skips
    /// pairs with an empty or overlong side. Their lists are empty, whatever links the file gives
    /// them.
    pub fn read(reader: &mut LineReader, corpus: &ParallelCorpus) -> Result<Self> {
        read_links(reader, corpus, Dialect::Plain).map(|links| links.sure)
    }

    /// Writes Pharaoh format. A pair without links keeps its line.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for links in self.lines() {
            for (index, link) in links.iter().enumerate() {
                write!(out, "{}{link}", if index == 0 { "" } else { " " })?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

/// The two kinds of link file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// Every link is written `1-2`, and the file has as many lines as the corpus.
    Plain,
    /// A link may also be written `1?2`, which marks it as possible and not sure. The file may end
    /// before the corpus does.
    Gold,
}

/// The links of a file. `possible` has only those written `1?2`, and no lines in a plain file.
#[derive(Default)]
pub(crate) struct ParsedLinks {
    pub sure: Alignment,
    pub possible: Alignment,
}

/// Reads all of `reader`. Links on pairs that training skips are dropped.
pub(crate) fn read_links(
    reader: &mut LineReader,
    corpus: &ParallelCorpus,
    dialect: Dialect,
) -> Result<ParsedLinks> {
    let mut links = ParsedLinks::default();
    let mut conventions = OtherConventions { swapped: true, one_based: true };
    let mut first_problem = None;
    let (mut line_count, mut last_with_links) = (0, 0);
    while let Some(line) = reader.next_line()? {
        line_count += 1;
        if words(line).next().is_some() {
            last_with_links = line_count;
        }
        if line_count > corpus.len() {
            continue;
        }
        let lengths = corpus
            .pair(line_count - 1)
            .map(|(source, target)| Lengths { source: source.len(), target: target.len() });
        let (mut sure, mut possible) = (Vec::new(), Vec::new());
        for word in words(line) {
            let (list, separator) = match dialect {
                Dialect::Gold if word.contains('?') => (&mut possible, '?'),
                _ => (&mut sure, '-'),
            };
            let Some(link) = parse_link(word, separator) else {
                first_problem.get_or_insert_with(|| (line_count, malformed_message(word, dialect)));
                conventions = OtherConventions::default();
                continue;
            };
            let Some(lengths) = lengths else { continue };
            conventions.check_link(link, lengths);
            if link.source < lengths.source && link.target < lengths.target {
                list.push(Link { source: link.source as u16, target: link.target as u16 });
            } else {
                first_problem
                    .get_or_insert_with(|| (line_count, out_of_range_message(link, lengths)));
            }
        }
        links.sure.push(sure);
        if dialect == Dialect::Gold {
            links.possible.push(possible);
        }
    }
    // Blank lines at the end of the file or of the corpus need no counterpart.
    let ends_early = dialect == Dialect::Plain
        && [corpus.source(), corpus.target()]
            .iter()
            .any(|side| !side.summary().ends_within(line_count));
    if ends_early || last_with_links > corpus.len() {
        check_line_counts((reader.name(), line_count), (corpus.source().name(), corpus.len()))?;
    }
    if dialect == Dialect::Plain {
        (line_count..corpus.len()).for_each(|_| links.sure.push([]));
    }
    match first_problem {
        Some((line, message)) => {
            Err(Error::line(reader.name(), line, message + conventions.hint()))
        }
        None => Ok(links),
    }
}

/// A link as the file gives it. Its positions may lie outside the pair.
#[derive(Clone, Copy)]
struct UncheckedLink {
    source: usize,
    target: usize,
}

/// The number of words on each side of a pair.
#[derive(Clone, Copy)]
struct Lengths {
    source: usize,
    target: usize,
}

fn parse_link(word: &str, separator: char) -> Option<UncheckedLink> {
    let (source, target) = word.split_once(separator)?;
    Some(UncheckedLink { source: source.parse().ok()?, target: target.parse().ok()? })
}

fn malformed_message(word: &str, dialect: Dialect) -> String {
    let possible = if dialect == Dialect::Gold { ", or 1?2 if it is only possible" } else { "" };
    format!(
        "`{word:.40}` is not a link; a link is a source and a target position, counted from 0, \
         as in 1-2{possible}"
    )
}

fn out_of_range_message(link: UncheckedLink, lengths: Lengths) -> String {
    format!(
        "the link {}-{} is past the end of a pair with {} source and {} target words",
        link.source, link.target, lengths.source, lengths.target
    )
}

/// The other conventions that the file may follow. A flag stays true while every link read so far
/// would lie inside its pair under that convention.
#[derive(Default)]
struct OtherConventions {
    swapped: bool,
    one_based: bool,
}

impl OtherConventions {
    fn check_link(&mut self, link: UncheckedLink, lengths: Lengths) {
        self.swapped &= link.source < lengths.target && link.target < lengths.source;
        self.one_based &= (1..=lengths.source).contains(&link.source)
            && (1..=lengths.target).contains(&link.target);
    }

    fn hint(&self) -> &'static str {
        match (self.swapped, self.one_based) {
            (true, true) => {
                "; the file looks swapped or one-based: links must be source-target, counted from 0"
            }
            (true, false) => "; the direction looks swapped: links must be source-target",
            (false, true) => "; the file looks one-based: positions must be counted from 0",
            (false, false) => "",
        }
    }
}
