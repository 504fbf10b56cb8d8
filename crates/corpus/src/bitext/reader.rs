//! Reads a parallel corpus from a *table*: one file with `|||`, tabs, commas or semicolons between
//! its columns. It is read in batches, so that its whole text is never in memory.

use std::borrow::Cow;

use hiero_io::{Error, MAX_LINE_BYTES, Result};

use super::builder::CorpusBuilder;
use super::columns::Columns;
use super::dialect::Dialect;
use super::layout::Layout;
use super::rows::Row;
use crate::{ParallelCorpus, SentenceReader};

/// About how much of a table is held as text at a time.
const BATCH_BYTES: usize = 2 << 20;

/// Reads pairs from a table, and applies `tokenize` to each sentence.
pub fn read_table(
    reader: &mut SentenceReader,
    columns: Option<&Columns>,
    tokenize: impl Fn(&str) -> Cow<str> + Sync,
) -> Result<ParallelCorpus> {
    let name = reader.name().to_owned();
    let mut corpus = CorpusBuilder::new(&name);
    let mut batch = Batch::default();
    batch.fill(reader)?;
    let in_file = |message| Error::file(&name, message);
    let mut dialect = Dialect::detect(&name, &batch.text, batch.is_last).map_err(in_file)?;
    let layout = Layout::detect(&dialect.rows(&batch.text), dialect.separator, columns);
    let layout = layout.map_err(in_file)?;
    let mut header_rows = layout.header_rows;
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
            let pair =
                layout.pair(row).map_err(|message| Error::line(&name, line_of(row), message))?;
            pairs.push((line_of(row), pair));
        }
        corpus.extend(&pairs, &tokenize);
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
    corpus.finish()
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
