//! Reads a parallel corpus from two files, or from a *table*: one file with `|||`, tabs, commas or
//! semicolons between its columns. A table is read in batches, so that its whole text is never in
//! memory.

use std::borrow::Cow;
use std::path::PathBuf;

use hiero_io::{Error, MAX_LINE_BYTES, Result};
use rayon::prelude::*;

use super::columns::Columns;
use super::dialect::Dialect;
use super::layout::Layout;
use super::rows::Row;
use crate::{Corpus, Outline, ParallelCorpus, SentenceReader, Side};

/// About how much of a table is held as text at a time.
const BATCH_BYTES: usize = 2 << 20;
/// How many rows a thread tokenizes at a time.
const BLOCK_ROWS: usize = 1024;

/// The files that hold a parallel corpus.
#[derive(Clone, Debug)]
pub enum Bitext {
    /// A source file and a target file.
    TwoFiles(PathBuf, PathBuf),
    /// One table, with a sentence pair in each row.
    Table {
        /// The file.
        path: PathBuf,
        /// The columns that hold the two sides. They must be given if the table has more than two.
        columns: Option<Columns>,
    },
}

impl Bitext {
    /// Reads the pairs, and applies `tokenize` to each sentence.
    pub fn read(&self, tokenize: impl Fn(&str) -> Cow<str> + Sync) -> Result<ParallelCorpus> {
        match self {
            Self::TwoFiles(source, target) => ParallelCorpus::new(
                Corpus::read(source, Side::Source, &tokenize)?,
                Corpus::read(target, Side::Target, &tokenize)?,
            ),
            Self::Table { path, columns } => {
                read_table(&mut SentenceReader::open(path, Side::Only)?, columns.as_ref(), tokenize)
            }
        }
    }

    /// Reads the pairs, both split at spaces and with the spaces that they are written with.
    pub fn read_as_written(&self) -> Result<WrittenPairs> {
        // No line has a NUL that matters, so it stands for a space while each line is one word.
        let whole = self.read(|line| {
            line.trim_ascii().replace(|c: char| c.is_ascii_whitespace(), "\0").into()
        })?;
        let [source, target] = [whole.source(), whole.target()].map(|side| {
            let lines: Vec<String> = (0..side.len())
                .map(|line| side.words(line).collect::<String>().replace('\0', " "))
                .collect();
            (Corpus::from_lines(side.name(), &lines).with_outline(side.outline()), lines)
        });
        let ((source, source_lines), (target, target_lines)) = (source, target);
        Ok(WrittenPairs {
            source,
            target,
            pairs: source_lines.into_iter().zip(target_lines).collect(),
        })
    }
}

/// Parallel text of any length, with its own spacing.
pub struct WrittenPairs {
    /// The source side, split at spaces.
    pub source: Corpus,
    /// The target side, split at spaces.
    pub target: Corpus,
    /// Each pair as it is written.
    pub pairs: Vec<(String, String)>,
}

/// Reads pairs from a table, and applies `tokenize` to each sentence.
pub fn read_table(
    reader: &mut SentenceReader,
    columns: Option<&Columns>,
    tokenize: impl Fn(&str) -> Cow<str> + Sync,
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
        dialect.detect_quoting(&batch.text, batch.is_last);
        let mut rows = dialect.rows(&batch.text);
        // The row's line in the file, for errors.
        let line_of = |row: &Row| reader.outline().line(batch.lines_before + row.line);
        // A quoted field of the last row may continue in the next batch, so that row is parsed
        // again with it.
        let unfinished = rows.pop_if(|_| !batch.is_last);
        let mut pairs = Vec::new();
        for row in rows.iter().skip(std::mem::take(&mut header_rows)) {
            pairs.push(
                layout.pair(row).map_err(|message| Error::line(&name, line_of(row), message))?,
            );
            lines.push(line_of(row));
        }
        for (index, side) in sides.iter_mut().enumerate() {
            let convert = |pairs: &[[&str; 2]]| {
                Corpus::from_lines("", pairs.iter().map(|pair| tokenize(pair[index])))
            };
            let blocks: Vec<_> = pairs.par_chunks(BLOCK_ROWS).map(convert).collect();
            blocks.iter().for_each(|block| side.extend(block));
        }
        let Some(row) = unfinished else { break };
        // A row that is longer than the longest line, with its `\n`, must span several lines.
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

/// Consecutive lines of a table, each with its line end.
#[derive(Default)]
struct Batch {
    text: String,
    /// The number of lines that precede `text` in the table.
    lines_before: usize,
    is_last: bool,
}

impl Batch {
    fn fill(&mut self, reader: &mut SentenceReader) -> Result<()> {
        let wanted_length = self.text.len() + BATCH_BYTES;
        while self.text.len() < wanted_length && !self.is_last {
            match reader.next_line()? {
                Some(line) => self.text.extend([line, "\n"]),
                None => self.is_last = true,
            }
        }
        Ok(())
    }
}
