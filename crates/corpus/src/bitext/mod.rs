//! Parallel text in two files, or in one table.
//!
//! A table's rows have `|||`, tabs, commas or semicolons between their fields. The first few
//! megabytes decide its [dialect] and whether it has a [header].

mod columns;
mod dialect;
mod header;
mod rows;

use std::borrow::Cow;
use std::path::PathBuf;

use hiero_io::{Error, MAX_LINE_BYTES, Result};
use rayon::prelude::*;

use crate::{Corpus, Outline, ParallelCorpus, SentenceReader, Side};
pub use columns::Columns;
use columns::Layout;
use dialect::Dialect;

/// About how much of a table is held as text at a time.
const BATCH_BYTES: usize = 2 << 20;
/// How many rows a thread tokenizes at a time.
const ROWS_PER_TASK: usize = 1024;

/// Where parallel text is.
#[derive(Clone, Debug)]
pub enum Bitext {
    /// In a source and a target file.
    Apart(PathBuf, PathBuf),
    /// In one file.
    Joined {
        /// The file.
        path: PathBuf,
        /// Which of its columns hold the two sides. It is needed if there are more than two.
        columns: Option<Columns>,
    },
}

impl Bitext {
    /// Reads the pairs, whose sides have these `tokens`.
    pub fn read(&self, tokens: impl Fn(&str) -> Cow<str> + Sync) -> Result<ParallelCorpus> {
        match self {
            Self::Apart(source, target) => ParallelCorpus::new(
                Corpus::read_with(source, Side::Source, &tokens)?,
                Corpus::read_with(target, Side::Target, &tokens)?,
            ),
            Self::Joined { path, columns } => {
                read_joined(&mut SentenceReader::open(path, Side::Only)?, columns.as_ref(), tokens)
            }
        }
    }
}

/// Reads pairs from a table.
pub fn read_joined(
    reader: &mut SentenceReader,
    columns: Option<&Columns>,
    tokens: impl Fn(&str) -> Cow<str> + Sync,
) -> Result<ParallelCorpus> {
    let name = reader.name().to_owned();
    let mut sides =
        ["source", "target"].map(|side| Corpus::new(&format!("the {side} side of {name}")));
    let mut batch = Batch::default();
    batch.fill(reader)?;
    let in_file = |message| Error::file(&name, message);
    let mut dialect = Dialect::detect(&name, &batch.text, batch.is_last).map_err(in_file)?;
    let layout = Layout::detect(&dialect.rows(&batch.text), dialect.separator, columns);
    let layout = layout.map_err(in_file)?;
    let (mut header_rows, mut lines) = (layout.header_rows, Vec::new());
    loop {
        dialect.settle_quoting(&batch.text, batch.is_last);
        let mut rows = dialect.rows(&batch.text);
        let line_of = |row: &rows::Row| reader.outline().line(batch.lines_before + row.line);
        // The last row may go on in the next batch, within quotes.
        let unfinished = rows.pop_if(|_| !batch.is_last);
        let mut pairs = Vec::new();
        for row in rows.iter().skip(std::mem::take(&mut header_rows)) {
            pairs.push(layout.pair(row).map_err(|why| Error::line(&name, line_of(row), why))?);
            lines.push(line_of(row));
        }
        for (index, side) in sides.iter_mut().enumerate() {
            let tokenize = |pairs: &[[&str; 2]]| {
                Corpus::from_lines("", pairs.iter().map(|pair| tokens(pair[index])))
            };
            let parts: Vec<_> = pairs.par_chunks(ROWS_PER_TASK).map(tokenize).collect();
            parts.iter().for_each(|part| side.extend(part));
        }
        let Some(row) = unfinished else { break };
        if batch.text.len() - row.start > MAX_LINE_BYTES + 1 {
            return Err(Error::line(&name, line_of(&row), "a quote opens here, and never closes"));
        }
        let (start, line) = (row.start, row.line);
        batch.text.drain(..start);
        batch.lines_before += line;
        batch.fill(reader)?;
    }
    let outline = Outline::of_lines(lines);
    let [source, target] = sides.map(|side| side.with_outline(&outline));
    ParallelCorpus::new(source, target)
}

/// Some lines of a table, each with its line end.
#[derive(Default)]
struct Batch {
    text: String,
    lines_before: usize,
    is_last: bool,
}

impl Batch {
    fn fill(&mut self, reader: &mut SentenceReader) -> Result<()> {
        let enough = self.text.len() + BATCH_BYTES;
        while self.text.len() < enough && !self.is_last {
            match reader.next_line()? {
                Some(line) => self.text.extend([line, "\n"]),
                None => self.is_last = true,
            }
        }
        Ok(())
    }
}
