//! The rule table: rules that are scored ahead of time, and kept in a grammar's file.

mod format;
mod reader;
mod writer;

pub use format::FORMAT;
pub(crate) use format::Header;
pub(crate) use reader::{Table, TablePrefix};
pub(crate) use writer::{EncodedRules, GrammarMetadata, GrammarWriter, KeyOrder};
