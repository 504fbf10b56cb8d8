//! The value of `--columns`: the user's choice of the two columns of a table that hold the pairs.

use std::fmt;
use std::str::FromStr;

use super::rows::Row;

/// The columns of a table that hold the source and the target, written as `2,3` or `de,en`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns {
    source: Column,
    target: Column,
}

impl Columns {
    /// The source's column and the target's.
    pub(super) fn both(&self) -> [&Column; 2] {
        [&self.source, &self.target]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Column {
    /// Counted from 1.
    Number(usize),
    /// A name in the header. Case is ignored.
    Name(String),
}

impl Column {
    /// The column's index, counted from 0. A name is looked up in `row`, the table's header, and
    /// gives `None` if it is not there.
    pub fn index(&self, row: &Row) -> Option<usize> {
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
            Err(_) => Some(Column::Name(hiero_io::normalize_line(text.trim()).into_owned()))
                .filter(|_| !text.trim().is_empty()),
        };
        match text.split(',').map(column).collect::<Vec<_>>().as_slice() {
            [Some(source), Some(target)] if source != target => {
                Ok(Self { source: source.clone(), target: target.clone() })
            }
            _ => Err("give the source's column and the target's, by their numbers from 1 or by \
                      their names in the header, as in 2,3"
                .to_owned()),
        }
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [source, target] = self.both().map(|column| match column {
            Column::Number(number) => number.to_string(),
            Column::Name(name) => name.clone(),
        });
        write!(f, "{source},{target}")
    }
}
