//! Reads Pharaoh format and checks it against its corpus.
//!
//! A bad link is reported only at the end of the file: a wrong line count would be its cause, and
//! only the whole file shows whether the sides are swapped or the positions start at 1.

use hiero_corpus::{ParallelCorpus, check_line_counts};
use hiero_io::{Error, LineReader, Result, words};

use crate::{Alignment, Link};

/// What a file may hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// Links written `1-2`, on as many lines as the corpus has.
    Plain,
    /// Possible links, written `1?2`, as well. The file may end before the corpus does.
    Gold,
}

/// The links of a file, by how they were written.
#[derive(Default)]
pub(crate) struct Links {
    pub sure: Alignment,
    pub possible: Alignment,
}

/// Reads all of `reader`. Links on pairs that training skips are dropped.
pub(crate) fn read(
    reader: &mut LineReader,
    corpus: &ParallelCorpus,
    dialect: Dialect,
) -> Result<Links> {
    let mut links = Links::default();
    let mut misreadings = Misreadings { swapped: true, one_based: true };
    let mut first_problem = None;
    let (mut count, mut last_with_links) = (0, 0);
    while let Some(line) = reader.next_line()? {
        count += 1;
        if words(line).next().is_some() {
            last_with_links = count;
        }
        if count > corpus.len() {
            continue;
        }
        let lengths = corpus.pair(count - 1).map(|(source, target)| (source.len(), target.len()));
        let (mut sure, mut possible) = (Vec::new(), Vec::new());
        for word in words(line) {
            let (list, separator) = match dialect {
                Dialect::Gold if word.contains('?') => (&mut possible, '?'),
                _ => (&mut sure, '-'),
            };
            let Some((source, target)) = positions(word, separator) else {
                first_problem.get_or_insert_with(|| (count, malformed(word, dialect)));
                misreadings = Misreadings::default();
                continue;
            };
            let Some(lengths) = lengths else { continue };
            misreadings.observe((source, target), lengths);
            if source < lengths.0 && target < lengths.1 {
                list.push(Link { source: source as u16, target: target as u16 });
            } else {
                first_problem.get_or_insert_with(|| (count, outside((source, target), lengths)));
            }
        }
        links.sure.push(sure);
        if dialect == Dialect::Gold {
            links.possible.push(possible);
        }
    }
    // Blank lines at the end of the file or of the corpus need no counterpart.
    let ends_early = dialect == Dialect::Plain
        && [corpus.source(), corpus.target()].iter().any(|side| !side.extent().ends_within(count));
    if ends_early || last_with_links > corpus.len() {
        check_line_counts((reader.name(), count), (corpus.source().name(), corpus.len()))?;
    }
    if dialect == Dialect::Plain {
        (count..corpus.len()).for_each(|_| links.sure.push([]));
    }
    match first_problem {
        Some((line, message)) => {
            Err(Error::line(reader.name(), line, message + misreadings.hint()))
        }
        None => Ok(links),
    }
}

fn positions(word: &str, separator: char) -> Option<(usize, usize)> {
    let (source, target) = word.split_once(separator)?;
    Some((source.parse().ok()?, target.parse().ok()?))
}

fn malformed(word: &str, dialect: Dialect) -> String {
    let possible = if dialect == Dialect::Gold { ", or 1?2 if it is only possible" } else { "" };
    format!(
        "`{word:.40}` is not a link; a link is a source and a target position, counted from 0, \
         as in 1-2{possible}"
    )
}

fn outside((source, target): (usize, usize), (sources, targets): (usize, usize)) -> String {
    format!(
        "the link {source}-{target} is past the end of a pair with {sources} source and \
         {targets} target words"
    )
}

/// The other conventions under which every link so far lies inside its pair.
#[derive(Default)]
struct Misreadings {
    swapped: bool,
    one_based: bool,
}

impl Misreadings {
    fn observe(&mut self, (source, target): (usize, usize), (sources, targets): (usize, usize)) {
        self.swapped &= source < targets && target < sources;
        self.one_based &= (1..=sources).contains(&source) && (1..=targets).contains(&target);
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
