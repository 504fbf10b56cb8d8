//! Finds the header of a table and the columns of its two sides, and extracts each row's pair.
//!
//! A row that does not fit the layout is an error, since a stray separator would otherwise shift
//! text into the wrong side. A table's usual *width* is its most common number of fields, not
//! counting blank fields that pad a pair. A *title* is a row above the header.

use hiero_io::escape_controls;

use super::columns::{Column, Columns};
use super::header;
use super::rows::{Row, Separator, usual_width};

/// The header must be among this many first rows. A title and blank rows may precede it.
const MAX_HEADER_ROWS: usize = 6;

/// Where the pairs of a table are.
pub(super) struct Layout {
    separator: Separator,
    /// The number of rows up to and including the header, or 0 if there is none.
    pub header_rows: usize,
    /// The indices of the source and the target, if the user chose them.
    chosen: Option<[usize; 2]>,
    /// The most fields that a row may fill. More would mean that a sentence contains the separator.
    max_width: Option<usize>,
    /// Whether most rows have text in their second field, and further fields after it. If the user
    /// chose no columns, text in those further fields is then a note, and must not be taken for a
    /// side.
    has_spare_column: bool,
}

impl Layout {
    /// The layout of a table that begins with `rows`.
    pub fn detect(
        rows: &[Row],
        separator: Separator,
        columns: Option<&Columns>,
    ) -> Result<Self, String> {
        let width = usual_width(rows).map_or(2, |usual| usual.width);
        // A title fills one field at most.
        let fills_several_fields =
            |row: &Row| row.fields.iter().filter(|field| !field.is_blank()).count() > 1;
        let wanted = || columns.into_iter().flat_map(Columns::both);
        let columns_are_named = wanted().any(|column| matches!(column, Column::Name(_)));
        let has_names =
            |row: &Row| columns_are_named && wanted().all(|column| column.index(row).is_some());
        let named_row = rows.iter().take(MAX_HEADER_ROWS).position(has_names);
        // A title of two cells looks like a pair, but a blank row and a header follow it.
        let below_title = (2..rows.len().min(MAX_HEADER_ROWS)).find(|&row_index| {
            rows[row_index - 1].is_blank()
                && header::is_header(&rows[row_index], None, &rows[row_index + 1..])
        });
        let is_padded = |row: &&Row| row.fields.len() > 2 && !row.fields[1].is_blank();
        let has_spare_column = 2 * rows.iter().filter(is_padded).count() > rows.len();
        let Some(row_index) =
            named_row.or(below_title).or_else(|| rows.iter().position(fills_several_fields))
        else {
            let (chosen, max_width) = (None, None);
            return Ok(Self { separator, header_rows: 0, chosen, max_width, has_spare_column });
        };
        // The header, or the first pair if there is no header.
        let first = &rows[row_index];
        let describe_fields = || {
            let fields = first.fields.iter().zip(1..).take(10);
            let fields = fields.map(|(field, number)| format!("{number} \"{:.30}\"", field.text));
            escape_controls(&fields.collect::<Vec<_>>().join(", "))
        };
        let chosen = match columns {
            None if width > 2 || (first.width() > 2 && header::is_header(first, None, &[])) => {
                return Err(format!(
                    "it has {} columns with a {} between them, which begin {}; choose the source \
                     and the target with --columns, as in --columns 2,3",
                    width.max(first.width()),
                    separator.name(),
                    describe_fields()
                ));
            }
            None => None,
            Some(_) if columns_are_named && first.fields.len() < width => {
                return Err(format!(
                    "its header names {} columns and its rows have {width}, as when R writes row \
                     names, so the names do not tell their places; give --columns as numbers",
                    first.fields.len()
                ));
            }
            Some(columns) => {
                let widest = width.max(first.fields.len());
                let index = |column: &Column| column.index(first).filter(|&index| index < widest);
                match columns.both().map(index) {
                    [Some(source), Some(target)] if source != target => Some([source, target]),
                    _ => {
                        return Err(format!(
                            "--columns {columns} does not name two of its columns, which begin {}",
                            describe_fields()
                        ));
                    }
                }
            }
        };
        let has_header = columns_are_named
            || (row_index < MAX_HEADER_ROWS
                && header::is_header(first, chosen, &rows[row_index + 1..]));
        let is_csv = matches!(separator, Separator::Comma | Separator::Semicolon);
        let widest = width.max(first.fields.len());
        Ok(Self {
            separator,
            header_rows: if has_header { row_index + 1 } else { 0 },
            chosen,
            max_width: (has_header || is_csv).then_some(widest),
            has_spare_column,
        })
    }

    /// The source and the target of `row`. A blank row gives two empty strings.
    pub fn pair<'a>(&self, row: &'a Row) -> Result<[&'a str; 2], String> {
        if row.is_malformed {
            return Err("a field begins with a quote and does not end with the one that closes \
                        it, or a space stands before its first; within quotes, a quote is written twice"
                .to_owned());
        }
        if row.is_blank() {
            return Ok(["", ""]);
        }
        let (name, found) = (self.separator.name(), row.fields.len());
        let Some(chosen) = self.chosen else {
            let remedy = match self.separator {
                _ if found < 2 => "",
                Separator::Bars => "; text that has ||| as a word needs tabs or two files",
                Separator::Tab => "; if they are columns, choose two with --columns",
                Separator::Comma | Separator::Semicolon => "; a field that has one needs quotes",
            };
            let has_note =
                self.has_spare_column && row.fields.iter().skip(2).any(|field| !field.is_blank());
            return row.only_pair().filter(|_| !has_note).ok_or_else(|| {
                format!(
                    "expected one {name} between source and target, as in the other lines, but \
                     found {}{remedy}",
                    found - 1
                )
            });
        };
        let needed = chosen[0].max(chosen[1]) + 1;
        let filled =
            row.fields.iter().rposition(|field| !field.is_blank()).map_or(0, |last| last + 1);
        if found < needed || self.max_width.is_some_and(|width| filled > width) {
            let expected = self.max_width.unwrap_or(needed);
            return Err(format!(
                "expected {expected} columns with a {name} between them, but found {found}"
            ));
        }
        Ok(chosen.map(|index| &*row.fields[index].text))
    }
}
