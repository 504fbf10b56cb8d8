//! Which columns of a table hold the two sides, and which row is its header.

use std::fmt;
use std::str::FromStr;

use hiero_io::visible;

use super::header;
use super::rows::{Row, Separator, usual_width};

/// A title and blank rows may stand above the header, which is among so many rows.
const MAX_HEADER_ROWS: usize = 6;

/// The columns of a table that hold the source and the target, written as `2,3` or `de,en`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns([Column; 2]);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Column {
    /// Counted from 1.
    Number(usize),
    /// As the header has it.
    Name(String),
}

impl Column {
    /// Its index, in a table whose header would be `row`.
    fn index(&self, row: &Row) -> Option<usize> {
        match self {
            Self::Number(number) => Some(number - 1),
            Self::Name(name) => {
                let is_named = |text: &str| text.trim().to_lowercase() == name.to_lowercase();
                row.fields.iter().position(|field| is_named(&field.text))
            }
        }
    }
}

impl FromStr for Columns {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let column = |text: &str| match text.trim().parse() {
            Ok(0) => None,
            Ok(number) => Some(Column::Number(number)),
            Err(_) => Some(Column::Name(hiero_io::clean(text.trim()).into_owned()))
                .filter(|_| !text.trim().is_empty()),
        };
        match text.split(',').map(column).collect::<Vec<_>>().as_slice() {
            [Some(source), Some(target)] if source != target => {
                Ok(Self([source.clone(), target.clone()]))
            }
            _ => Err("give the source's column and the target's, by their numbers from 1 or by \
                      their names in the header, as in 2,3"
                .to_owned()),
        }
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [source, target] = self.0.clone().map(|column| match column {
            Column::Number(number) => number.to_string(),
            Column::Name(name) => name,
        });
        write!(f, "{source},{target}")
    }
}

/// Where the pairs of a table are.
pub(super) struct Layout {
    separator: Separator,
    /// The rows up to and including the header.
    pub header_rows: usize,
    /// The indices of the source and the target, if the user chose them.
    chosen: Option<[usize; 2]>,
    /// How many fields a row may fill, where more show a separator within a sentence.
    max_width: Option<usize>,
    /// Most rows have a blank field after their pair, so text there is a note and no side.
    has_spare_column: bool,
}

impl Layout {
    /// The layout of a table that begins with `rows`.
    pub fn detect(
        rows: &[Row],
        separator: Separator,
        columns: Option<&Columns>,
    ) -> Result<Self, String> {
        let width = usual_width(rows).map_or(2, |(width, _)| width);
        // A title fills one field at most.
        let is_full = |row: &Row| row.fields.iter().filter(|field| !field.is_blank()).count() > 1;
        let is_named = columns.iter().flat_map(|it| &it.0).any(|it| matches!(it, Column::Name(_)));
        let has_names = |row: &Row| {
            is_named && columns.iter().flat_map(|it| &it.0).all(|it| it.index(row).is_some())
        };
        let named_row = rows.iter().take(MAX_HEADER_ROWS).position(has_names);
        // A title of two cells is told from a pair by the blank row between it and the header.
        let below_title = (2..rows.len().min(MAX_HEADER_ROWS)).find(|&place| {
            rows[place - 1].is_blank() && header::is_header(&rows[place], None, &rows[place + 1..])
        });
        let is_padded = |row: &&Row| row.fields.len() > 2 && !row.fields[1].is_blank();
        let has_spare_column = 2 * rows.iter().filter(is_padded).count() > rows.len();
        let Some(place) = named_row.or(below_title).or_else(|| rows.iter().position(is_full))
        else {
            let (chosen, max_width) = (None, None);
            return Ok(Self { separator, header_rows: 0, chosen, max_width, has_spare_column });
        };
        let first = &rows[place];
        let found = || {
            let fields = first.fields.iter().zip(1..).take(10);
            let fields = fields.map(|(field, number)| format!("{number} \"{:.30}\"", field.text));
            visible(&fields.collect::<Vec<_>>().join(", "))
        };
        let chosen = match columns {
            None if width > 2 || (first.width() > 2 && header::is_header(first, None, &[])) => {
                return Err(format!(
                    "it has {} columns with a {} between them, which begin {}; choose the source \
                     and the target with --columns, as in --columns 2,3",
                    width.max(first.width()),
                    separator.name(),
                    found()
                ));
            }
            None => None,
            Some(_) if is_named && first.fields.len() < width => {
                return Err(format!(
                    "its header names {} columns and its rows have {width}, as when R writes row \
                     names, so the names do not tell their places; give --columns as numbers",
                    first.fields.len()
                ));
            }
            Some(columns) => {
                let widest = width.max(first.fields.len());
                let index = |column: &Column| column.index(first).filter(|&index| index < widest);
                match columns.0.each_ref().map(index) {
                    [Some(source), Some(target)] if source != target => Some([source, target]),
                    _ => {
                        return Err(format!(
                            "--columns {columns} does not name two of its columns, which begin {}",
                            found()
                        ));
                    }
                }
            }
        };
        let has_header = is_named
            || (place < MAX_HEADER_ROWS && header::is_header(first, chosen, &rows[place + 1..]));
        let is_csv = matches!(separator, Separator::Comma | Separator::Semicolon);
        let widest = width.max(first.fields.len());
        Ok(Self {
            separator,
            header_rows: if has_header { place + 1 } else { 0 },
            chosen,
            max_width: (has_header || is_csv).then_some(widest),
            has_spare_column,
        })
    }

    /// The source and the target of `row`. A blank row is two empty ones.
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
                self.has_spare_column && row.fields.iter().skip(2).any(|it| !it.is_blank());
            return row.only_pair().filter(|_| !has_note).ok_or_else(|| {
                format!(
                    "expected one {name} between source and target, as in the other lines, but \
                     found {}{remedy}",
                    found - 1
                )
            });
        };
        let needed = chosen[0].max(chosen[1]) + 1;
        let filled = row.fields.iter().rposition(|field| !field.is_blank()).map_or(0, |at| at + 1);
        if found < needed || self.max_width.is_some_and(|width| filled > width) {
            let expected = self.max_width.unwrap_or(needed);
            return Err(format!(
                "expected {expected} columns with a {name} between them, but found {found}"
            ));
        }
        Ok(chosen.map(|index| &*row.fields[index].text))
    }
}
