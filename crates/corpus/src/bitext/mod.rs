//! Parallel text in one table.
//!
//! A table's rows have `|||`, tabs, commas or semicolons between their fields. Its first two
//! megabytes decide its [dialect], whether it has a [header], and which columns hold the two sides.

mod builder;
mod columns;
mod dialect;
mod header;
mod layout;
mod reader;
mod rows;

pub use builder::CorpusBuilder;
pub use columns::Columns;
pub use header::COLUMN_NAMES;
pub use reader::read_table;
pub use rows::{Field, Row, Separator, plain_rows, quoted_rows};
