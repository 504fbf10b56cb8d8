//! Splits the text of a table into rows and fields.

use std::borrow::Cow;

/// What separates the fields of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Separator {
    /// `|||`, as in the input of word aligners.
    Bars,
    /// A tab, as in TSV.
    Tab,
    /// A comma, as in CSV.
    Comma,
    /// A semicolon, as in the CSV of countries that write a decimal comma.
    Semicolon,
}

impl Separator {
    /// The separator as it stands in a file.
    pub fn text(self) -> &'static str {
        match self {
            Self::Bars => "|||",
            Self::Tab => "\t",
            Self::Comma => ",",
            Self::Semicolon => ";",
        }
    }

    /// What messages call the separator.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bars => "|||",
            Self::Tab => "tab",
            Self::Comma => "comma",
            Self::Semicolon => "semicolon",
        }
    }
}

/// One cell of a row.
pub struct Field<'a> {
    /// The text, without the quotes that are syntax.
    pub text: Cow<'a, str>,
    /// Whether the field stood in such quotes.
    pub is_quoted: bool,
}

impl Field<'_> {
    /// Whether the field has only ASCII white space.
    pub fn is_blank(&self) -> bool {
        self.text.trim_ascii().is_empty()
    }
}

/// One row of a table. It spans several lines if a quoted field does.
pub struct Row<'a> {
    /// The row's byte offset in the text.
    pub start: usize,
    /// The row's first line in the text, counted from 0.
    pub line: usize,
    /// The fields. An empty line may have none.
    pub fields: Vec<Field<'a>>,
    /// Whether a quoted field does not end at its closing quote, or has a space before its opening
    /// quote.
    pub is_malformed: bool,
}

impl Row<'_> {
    /// Whether every field is blank.
    pub fn is_blank(&self) -> bool {
        self.fields.iter().all(Field::is_blank)
    }

    /// The source and target, if the row is just a pair: exactly two fields have text, or there are
    /// at least two fields and none after the second has any. So `a,,b` and `a,,` are pairs, and
    /// `a,b,c` is not.
    pub fn only_pair(&self) -> Option<[&str; 2]> {
        let mut filled = self.fields.iter().filter(|field| !field.is_blank());
        match (&self.fields[..], filled.next(), filled.next(), filled.next()) {
            (_, Some(source), Some(target), None) => Some([&source.text, &target.text]),
            ([source, target, rest @ ..], ..) if rest.iter().all(Field::is_blank) => {
                Some([&source.text, &target.text])
            }
            _ => None,
        }
    }

    /// The number of fields, not counting blank ones that pad a pair.
    pub fn width(&self) -> usize {
        if self.only_pair().is_some() { 2 } else { self.fields.len() }
    }
}

/// Splits `text` into one row for each line. Quotes are ordinary characters.
pub fn plain_rows(text: &str, separator: Separator) -> Vec<Row<'_>> {
    let mut end = 0;
    let row = |(line, text): (usize, _)| {
        let start = end;
        end += str::len(text) + 1;
        let texts = match separator {
            Separator::Bars => split_at_bars(text),
            _ => text.split(separator.text()).collect(),
        };
        let fields = texts.into_iter().map(|text| Field { text: text.into(), is_quoted: false });
        Row { start, line, fields: fields.collect(), is_malformed: false }
    };
    text.split_terminator('\n').enumerate().map(row).collect()
}

/// The byte offset of each `|||` that is a whole word of `line`.
pub(super) fn spaced_bars(line: &str) -> impl Iterator<Item = usize> {
    let is_edge = |c: Option<char>| c.is_none_or(|c| c.is_ascii_whitespace());
    line.match_indices("|||").map(|(offset, _)| offset).filter(move |&offset| {
        is_edge(line[..offset].chars().next_back()) && is_edge(line[offset + 3..].chars().next())
    })
}

/// Splits `line` at each `|||` that is a whole word. Only if there is none is it split at the
/// others, so `a|||b ||| c` has two fields, and so has `a|||b`.
fn split_at_bars(line: &str) -> Vec<&str> {
    let (mut fields, mut start) = (Vec::new(), 0);
    for offset in spaced_bars(line) {
        fields.push(&line[start..offset]);
        start = offset + 3;
    }
    if fields.is_empty() {
        return line.split("|||").collect();
    }
    fields.push(&line[start..]);
    fields
}

/// Splits `text` into rows by RFC 4180: a quoted field may hold separators, line ends and doubled
/// quotes.
pub fn quoted_rows(text: &str, separator: Separator) -> Vec<Row<'_>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator.text().as_bytes()[0])
        .terminator(csv::Terminator::Any(b'\n'))
        .from_reader(text.as_bytes());
    let (mut rows, mut record) = (Vec::new(), csv::StringRecord::new());
    let (mut start, mut line) = (0, 0);
    loop {
        // The csv crate skips empty lines. Each must stay as an empty pair, or the pairs would no
        // longer match the lines of an alignment file.
        while text[start..].starts_with('\n') {
            rows.push(Row { start, line, fields: Vec::new(), is_malformed: false });
            (start, line) = (start + 1, line + 1);
        }
        if !reader.read_record(&mut record).expect("UTF-8 in memory is read without fail") {
            return rows;
        }
        let end = reader.position().byte() as usize;
        rows.push(quoted_row(&record, &text[start..end], start, line));
        (start, line) = (end, line + text[start..end].matches('\n').count());
    }
}

/// Converts a `record` to a row. The csv crate silently drops a misplaced quote, so each field is
/// quoted again and compared with `raw`, the record's text in the file.
fn quoted_row<'a>(record: &csv::StringRecord, mut raw: &str, start: usize, line: usize) -> Row<'a> {
    let mut row = Row { start, line, fields: Vec::new(), is_malformed: false };
    for text in record {
        let is_quoted = raw.starts_with('"');
        let expected_raw: Cow<str> = if is_quoted {
            format!("\"{}\"", text.replace('"', "\"\"")).into()
        } else {
            text.into()
        };
        let has_space_before_quote =
            text.starts_with(' ') && !is_quoted && text.trim_start().starts_with('"');
        row.is_malformed |= has_space_before_quote || !raw.starts_with(&*expected_raw);
        raw = raw.get(expected_raw.len() + 1..).unwrap_or_default();
        row.fields.push(Field { text: text.to_owned().into(), is_quoted });
    }
    row
}

/// The most common number of fields in a table's rows.
pub(super) struct UsualWidth {
    pub width: usize,
    /// The number of rows that have this width.
    pub row_count: usize,
}

/// The most common width above 1 among `rows`. The narrower width wins a tie.
pub(super) fn usual_width(rows: &[Row]) -> Option<UsualWidth> {
    let mut counts = std::collections::BTreeMap::new();
    let widths = rows.iter().filter(|row| !row.is_blank()).map(Row::width);
    widths.filter(|&width| width > 1).for_each(|width| *counts.entry(width).or_insert(0) += 1);
    let (width, row_count) = counts.into_iter().rev().max_by_key(|&(_, count)| count)?;
    Some(UsualWidth { width, row_count })
}
