//! Splits a glossary table into rows of cells, after finding its separator.
//!
//! The detection for bitexts does not serve here: a glossary may have a single column, and empty
//! cells have a meaning. Quotes are always syntax in CSV. With tabs they are syntax unless that
//! reading fails, since such files are also typed by hand, with terms such as `"Save" button`.

use hiero_corpus::{Row, Separator, plain_rows, quoted_rows};
use regex::Regex;

/// How many lines decide the separator. Blank lines and comments do not count.
const SAMPLE_LINES: usize = 1000;

/// A row that is neither blank nor plainly a comment.
pub(super) struct Record {
    /// Its first line, counted from 1.
    pub line: usize,
    /// At least one. They are not trimmed.
    pub cells: Vec<String>,
    pub quoting: Quoting,
}

/// How the quotes of a record were read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Syntax,
    /// As syntax, but one is unclosed or misplaced.
    Malformed,
    Text,
}

impl Record {
    /// The cells that have text, trimmed.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// Whether the first cell begins as `# note` and `## Part 2` do, and `#hashtag` does not.
    pub fn has_comment_mark(&self) -> bool {
        has_comment_mark(&self.cells[0])
    }

    /// Whether the first separator is spaced as punctuation is, as in `Acme, Inc.`.
    fn looks_like_prose(&self) -> bool {
        matches!(&self.cells[..], [first, second, ..]
            if !first.ends_with(' ') && second.starts_with(' '))
    }
}

fn has_comment_mark(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix('#').map(|rest| rest.trim_start_matches('#'));
    rest.is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

/// A table, or a list of terms, which is a table with tabs that has only one column.
pub(super) struct Table {
    pub separator: Separator,
    pub records: Vec<Record>,
}

/// How well a separator fits a table. The greater is the better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// The number of well-formed records that have several cells.
    split: usize,
    /// How many of those do not look like prose.
    unlike_prose: usize,
}

impl Table {
    /// Splits `text`. `is_named_csv` says whether the file's name ends in `.csv`.
    pub fn detect(text: &str, is_named_csv: bool) -> Result<Self, String> {
        // Excel takes the separator from such a first line.
        for separator in [Separator::Tab, Separator::Comma, Separator::Semicolon] {
            let rest = text.strip_prefix(&format!("sep={}", separator.text()));
            if let Some(rest) = rest.filter(|rest| rest.starts_with('\n')) {
                return Ok(Self::split(rest, separator));
            }
        }
        Ok(Self::split(text, Self::detect_separator(sample(text), is_named_csv)?))
    }

    fn detect_separator(sample: &str, is_named_csv: bool) -> Result<Separator, String> {
        let tabs = Self::split(sample, Separator::Tab);
        let has_tabs = tabs.records.iter().any(|record| record.cells.len() > 1);
        if has_tabs && !is_named_csv {
            return Ok(Separator::Tab);
        }
        let [commas, semicolons] = [Separator::Comma, Separator::Semicolon]
            .map(|separator| Self::split(sample, separator));
        let is_tie = commas.fit() == semicolons.fit();
        let csv = if semicolons.fit() > commas.fit() { semicolons } else { commas };
        let (fit, rows) = (csv.fit(), tabs.uncommented().count());
        if has_tabs && tabs.fit().split >= fit.split {
            Ok(Separator::Tab)
        } else if is_named_csv || (fit.split > 0 && 2 * fit.unlike_prose >= rows) {
            if is_tie && fit.split > 0 {
                return Err("its rows have both commas and semicolons, and either could separate \
                            the columns; save it with tabs"
                    .to_owned());
            }
            Ok(csv.separator)
        } else if 2 * fit.split > rows {
            Err(format!(
                "most lines have a {}, which could separate two columns or belong to a term; end \
                 the file's name in .csv if it has columns, or else put a tab after each term",
                csv.separator.name()
            ))
        } else {
            Ok(Separator::Tab)
        }
    }

    fn split(text: &str, separator: Separator) -> Self {
        let is_malformed = |record: &Record| record.quoting == Quoting::Malformed;
        let mut records = to_records(quoted_rows(text, separator), Quoting::Syntax);
        if records.iter().any(is_malformed) {
            let unpadded = without_spaces_around_quotes(text, separator);
            records = to_records(quoted_rows(&unpadded, separator), Quoting::Syntax);
        }
        // Two stray quotes make one cell of all the rows between them.
        let joins_rows = |record: &Record| {
            record.cells.iter().any(|cell| cell.contains('\n') && cell.contains('\t'))
        };
        if separator == Separator::Tab
            && records.iter().any(|record| is_malformed(record) || joins_rows(record))
        {
            records = to_records(plain_rows(text, separator), Quoting::Text);
        }
        Self { separator, records }
    }

    /// The records that tell of the separator. A comment's punctuation does not.
    fn uncommented(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| !record.has_comment_mark())
    }

    fn fit(&self) -> Fit {
        let is_split =
            |record: &&Record| record.cells.len() > 1 && record.quoting != Quoting::Malformed;
        self.uncommented().filter(is_split).fold(Fit::default(), |fit, record| Fit {
            split: fit.split + 1,
            unlike_prose: fit.unlike_prose + usize::from(!record.looks_like_prose()),
        })
    }
}

fn sample(text: &str) -> &str {
    let mut counted = 0;
    let lines = text.split_inclusive('\n').take_while(|line| {
        counted += usize::from(!line.trim().is_empty() && !has_comment_mark(line));
        counted <= SAMPLE_LINES
    });
    &text[..lines.map(str::len).sum()]
}

fn to_records(rows: Vec<Row>, quoting: Quoting) -> Vec<Record> {
    let record = |row: Row| Record {
        line: row.line + 1,
        quoting: if row.is_malformed { Quoting::Malformed } else { quoting },
        cells: row.fields.into_iter().map(|field| field.text.into_owned()).collect(),
    };
    // A spreadsheet pads a comment with empty cells. A malformed row is kept whatever it looks
    // like, since it may have swallowed the rest of the file.
    let is_kept = |record: &Record| match record.filled().count() {
        _ if record.quoting == Quoting::Malformed => true,
        0 => false,
        1 => !record.has_comment_mark(),
        _ => true,
    };
    rows.into_iter().map(record).filter(is_kept).collect()
}

/// Turns `a, "b" ` into `a,"b"`, as RFC 4180 requires. The lines keep their numbers.
fn without_spaces_around_quotes(text: &str, separator: Separator) -> String {
    // Unquoted cells are matched too, so that no match begins in the middle of one.
    let pattern = format!(r#" *"(?:[^"]|"")*" *|[^{}\n]+"#, separator.text());
    let (mut unpadded, mut end) = (String::with_capacity(text.len()), 0);
    for found in Regex::new(&pattern).expect("the pattern is valid").find_iter(text) {
        let trimmed = found.as_str().trim_matches(' ');
        let cell = if trimmed.starts_with('"') { trimmed } else { found.as_str() };
        unpadded.extend([&text[end..found.start()], cell]);
        end = found.end();
    }
    unpadded + &text[end..]
}
