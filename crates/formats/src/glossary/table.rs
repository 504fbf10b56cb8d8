//! Reads a glossary from TSV or CSV: a term and a translation in each row, or a list of terms.
//!
//! A term is not to be translated if its translation is the same or empty, or if it is in a list.
//! A row that lacks the translation's cell altogether is an error, since its separator was probably
//! typed as a space.

use hiero_corpus::Separator;
use hiero_io::{Error, Result};

use super::cells::{Quoting, Record, Table};
use super::header::{self, Columns};
use super::{GlossaryEntry, clean_term, push_pairs};
use crate::language::WantedLanguages;
use crate::message::excerpt;

/// The most rows of a title above the header. Blank rows and comments do not count.
const MAX_TITLE_ROWS: usize = 3;
const BAD_QUOTE: &str = "a cell begins with a quote and does not end with the one that closes \
                         it; within quotes, a quote is written twice";

/// Reads `text`, the contents of the file `name`.
pub(super) fn read(
    name: &str,
    text: &str,
    is_named_csv: bool,
    languages: WantedLanguages,
) -> Result<Vec<GlossaryEntry>> {
    let Table { separator, mut records } =
        Table::detect(text, is_named_csv).map_err(|message| Error::file(name, message))?;
    if let Some(record) = records.iter().find(|record| record.quoting == Quoting::Malformed) {
        return Err(Error::line(name, record.line, BAD_QUOTE));
    }
    if records.iter().all(|record| record.cells.len() == 1) {
        return read_list(name, &records);
    }
    // Among rows of two cells, a lone `#note` cannot be an entry.
    records.retain(|record| record.cells.len() > 1 || !record.cells[0].trim().starts_with('#'));
    let (columns, body) =
        find_header(name, &records, languages)?.unwrap_or((Columns::bilingual(0, 1), &records));
    let mut entries = Vec::with_capacity(body.len());
    for record in body {
        push_record(&mut entries, record, &columns, separator)
            .map_err(|message| Error::line(name, record.line, message))?;
    }
    Ok(entries)
}

fn read_list(name: &str, records: &[Record]) -> Result<Vec<GlossaryEntry>> {
    let has_header = records.first().is_some_and(|first| header::is_list_header(&first.cells[0]));
    let mut entries = Vec::with_capacity(records.len());
    for record in &records[usize::from(has_header)..] {
        let terms =
            terms(record, &[0]).map_err(|message| Error::line(name, record.line, message))?;
        entries.extend(terms.into_iter().map(|source| GlossaryEntry { source, translation: None }));
    }
    Ok(entries)
}

/// The columns that the header selects and the records below it, if there is a header. Only
/// comments and a *title*, rows that fill one cell, may stand above it.
fn find_header<'a>(
    name: &str,
    records: &'a [Record],
    languages: WantedLanguages,
) -> Result<Option<(Columns, &'a [Record])>> {
    let mut title_rows = 0;
    for (index, record) in records.iter().enumerate() {
        let below = &records[index + 1..];
        let columns = header::parse(record, below.first(), languages)
            .map_err(|message| Error::line(name, record.line, message))?;
        if let Some(columns) = columns {
            return Ok(Some((columns, below)));
        }
        if !record.has_comment_mark() {
            title_rows += 1;
            if record.filled().count() > 1 || title_rows > MAX_TITLE_ROWS {
                break;
            }
        }
    }
    Ok(None)
}

fn push_record(
    entries: &mut Vec<GlossaryEntry>,
    record: &Record,
    Columns { sides, is_multilingual }: &Columns,
    separator: Separator,
) -> Result<(), String> {
    let (sources, targets) = (terms(record, &sides.source)?, terms(record, &sides.target)?);
    let (source_column, target_column) = (sides.source[0], sides.target[0]);
    let last_needed = if *is_multilingual { 1 } else { source_column.max(target_column) };
    if record.cells.len() <= last_needed {
        let name = separator.name();
        return Err(format!(
            "expected a {name} and a translation after {}; to mark a term as not to be \
             translated, put a {name} after it and leave the translation empty, or repeat the term",
            excerpt(record.filled().last().unwrap_or_default())
        ));
    }
    match (&sources[..], &targets[..]) {
        _ if *is_multilingual => push_pairs(entries, &sources, &targets),
        // What is not to be translated one way stays the same when the table is read the other way.
        ([], [_]) if target_column < source_column => push_pairs(entries, &targets, &targets),
        ([], _) => Err(format!("the term, in column {}, is empty", source_column + 1)),
        (_, []) => push_pairs(entries, &sources, &sources),
        _ => push_pairs(entries, &sources, &targets),
    }
}

/// The terms that `record` has in `columns`, which are in ascending order.
fn terms(record: &Record, columns: &[usize]) -> Result<Vec<String>, String> {
    let mut terms = Vec::new();
    for cell in columns.iter().map_while(|&column| record.cells.get(column)) {
        let is_unclosed = cell.trim().strip_prefix('"').is_some_and(|rest| !rest.contains('"'));
        if record.quoting == Quoting::Text && is_unclosed {
            return Err(BAD_QUOTE.to_owned());
        }
        terms.extend(Some(clean_term(cell)?).filter(|term| !term.is_empty()));
    }
    Ok(terms)
}
